//! The steps of a roll-out, for each view.

use serde_json::{Value as Json, json};

use super::{Namer, counted};
use crate::diff::{Id, Rollout, RolloutStep};

/// How many services, and how many shared objects, a step names.
const MOST_NAMED: usize = 10;

impl Rollout {
    /// A label for each step and for the pruning, with the phrases that describe it.
    pub(super) fn rows(&self, names: Namer) -> Vec<(String, Vec<String>)> {
        let row = |(index, step): (usize, &RolloutStep)| (format!("step {}", index + 1), step.phrases(names));
        let mut rows: Vec<_> = self.steps.iter().enumerate().map(row).collect();
        if self.pruned > 0 {
            rows.push(("last".to_owned(), vec![format!("prune {}", counted(self.pruned, "object"))]));
        }
        rows
    }

    pub(super) fn json(&self) -> Json {
        let shared = |id: &Id| json!({"apiVersion": id.api_version, "kind": id.kind, "namespace": id.namespace, "name": id.name});
        let step = |step: &RolloutStep| {
            let shared: Json = step.shared.iter().map(shared).collect();
            let mut members = json!({"services": step.services, "shared": shared, "approval": step.approval});
            if let Some(pause) = &step.pause {
                members["pause"] = pause.as_str().into();
            }
            members
        };
        json!({"steps": self.steps.iter().map(step).collect::<Json>(), "prune": self.pruned})
    }
}

impl RolloutStep {
    fn phrases(&self, names: Namer) -> Vec<String> {
        let mut phrases = Vec::new();
        if !self.services.is_empty() {
            let services = Vec::from_iter(self.services.iter().map(ToString::to_string));
            phrases.push(names.listed(&services, MOST_NAMED, "services"));
        }
        if !self.shared.is_empty() {
            let shared = Vec::from_iter(self.shared.iter().map(ToString::to_string));
            phrases.push(format!("shared: {}", names.listed(&shared, MOST_NAMED, "objects")));
        }
        phrases.extend(self.pause.iter().map(|pause| format!("then a pause of {}", (names.show)(pause))));
        if self.approval {
            phrases.push("then an approval".to_owned());
        }
        phrases
    }
}
