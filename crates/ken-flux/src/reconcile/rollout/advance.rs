//! One step of a roll-out: apply it, watch it, and go on to the next.

use std::time::{Duration, Instant};

use ken_object::flux::KCL;
use ken_review::rollout::{Service, Step};
use serde_json::Value as Json;

use super::Rollout;
use crate::api::reason::{ROLLING_OUT, ROLLOUT_AWAITS_APPROVAL};
use crate::api::rollout::{APPROVE, Phase, State};
use crate::api::{Target, parse_duration};
use crate::failure::{Failure, Halt, Retry, listing, status_message};
use crate::objects::prepare::target_of;
use crate::reconcile::converge::Wanted;
use crate::rollout::clock::Clock;
use crate::rollout::gates::{Gates, Verdict};
use crate::runtime::Severity;
use crate::secrecy::WITHHELD;

const FIRST_POLL: Duration = Duration::from_millis(100);
const LONGEST_POLL: Duration = Duration::from_secs(5);

/// What one check of health and metrics means for the step.
enum Progress {
    /// Holds the longest time until the next check.
    Waits(Duration),
    Passed,
    Failed(String),
}

impl Rollout<'_, '_> {
    /// Applies and watches the current step, and returns the reason if it has failed.
    ///
    /// Without `wanted`, it checks the step once and does not begin the next.
    pub(super) async fn advance(
        &mut self,
        gates: Option<&Gates<'_>>,
        wanted: Option<&Wanted>,
    ) -> Result<Option<String>, Halt> {
        // A fault here must not stop the roll-out, which may be its fix.
        let drift = match self.restore_unreached().await {
            Ok(()) => String::new(),
            Err(Halt::Failed(fault)) => format!("\n{}", fault.message),
            Err(interrupted) => return Err(interrupted),
        };
        let reached = self.reached(|step| step.applied().collect()).into_iter().cloned().collect();
        match self.apply(reached, wanted).await {
            Ok(_) => {}
            Err(Halt::Failed(failure)) => return self.judge_failed_apply(failure).await,
            Err(interrupted) => return Err(interrupted),
        }
        let Some(gates) = gates else { return Ok(None) };
        let watched = self.reached(|step| step.applied().chain(step.unchanged.iter().copied()).collect());
        let watched = watched.into_iter().filter(|object| !KCL.leaves_alone(object));
        let targets: Vec<Target> = watched.map(target_of).collect();
        let services: Vec<Service> =
            self.steps_so_far().iter().flat_map(|step| step.services.clone()).collect();

        let began = Instant::now();
        let mut poll = FIRST_POLL;
        loop {
            let verdict = gates.look(&self.cluster, &targets, &services, &|why| self.masked(why)).await;
            let phase_before = self.state.phase;
            let rest = match (self.judge(verdict, &drift), wanted) {
                (Progress::Failed(why), _) => return Ok(Some(why)),
                (Progress::Passed, Some(wanted)) => return self.pass(wanted).await.map(|()| None),
                (Progress::Waits(longest), Some(_)) => poll.min(longest),
                (_, None) => return Ok(self.save().await.map(|()| None)?),
            };
            self.show_progress();
            self.attempt.note_request();
            self.save().await?;
            if self.state.phase == Phase::AwaitingApproval && phase_before != Phase::AwaitingApproval {
                self.attempt.tell(Severity::Info, ROLLOUT_AWAITS_APPROVAL, &self.state.message).await;
            }
            self.attempt.task.pause(rest).await?;
            poll = LONGEST_POLL.min(poll * 2);
            // It is time to look for drift.
            if began.elapsed() >= self.run.spec.interval() {
                return Err(Halt::Interrupted);
            }
        }
    }

    /// Masks decrypted values in `why`, which quotes the status of an unhealthy object.
    fn masked(&self, why: &str) -> String {
        match &self.attempt.record.decrypted {
            Some(secrets) => secrets.scrub_words(why),
            // Without a render, the values are not known.
            None if self.run.spec.decryption.is_some() => format!("not healthy; {WITHHELD}"),
            None => why.to_owned(),
        }
    }

    /// A fault that may pass is tried again until the step's time is up.
    async fn judge_failed_apply(&mut self, failure: Failure) -> Result<Option<String>, Halt> {
        if failure.retry == Retry::Later {
            return Ok(Some(failure.message));
        }
        if let Progress::Failed(why) = self.judge(Verdict::NotHealthy(failure.message.clone()), "") {
            return Ok(Some(why));
        }
        self.save().await?;
        Err(failure.into())
    }

