//! Judges the data of a program's objects on other threads, ahead of the gate.
//!
//! A program's values belong to one thread, but the data that is written from them can go to any. Most objects have
//! neither a fault nor a warning, and then only the checks of their values are left for the gate. Any other object is
//! judged again in full, so that its faults get their places.

use ken_eval::{Limits, Meter};
use ken_object::{Object, Unchecked};
use ken_validate::Validator;
use serde_json::Value as Json;

use super::{Gate, Rules, Verdict, complete, hidden};

/// The part of a gate that any thread may use.
pub(crate) struct Precheck {
    validator: Validator,
    rules: Rules,
    limits: Limits,
}

/// A verdict that found nothing to say of an object's data.
pub(crate) struct Cleared(Verdict);

impl Precheck {
    /// Judges `data`, and leaves it as it was.
    pub fn clear(&self, data: &mut Json) -> Option<Cleared> {
        let object = Object::without_origins(data.take());
        let verdict = Verdict::of((&object).into(), &self.validator, self.rules, self.limits);
        let is_clear = verdict.faults.is_empty() && complete::in_program(&object).is_empty();
        *data = object.data;
        is_clear.then_some(Cleared(verdict))
    }
}

impl Gate<'_> {
    /// The gate must have learned all its CRDs and cluster objects by now.
    pub(crate) fn precheck(&self) -> Precheck {
        Precheck { validator: self.validator.clone(), rules: self.rules, limits: self.limits }
    }

    /// As [`Gate::admit`], for an object whose data was cleared.
    pub(crate) fn admit_cleared(&mut self, object: &Object, Cleared(mut verdict): Cleared) -> Vec<Unchecked> {
        let hides_faults =
            self.rules.finds_faults() && !hidden::in_object(object, &mut Meter::new(self.limits)).is_empty();
        if hides_faults || self.is_refused_as_encrypted(object) {
            return self.admit(object);
        }
        verdict.claim = verdict.claim.map(|claim| claim.at(object.place()));
        let unchecked = std::mem::take(&mut verdict.unchecked);
        self.record(verdict, Some(object));
        unchecked
    }
}
