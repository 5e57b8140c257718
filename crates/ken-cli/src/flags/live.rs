//! The flags that have `ken diff` compare with a cluster.

use std::path::PathBuf;

use ken::Diagnostic;
use ken_cluster::Target;
use ken_cluster::codes::PRUNE_UNKNOWN;
use ken_cluster::live::{self, Compared, Delivery, OwnerName};
use ken_host::{Host, Invocation, Messages};
use ken_review::Objects;
use ken_review::diff::Effect;

use super::ForComposites;
use crate::codes::GATE_TRIPPED;
use crate::console::{Failure, Outcome};

#[derive(clap::Args)]
#[command(next_help_heading = "The live cluster")]
pub struct LiveFlags {
    /// Compare with the cluster, through a server-side dry run. Nothing is written
    #[arg(long, conflicts_with_all = ["base", "composites"])]
    pub live: bool,
    /// The kubeconfig's context. The flag is the one that compositions have too.
    #[arg(skip)]
    context: Option<String>,
    /// The kubeconfig to read [default: as for kubectl]
    #[arg(long, value_name = "FILE", requires = "live")]
    kubeconfig: Option<PathBuf>,
    /// Where objects go that name no namespace [default: their owner's, or else the context's]
    #[arg(long, value_name = "NAME", requires = "live")]
    namespace: Option<String>,
    /// The KCLRun or Flux Kustomization that applies these objects and no others, to see what it would prune
    /// [default: the KCLRun that their labels name]
    #[arg(long, value_name = "KIND/NAMESPACE/NAME", requires = "live")]
    owner: Option<OwnerName>,
}

impl LiveFlags {
    /// With `--live`, takes `--context` from `compositions`, and leaves the kinds that have no schema to the cluster.
    pub fn settle(&mut self, compositions: &mut ForComposites, invocation: &mut Invocation) -> Outcome {
        if !self.live {
            return Ok(());
        }
        invocation.schemas.allow_unknown_kinds = true;
        let mut contexts = compositions.take_context();
        self.context = contexts.pop();
        if contexts.is_empty() { Ok(()) } else { Err(Failure::usage("`--live` takes one `--context`")) }
    }

    /// The objects of the cluster, and what applying `new` would make of them.
    pub fn sides(&self, host: &Host, new: Objects, messages: &mut Messages) -> Outcome<[Objects; 2]> {
        let target = Target { kubeconfig: self.kubeconfig.clone(), context: self.context.clone() };
        let delivery = Delivery { namespace: self.namespace.clone(), owner: self.owner.clone() };
        // The cluster is about to check what ken could not.
        messages.diagnostics.retain(|warning| warning.code != ken::codes::NOT_CHECKED);
        let Compared { sides, warnings, notes } =
            live::compare(target, &delivery, new, &|line| host.progress(line))?;
        messages.diagnostics.extend(warnings);
        messages.notes.extend(notes);
        Ok(sides)
    }

    /// The error of `--fail-on delete`, if `messages` say that an owner may prune more than the diff shows.
    pub fn gate(fail_on: &[Effect], messages: &Messages) -> Option<Diagnostic> {
        let is_unknown = messages.diagnostics.iter().any(|warning| warning.code == PRUNE_UNKNOWN);
        let message = "`--fail-on delete` is tripped, since ken cannot tell what would be pruned";
        (is_unknown && fail_on.contains(&Effect::Delete)).then(|| Diagnostic::error(GATE_TRIPPED, message))
    }
}
