//! The policies that the gate holds objects to after all its other stages. See `docs/policy.md`.

pub use ken_policy::{
    Batch, Enforcer, Judgement, Owner, Placement, Policies, Policy, Snapshot, SnapshotRecorder, Text, codes,
};

use ken_review::Objects;
use ken_source::{Diagnostic, SourceMap};

use crate::gate::operations;
pub use crate::manifests::{Manifests, vet_under};
use crate::pipeline::{mask_arguments, settings};
use crate::{Input, Options, Report};

/// Evaluates a package as a policy. The output has the name of each invariant on a line.
pub fn invariants(input: &Input, options: &Options) -> Report {
    let Input { files, project, sources } = input.clone();
    match ken_policy::invariants_of(files, sources, project, &settings(options)) {
        Ok(names) => Report { output: Some(names.join("\n")), ..Report::default() },
        Err(mut diagnostics) => {
            mask_arguments(options, &mut diagnostics);
            Report { diagnostics, ..Report::default() }
        }
    }
}

/// What the admission policies among `policies` say of the updates and deletions from `old` to `new`. The new side
/// must have passed them by itself.
pub fn judge_change(
    policies: &Policies,
    old: &Objects,
    new: &Objects,
    sources: &SourceMap,
) -> Vec<Diagnostic> {
    if policies.items.iter().all(|policy| policy.manifests.is_empty()) {
        return Vec::new();
    }
    let batch = Batch { objects: &new.items, judged: new.items.len(), validator: &new.schemas, sources };
    let mut changes = operations(old, new);
    // Composed resources have an alias. Their XRs are in a comparison only for their status.
    if changes.iter().any(|(_, object)| object.alias.is_some()) {
        changes.retain(|(_, object)| object.alias.is_some());
    }
    policies.judge_changes(batch, &changes)
}
