//! From a program's output to the desired state.

mod annotations;
mod desired;
mod meta;
mod patch;

use std::collections::BTreeMap;

use ken::{Diagnostic, Object};
use ken_source::{FieldPath, Step};
use serde_json::Value as Json;

use self::desired::Desired;
use self::meta::Extras;
use crate::failure::unchanged;
use crate::proto::{RunFunctionRequest, RunFunctionResponse};
use crate::{Failure, Input, Redactor, Stage, Target, codes};

type Result<T, E = Box<Diagnostic>> = std::result::Result<T, E>;

/// A response, with the objects that went into it and their origins.
#[derive(Debug)]
#[non_exhaustive]
pub struct Answer {
    pub response: RunFunctionResponse,
    /// The composed resources that this step made or changed, by their keys.
    pub composed: BTreeMap<String, Object>,
    /// What is wanted of the XR, with the origins of what this step set.
    pub composite: Object,
    /// The items that gave connection details, requirements and context.
    pub meta: Vec<Object>,
}

/// Applies a program's output as the input's target says.
pub fn respond(request: &RunFunctionRequest, input: &Input, items: Vec<Object>) -> Result<Answer, Failure> {
    apply(request, input, items).map_err(|error| Failure::new(Stage::Output, *error))
}

fn apply(request: &RunFunctionRequest, input: &Input, items: Vec<Object>) -> Result<Answer> {
    items.iter().try_for_each(refuse_rounded_integer)?;
    let mut desired = Desired::new(request)?;
    let mut extras = Extras::default();
    for (name, base) in &input.bases {
        desired.add_base(name, base);
    }
    for item in items {
        match input.target {
            Target::Default if desired.is_composite(&item) => desired.merge_status(item)?,
            Target::Default if meta::is_meta(&item) => extras.add(item)?,
            Target::Default => desired.replace(item)?,
            Target::Resources => desired.merge(item)?,
            Target::PatchDesired | Target::PatchResources => desired.patch(item)?,
            Target::Xr => desired.patch_composite(item)?,
        }
    }
    if !matches!(input.target, Target::Default | Target::Xr) {
        desired.read_ready_annotations()?;
    }

    let mut answer = desired.finish(unchanged(request));
    // Only an event or a condition needs the secrets that this step made, and most responses have neither.
    let made: Vec<Object> =
        if extras.has_messages() { answer.composed.values().cloned().collect() } else { Vec::new() };
    extras.finish(&mut answer, &Redactor::with_output(request, &made))?;
    Ok(answer)
}

/// Dicts merge at every level, and any other value replaces what was there.
fn merge_deeply(into: &mut Json, from: Json) {
    match (into, from) {
        (Json::Object(into), Json::Object(from)) => {
            from.into_iter()
                .for_each(|(key, value)| merge_deeply(into.entry(key).or_insert(Json::Null), value));
        }
        (into, from) => *into = from,
    }
}

/// An error at the field of `item` that `path` leads to.
fn fault_at(error: Diagnostic, item: &Object, path: &FieldPath) -> Box<Diagnostic> {
    error.at(item.place_of(path), "").with_path(path.clone()).into()
}

/// The wire carries every number as a double.
fn refuse_rounded_integer(item: &Object) -> Result<()> {
    fn find(value: &Json) -> Option<Vec<Step>> {
        let below = |step: Step, mut steps: Vec<Step>| {
            steps.insert(0, step);
            steps
        };
        match value {
            Json::Object(map) => {
                map.iter().find_map(|(key, member)| find(member).map(|rest| below(key.as_str().into(), rest)))
            }
            Json::Array(list) => list
                .iter()
                .enumerate()
                .find_map(|(at, element)| find(element).map(|rest| below(at.into(), rest))),
            _ => {
                let is_rounded = |number: &i64| {
                    let double = *number as f64;
                    double as i128 != i128::from(*number) && double.to_string() != number.to_string()
                };
                value.as_i64().filter(is_rounded).map(|_| Vec::new())
            }
        }
    }
    let Some(steps) = find(&item.data) else { return Ok(()) };
    let error = Diagnostic::error(
        codes::VALUE_CHANGED,
        "an integer past 2^53 would be rounded on its way to Crossplane",
    );
    Err(fault_at(error.hint("if the field allows it, give the number as a string"), item, &FieldPath(steps)))
}
