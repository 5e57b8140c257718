//! One reconcile of one run: its steps, how it ends, and when the next is due.

mod converge;
mod decrypt;
mod delete;
mod inputs;
mod ownership;
mod publish;
mod record;
mod render;
mod rollout;
mod stages;
mod tenant;
mod wait;

use std::sync::Arc;
use std::time::{Duration, Instant};

use tracing::{debug, error};

use self::ownership::Rivals;
use self::record::Record;
use crate::api::{Condition, Key, Run, reason};
use crate::cluster::Cluster;
use crate::failure::{Failure, Halt, Retry};
use crate::flags::Flags;
use crate::objects::apply::DriftCache;
use crate::runtime::{Controller, Event, Severity, TaskHandle, random};
use crate::source::Unpacked;

/// A lasting failure is reported again after this time, because the cluster drops Events after an hour.
const REMINDER: Duration = Duration::from_secs(1800);

/// What is cached between the reconciles of a run. It only saves work: no result depends on it.
#[derive(Default)]
pub struct Memory {
    uid: String,
    /// The consecutive failures since the run was last woken.
    failures: u32,
    woken: u64,
    told_at: Option<Instant>,
    /// The hash of the program's events that were last reported.
    events: Option<u64>,
    drift_cache: DriftCache,
    artifact: Option<Unpacked>,
    /// The client of a remote cluster, with the digest of its kubeconfig.
    remote: Option<(String, Cluster)>,
    rollout: Option<Box<rollout::Memory>>,
}

/// One reconcile of one run. The other files of this module add its steps.
struct Attempt<'a> {
    controller: &'a Controller,
    /// The run as it was when the attempt began.
    run: Arc<Run>,
    record: Record<'a>,
    memory: &'a mut Memory,
    task: &'a mut TaskHandle,
    rivals: Rivals,
    /// Whether the attempt only renders, on behalf of another run.
    is_forecast: bool,
}

/// Reconciles the run `key`. Returns the time until the next reconcile, unless something changes sooner.
pub async fn reconcile(
    controller: &Controller,
    key: &Key,
    memory: &mut Memory,
    task: &mut TaskHandle,
) -> Duration {
    let began = Instant::now();
    let flags = &controller.flags;
    let namespace = key.namespace.as_str();
    let name = key.name.as_str();
    if std::mem::replace(&mut memory.woken, task.wakeups) != task.wakeups {
        memory.failures = 0;
    }
    let outcome = async {
        // The run is gone, and the watch is about to report that.
        let Some((run, record)) = Record::read(&controller.cluster, flags.kind, key).await? else {
            return Ok(flags.max_retry_delay);
        };
        if memory.uid != run.metadata.uid {
            *memory = Memory { uid: run.metadata.uid.clone(), woken: task.wakeups, ..Memory::default() };
        }
        let mut attempt = Attempt::new(controller, run, record, memory, task);
        let next = attempt.run().await;
        controller.metrics.record_run(key, &attempt.record.status, attempt.run.spec.suspend, began.elapsed());
        next
    };
    let next = outcome.await.unwrap_or_else(|failure: Failure| {
        error!(namespace, name, "{}", failure.message);
        controller.metrics.count_reconcile("error");
        memory.back_off(flags).min(flags.requeue_dependency)
    });
    debug!(namespace, name, took = ?began.elapsed(), ?next, "reconciled");
    next
}

impl Memory {
    fn back_off(&mut self, flags: &Flags) -> Duration {
        let doublings = self.failures.min(20);
        self.failures = self.failures.saturating_add(1);
        flags.min_retry_delay.saturating_mul(1 << doublings).min(flags.max_retry_delay)
    }
}

