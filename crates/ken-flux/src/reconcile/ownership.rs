//! Decides which of two runs owns an object.
//!
//! The labels of the live object name its holder, which keeps the object for as long as it renders it. A run's status
//! says what it rendered last. That is out of date if the run is suspended, is waiting or belongs to a slower shard.
//! So before an object is taken from another run, or deleted although another may want it, the other run's program is
//! rendered too. This is called a *forecast*.
//!
//! Suppose that one commit moves a Service from run A to run B:
//!
//! ```text
//! B reconciles first   The Service is labelled A. The forecast of A lacks it, so B applies it with its own labels.
//!                      A then finds the labels of B, and drops the Service from its inventory.
//! A reconciles first   The Service is stale. The forecast of B has it, so A keeps it until B has applied it.
//! ```
//!
//! The Service is never deleted. If both runs rendered it, A would keep it and B would report a conflict.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use super::record::Record;
use super::wait::Poller;
use super::{Attempt, Memory};
use crate::api::reason::{ACCESS_DENIED, ARTIFACT_FAILED, OWNERSHIP_CONFLICT, PRUNE_FAILED};
use crate::api::rollout::Phase;
use crate::api::{Inventory, Key, Run, Target};
use crate::failure::{Failure, Halt, Retry, listing};
use crate::objects::prepare::target_of;
use crate::objects::prune::Hold;
use crate::runtime::Input;

/// The longest wait for the list of all runs, or for the forecast of a run that has or may get an object.
const LONGEST_WAIT: Duration = Duration::from_secs(90);
/// The longest wait for the forecast of a run of another source, whose slow download must not block this run.
const NEIGHBOUR_WAIT: Duration = Duration::from_secs(10);
/// With more runs on their way to a revision, it is cheaper to wait for them than to render each twice.
const MOST_ON_THEIR_WAY: usize = 20;

/// What another run would do if it were reconciled now.
#[derive(Clone)]
pub(super) enum Intent {
    /// It is gone, or is being deleted.
    Leaves,
    Renders(Arc<Inventory>),
    /// The run has no source, no such path in the source, or no right to read it.
    HasNoProgram,
    /// The run's program or its arguments fail to render.
    Unknown,
}

/// What is known of another run that may own or want an object.
struct Rival {
    inventory: Inventory,
    intent: Intent,
    /// Whether it still applies an earlier render, since its roll-out is under way or has failed.
    is_staged: bool,
}

/// What an attempt has found out about other runs.
#[derive(Default)]
pub(super) struct Rivals {
    known: HashMap<Key, Rival>,
    /// The objects that this run renders and did not apply, each with its holder.
    conflicts: Vec<(Target, Key)>,
}

impl Rivals {
    /// The failure to report if the reconcile succeeded apart from conflicts.
    pub fn conflict(&self) -> Option<Failure> {
        let line = |(target, holder): &(Target, Key)| format!("{target} belongs to the KCLRun {holder}");
        let lines: Vec<_> = self.conflicts.iter().map(line).collect();
        let message = format!(
            "{}\nAll else was applied. Render each object in one run only, or let the others mark it \
             `krm.kcl.dev.fluxcd/ssa: IfNotPresent`",
            listing(&lines)
        );
        (!lines.is_empty()).then(|| Failure::new(OWNERSHIP_CONFLICT, message).retried(Retry::Dependency))
    }

    /// Notes that `target` was left to its `holder`.
    pub fn add_conflict(&mut self, target: &Target, holder: Key) {
        if self.conflicts.iter().all(|(known, _)| known != target) {
            self.conflicts.push((target.clone(), holder));
        }
    }
}

