//! Takes a run with `rollout` from its last good render to a new one, the candidate, in steps.
//!
//! ```text
//! Complete -> Progressing -> AwaitingMetrics -> Paused -> AwaitingApproval -> the next step, or Complete
//!                  '---------------'--------------'--------------'-> RollingBack -> RolledBack, or Halted
//! ```
//!
//! A render is stored before the status names it, and the status is saved before the cluster is changed. Each
//! reconcile then applies what the status says: the candidate up to the present step, and the last good render
//! elsewhere. So there is nothing to recover after a crash. Once a roll-out is complete, the reconcile goes on as that
//! of any run, which prunes.
//!
//! For example, with two steps that reach one service and then the other two:
//!
//! ```text
//!                 cart   search   web
//! Complete        old    old      old
//! step 1          new    old      old    cart must pass the health checks and the metrics
//! step 2          new    new      new    all three must pass
//! Complete        new    new      new    the candidate is now the last good render
//! ```
//!
//! If either step fails, all three go back to `old`, unless `onFailure` is `Halt`.

mod advance;
mod intake;
mod newcomers;
mod restore;

use tracing::warn;

use super::Attempt;
use super::converge::Wanted;
use crate::api::rollout::{ABORT, OnFailure, Phase, RETRY, Spec, State, Stored};
use crate::api::{Run, reason};
use crate::cluster::Cluster;
use crate::failure::{Failure, Halt, Retry, status_message};
use crate::objects::apply::DriftCache;
use crate::rollout::clock::Clock;
use crate::rollout::gates::Gates;
use crate::rollout::store::{Render, Store};
use crate::runtime::Severity;

/// What a run with `rollout` keeps between reconciles.
#[derive(Default)]
pub struct Memory {
    /// The drift cache of the last good objects, which are applied separately from the candidate's.
    drift_cache: DriftCache,
    /// The only renders in the store, if that is known.
    kept: Option<Vec<Stored>>,
    /// The clock of the current step, with the roll-out's name and the step's number.
    clock: Option<((String, usize), Clock)>,
}

/// One reconcile of a run that has a last good render.
struct Rollout<'r, 'a> {
    attempt: &'r mut Attempt<'a>,
    run: &'r Run,
    spec: &'r Spec,
    cluster: Cluster,
    /// The state as it was last saved, or is about to be.
    state: State,
    last_good: Render,
    candidate: Option<Render>,
}

impl Attempt<'_> {
    /// Advances the roll-out, and returns `wanted` once all of it may be applied.
    ///
    /// If `wanted` is a failure, the stored renders are still applied, watched and rolled back, but no new step begins.
    pub(super) async fn roll_out(
        &mut self,
        spec: &Spec,
        wanted: Result<Wanted, Halt>,
    ) -> Result<Wanted, Halt> {
        let run = self.run.clone();
        let gates = Gates::new(self.controller, &run, spec);
        let mut wanted = match wanted {
            Ok(wanted) => gates.as_ref().map(|_| wanted).map_err(Failure::clone),
            Err(Halt::Failed(failure)) => Err(failure),
            Err(interrupted) => return Err(interrupted),
        };
        self.collect_garbage().await;
        let Some(mut rollout) = Rollout::open(self, &run, spec, wanted.as_ref()).await? else {
            return Ok(wanted?);
        };
        if let Ok(new) = &wanted
            && let Some(refusal) = rollout.take_in(new).await?
        {
            wanted = Err(refusal);
        }
        if rollout.state.phase == Phase::Complete && wanted.is_ok() {
            return Ok(wanted?);
        }
        let outcome = rollout.carry_on(gates.as_ref().ok(), wanted.as_ref().ok()).await;
        match (wanted, outcome) {
            (Ok(wanted), outcome) => outcome.map(|()| wanted),
            (Err(_), Err(Halt::Interrupted)) => Err(Halt::Interrupted),
            (Err(failure), outcome) => Err(rollout.held_by(&failure, outcome).into()),
        }
    }

    /// Stores a run's first render as the last good one. It was applied at once, as there was nothing to go back to.
    pub(super) async fn keep_first_render(&mut self, wanted: &Wanted) -> Result<(), Failure> {
        if self.run.spec.rollout.is_none() || self.record.status.rollout.is_some() {
            return Ok(());
        }
        let render = Render { objects: wanted.bodies().cloned().collect(), ..Render::default() };
        let last_good = self.store_render(&wanted.revision, &render).await?;
        self.save_rollout(&State { last_good, ..State::default() }).await
    }

    /// Drops the state and the stored renders of a run that is deleted, or no longer has `rollout`.
    pub(super) async fn forget_rollout(&mut self) -> Result<(), Failure> {
        if self.record.status.rollout.take().is_some() || self.run.spec.rollout.is_some() {
            self.record.save().await?;
            self.collect_garbage().await;
            self.memory.rollout = None;
        }
        Ok(())
    }

    fn rollout_memory(&mut self) -> &mut Memory {
        self.memory.rollout.get_or_insert_default()
    }

    async fn store_render(&mut self, revision: &str, render: &Render) -> Result<Stored, Failure> {
        self.rollout_memory().kept = None;
        Store { controller: self.controller, run: &self.run }.save(revision, render).await
    }

    async fn save_rollout(&mut self, state: &State) -> Result<(), Failure> {
        self.record.status.rollout = Some(Box::new(state.clone()));
        self.record.save().await?;
        self.controller.metrics.rollouts.record(&self.run.key(), Some(state));
        self.collect_garbage().await;
        Ok(())
    }

    /// Deletes the renders that the status does not name. The status must have been saved first.
    async fn collect_garbage(&mut self) {
        let state = self.record.status.rollout.iter();
        let named = state.flat_map(|state| state.candidate.iter().chain([&state.last_good]));
        let named: Vec<_> = named.cloned().collect();
        if self.rollout_memory().kept.as_ref() == Some(&named) {
            return;
        }
        let outcome = Store { controller: self.controller, run: &self.run }.keep_only(&named).await;
        match outcome {
            Ok(()) => self.rollout_memory().kept = Some(named),
            Err(failure) => {
                let metadata = &self.run.metadata;
                warn!(namespace = metadata.namespace, name = metadata.name, "{}", failure.message);
            }
        }
    }
}

