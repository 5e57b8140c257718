//! Faults that the API server cannot see, because by the time it gets the objects they are ordinary text or
//! nothing at all. Only the program's values show them.

mod inspect;
mod left_out;

use ken_eval::output::{Document, Plan, Source};
use ken_eval::{Meter, Outcome, Result};
use ken_object::Object;
use ken_source::Diagnostic;

use crate::written::Written;

/// The faults in the values that `object` was written from. Their messages do not name it.
pub fn in_object(object: &Object, meter: &mut Meter) -> Vec<Diagnostic> {
    let mut faults = Vec::new();
    for document in Written::documents_of(object) {
        faults.extend(inspect::faults(document, meter).unwrap_or_else(|error| vec![*error]));
    }
    faults
}

/// An error for each object that a program made and its output lacks. `kept` are the parts of `plan` that the
/// host takes as objects.
pub fn lost_objects(
    outcome: &Outcome,
    plan: &Plan,
    kept: &[Document],
    _meter: &mut Meter,
) -> Result<Vec<Diagnostic>> {
    if plan.source == Source::Expression
        && let Some(error) = left_out::merged(outcome)
    {
        return Ok(vec![error]);
    }
    Ok(if plan.source == Source::Selection { Vec::new() } else { left_out::faults(outcome, kept) })
}