    /// Records the verdict of one check in the clock and in the state.
    fn judge(&mut self, verdict: Verdict, notes: &str) -> Progress {
        let step = self.steps_so_far().last();
        let needs_approval = step.is_some_and(|step| step.approval);
        let written_pause = step.and_then(|step| step.pause.clone()).unwrap_or_default();
        let pause = parse_duration(&written_pause).unwrap_or_default();
        let timeout = self.run.spec.timeout();
        let approval = self.approval();
        let is_approved = self.run.annotation(APPROVE) == Some(&approval);
        let approve = self.command(APPROVE, &approval);

        let has_paused = self.state.phase == Phase::AwaitingApproval;
        let key = (self.state.name.clone(), self.state.step);
        let memory = &mut self.attempt.rollout_memory().clock;
        memory.take_if(|(of, _)| *of != key);
        let (_, clock) = memory.get_or_insert_with(|| (key, Clock::resume(&self.state)));
        clock.note_look(Instant::now(), matches!(verdict, Verdict::Well));

        let (phase, why, progress) = match verdict {
            Verdict::Failed(why) => return Progress::Failed(why),
            Verdict::NotHealthy(why) | Verdict::NoData(why) if clock.waited >= timeout => {
                return Progress::Failed(format!("after {timeout:?}, {why}"));
            }
            Verdict::NotHealthy(why) => {
                (Phase::Progressing, format!("waits for {why}"), Progress::Waits(timeout))
            }
            Verdict::NoData(why) => {
                (Phase::AwaitingMetrics, format!("waits for {why}"), Progress::Waits(timeout))
            }
            Verdict::Well if clock.paused < pause && !has_paused => {
                let why = format!("must stay healthy for {written_pause}");
                (Phase::Paused, why, Progress::Waits(pause - clock.paused))
            }
            Verdict::Well if needs_approval && !is_approved => {
                // A person may take days, in which short lapses must not add up to a failure.
                clock.waited = Duration::ZERO;
                clock.paused = Duration::ZERO;
                (Phase::AwaitingApproval, format!("waits for approval:\n{approve}"), Progress::Waits(timeout))
            }
            Verdict::Well => (self.state.phase, "has passed".to_owned(), Progress::Passed),
        };
        clock.write_to(&mut self.state);
        // The pause is over for good once approval has been asked for.
        self.state.phase = if has_paused { Phase::AwaitingApproval } else { phase };
        self.describe(&format!("{why}{notes}"));
        progress
    }

    /// The value that approves the present step. The name alone approves only the first step that asks.
    fn approval(&self) -> String {
        let State { name, step, .. } = &self.state;
        let asked = self.steps_so_far().iter().filter(|step| step.approval).count();
        if asked > 1 { format!("{name}/{step}") } else { name.clone() }
    }

    async fn pass(&mut self, wanted: &Wanted) -> Result<(), Halt> {
        // An abort or a new revision that came during the look goes first.
        self.attempt.task.pause(Duration::ZERO).await?;
        if self.state.step < self.state.steps {
            let mut candidate = self.candidate.take().unwrap_or_default();
            if self.survey(&mut candidate, self.state.step, wanted).await? {
                self.state.candidate = Some(self.attempt.store_render(&wanted.revision, &candidate).await?);
            }
            self.candidate = Some(candidate);
            self.begin_next_step().await?;
            return Err(Halt::Interrupted);
        }
        let state = &mut self.state;
        if let Some(candidate) = state.candidate.take() {
            state.last_good = candidate;
        }
        state.phase = Phase::Complete;
        state.waited_seconds = 0;
        state.paused_seconds = 0;
        state.message = format!("The roll-out of {} has passed all its steps", state.name);
        self.show_progress();
        self.save().await?;
        self.attempt.tell(Severity::Info, ROLLING_OUT, &self.state.message).await;
        Ok(())
    }

    pub(super) async fn begin_next_step(&mut self) -> Result<(), Failure> {
        self.state.step += 1;
        self.state.phase = Phase::Progressing;
        self.state.reached_services = self.steps_so_far().iter().map(|step| step.services.len()).sum();
        self.state.waited_seconds = 0;
        self.state.paused_seconds = 0;
        self.attempt.rollout_memory().clock = None;
        self.describe("is being applied");
        self.show_progress();
        self.save().await?;
        let services = self.steps_so_far().last().map(|step| listing(&step.services)).unwrap_or_default();
        let message = format!("{}\n{services}", self.state.message);
        self.attempt.tell(Severity::Info, ROLLING_OUT, message.trim_end()).await;
        Ok(())
    }

    fn describe(&mut self, what: &str) {
        let message = format!("Rolling out {}: {} {what}", self.state.name, self.state.position());
        self.state.message = status_message(&message);
    }

    fn steps_so_far(&self) -> &[Step] {
        let steps = self.candidate.as_ref().map_or(&[][..], |candidate| &candidate.steps);
        &steps[..self.state.step.min(steps.len())]
    }

    /// The candidate's objects that `pick` names in the steps so far.
    pub(super) fn reached(&self, pick: impl Fn(&Step) -> Vec<usize>) -> Vec<&Json> {
        let positions = self.steps_so_far().iter().flat_map(pick);
        positions.filter_map(|position| self.candidate.as_ref()?.objects.get(position)).collect()
    }
}
