//! Compares two forms of one object by what the API server would store.

use ken_object::Object;
use ken_object::json::{self, text};
use ken_validate::{Refusal, Validator};
use rustc_hash::FxHashSet;

use super::compare::{self, Difference};
use crate::Objects;

/// What applying the new form of an object over the old one does.
pub struct Comparison<'a> {
    /// The differences as they are written, without those that the server would store as equal.
    pub differences: Vec<Difference<'a>>,
    pub refusals: Vec<Refusal>,
    /// Whether the server would store another `spec.template`.
    pub has_new_template: bool,
}

/// Knows the kinds of both sides, and what else in the cluster writes to their objects.
pub struct Comparer<'a> {
    schemas: [&'a Validator; 2],
    /// The namespace and the name of each workload that an autoscaler scales.
    autoscaled: FxHashSet<(&'a str, &'a str)>,
}

impl<'a> Comparer<'a> {
    /// A comparer for the objects of these two sides.
    pub fn new(old: &'a Objects, new: &'a Objects) -> Comparer<'a> {
        let target = |scaler: &'a Object| {
            let reference = json::field(json::field(&scaler.data, "spec"), "scaleTargetRef");
            (json::namespace(&scaler.data), text(json::field(reference, "name")))
        };
        let autoscaled = new.items.iter().map(target).filter(|(_, name)| !name.is_empty()).collect();
        Comparer { schemas: [&old.schemas, &new.schemas], autoscaled }
    }

    /// What applying `new` over `old` does.
    pub fn compare(&self, old: &'a Object, new: &'a Object) -> Comparison<'a> {
        // A CRD's defaults can change, so each side has its own.
        let validators = [self.validator_for(old, 0), self.validator_for(new, 1)];
        let mut manifests = [validators[0].manifest(&old.data), validators[1].manifest(&new.data)];
        let schema = validators[1].schema(new.api_version(), new.identity().kind);
        let mut update = validators[1].update(&manifests[0], &manifests[1]);
        // An object that leaves its name to the server is created each time.
        if new.identity().name.is_empty() {
            update.refusals.clear();
        }
        let has_new_template = update.changes(&["spec", "template"], schema);

        // An autoscaled workload that sets no `replicas` has the autoscaler's count, and not the default.
        if self.autoscaled.contains(&(json::namespace(&new.data), json::name(&new.data))) {
            for manifest in
                manifests.iter_mut().filter(|manifest| manifest.written["spec"]["replicas"].is_null())
            {
                json::remove(&mut manifest.stored, &["spec", "replicas"]);
            }
        }
        let written = [&old.data, &new.data];
        let mut differences =
            compare::as_stored(written, [&manifests[0].stored, &manifests[1].stored], schema);
        if differences.is_empty() && (has_new_template || !update.refusals.is_empty()) {
            differences = compare::as_written(written, schema);
        }
        Comparison { differences, refusals: update.refusals, has_new_template }
    }

    /// The validator of `side`, unless only the other one knows the object's kind.
    fn validator_for(&self, object: &Object, side: usize) -> &'a Validator {
        let knows = |side: usize| {
            self.schemas[side].custom_schema(object.api_version(), object.identity().kind).is_some()
        };
        if !knows(side) && knows(1 - side) { self.schemas[1 - side] } else { self.schemas[side] }
    }
}
