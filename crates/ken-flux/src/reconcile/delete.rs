//! All that deletes: the guard before an apply, pruning after it, and the end of a run.

use std::collections::HashSet;
use std::time::Duration;

use super::Attempt;
use super::wait::Poller;
use crate::api::reason::PRUNE_FAILED;
use crate::api::{FINALIZER, Inventory, Target};
use crate::cluster::{Cluster, Error};
use crate::failure::{Failure, Halt, Retry, listing};
use crate::objects::guard::BlastRadius;
use crate::objects::prune::{Hold, Kept, Pruned, Pruner};
use crate::runtime::Input;
use crate::runtime::Severity;
use crate::secrecy::terse;

/// The longest that pruning waits for the other runs of its source.
const SIBLING_WAIT: Duration = Duration::from_secs(30);

impl Attempt<'_> {
    fn inventory(&self) -> Inventory {
        self.record.status.inventory.clone().unwrap_or_default()
    }

    /// Returns what the run owns and no longer renders. Fails if deleting so much needs an approval that is missing.
    pub(super) async fn guard(
        &mut self,
        cluster: &Cluster,
        desired: &[Target],
        revision: &str,
    ) -> Result<Vec<Target>, Halt> {
        let inventory = self.inventory();
        let rendered = Inventory::from_iter(desired);
        let run = &*self.run.clone();
        let stale: Vec<_> = inventory.targets().filter(|target| !rendered.contains(target)).collect();
        let blast =
            BlastRadius { revision, inventoried: inventory.len(), rendered: desired.len(), stale: &stale };
        let percentage = self.controller.flags.max_prune_percentage;
        let deletable = if run.spec.prune { &stale[..] } else { &[] };
        if blast.is_barred(deletable.len(), run, percentage) {
            // Objects that are gone, protected or taken over do not count. Those in doubt do, as they may yet be
            // deleted.
            let mut holds = self.holds(deletable).await?;
            holds.retain(|_, hold| matches!(hold, Hold::Heir(_)));
            let pruner =
                Pruner { cluster, owner: run.key(), desired, desired_uids: &HashSet::new(), holds: &holds };
            let Pruned { mut deleted, failed, .. } = pruner.preview(deletable).await;
            self.report_failures(failed.iter().filter(|(_, error)| error.is_transient()))?;
            deleted.extend(failed.into_iter().map(|(target, _)| target));
            if blast.is_barred(deleted.len(), run, percentage) {
                return Err(blast.refusal(&deleted, run, percentage).into());
            }
        }
        Ok(stale)
    }

    /// Deletes the stale objects and updates the inventory. Returns the objects that have to stay for now.
    pub(super) async fn prune(
        &mut self,
        cluster: &Cluster,
        desired: &[Target],
        desired_uids: &HashSet<String>,
        stale: &[Target],
    ) -> Result<Vec<Kept>, Halt> {
        let stale = if self.run.spec.prune { stale } else { &[] };
        if !stale.is_empty() {
            // One commit can move an object to another run. Waiting for that run is cheaper than forecasting it.
            let key = self.run.key();
            let source = Input::source_of(&self.run);
            let mut poller = Poller::lasting(SIBLING_WAIT);
            while self.controller.runs.has_waiting_sibling(&key, &source) && poller.pause(self.task).await? {}
        }
        let holds = &self.holds(stale).await?;
        let pruned =
            Pruner { cluster, owner: self.run.key(), desired, desired_uids, holds }.prune(stale).await;
        self.settle(desired, &pruned).await?;
        Ok(pruned.kept)
    }

    /// Deletes the objects of a run that is being deleted.
    pub(super) async fn finalize(&mut self) -> Result<(), Halt> {
        let run = self.run.clone();
        let owned: Vec<_> = self.inventory().targets().collect();
        let is_held = run.metadata.finalizers.iter().any(|finalizer| finalizer == FINALIZER);
        if !is_held || !run.spec.prune || run.spec.suspend || owned.is_empty() {
            return Ok(());
        }
        // Waiting for a lost account or kubeconfig would block the deletion of its namespace for ever.
        if let Some(identity) = self.lost_identity().await? {
            let message =
                format!("{identity} is gone, so these objects are left behind:\n{}", listing(&owned));
            self.tell(Severity::Error, PRUNE_FAILED, &message).await;
            return Ok(());
        }
        let cluster = self.tenant().await?;
        let holds = &self.holds(&owned).await?;
        let pruner = Pruner {
            cluster: &cluster,
            owner: run.key(),
            desired: &[],
            desired_uids: &HashSet::new(),
            holds,
        };
        let pruned = pruner.prune(&owned).await;
        self.settle(&[], &pruned).await?;
        if pruned.kept.iter().any(|kept| matches!(kept.hold, Hold::Doubt(_))) {
            let message = format!(
                "{}\nMend or delete that run, or set `prune: false` on this one",
                listing(&pruned.kept)
            );
            return Err(Failure::new(PRUNE_FAILED, message).retried(Retry::Dependency).into());
        }
        if !pruned.kept.is_empty() {
            self.tell_of_changes(&listing(&pruned.kept)).await;
        }
        Ok(())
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
        let spec = &self.run.spec;
        let has_secrets = spec.decryption.is_some()
            || spec.arguments_references.iter().any(|reference| reference.kind == "Secret");
        let line = |(target, error): &(Target, Error)| {
            if has_secrets || target.is("", "Secret") {
                format!("{target}: {}", terse(error))
            } else {
                format!("{target}: {error}")
            }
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
