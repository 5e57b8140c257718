//! Updates that fail on a field which the old object keeps.

use ken_object::json::{at, set, type_of};
use ken_source::FieldPath;
use serde_json::Value;

use super::merge::{PathStep, path_of};
use super::revision::RECREATE;
use super::{Manifest, Refusal};
use crate::{Fault, Validator};

const TAKE_OVER: &str = "first apply the old object with that field written out, or use `kubectl replace`";
/// The most faults that are reported, since each takes a search among the kept fields.
const MOST_TOLD: usize = 20;

/// The faults of the merged object that the new manifest does not have alone.
pub(super) fn clashes(
    validator: &Validator,
    new: &Manifest<'_>,
    [before, after]: [&Value; 2],
    kept: &[Vec<PathStep<'_>>],
) -> Vec<Refusal> {
    let (api_version, kind) = type_of(new.written);
    let schema = validator.schema(api_version, kind);
    if schema.is_same(after, &new.stored) {
        return Vec::new();
    }
    let mut merged = after.clone();
    if (api_version, kind) == ("batch/v1", "Job") {
        // The selector that the server generated is now stored, so it is checked like a manual one.
        set(&mut merged, &["spec", "manualSelector"], true);
    }
    let mut faults = validator.validate(&merged).faults;
    if !schema.is_built_in() {
        // Validation ratchets: a custom resource may keep an unchanged value that its CRD no longer allows. If the
        // CRD now says `maximum: 5` and the stored value is 8, keeping 8 passes and a change to 7 fails.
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
    let way_out = if kind == "Service" { RECREATE } else { TAKE_OVER };
    let refusal = |fault: Fault| {
        let (message, way_out) = if at(after, fault.path.steps()).is_some_and(Value::is_null) {
            (
                format!("{} loses its last field, and the server makes a null of it", fault.path),
                "leave it out",
            )
        } else if let Some(culprit) = nearest(&culprits, &fault.path) {
            (format!("{culprit} stays as the server set it, and then {}", fault.message), way_out)
        } else {
            (format!("merged with the old object, {fault}"), RECREATE)
        };
        Refusal { path: fault.path, message, way_out: way_out.to_owned() }
    };
    faults.into_iter().take(MOST_TOLD).map(refusal).collect()
}

/// The first of the `paths` that share the longest prefix with `target`.
fn nearest<'a>(paths: &'a [FieldPath], target: &FieldPath) -> Option<&'a FieldPath> {
    let shared_steps = |path: &&FieldPath| {
        path.steps().iter().zip(target.steps()).take_while(|(own, other)| own == other).count()
    };
    paths.iter().rev().max_by_key(shared_steps)
}
