//! Loads the stored renders, and decides what the source's revision means for them.

use ken_review::rollout::{Step, carry_protection};

use super::Rollout;
use crate::api::Run;
use crate::api::reason::{RECONCILIATION_FAILED, ROLLING_OUT};
use crate::api::rollout::{Phase, RETRY, Spec, State, Stored};
use crate::failure::{Failure, Halt};
use crate::reconcile::Attempt;
use crate::reconcile::converge::Wanted;
use crate::rollout::recover::Recovery;
use crate::rollout::store::{Render, Store};
use crate::runtime::Severity;

impl<'r, 'a> Rollout<'r, 'a> {
    /// Loads the state of the roll-out. Returns `None` for a run that has applied nothing, and so has nothing to
    /// protect.
    pub(super) async fn open(
        attempt: &'r mut Attempt<'a>,
        run: &'r Run,
        spec: &'r Spec,
        wanted: Result<&Wanted, &Failure>,
    ) -> Result<Option<Rollout<'r, 'a>>, Failure> {
        let saved = run.status.rollout.as_deref();
        if saved.is_none() && (wanted.is_err() || run.status.last_applied_revision.is_none()) {
            return Ok(None);
        }
        let store = Store { controller: attempt.controller, run };
        let last_good = store.load(saved.map(|state| &state.last_good)).await?;
        let candidate = store.load(saved.and_then(|state| state.candidate.as_ref())).await?;
        let is_lost = last_good.is_none();
        let mut rollout = Rollout {
            cluster: attempt.tenant().await?,
            attempt,
            run,
            spec,
            state: saved.cloned().unwrap_or_default(),
            last_good: last_good.unwrap_or_default(),
            candidate,
        };
        if is_lost {
            rollout.recover(wanted.map_err(Failure::clone)?).await?;
        }
        Ok(Some(rollout))
    }

    /// Rebuilds the last good render from what is in the cluster.
    async fn recover(&mut self, wanted: &Wanted) -> Result<(), Failure> {
        let displaced_managers = &self.attempt.controller.flags.override_manager;
        let recovery = Recovery { cluster: &self.cluster, run: self.run, displaced_managers };
        let objects = recovery.applied(&wanted.objects).await.map_err(|error| {
            Failure::request(RECONCILIATION_FAILED, "cannot read what the run has applied", &error)
        })?;
        let revision =
            self.run.status.last_applied_revision.as_ref().unwrap_or(&self.state.last_good.revision);
        let render = Render { objects, ..Render::default() };
        let last_good = self.attempt.store_render(revision, &render).await?;
        self.state = State { name: self.state.name.clone(), last_good, ..State::default() };
        self.last_good = render;
        self.candidate = None;
        self.save().await?;
        if self.run.status.rollout.is_some() {
            let message = "The stored render is gone. What is in the cluster now counts as the last good one";
            self.attempt.tell(Severity::Warning, ROLLING_OUT, message).await;
        }
        Ok(())
    }

    /// Begins a roll-out if `wanted` needs one. Returns the failure if `wanted` is refused.
    pub(super) async fn take_in(&mut self, wanted: &Wanted) -> Result<Option<Failure>, Halt> {
        let is_retry = self.state.phase.has_failed() && self.is_named_by(RETRY);
        if !is_retry
            && self.candidate.as_ref().is_some_and(|candidate| wanted.bodies().eq(&candidate.objects))
        {
            return Ok(None);
        }
        let new = Vec::from_iter(wanted.bodies());
        if carry_protection(&mut self.last_good.objects, &new) {
            let revision = &self.state.last_good.revision;
            self.state.last_good = self.attempt.store_render(revision, &self.last_good).await?;
            self.save().await?;
        }
        let steps = self.spec.strategy.plan(&Vec::from_iter(&self.last_good.objects), &new);
        if steps.is_empty() {
            return self.settle(wanted).await;
        }
        let (stored, candidate) = match self.store(wanted, steps).await {
            Ok(stored) => stored,
            Err(Halt::Failed(refusal)) => return Ok(Some(refusal)),
            Err(interrupted) => return Err(interrupted),
        };
        self.state = State {
            name: self.state.next_name(&wanted.revision),
            steps: candidate.steps.len(),
            services: candidate.steps.iter().map(|step| step.services.len()).sum(),
            last_good: self.state.last_good.clone(),
            candidate: Some(stored),
            ..State::default()
        };
        self.candidate = Some(candidate);
        self.begin_next_step().await?;
        Ok(None)
    }

    /// Makes `wanted` the last good render. It changes no object, though it may have removed some.
    async fn settle(&mut self, wanted: &Wanted) -> Result<Option<Failure>, Halt> {
        if self.state.phase.is_under_way() || self.state.phase == Phase::Halted {
            self.stop(Phase::RollingBack, &format!("{} takes the change back", wanted.revision)).await?;
        }
        // What fails here is tried again, and reported, when all of `wanted` is applied.
        if self.state.phase == Phase::RollingBack && matches!(self.roll_back().await, Err(Halt::Interrupted))
        {
            return Err(Halt::Interrupted);
        }
        let mut last_good = Stored { revision: wanted.revision.clone(), ..self.state.last_good.clone() };
        if wanted.objects.len() != self.last_good.objects.len() {
            match self.store(wanted, Vec::new()).await {
                Ok((stored, _)) => last_good = stored,
                Err(Halt::Failed(refusal)) => return Ok(Some(refusal)),
                Err(interrupted) => return Err(interrupted),
            }
        }
        if self.state.phase == Phase::Complete {
            self.state.last_good = last_good;
        } else {
            self.state = State { name: self.state.name.clone(), last_good, ..State::default() };
        }
        self.save().await?;
        Ok(None)
    }

    /// Stores `wanted`, unless the guard objects to what it would prune in the end.
    async fn store(&mut self, wanted: &Wanted, steps: Vec<Step>) -> Result<(Stored, Render), Halt> {
        self.attempt.guard(&self.cluster, &wanted.targets(), &wanted.revision).await?;
        let mut render = Render { objects: wanted.bodies().cloned().collect(), steps, ..Render::default() };
        self.carry_over(&mut render);
        self.survey(&mut render, 0, wanted).await?;
        Ok((self.attempt.store_render(&wanted.revision, &render).await?, render))
    }
}