impl Rollout<'_, '_> {
    /// Does what the phase asks for. With a `wanted`, it succeeds only when the roll-out has become complete.
    async fn carry_on(&mut self, gates: Option<&Gates<'_>>, wanted: Option<&Wanted>) -> Result<(), Halt> {
        let can_abort = self.state.phase.is_under_way() || self.state.phase == Phase::Halted;
        if can_abort && self.is_named_by(ABORT) {
            self.stop(Phase::RollingBack, "it was aborted").await?;
        }
        if self.state.phase.is_under_way() {
            let Some(why) = self.advance(gates, wanted).await? else { return Ok(()) };
            let halts = self.spec.on_failure == OnFailure::Halt;
            self.stop(if halts { Phase::Halted } else { Phase::RollingBack }, &why).await?;
        }
        let restored = match self.state.phase {
            Phase::RollingBack => self.roll_back().await,
            Phase::Halted => self.restore_unreached().await,
            _ => self.restore_all().await.map(drop),
        };
        match restored {
            Ok(()) if self.state.phase == Phase::Complete => Ok(()),
            Ok(()) => Err(self.report_failure(None).into()),
            Err(Halt::Failed(fault)) if self.state.phase.has_failed() => {
                Err(self.report_failure(Some(&fault)).into())
            }
            Err(halt) => Err(halt),
        }
    }

    /// Ends the roll-out for good. `phase` says whether it is to be rolled back.
    async fn stop(&mut self, phase: Phase, why: &str) -> Result<(), Failure> {
        let message =
            format!("The roll-out of {} stopped at {}: {why}", self.state.name, self.state.position());
        self.state.phase = phase;
        self.state.message = status_message(&message);
        if phase == Phase::RollingBack {
            self.show_progress();
        }
        self.save().await?;
        self.attempt.tell(Severity::Error, reason::ROLLOUT_FAILED, &self.state.message).await;
        Ok(())
    }

    /// The Ready condition of a roll-out that has failed. `fault` is why the last good render cannot be applied.
    fn report_failure(&self, fault: Option<&Failure>) -> Failure {
        let State { message, name, last_good, .. } = &self.state;
        let good = &last_good.revision;
        let (why, outcome) = match self.state.phase {
            Phase::RollingBack => {
                (reason::ROLLBACK_FAILED, format!("The rollback to {good} is not finished."))
            }
            Phase::Halted => {
                let abort = self.command(ABORT, name);
                (
                    reason::ROLLOUT_HALTED,
                    format!("The services that it reached are left as they are. To roll back:\n{abort}"),
                )
            }
            _ => (reason::ROLLED_BACK, format!("It was rolled back to {good}.")),
        };
        let fault_line = fault.map(|fault| format!("\n{}", fault.message)).unwrap_or_default();
        let retry = self.command(RETRY, name);
        let failure =
            Failure::new(why, format!("{message}\n{outcome}{fault_line}\nTo try it again:\n{retry}"));
        failure.retried(if fault.is_some() { Retry::Soon } else { Retry::Later })
    }

    /// Adds what has become of the stored renders to the failure of the source's revision.
    fn held_by(&self, failure: &Failure, outcome: Result<(), Halt>) -> Failure {
        let State { phase, name, .. } = &self.state;
        let mut lines = vec![failure.message.clone()];
        // The step is looked at once in each reconcile, so the next must not be far off.
        let mut retry = if phase.is_under_way() { Retry::Dependency } else { failure.retry };
        if phase.is_under_way() {
            lines.push(format!("Meanwhile the roll-out of {name} stays at {}.", self.state.position()));
        }
        if let Err(Halt::Failed(other)) = outcome {
            lines.push(other.message);
            if other.retry == Retry::Soon && retry == Retry::Later {
                retry = Retry::Soon;
            }
        }
        Failure::new(failure.reason, lines.join("\n")).retried(retry)
    }

    /// Puts the state's message into the Ready condition, which `kubectl get` shows.
    fn show_progress(&mut self) {
        let generation = self.run.metadata.generation;
        self.attempt.record.status.mark_rolling_out(&self.state.message, generation);
    }

    async fn save(&mut self) -> Result<(), Failure> {
        self.attempt.save_rollout(&self.state).await
    }

    fn is_named_by(&self, annotation: &str) -> bool {
        self.run.annotation(annotation) == Some(&self.state.name)
    }

    /// The command that sets an annotation. `value` is quoted for the shell, because it contains a branch name.
    fn command(&self, annotation: &str, value: &str) -> String {
        let is_plain = |character: char| character.is_ascii_alphanumeric() || "@:/._-".contains(character);
        let value = if value.chars().all(is_plain) {
            value.to_owned()
        } else {
            format!("'{}'", value.replace('\'', r"'\''"))
        };
        let metadata = &self.run.metadata;
        format!(
            "kubectl annotate --overwrite -n {} kclrun/{} {annotation}={value}",
            metadata.namespace, metadata.name
        )
    }
}
