//! From a program's output to the desired state.

mod annotations;
mod desired;
mod meta;
mod patch;

use std::collections::BTreeMap;

use ken::{Diagnostic, SourceMap};
use ken_eval::output::Document;
use ken_eval::value::Value;
use ken_krm::Item;
use ken_source::Span;
use ken_validate::{FieldPath, Step};
use serde_json::Value as Json;

use self::desired::Desired;
use self::meta::Extras;
use crate::failure::{describe, result, unchanged};
use crate::proto::{RunFunctionRequest, RunFunctionResponse, Severity};
use crate::{Failure, Input, Redactor, Stage, Target, codes};

type Result<T, E = Box<Diagnostic>> = std::result::Result<T, E>;

#[derive(Debug)]
#[non_exhaustive]
pub struct Answer {
    pub response: RunFunctionResponse,
    /// The composed resources that this step made or changed, by their keys.
    pub composed: BTreeMap<String, Composed>,
    /// The parts of the output that went into the XR, in order.
    pub composite_documents: Vec<Document>,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Composed {
    pub data: Json,
    /// The parts of the output that went into it, in order. Their fields know their origins.
    pub documents: Vec<Document>,
    /// Whether an earlier step's resource is gone, and not merged in.
    pub replaces: bool,
}

impl Composed {
    /// Where this step set `path`, or as near to that as is known.
    pub fn place_of(&self, path: &FieldPath) -> Span {
        let has_path = |document: &&Document| {
            let step = |value: Value, step: &Step| match step {
                Step::Key(key) => value.as_dict()?.get(key).cloned(),
                Step::Index(index) => value.as_list()?.get(*index).cloned(),
            };
            path.steps().iter().try_fold(document.value.clone(), step).is_some()
        };
        let document = self.documents.iter().rfind(has_path).or(self.documents.last());
        document.map_or(Span::NONE, |document| ken::place_of(document, path))
    }
}

/// Applies a program's output as the input's target says. `sources` gives warnings their places.
pub fn respond(
    request: &RunFunctionRequest,
    input: &Input,
    items: Vec<Item>,
    sources: &SourceMap,
) -> Result<Answer, Failure> {
    apply(request, input, items, sources).map_err(|error| Failure::new(Stage::Output, *error))
}

fn apply(
    request: &RunFunctionRequest,
    input: &Input,
    items: Vec<Item>,
    sources: &SourceMap,
) -> Result<Answer> {
    let mut warnings: Vec<Diagnostic> = items.iter().filter_map(rounded_integer).collect();
    let (mut desired, mut extras) = (Desired::new(request)?, Extras::default());
    for (name, base) in &input.bases {
        desired.add_base(name, base);
    }
    for item in items {
        match input.target {
            Target::Default if desired.is_composite(&item) => desired.merge_status(item)?,
            Target::Default if meta::is_meta(&item) => extras.add(&item, &mut warnings)?,
            Target::Default => desired.replace(item)?,
            Target::Resources => desired.merge(item)?,
            Target::PatchDesired | Target::PatchResources => desired.patch(item)?,
            Target::Xr => desired.patch_composite(item)?,
        }
    }
    if !matches!(input.target, Target::Default | Target::Xr) {
        desired.read_ready_annotations()?;
    }

    let redactor = Redactor::of(request);
    let mut answer = desired.finish(unchanged(request));
    extras.finish(&mut answer.response, &redactor)?;
    if !warnings.is_empty() {
        let message = describe(&warnings.iter().collect::<Vec<_>>(), &redactor, sources);
        answer.response.results.push(result(Severity::Warning, message));
    }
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
fn fault_at(error: Diagnostic, item: &Item, path: &FieldPath) -> Box<Diagnostic> {
    error.at(item.place_of(path), "").with_path(path.to_string()).into()
}

/// The wire carries every number as a double.
fn rounded_integer(item: &Item) -> Option<Diagnostic> {
    fn find(value: &Json) -> Option<Vec<Step>> {
        let below = |step: Step, mut steps: Vec<Step>| {
            steps.insert(0, step);
            steps
        };
        match value {
            Json::Object(map) => {
                map.iter().find_map(|(key, it)| find(it).map(|rest| below(key.as_str().into(), rest)))
            }
            Json::Array(list) => {
                list.iter().enumerate().find_map(|(at, it)| find(it).map(|rest| below(at.into(), rest)))
            }
            _ => {
                let is_rounded = |number: &i64| {
                    let double = *number as f64;
                    double as i128 != i128::from(*number) && double.to_string() != number.to_string()
                };
                value.as_i64().filter(is_rounded).map(|_| Vec::new())
            }
        }
    }
    let path = FieldPath(find(&item.data)?);
    let warning =
        Diagnostic::warning(codes::VALUE_CHANGED, "an integer past 2^53 is rounded on its way to Crossplane");
    Some(*fault_at(warning.hint("if the field allows it, give the number as a string"), item, &path))
}