impl Attempt<'_> {
    /// Whether `holder`, which the labels of `target` name, still owns it. If that is unknown, assume that it does.
    pub(super) async fn still_has(&mut self, holder: &Key, target: &Target) -> Result<bool, Halt> {
        let Rival { inventory, intent, .. } = self.rival(holder, LONGEST_WAIT).await?;
        Ok(inventory.contains(target)
            && match intent {
                Intent::Leaves => false,
                Intent::Renders(objects) => objects.contains(target),
                Intent::HasNoProgram | Intent::Unknown => true,
            })
    }

    /// Why some of the `stale` objects must wait for another run, by their ids.
    pub(super) async fn holds(&mut self, stale: &[Target]) -> Result<HashMap<String, Hold>, Halt> {
        let mut holds = HashMap::new();
        if stale.is_empty() {
            return Ok(holds);
        }
        let peers = &self.controller.peers;
        let mut poller = Poller::lasting(LONGEST_WAIT);
        while !peers.is_complete() {
            if !poller.pause(self.task).await? {
                let message = "cannot prune before all KCLRuns are listed, since one may take an object over";
                return Err(Failure::new(PRUNE_FAILED, message).retried(Retry::Soon).into());
            }
        }
        let is_deleted = self.run.metadata.deletion_timestamp.is_some();
        let revision = if is_deleted { None } else { self.record.status.last_attempted_revision.as_deref() };
        let mut candidates = peers.candidates(&self.run, revision, stale);
        let mut doubts = Vec::new();
        if candidates.iter().filter(|candidate| candidate.is_on_its_way).count() > MOST_ON_THEIR_WAY {
            let mut awaited =
                candidates.extract_if(.., |candidate| candidate.is_on_its_way).collect::<Vec<_>>();
            if let Some(candidate) = awaited.pop() {
                peers.notify(self.run.key(), &candidate.key);
                doubts.push(candidate.key);
            }
        }
        // Sort, so that messages always name the same run.
        candidates.sort_by(|left, right| left.key.cmp(&right.key));
        for candidate in candidates {
            let wait = if candidate.is_sibling { LONGEST_WAIT } else { NEIGHBOUR_WAIT };
            let Rival { inventory, intent, is_staged } = self.rival(&candidate.key, wait).await?;
            let wanted = match intent {
                Intent::Renders(objects) => objects.as_ref(),
                Intent::Leaves => continue,
                Intent::Unknown if candidate.is_sibling => {
                    doubts.push(candidate.key);
                    continue;
                }
                Intent::Unknown | Intent::HasNoProgram => inventory,
            };
            let is_wanted =
                |target: &&Target| wanted.contains(target) || *is_staged && inventory.contains(target);
            for target in stale.iter().filter(is_wanted) {
                holds.entry(target.id()).or_insert_with(|| Hold::Heir(candidate.key.clone()));
            }
        }
        if let Some(sibling) = doubts.first() {
            for target in stale {
                holds.entry(target.id()).or_insert_with(|| Hold::Doubt(sibling.clone()));
            }
        }
        Ok(holds)
    }

    /// Looks at another run, whose next change then wakes this one.
    async fn rival(&mut self, key: &Key, wait: Duration) -> Result<&Rival, Halt> {
        let found = match self.rivals.known.remove(key) {
            Some(found) => found,
            None => Box::pin(self.look_into(key, wait)).await?,
        };
        Ok(self.rivals.known.entry(key.clone()).or_insert(found))
    }

    async fn look_into(&mut self, key: &Key, wait: Duration) -> Result<Rival, Halt> {
        let controller = self.controller;
        controller.peers.notify(self.run.key(), key);
        let found = Record::read(&controller.cluster, controller.flags.kind, key).await?;
        let Some((run, record)) = found.filter(|(run, _)| run.metadata.deletion_timestamp.is_none()) else {
            return Ok(Rival { inventory: Inventory::default(), intent: Intent::Leaves, is_staged: false });
        };
        let inventory = run.status.inventory.clone().unwrap_or_default();
        let is_staged = run.status.rollout.as_ref().is_some_and(|state| state.phase != Phase::Complete);
        let mut memory = Memory::default();
        let mut theirs = Attempt::new(controller, run, record, &mut memory, self.task);
        theirs.is_forecast = true;
        let forecast = tokio::time::timeout(wait, theirs.forecast()).await;
        self.task.resume().await?;
        let lacks_program = |failure: &Failure| {
            [ARTIFACT_FAILED, ACCESS_DENIED].contains(&failure.reason) && failure.retry == Retry::Later
        };
        let intent = match forecast {
            Ok(Ok(Some(objects))) => Intent::Renders(objects),
            Ok(Err(Halt::Interrupted)) => return Err(Halt::Interrupted),
            Ok(Err(Halt::Failed(failure))) if lacks_program(&failure) => Intent::HasNoProgram,
            _ => Intent::Unknown,
        };
        Ok(Rival { inventory, intent, is_staged })
    }

    /// What this run's program renders now. It writes nothing.
    async fn forecast(&mut self) -> Result<Option<Arc<Inventory>>, Halt> {
        let peers = &self.controller.peers;
        let run = self.run.clone();
        let source = Input::source_of(&run);
        let artifact = self.artifact(&source).await?;
        let arguments = self.arguments().await?;
        let inputs =
            peers.hash((&run.metadata.uid, run.metadata.generation, &artifact.digest, arguments.real()));
        if let Some(known) = peers.forecast(&run.key(), inputs) {
            return Ok(known);
        }
        let forecast = match self.program(&source, &artifact).await?.objects(&arguments).await {
            Ok(objects) => Some(Arc::new(objects.iter().flat_map(|object| places(object, &run)).collect())),
            Err(failure) if failure.reason == ARTIFACT_FAILED || failure.retry != Retry::Later => {
                return Err(failure.into());
            }
            Err(_) => None,
        };
        peers.keep_forecast(&run.key(), inputs, forecast.clone());
        Ok(forecast)
    }
}

/// The identities of an object if its kind is namespaced, and if it is not. Only one can be in any inventory.
fn places(object: &serde_json::Value, run: &Run) -> [Target; 2] {
    let target = target_of(object);
    let namespace = if target.namespace.is_empty() { run.target_namespace() } else { &target.namespace };
    [
        Target { namespace: namespace.to_owned(), ..target.clone() },
        Target { namespace: String::new(), ..target },
    ]
}
