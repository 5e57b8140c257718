//! A KCLRun's status. Apart from `rollout`, it has only the fields that flux-kcl-controller's CRD keeps.

use k8s_openapi::jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Inventory, reason, rollout};

/// A run's `status`. It is written as a merge patch, in which `None` removes a field.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    pub conditions: Vec<Condition>,
    pub inventory: Option<Inventory>,
    pub last_applied_revision: Option<String>,
    pub last_attempted_revision: Option<String>,
    /// The digest of what `last_attempted_revision` rendered.
    pub last_attempted_revision_digest: Option<String>,
    pub last_handled_reconcile_at: Option<String>,
    pub observed_generation: Option<i64>,
    pub rollout: Option<Box<rollout::State>>,
}

/// An entry of `status.conditions`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Condition {
    #[serde(rename = "type")]
    pub kind: String,
    pub status: String,
    pub reason: String,
    pub message: String,
    pub observed_generation: i64,
    pub last_transition_time: String,
}

impl Condition {
    pub const READY: &str = "Ready";
    pub const HEALTHY: &str = "Healthy";
    pub const RECONCILING: &str = "Reconciling";
    pub const STALLED: &str = "Stalled";
    /// Present while the latest render has warnings, which are its message.
    pub const WARNED: &str = "Warned";

    pub fn is_true(&self) -> bool {
        self.status == "True"
    }
}

/// The current time, in whole seconds as Kubernetes writes it.
pub fn timestamp() -> String {
    format!("{:.0}", Timestamp::now())
}

impl Status {
    pub fn condition(&self, kind: &str) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.kind == kind)
    }

    pub fn is_ready(&self) -> bool {
        self.condition(Condition::READY).is_some_and(Condition::is_true)
    }

    /// Sets a condition, whose time moves only if its status does. `None` is the status `Unknown`.
    pub fn set(&mut self, kind: &str, holds: Option<bool>, reason: &str, message: &str, generation: i64) {
        let status = match holds {
            Some(true) => "True",
            Some(false) => "False",
            None => "Unknown",
        };
        let since = self.condition(kind).filter(|old| old.status == status);
        let condition = Condition {
            last_transition_time: since.map_or_else(timestamp, |old| old.last_transition_time.clone()),
            kind: kind.to_owned(),
            status: status.to_owned(),
            reason: reason.to_owned(),
            message: message.to_owned(),
            observed_generation: generation,
        };
        match self.conditions.iter_mut().find(|old| old.kind == kind) {
            Some(old) => *old = condition,
            None => self.conditions.push(condition),
        }
    }

    pub fn remove(&mut self, kind: &str) {
        self.conditions.retain(|condition| condition.kind != kind);
    }

    /// Sets the conditions of a reconcile that is still working.
    pub fn mark_progressing(&mut self, message: &str, generation: i64) {
        self.set(Condition::READY, None, reason::PROGRESSING, "Reconciliation in progress", generation);
        self.set(Condition::RECONCILING, Some(true), reason::PROGRESSING, message, generation);
        self.remove(Condition::STALLED);
    }

    /// Sets the conditions of a running roll-out. It lasts long, so Ready says what it is waiting for.
    pub fn mark_rolling_out(&mut self, message: &str, generation: i64) {
        self.set(Condition::READY, None, reason::ROLLING_OUT, message, generation);
        self.set(Condition::RECONCILING, Some(true), reason::PROGRESSING, "Rolling out", generation);
        self.remove(Condition::STALLED);
    }

    /// Sets the conditions of a successful reconcile.
    pub fn mark_ready(&mut self, message: &str, generation: i64) {
        self.set(Condition::READY, Some(true), reason::RECONCILIATION_SUCCEEDED, message, generation);
        self.remove(Condition::RECONCILING);
        self.remove(Condition::STALLED);
        self.observed_generation = Some(generation);
    }

    /// Sets the conditions of a failed reconcile. The run is Stalled if only a person can resolve the failure.
    pub fn mark_failed(&mut self, why: &str, message: &str, generation: i64) {
        self.set(Condition::READY, Some(false), why, message, generation);
        let awaited = match why {
            reason::PRUNE_NOT_APPROVED => Some("Waiting for approval"),
            reason::INVALID_CEL_EXPRESSION => Some("Waiting for a change of the spec"),
            reason::ROLLED_BACK | reason::ROLLOUT_HALTED => Some("Waiting for another revision, or a retry"),
            _ => None,
        };
        if let Some(awaited) = awaited {
            self.set(Condition::STALLED, Some(true), why, awaited, generation);
            self.remove(Condition::RECONCILING);
        } else {
            let retry = reason::PROGRESSING_WITH_RETRY;
            self.set(Condition::RECONCILING, Some(true), retry, "Retrying after a failure", generation);
            self.remove(Condition::STALLED);
        }
    }
}
