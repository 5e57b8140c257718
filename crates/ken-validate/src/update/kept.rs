//! Updates that fail on a field which the old object keeps.

use ken_object::json::{at, set, type_of};
use ken_source::FieldPath;
use serde_json::Value;

use super::merge::{Turn, path_of};
use super::{Manifest, Refusal};
use crate::{Fault, Validator};

/// The faults of the merged object that the new manifest does not have alone.
pub(super) fn clashes(
    validator: &Validator,
    new: &Manifest<'_>,
    [before, after]: [&Value; 2],
    kept: &[Vec<Turn<'_>>],
) -> Vec<Refusal> {
    let (api_version, kind) = type_of(new.written);
    let schema = validator.schema(api_version, kind);
    if schema.is_same(after, &new.stored) {
        return Vec::new();
    }
    let mut merged = after.clone();
    if (api_version, kind) == ("batch/v1", "Job") {
        // The selector that the server made is by now a selector like any other.
        set(&mut merged, &["spec", "manualSelector"], true);
    }
    let mut faults = validator.validate(&merged).faults;
    if !schema.is_built_in() {
        // Validation ratchets: a custom resource may keep a value that its CRD no longer allows.
        faults.retain(|fault| {
            at(after, fault.path.steps()).is_none_or(|value| Some(value) != at(before, fault.path.steps()))
        });
    }
    if faults.is_empty() || !validator.validate(new.written).is_valid() {
        return Vec::new();
    }
    // A default that the new manifest has as well is not to blame.
    let culprits: Vec<FieldPath> = kept
        .iter()
        .map(|way| path_of(way))
        .filter(|path| at(after, path.steps()) != at(&new.stored, path.steps()))
        .collect();
    faults.into_iter().take(MOST_TOLD).map(|fault| refusal(fault, &culprits)).collect()
}

/// Each fault takes a search among the fields that stay.
const MOST_TOLD: usize = 20;

fn refusal(fault: Fault, culprits: &[FieldPath]) -> Refusal {
    let shared_steps = |path: &&FieldPath| {
        path.steps().iter().zip(fault.path.steps()).take_while(|(own, other)| own == other).count()
    };
    let (message, way_out) = match culprits.iter().rev().max_by_key(shared_steps) {
        Some(culprit) => (
            format!("{culprit} stays as the server set it, and then {}", fault.message),
            "first apply the old object with that field written out, or use `kubectl replace`",
        ),
        None => (format!("merged with the old object, {fault}"), "use `kubectl replace`"),
    };
    Refusal { path: fault.path, message, way_out: way_out.to_owned() }
}
