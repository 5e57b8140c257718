//! `spec.rollout` and `status.rollout`. `deploy/crd.yaml` describes each field.

use ken_review::rollout::Strategy;
use serde::{Deserialize, Serialize};

/// The annotation that lets a roll-out go on after a step with `approval`.
pub const APPROVE: &str = "krm.kcl.dev.fluxcd/approve-rollout";
/// The annotation that rolls a roll-out back.
pub const ABORT: &str = "krm.kcl.dev.fluxcd/abort-rollout";
/// The annotation that starts a failed roll-out again.
pub const RETRY: &str = "krm.kcl.dev.fluxcd/retry-rollout";

/// `spec.rollout`: how a change is split into steps, and what each step must pass.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    #[serde(flatten)]
    pub strategy: Strategy,
    pub metrics: Vec<Metric>,
    pub on_failure: OnFailure,
}

/// What happens to the services that a failed roll-out has already changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum OnFailure {
    #[default]
    Rollback,
    Halt,
}

/// A Prometheus query, and the bounds of its values.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Metric {
    pub name: String,
    pub address: String,
    pub query: String,
    pub min: Option<f64>,
    pub max: Option<f64>,
}

/// `status.rollout`: the progress of a roll-out. Together with the stored renders, it determines each object.
///
/// Every change is saved before the controller acts on it, so another controller can resume at any point.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct State {
    pub phase: Phase,
    /// The name that annotations use for this roll-out: its revision, with `#2` for a second attempt at it.
    pub name: String,
    pub message: String,
    /// The current step, counted from 1.
    pub step: usize,
    pub steps: usize,
    pub services: usize,
    pub reached_services: usize,
    pub waited_seconds: u64,
    pub paused_seconds: u64,
    pub last_good: Stored,
    pub candidate: Option<Stored>,
}

/// The states of a roll-out. `reconcile/rollout/mod.rs` shows the transitions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum Phase {
    Progressing,
    AwaitingMetrics,
    Paused,
    AwaitingApproval,
    RollingBack,
    RolledBack,
    Halted,
    #[default]
    Complete,
}

/// Names a render in the store.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Stored {
    pub revision: String,
    /// A random id. A digest would let anyone who reads the status test guesses of a decrypted value.
    pub id: String,
    /// The number of Secrets that hold the render.
    pub parts: usize,
}

impl Phase {
    pub const ALL: [Phase; 8] = [
        Phase::Progressing,
        Phase::AwaitingMetrics,
        Phase::Paused,
        Phase::AwaitingApproval,
        Phase::RollingBack,
        Phase::RolledBack,
        Phase::Halted,
        Phase::Complete,
    ];

    /// Whether the roll-out was stopped, by a failed step or by an abort.
    pub fn has_failed(self) -> bool {
        matches!(self, Phase::RollingBack | Phase::RolledBack | Phase::Halted)
    }

    /// Whether the roll-out has neither completed nor failed.
    pub fn is_under_way(self) -> bool {
        self != Phase::Complete && !self.has_failed()
    }
}

impl State {
    /// The name of the next roll-out. It differs from this one's, so that no annotation carries over.
    pub fn next_name(&self, revision: &str) -> String {
        let attempt = match self.name.strip_prefix(revision) {
            Some("") => Some(1),
            Some(rest) => rest.strip_prefix('#').and_then(|number| number.parse::<u32>().ok()),
            None => None,
        };
        match attempt {
            Some(attempt) => format!("{revision}#{}", u64::from(attempt) + 1),
            None => revision.to_owned(),
        }
    }

    /// As in `step 1 of 3 (10 of 200 services)`.
    pub fn position(&self) -> String {
        format!(
            "step {} of {} ({} of {} services)",
            self.step, self.steps, self.reached_services, self.services
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_roll_out_of_a_revision_has_a_name_of_its_own() {
        for (name, next) in [("", "v1"), ("v1", "v1#2"), ("v1#9", "v1#10"), ("v10", "v1"), ("v2#2", "v1")] {
            assert_eq!(State { name: name.to_owned(), ..State::default() }.next_name("v1"), next);
        }
    }
}
