//! The steps of a render one by one, for ken's own crates that find the objects in the output by other rules.

use std::rc::Rc;

use ken_eval::output::Document;
use ken_eval::value::Value;
use ken_eval::{Meter, Outcome, Result};
use ken_review::explain::Explanation;
use ken_source::Diagnostic;
use ken_types::Program;
use ken_validate::FieldPath;
use serde_json::Value as Json;

use super::object::{Identity, Object};
pub use super::validate::not_checked;
use super::{explain, inspect, validate};
use crate::Options;

/// The faults that the API server cannot see, such as `Undefined` in a text.
pub fn hidden_faults(document: &Document, meter: &mut Meter) -> Result<Vec<Diagnostic>> {
    object(document).map_or(Ok(Vec::new()), |object| inspect::faults(&object, meter))
}

/// The CRD that `ken import` keeps beside any code that the program has loaded.
pub fn stored_definition(program: &Program, group: &str, kind: &str) -> Result<Option<Json>> {
    validate::stored_definition(program, Identity { group, kind, namespace: "", name: "" })
}

/// Runs the program with its history kept, and gives that of a field of the document that `choose` finds.
pub fn history(
    program: &Program,
    options: &Options,
    field: &FieldPath,
    choose: impl FnOnce(&Outcome) -> Result<Option<Document>>,
) -> Result<Explanation> {
    explain::history(program, options, field, |outcome, _| Ok(choose(outcome)?.as_ref().and_then(object)))
}

fn object(document: &Document) -> Option<Object> {
    let Value::Dict(dict) = &document.value else { return None };
    let filter = document.filter.inside_dict();
    Some(Object { dict: Rc::clone(dict), filter, route: FieldPath::default(), holder: document.span })
}
