//! The policies of one owner, loaded: their rules, and the waivers for them.

use std::rc::Rc;
use std::sync::Arc;

use ken_eval::Settings;
use ken_object::read;
use ken_source::{Diagnostic, SourceFile, SourceMap};
use ken_validate::Validator;

use crate::admission::Manifests;
use crate::codes::{BAD_POLICY, BAD_WAIVER};
use crate::package::Package;
use crate::snapshot::Replay;
use crate::waiver::{self, Waiver};
use crate::{Owner, Policy, Text};

/// The policies of one owner.
pub struct Rulebook {
    pub owner: Owner,
    pub packages: Vec<LoadedPackage>,
    pub manifests: Manifests,
    pub waivers: Vec<Waiver>,
}

/// A KCL package of a policy.
pub struct LoadedPackage {
    /// The name of the policy.
    pub policy: String,
    pub package: Package,
    pub settings: Settings,
    pub files: Rc<Replay>,
}

impl Rulebook {
    /// Loads those of `policies` that are `owner`'s into `sources`, and adds what is wrong with them to `faults`.
    pub fn load(
        owner: Owner,
        policies: &[Policy],
        validator: &Validator,
        sources: &Arc<SourceMap>,
        faults: &mut Vec<Diagnostic>,
    ) -> Rulebook {
        let mut book =
            Rulebook { owner, packages: Vec::new(), manifests: Manifests::default(), waivers: Vec::new() };
        let own = || policies.iter().filter(|policy| policy.owner == owner);
        let unread: Vec<_> = own().filter_map(|policy| book.add(policy, sources).err()).flatten().collect();
        if unread.is_empty() {
            faults.extend(own().filter_map(|policy| book.manifests.require_effect(policy)));
            faults.extend(book.manifests.faults(validator));
            for rule in
                book.manifests.rules().filter(|rule| owner == Owner::Operator && !rule.judges_creation())
            {
                let message =
                    format!("`{}` is for no new object, and a server judges each as new", rule.name());
                let error = Diagnostic::error(BAD_POLICY, message).at(rule.place(), "");
                faults.push(error.hint("add `CREATE` to its `operations`, or install it in the cluster"));
            }
        }
        faults.extend(unread);
        book
    }

    fn add(&mut self, policy: &Policy, sources: &Arc<SourceMap>) -> Result<(), Vec<Diagnostic>> {
        for snapshot in &policy.packages {
            let files = Rc::new(Replay::new(snapshot.clone()));
            let package = Package::load(files.clone(), Arc::clone(sources), snapshot.project.clone())?;
            let settings = policy.settings();
            self.packages.push(LoadedPackage { policy: policy.name.clone(), package, settings, files });
        }
        for text in &policy.manifests {
            self.manifests.add(policy, read::objects(&file(text, sources)?).map_err(|error| vec![*error])?);
        }
        for text in &policy.waivers {
            self.waivers.extend(waiver::read(&*file(text, sources)?).map_err(|error| vec![*error])?);
        }
        Ok(())
    }

    /// The names of its invariants and admission policies.
    fn rule_names(&self) -> impl Iterator<Item = &str> {
        let invariants = self.packages.iter().flat_map(|loaded| &loaded.package.invariants);
        invariants
            .map(|invariant| invariant.name.as_str())
            .chain(self.manifests.rules().map(|rule| rule.name()))
    }

    /// An error for each waiver that names none of its rules. It may be meant for one in the `other` book.
    pub fn stray_waivers(&self, other: &Rulebook) -> Vec<Diagnostic> {
        let refuse = |Waiver { rule, span, .. }: &Waiver| {
            if other.owner == Owner::Operator && other.rule_names().any(|name| name == rule) {
                let message = format!("`{rule}` is a rule of the operator, and cannot be waived here");
                let hint = "mend the object, or ask the operator to add the waiver to its own policy";
                return Diagnostic::error(BAD_WAIVER, message).at(*span, "").hint(hint);
            }
            Diagnostic::error(BAD_WAIVER, format!("no policy has a rule `{rule}`"))
                .at(*span, "")
                .suggest(rule, self.rule_names())
                .hint("name an invariant or a ValidatingAdmissionPolicy of a `--policy`")
                .hint("what the cluster itself would refuse cannot be waived")
        };
        let is_stray = |waiver: &&Waiver| self.rule_names().all(|name| name != waiver.rule);
        self.waivers.iter().filter(is_stray).map(refuse).collect()
    }
}

fn file(text: &Text, sources: &SourceMap) -> Result<Arc<SourceFile>, Vec<Diagnostic>> {
    sources.add_copy(&text.name, &text.content).map_err(|error| vec![error.into()])
}
