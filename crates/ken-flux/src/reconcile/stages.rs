//! Applies the objects stage by stage: a dry run of all of a stage, the inventory, and only then the writes.

use std::collections::HashSet;

use super::Attempt;
use super::converge::Wanted;
use super::wait::Poller;
use crate::api::Target;
use crate::api::reason::{APPLY_FAILED, PROGRESSING};
use crate::cluster::{Cluster, Error};
use crate::failure::{Failure, Halt, Retry, listing};
use crate::objects::Desired;
use crate::objects::apply::{Applier, Plan, Step, is_unapplied};
use crate::objects::health::Rules;
use crate::objects::order::{Stage, stage};
use crate::objects::prepare::{defined_by, prepare};
use crate::runtime::Severity;
use crate::secrecy::terse;

enum Stopped<'a> {
    /// The error may quote the object.
    Refused(&'a Desired, Error),
    Halted(Halt),
}

impl Attempt<'_> {
    /// Applies `objects`, and returns their uids. Without `origin`, errors treat every object as secret.
    pub(super) async fn apply(
        &mut self,
        cluster: &Cluster,
        objects: &[Desired],
        origin: Option<&Wanted>,
    ) -> Result<HashSet<String>, Halt> {
        let controller = self.controller;
        let mut drift_cache = std::mem::take(&mut self.memory.drift_cache);
        drift_cache.age();
        let mut applier = Applier {
            cluster,
            force: self.run.spec.force,
            displaced_managers: &controller.flags.override_manager,
            drift_cache: &mut drift_cache,
            uids: HashSet::new(),
        };
        let mut changes = Vec::new();
        let mut outcome = Ok(());
        for objects in objects.chunk_by(|a, b| stage(&a.target) == stage(&b.target)) {
            outcome = self.apply_stage(&mut applier, objects, &mut changes).await;
            if outcome.is_err() {
                break;
            }
        }
        let uids = applier.uids;
        self.memory.drift_cache = drift_cache;
        if !changes.is_empty() {
            self.tell_of_changes(&listing(&changes)).await;
        }
        match outcome {
            Ok(()) => Ok(uids),
            Err(Stopped::Halted(halt)) => Err(halt),
            Err(Stopped::Refused(object, error)) => Err(explain(object, &error, origin).await.into()),
        }
    }

    pub(super) async fn tell_of_changes(&self, message: &str) {
        self.tell(Severity::Info, PROGRESSING, message).await;
    }

    async fn apply_stage<'a>(
        &mut self,
        applier: &mut Applier<'_>,
        objects: &'a [Desired],
        changes: &mut Vec<String>,
    ) -> Result<(), Stopped<'a>> {
        let mut steps = Vec::new();
        let mut created = Vec::new();
        for object in objects {
            let step = self.plan(applier, object, &created).await?;
            created.extend(matches!(step, Step::Create).then_some(&object.target));
            steps.push((object, step));
        }

        // An object is in the inventory before it is in the cluster, so that no crash can orphan it.
        let writes: Vec<_> = steps.iter().filter(|(_, step)| step.writes()).collect();
        let inventory = self.record.status.inventory.get_or_insert_default();
        let is_new: Vec<bool> =
            writes.iter().map(|(object, _)| !inventory.contains(&object.target)).collect();
        if is_new.contains(&true) {
            writes.iter().for_each(|(object, _)| inventory.insert(&object.target));
            self.record.save().await.map_err(|failure| Stopped::Halted(failure.into()))?;
        }

        for (index, (object, step)) in writes.iter().enumerate() {
            let mut poller = Poller::lasting(self.run.spec.timeout());
            let mut outcome = applier.execute(object, step).await;
            while matches!(outcome, Err(Error::Lingers))
                && poller.pause(self.task).await.map_err(Stopped::Halted)?
            {
                outcome = applier.execute(object, step).await;
            }
            match outcome {
                Ok(None) => {}
                Ok(Some(verb)) => {
                    self.controller.metrics.count_write(verb);
                    changes.push(format!("{} {verb}", object.target));
                }
                Err(error) => {
                    // Unless the server has clearly refused it, this write may have happened.
                    let unwritten = if error.is_transient() { index + 1 } else { index };
                    let inventory = self.record.status.inventory.get_or_insert_default();
                    let never_written =
                        writes.iter().zip(&is_new).skip(unwritten).filter(|(_, is_new)| **is_new);
                    never_written.for_each(|((object, _), _)| inventory.remove(&object.target));
                    return Err(Stopped::Refused(object, error));
                }
            }
        }
        let applied = writes.iter().filter(|(_, step)| !matches!(step, Step::Mark(_)));
        let written: Vec<&Desired> = applied.map(|(object, _)| *object).collect();
        self.await_stage(applier.cluster, &written).await.map_err(Stopped::Halted)
    }

    /// What `object` needs. One that another run has is left to that run.
    async fn plan<'a>(
        &mut self,
        applier: &mut Applier<'_>,
        object: &'a Desired,
        created: &[&Target],
    ) -> Result<Step, Stopped<'a>> {
        let mut former = None;
        loop {
            let plan = applier.plan(object, created, former.as_ref()).await;
            let holder = match plan.map_err(|error| Stopped::Refused(object, error))? {
                Plan::Do(step) => return Ok(step),
                Plan::Ask(holder) => holder,
            };
            // A second holder means that the object is changing owners at this moment.
            if former.is_some() || self.still_has(&holder, &object.target).await.map_err(Stopped::Halted)? {
                if !is_unapplied(&object.body) {
                    self.rivals.add_conflict(&object.target, holder);
                }
                return Ok(Step::Skip);
            }
            former = Some(holder);
        }
    }

    /// Waits until later stages can use what was written.
    async fn await_stage(&mut self, cluster: &Cluster, written: &[&Desired]) -> Result<(), Halt> {
        let awaited = written.iter().filter(|object| stage(&object.target) != Stage::Rest);
        let targets: Vec<Target> = awaited.map(|object| object.target.clone()).collect();
        let fail = |message| Failure::new(APPLY_FAILED, message).retried(Retry::Soon);
        self.await_health(cluster, &Rules::default(), targets).await?.map_err(fail)?;

        // Discovery follows a moment after a CRD is established.
        let mut poller = Poller::lasting(self.run.spec.timeout());
        for (group, resource) in written.iter().flat_map(|object| defined_by(&object.body)) {
            while !matches!(cluster.resource(&group, &resource.version, &resource.kind).await, Ok(Some(_))) {
                if !poller.pause(self.task).await? {
                    return Err(fail(format!(
                        "the cluster does not serve {group}/{} {} yet",
                        resource.version, resource.kind
                    ))
                    .into());
                }
            }
        }
        Ok(())
    }
}

