//! Applies stored objects, and takes services back to the last good render.

use std::collections::{BTreeMap, HashSet};
use std::time::Instant;

use ken_object::json::{label, namespace};
use serde_json::Value as Json;

use super::Rollout;
use crate::api::rollout::Phase;
use crate::api::{Inventory, Run, Target};
use crate::failure::{Failure, Halt, Retry, listing};
use crate::objects::prepare::{prepare, target_of};
use crate::reconcile::converge::Wanted;

/// The uids of objects that were applied.
type Uids = HashSet<String>;

impl Rollout<'_, '_> {
    /// Applies objects exactly as they were stored. `origin` is the render that they come from, if it is at hand.
    pub(super) async fn apply(&mut self, objects: Vec<Json>, origin: Option<&Wanted>) -> Result<Uids, Halt> {
        // A change of `commonMetadata` is rolled out like any other.
        let mut run = Run { metadata: self.run.metadata.clone(), ..Run::default() };
        run.spec.target_namespace.clone_from(&self.run.spec.target_namespace);
        let objects = prepare(objects, &run, &self.cluster).await?;
        let uids = self.attempt.apply(&self.cluster, &objects, origin).await?;
        self.attempt.controller.runs.mark_served(&run.key(), self.attempt.task.wakeups);
        Ok(uids)
    }

    /// Repairs the drift of what the roll-out has not changed so far.
    pub(super) async fn restore_unreached(&mut self) -> Result<(), Halt> {
        let reached = self.reached(|step| step.applied().collect());
        let reached: Vec<Target> = reached.into_iter().map(target_of).collect();
        self.restore(&Inventory::from_iter(&reached)).await.map(drop)
    }

    pub(super) async fn restore_all(&mut self) -> Result<Uids, Halt> {
        self.restore(&Inventory::default()).await
    }

    /// Applies the last good render, and then deletes what the roll-out has created.
    pub(super) async fn roll_back(&mut self) -> Result<(), Halt> {
        let uids = self.restore_all().await?;
        if self.run.spec.prune {
            let created = self.created();
            let mut kept = self.attempt.record.status.inventory.clone().unwrap_or_default();
            created.iter().for_each(|target| kept.remove(target));
            let kept: Vec<_> = kept.targets().collect();
            self.attempt.prune(&self.cluster, &kept, &uids, &created).await?;
        }
        self.release_adopted();
        self.state.phase = Phase::RolledBack;
        Ok(self.save().await?)
    }

    async fn restore(&mut self, skipped: &Inventory) -> Result<Uids, Halt> {
        self.swap_drift_caches();
        let mut outcome = self.apply(self.earlier_forms(skipped), None).await;
        if matches!(outcome, Err(Halt::Failed(_))) {
            outcome = self.restore_each_service(self.earlier_forms(skipped)).await;
        }
        self.swap_drift_caches();
        outcome
    }

    /// Each object as it was before the roll-out.
    fn earlier_forms(&self, skipped: &Inventory) -> Vec<Json> {
        let objects = self.last_good.objects.iter().chain(self.adopted());
        objects.filter(|object| !skipped.contains(&target_of(object))).cloned().collect()
    }

    /// One refused object stops a whole apply, and must not keep the other services from going back.
    async fn restore_each_service(&mut self, objects: Vec<Json>) -> Result<Uids, Halt> {
        // Shared objects have no label, and so come first.
        let mut services: BTreeMap<_, Vec<Json>> = BTreeMap::new();
        for object in objects {
            let service =
                (label(&object, &self.spec.strategy.group_by).to_owned(), namespace(&object).to_owned());
            services.entry(service).or_default().push(object);
        }
        let mut uids = Uids::new();
        let mut faults = Vec::new();
        let began = Instant::now();
        for objects in services.into_values() {
            match self.apply(objects, None).await {
                Ok(more) => uids.extend(more),
                Err(Halt::Failed(fault)) => {
                    // Give up on a server that does not answer. Each service would wait for the whole timeout.
                    let gives_up = fault.retry == Retry::Soon && began.elapsed() > self.run.spec.timeout();
                    faults.push(fault);
                    if gives_up {
                        break;
                    }
                }
                Err(interrupted) => return Err(interrupted),
            }
        }
        let Some(first) = faults.first() else { return Ok(uids) };
        let lines = listing(&Vec::from_iter(faults.iter().map(|fault| &fault.message)));
        let message = format!("Cannot apply the last good revision: {lines}");
        Err(Failure::new(first.reason, message).retried(first.retry).into())
    }

    /// Swaps the drift caches. An apply forgets the objects that it has not seen, so each render needs its own cache.
    fn swap_drift_caches(&mut self) {
        let memory = &mut *self.attempt.memory;
        std::mem::swap(&mut memory.drift_cache, &mut memory.rollout.get_or_insert_default().drift_cache);
    }
}