impl<'a> Attempt<'a> {
    fn new(
        controller: &'a Controller,
        run: Run,
        record: Record<'a>,
        memory: &'a mut Memory,
        task: &'a mut TaskHandle,
    ) -> Attempt<'a> {
        let run = Arc::new(run);
        Attempt { controller, run, record, memory, task, rivals: Rivals::default(), is_forecast: false }
    }

    /// An error here is one that could not be written into the status.
    async fn run(&mut self) -> Result<Duration, Failure> {
        let run = self.run.clone();
        let flags = &self.controller.flags;
        let outcome = if run.metadata.deletion_timestamp.is_some() {
            let finalized = match &self.controller.storage {
                Some(storage) => self.withdraw(storage).await.map_err(Halt::from),
                None => self.finalize().await,
            };
            match finalized {
                Ok(()) => {
                    self.forget_rollout().await?;
                    return self.record.set_finalizer(false).await.map(|()| flags.max_retry_delay);
                }
                Err(halt) => Err(halt),
            }
        } else {
            self.record.set_finalizer(true).await?;
            if run.spec.suspend {
                return self.suspend().await;
            }
            match &self.controller.storage {
                Some(storage) => self.publish(storage).await,
                None => self.converge().await,
            }
        };
        let outcome = outcome.and_then(|message| match self.rivals.conflict() {
            Some(conflict) => Err(conflict.into()),
            None => Ok(message),
        });
        let (result, next) = match outcome {
            Ok(message) => ("success", self.succeed(&message).await?),
            Err(Halt::Failed(failure)) => ("error", self.fail(&failure).await?),
            Err(Halt::Interrupted) => ("requeue", self.record.save().await.map(|()| Duration::ZERO)?),
        };
        self.controller.metrics.count_reconcile(result);
        Ok(next)
    }

    async fn suspend(&mut self) -> Result<Duration, Failure> {
        *self.memory = Memory::default();
        let status = &mut self.record.status;
        if status.is_ready() {
            status.observed_generation = Some(self.run.metadata.generation);
        }
        status.remove(Condition::RECONCILING);
        self.conclude().await.map(|()| Duration::MAX)
    }

    async fn succeed(&mut self, message: &str) -> Result<Duration, Failure> {
        let before = &self.run.status;
        let status = &mut self.record.status;
        status.last_applied_revision = status.last_attempted_revision.clone();
        let is_news = !status.is_ready() || status.last_applied_revision != before.last_applied_revision;
        status.mark_ready(message, self.run.metadata.generation);
        self.conclude().await?;
        if is_news {
            self.tell(Severity::Info, reason::RECONCILIATION_SUCCEEDED, message).await;
        }
        self.memory.failures = 0;
        let spread = f64::from(self.controller.flags.interval_jitter_percentage) / 100.0;
        let draw = (random() % 2001) as f64 / 1000.0 - 1.0;
        Ok(self.run.spec.interval().mul_f64(1.0 + spread * draw))
    }

    async fn fail(&mut self, failure: &Failure) -> Result<Duration, Failure> {
        let Failure { reason: why, message, retry } = failure;
        let run = self.run.clone();
        let message = &self.record.masked(why, message);
        let is_repeat = run.status.condition(Condition::READY).is_some_and(|ready| ready.message == *message)
            && run.status.last_attempted_revision == self.record.status.last_attempted_revision
            && self.memory.told_at.is_some_and(|at| at.elapsed() < REMINDER);
        self.record.status.mark_failed(why, message, run.metadata.generation);
        if !is_repeat {
            self.memory.told_at = Some(Instant::now());
            let severity =
                if *why == reason::DEPENDENCY_NOT_READY { Severity::Info } else { Severity::Error };
            self.tell(severity, why, message).await;
        }
        self.conclude().await?;
        let flags = &self.controller.flags;
        Ok(match retry {
            Retry::Soon => self.memory.back_off(flags).min(run.spec.retry_interval()),
            Retry::Dependency => flags.requeue_dependency.min(run.spec.retry_interval()),
            Retry::Later => run.spec.retry_interval(),
        })
    }

    fn note_request(&mut self) {
        if let Some(requested) = self.run.requested_at() {
            self.record.status.last_handled_reconcile_at = Some(requested.to_owned());
        }
    }

    async fn conclude(&mut self) -> Result<(), Failure> {
        self.note_request();
        self.record.save().await
    }

    async fn tell(&self, severity: Severity, reason: &str, message: &str) {
        self.controller
            .events
            .emit(&self.run, &self.record.status, Event { severity, reason, message })
            .await;
    }
}
