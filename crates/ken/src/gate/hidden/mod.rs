//! Faults that the API server cannot see, because by the time it gets the objects they are ordinary text or
//! nothing at all. Only the program's values show them.

mod inspect;
mod left_out;
mod selector;
mod uses;
mod vacancies;

use ken_eval::output::{Document, Plan, Source};
use ken_eval::value::MissingKey;
use ken_eval::{Meter, Outcome, Result};
use ken_object::Object;
use ken_source::{Code, Diagnostic, Severity};

use crate::written::Written;

/// More objects than this are lost through one mistake.
const MOST_LOST: usize = 20;

/// The faults in the values that `object` was written from. Their messages do not name it.
pub fn in_object(object: &Object, meter: &mut Meter) -> Vec<Diagnostic> {
    let mut faults = Vec::new();
    for document in Written::documents_of(object) {
        faults.extend(inspect::faults(document, meter).unwrap_or_else(|error| vec![*error]));
    }
    faults
}

/// An error for each object that a program made, or meant to, and that its output lacks; and for each of the run's
/// [doubts](Outcome::doubts). `kept` are the parts of `plan` that the host takes as objects.
pub fn lost_objects(
    outcome: &Outcome,
    plan: &Plan,
    kept: &[Document],
    meter: &mut Meter,
) -> Result<Vec<Diagnostic>> {
    let mut errors = outcome.doubts.clone();
    errors.iter_mut().for_each(|doubt| doubt.severity = Severity::Error);
    if plan.source == Source::Expression
        && let Some(error) = left_out::merged(outcome)
    {
        errors.push(error);
        return Ok(errors);
    }
    errors.extend(vacancies::faults(outcome, plan, kept, meter)?);
    if plan.source != Source::Selection {
        errors.extend(left_out::faults(outcome, kept, meter)?);
    }
    Ok(errors)
}

/// An error that points at the read of a missing key, and suggests the key that was probably meant.
fn at_read(code: Code, message: String, missing: &MissingKey) -> Diagnostic {
    let mut error = Diagnostic::error(code, message).at(missing.span, "there is no such key");
    error.suggestion = missing.meant.as_ref().map(ToString::to_string);
    error
}