/// Describes a refused apply. The server's message is passed on only if the object holds no secret in any form.
async fn explain(object: &Desired, error: &Error, origin: Option<&Wanted>) -> Failure {
    let fail = |said: &str| {
        Failure::new(APPLY_FAILED, format!("{}: {said}", object.target)).retried(Retry::after(error))
    };
    let Some(wanted @ Wanted { program, arguments, .. }) = origin else { return fail(&terse(error)) };
    let secrets = arguments.secrets(wanted.bodies());
    let mut is_public = !object.target.is("", "Secret") && secrets.mask(&object.body) == object.body;
    // The render with decoys decrypts nothing, so a decrypted object never counts as public.
    let may_hold_secret = arguments.has_secrets() || program.run.spec.decryption.is_some();
    if is_public && may_hold_secret && error.status().is_some() {
        let with_decoys =
            prepare(program.render_with_decoys(arguments).await, &program.run, &program.cluster).await;
        is_public = with_decoys.is_ok_and(|others| others.iter().any(|other| other.body == object.body));
    }
    let said = if is_public { error.to_string() } else { terse(error) };
    // After its first line, a field's fault can show a diff with the live object's values.
    let said = if error.causes().iter().any(|cause| !cause.field.is_empty()) {
        said.lines().next().unwrap_or_default()
    } else {
        &said
    };
    fail(&secrets.scrub(said))
}
