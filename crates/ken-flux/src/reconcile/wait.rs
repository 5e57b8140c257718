//! Waiting for objects to become healthy.

use std::time::{Duration, Instant};

use super::Attempt;
use crate::api::{self, Condition, Target, reason};
use crate::cluster::Cluster;
use crate::failure::{Failure, Halt, Retry, listing};
use crate::objects::health::{Rules, Unhealthy, unhealthy};
use crate::runtime::Turn;

const FIRST_POLL: Duration = Duration::from_millis(100);
const LONGEST_POLL: Duration = Duration::from_secs(5);

/// Pauses that grow, up to a deadline.
pub struct Patience {
    deadline: Instant,
    next: Duration,
}

impl Patience {
    pub fn lasting(duration: Duration) -> Patience {
        Patience { deadline: Instant::now() + duration, next: FIRST_POLL }
    }

    /// False once the time is up.
    pub async fn pause(&mut self, turn: &mut Turn) -> Result<bool, Halt> {
        let Some(left) = self.deadline.checked_duration_since(Instant::now()) else { return Ok(false) };
        turn.pause(self.next.min(left)).await?;
        self.next = LONGEST_POLL.min(self.next * 2);
        Ok(true)
    }
}

impl Attempt<'_> {
    pub(super) async fn check_health(
        &mut self,
        cluster: &Cluster,
        rules: &Rules,
        applied: Vec<Target>,
    ) -> Result<(), Halt> {
        let (run, generation) = (self.run.clone(), self.run.metadata.generation);
        let named = run.spec.health_checks.iter().map(|it| {
            let api_version =
                if it.api_version.is_empty() { usual_version(&it.kind) } else { &it.api_version };
            let namespace = if it.namespace.is_empty() { run.target_namespace() } else { &it.namespace };
            Target::new(api_version, &it.kind, api::Key::new(namespace, &it.name))
        });
        let mut targets: Vec<_> = if run.spec.wait { applied } else { named.collect() };
        let itself = Target::new(api::API_VERSION, api::KIND, run.key());
        targets.retain(|it| *it != itself || run.spec.kube_config.is_some());
        if targets.is_empty() {
            self.record.status.remove(Condition::HEALTHY);
            return Ok(());
        }

        let unhealthy = unhealthy(cluster, rules, targets).await;
        let status = &mut self.record.status;
        // After a failed check, the failure stays on show while the check is repeated.
        let has_failed =
            status.condition(Condition::READY).is_some_and(|it| it.reason == reason::HEALTH_CHECK_FAILED);
        if !unhealthy.is_empty() && !has_failed {
            let message = format!("Waiting up to {:?} for {}", run.spec.timeout(), describe(&unhealthy));
            status.mark_progressing(&message, generation);
            status.set(Condition::HEALTHY, None, reason::PROGRESSING, &message, generation);
        }
        if !unhealthy.is_empty() {
            self.record.save().await?;
        }
        let awaited = unhealthy.into_iter().map(|(target, _)| target).collect();
        let outcome = self.await_health(cluster, rules, awaited).await?;

        let status = &mut self.record.status;
        if let Err(message) = outcome {
            let failure = Failure::new(reason::HEALTH_CHECK_FAILED, message).retried(Retry::Soon);
            status.set(Condition::HEALTHY, Some(false), failure.reason, &failure.message, generation);
            return Err(failure.into());
        }
        if !status
            .condition(Condition::HEALTHY)
            .is_some_and(|it| it.is_true() && it.observed_generation == generation)
        {
            status.set(Condition::HEALTHY, Some(true), reason::SUCCEEDED, "Health check passed", generation);
        }
        Ok(())
    }

    /// Waits until all are healthy. The inner error says which have failed, or ran out of time.
    pub(super) async fn await_health(
        &mut self,
        cluster: &Cluster,
        rules: &Rules,
        mut targets: Vec<Target>,
    ) -> Result<Result<(), String>, Halt> {
        let timeout = self.run.spec.timeout();
        let mut patience = Patience::lasting(timeout);
        loop {
            let unhealthy = unhealthy(cluster, rules, targets).await;
            if unhealthy.is_empty() {
                return Ok(Ok(()));
            }
            if unhealthy.iter().any(|(_, why)| matches!(why, Unhealthy::Failed(_))) {
                return Ok(Err(format!("not healthy: {}", describe(&unhealthy))));
            }
            if !patience.pause(self.turn).await? {
                return Ok(Err(format!("not healthy after {timeout:?}: {}", describe(&unhealthy))));
            }
            targets = unhealthy.into_iter().map(|(target, _)| target).collect();
        }
    }
}

/// For a check that gives no `apiVersion`.
fn usual_version(kind: &str) -> &'static str {
    let kinds = ken_validate::catalog::Catalog::of(ken::KubeVersion::default()).kinds();
    kinds.iter().find(|it| it.kind == kind).map_or("apps/v1", |it| it.api_version)
}

fn describe(unhealthy: &[(Target, Unhealthy)]) -> String {
    let line = |(target, Unhealthy::InProgress(why) | Unhealthy::Failed(why)): &(Target, Unhealthy)| {
        format!("{target}: {why:.300}")
    };
    listing(&unhealthy.iter().map(line).collect::<Vec<_>>())
}
