//! The objects of a candidate that the last good render lacks. A rollback deletes those that the roll-out has created,
//! and puts back those that it has adopted: from another run, from kustomize-controller or from a person.

use std::collections::HashSet;

use ken_object::flux::{KCL, Switch};
use serde_json::Value as Json;

use super::Rollout;
use crate::api::reason::RECONCILIATION_FAILED;
use crate::api::{Inventory, Target};
use crate::cluster::Error;
use crate::failure::Failure;
use crate::objects::apply::is_unapplied;
use crate::objects::prepare::target_of;
use crate::reconcile::converge::Wanted;
use crate::rollout::recover::snapshot;
use crate::rollout::store::Render;

impl Rollout<'_, '_> {
    /// Records in `render` what the cluster has in place of the new objects of step `index`. Returns whether there are
    /// any.
    ///
    /// This runs when the step begins, because anyone may create such an object during the earlier steps.
    pub(super) async fn survey(
        &self,
        render: &mut Render,
        index: usize,
        wanted: &Wanted,
    ) -> Result<bool, Failure> {
        let known = self.last_good.objects.iter().chain(&render.adopted);
        let mut known: HashSet<_> = known.map(|object| target_of(object).id()).collect();
        known.extend(render.created.iter().cloned());
        let positions = render.steps.get(index).into_iter().flat_map(|step| step.applied());
        let objects = positions.filter_map(|position| wanted.objects.get(position));
        let newcomers: Vec<_> = objects.filter(|object| !known.contains(&object.target.id())).collect();
        for object in &newcomers {
            match self.cluster.get(&object.path).await {
                Ok(Some(_)) if is_unapplied(&object.body) => {}
                Ok(Some(live)) => render.adopted.extend(snapshot(&live)),
                // Its CRD may be yet to come.
                Ok(None) | Err(Error::NotServed) => _ = render.created.insert(object.target.id()),
                // The right to read the object may come with this revision. Record nothing, so that a rollback leaves
                // it.
                Err(error) if error.code() == Some(403) => {}
                Err(error) => return Err(Failure::request(RECONCILIATION_FAILED, &object.target, &error)),
            }
        }
        Ok(!newcomers.is_empty())
    }

    /// Gives `successor` what the present candidate has created and adopted, so that its rollback undoes both.
    pub(super) fn carry_over(&self, successor: &mut Render) {
        successor.adopted = self.adopted().cloned().collect();
        successor.created = self.created().iter().map(Target::id).collect();
        // The rollback can come before the step that would put the switch on the live object.
        for object in successor.objects.iter().filter(|object| KCL.has(Switch::NO_PRUNE, object)) {
            successor.created.remove(&target_of(object).id());
        }
    }

    /// What the roll-out has created, and the run still owns.
    pub(super) fn created(&self) -> Vec<Target> {
        let owned = self.attempt.record.status.inventory.iter().flat_map(Inventory::targets);
        owned
            .filter(|target| self.candidate.iter().any(|render| render.created.contains(&target.id())))
            .collect()
    }

    /// The earlier forms of what the roll-out has adopted, and the run still owns.
    pub(super) fn adopted(&self) -> impl Iterator<Item = &Json> {
        let inventory = self.attempt.record.status.inventory.as_ref();
        let adopted = self.candidate.iter().flat_map(|render| &render.adopted);
        adopted.filter(move |object| inventory.is_some_and(|owned| owned.contains(&target_of(object))))
    }

    /// Removes adopted objects that no run owned before from the inventory. Otherwise reverting the commit would prune
    /// them.
    pub(super) fn release_adopted(&mut self) {
        let unowned = self.adopted().filter(|object| KCL.owner_of(object).is_none());
        let unowned: Vec<_> = unowned.map(target_of).collect();
        if let Some(inventory) = &mut self.attempt.record.status.inventory {
            unowned.iter().for_each(|target| inventory.remove(target));
        }
    }
}
