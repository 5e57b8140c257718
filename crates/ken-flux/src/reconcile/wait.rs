//! Waiting for objects to become healthy.

use std::time::{Duration, Instant};

use super::Attempt;
use crate::api::{self, Condition, Target, reason};
use crate::cluster::Cluster;
use crate::failure::{Failure, Halt, Retry, listing};
use crate::objects::health::{Rules, Unhealthy, unhealthy};
use crate::runtime::TaskHandle;

const FIRST_POLL: Duration = Duration::from_millis(100);
const LONGEST_POLL: Duration = Duration::from_secs(5);

/// Paces a polling loop with pauses that double, up to a deadline.
pub struct Poller {
    deadline: Instant,
    next: Duration,
}

impl Poller {
    pub fn lasting(duration: Duration) -> Poller {
        Poller { deadline: Instant::now() + duration, next: FIRST_POLL }
    }

    /// Waits until the next poll. Returns false once the deadline has passed.
    pub async fn pause(&mut self, task: &mut TaskHandle) -> Result<bool, Halt> {
        let Some(left) = self.deadline.checked_duration_since(Instant::now()) else { return Ok(false) };
        task.pause(self.next.min(left)).await?;
        self.next = LONGEST_POLL.min(self.next * 2);
        Ok(true)
    }
}

impl Attempt<'_> {
    /// Waits for the run's health checks, or with `wait` for all `applied` objects, and sets the Healthy condition.
    pub(super) async fn check_health(
        &mut self,
        cluster: &Cluster,
        rules: &Rules,
        applied: Vec<Target>,
    ) -> Result<(), Halt> {
        let run = self.run.clone();
        let generation = self.run.metadata.generation;
        let named = run.spec.health_checks.iter().map(|check| {
            let api_version =
                if check.api_version.is_empty() { usual_version(&check.kind) } else { &check.api_version };
            let namespace =
                if check.namespace.is_empty() { run.target_namespace() } else { &check.namespace };
            Target::new(api_version, &check.kind, api::Key::new(namespace, &check.name))
        });
        let mut targets: Vec<_> = if run.spec.wait { applied } else { named.collect() };
        let itself = Target::new(api::API_VERSION, api::KIND, run.key());
        targets.retain(|target| *target != itself || run.spec.kube_config.is_some());
        if targets.is_empty() {
            self.record.status.remove(Condition::HEALTHY);
            return Ok(());
        }

        let unhealthy = unhealthy(cluster, rules, targets).await;
        let status = &mut self.record.status;
        // After a failed check, the failure stays on show while the check is repeated.
        let has_failed = status
            .condition(Condition::READY)
            .is_some_and(|ready| ready.reason == reason::HEALTH_CHECK_FAILED);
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
        let healthy = status.condition(Condition::HEALTHY);
        if !healthy.is_some_and(|healthy| healthy.is_true() && healthy.observed_generation == generation) {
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
        let mut poller = Poller::lasting(timeout);
        loop {
            let unhealthy = unhealthy(cluster, rules, targets).await;
            if unhealthy.is_empty() {
                return Ok(Ok(()));
            }
            if unhealthy.iter().any(|(_, why)| matches!(why, Unhealthy::Failed(_))) {
                return Ok(Err(format!("not healthy: {}", describe(&unhealthy))));
            }
            if !poller.pause(self.task).await? {
                return Ok(Err(format!("not healthy after {timeout:?}: {}", describe(&unhealthy))));
            }
            targets = unhealthy.into_iter().map(|(target, _)| target).collect();
        }
    }
}

/// The `apiVersion` to assume for a health check that gives none.
fn usual_version(kind: &str) -> &'static str {
    let kinds = ken_validate::catalog::Catalog::of(ken::KubeVersion::default()).kinds();
    kinds.iter().find(|known| known.kind == kind).map_or("apps/v1", |known| known.api_version)
}

fn describe(unhealthy: &[(Target, Unhealthy)]) -> String {
    let line = |(target, Unhealthy::InProgress(why) | Unhealthy::Failed(why)): &(Target, Unhealthy)| {
        format!("{target}: {why:.300}")
    };
    listing(&unhealthy.iter().map(line).collect::<Vec<_>>())
}
