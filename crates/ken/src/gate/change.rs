//! Admission for a comparison, where each object is created, updated or deleted.

use ken_eval::Limits;
use ken_object::Object;
use ken_review::Objects;
use ken_review::diff::pair_up;
use ken_source::Diagnostic;
use ken_validate::Operation;

use super::unknown::Known;
use super::{Gate, Rules, Verdict, admission, rules};

/// What the cluster's admission says of going from `old` to `new`. The change must not be shown if there is an error.
///
/// Judge the new side with [`Delivery::is_compared`](ken_validate::Delivery) first, so that its objects are not also
/// taken for creates. The policies are those of the new side and of its validator.
pub fn judge_change(old: &Objects, new: &Objects) -> Vec<Diagnostic> {
    let mut gate = Gate::new(new.schemas.clone(), Rules::Compared, Limits::default());
    gate.learn_all(&new.items);
    for object in &old.items {
        // A Namespace is there until all that it holds is deleted.
        if object.kind() == "Namespace" && gate.validator.known_namespace(object.identity().name).is_none() {
            gate.learn(object);
        }
    }
    if !gate.validator.has_admission() {
        return Vec::new();
    }
    for (operation, object) in operations(old, new) {
        let known = Known::of(object, object.placeholders().cloned().collect(), &gate.validator);
        let is_partial = rules::is_patch(&object.data);
        let report = known.judge(|data| admission::judge(&gate.validator, operation.on(data), is_partial));
        gate.record(Verdict::of_report(object, report), None);
    }
    gate.take_diagnostics()
}

/// What a cluster is asked to do to go from `old` to `new`, each with the object that a fault would point into. An
/// unchanged object is an update, since it is applied again.
pub fn operations<'a>(old: &'a Objects, new: &'a Objects) -> Vec<(Operation<'a>, &'a Object)> {
    // An object with only a `generateName` is made anew each time, and is never found again.
    let is_named = |object: &Object| !object.identity().name.is_empty();
    let operation = |pair: [Option<&'a Object>; 2]| match pair {
        [Some(old), Some(new)] if is_named(new) => {
            Some((Operation::Update { old: &old.data, new: &new.data }, new))
        }
        [_, Some(new)] => Some((Operation::Create(&new.data), new)),
        [Some(old), None] if is_named(old) => Some((Operation::Delete(&old.data), old)),
        [_, None] => None,
    };
    pair_up(old, new).into_iter().filter_map(operation).collect()
}
