//! All that deletes: the guard before an apply, pruning after it, and the end of a run.

use std::collections::HashSet;
use std::time::Duration;

use super::Attempt;
use super::wait::Patience;
use crate::api::reason::PRUNE_FAILED;
use crate::api::{FINALIZER, Inventory, Target};
use crate::cluster::{Cluster, Error};
use crate::failure::{Failure, Halt, Retry, listing};
use crate::objects::guard::Blast;
use crate::objects::prune::{Pruned, Pruner};
use crate::runtime::Input;
use crate::runtime::Severity;
use crate::secrecy::terse;

/// The longest that pruning waits for the other runs of its source.
const SIBLING_WAIT: Duration = Duration::from_secs(30);

impl Attempt<'_> {
    fn inventory(&self) -> Inventory {
        self.record.status.inventory.clone().unwrap_or_default()
    }

    /// What the run owns and no longer renders, unless that is too much to lose without approval.
    pub(super) async fn guard(
        &self,
        cluster: &Cluster,
        desired: &[Target],
        revision: &str,
    ) -> Result<Vec<Target>, Failure> {
        let (inventory, rendered, run) = (self.inventory(), Inventory::from_iter(desired), &*self.run);
        let stale: Vec<_> = inventory.targets().filter(|it| !rendered.contains(it)).collect();
        let blast = Blast { revision, inventoried: inventory.len(), rendered: desired.len(), stale: &stale };
        let percentage = self.controller.flags.max_prune_percentage;
        let deletable = if run.spec.prune { &stale[..] } else { &[] };
        if blast.is_barred(deletable.len(), run, percentage) {
            // What is gone, protected or another's by now does not count.
            let pruner = Pruner { cluster, owner: run.key(), desired, desired_uids: &HashSet::new() };
            let Pruned { mut deleted, failed, .. } = pruner.preview(deletable).await;
            self.report_failures(failed.iter().filter(|(_, error)| error.is_transient()))?;
            deleted.extend(failed.into_iter().map(|(target, _)| target));
            if blast.is_barred(deleted.len(), run, percentage) {
                return Err(blast.refusal(&deleted, run, percentage));
            }
        }
        Ok(stale)
    }

    /// Deletes what is stale and settles the inventory. Gives what had to stay because it is still in use.
    pub(super) async fn prune(
        &mut self,
        cluster: &Cluster,
        desired: &[Target],
        desired_uids: &HashSet<String>,
        stale: &[Target],
    ) -> Result<Vec<Target>, Halt> {
        let stale = if self.run.spec.prune { stale } else { &[] };
        if !stale.is_empty() {
            // One commit can move an object to another run, which must have the chance to claim it.
            let (key, source, mut patience) =
                (self.run.key(), Input::source_of(&self.run), Patience::lasting(SIBLING_WAIT));
            while self.controller.runs.has_waiting_sibling(&key, &source) && patience.pause(self.turn).await?
            {
            }
        }
        let pruned = Pruner { cluster, owner: self.run.key(), desired, desired_uids }.prune(stale).await;
        self.settle(desired, &pruned).await?;
        Ok(pruned.in_use)
    }

    /// Deletes the objects of a run that is being deleted.
    pub(super) async fn finalize(&mut self) -> Result<(), Failure> {
        let (run, owned): (_, Vec<_>) = (self.run.clone(), self.inventory().targets().collect());
        let is_held = run.metadata.finalizers.iter().any(|it| it == FINALIZER);
        if !is_held || !run.spec.prune || run.spec.suspend || owned.is_empty() {
            return Ok(());
        }
        // Waiting for it would keep a namespace that is being deleted for ever.
        if let Some(identity) = self.lost_identity().await? {
            let message =
                format!("{identity} is gone, so these objects are left behind:\n{}", listing(&owned));
            self.tell(Severity::Error, PRUNE_FAILED, &message).await;
            return Ok(());
        }
        let cluster = self.tenant().await?;
        let pruner =
            Pruner { cluster: &cluster, owner: run.key(), desired: &[], desired_uids: &HashSet::new() };
        self.settle(&[], &pruner.prune(&owned).await).await
    }

    async fn settle(&mut self, desired: &[Target], pruned: &Pruned) -> Result<(), Failure> {
        self.record.status.inventory = Some(desired.iter().chain(pruned.remaining()).collect());
        let changes: Vec<_> = pruned.deleted.iter().map(|target| format!("{target} deleted")).collect();
        changes.iter().for_each(|_| self.controller.metrics.count_write("deleted"));
        if !changes.is_empty() {
            self.tell_of_changes(&listing(&changes)).await;
        }
        self.report_failures(pruned.failed.iter())
    }

    fn report_failures<'a>(&self, failed: impl Iterator<Item = &'a (Target, Error)>) -> Result<(), Failure> {
        // A policy that refuses a delete can quote the object.
        let has_secrets = self.run.spec.arguments_references.iter().any(|it| it.kind == "Secret");
        let line = |(target, error): &(Target, Error)| match has_secrets || target.is("", "Secret") {
            true => format!("{target}: {}", terse(error)),
            false => format!("{target}: {error}"),
        };
        match failed.map(line).collect::<Vec<_>>().as_slice() {
            [] => Ok(()),
            lines => {
                Err(Failure::new(PRUNE_FAILED, format!("cannot prune {}", listing(lines)))
                    .retried(Retry::Soon))
            }
        }
    }
}
