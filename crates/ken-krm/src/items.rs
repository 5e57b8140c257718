//! Which resources a program's output stands for.

use ken::gate::{Written, lost_objects};
use ken::{Diagnostic, Object, Options};
use ken_eval::output::{self, Document};
use ken_eval::value::{Origin, Value};
use ken_eval::{Meter, Outcome, Result};
use ken_object::codes::NOT_AN_OBJECT;
use serde_json::Value as Json;

use crate::API_VERSION;

/// What a program gives, by krm-kcl's rule.
pub struct Output {
    /// The data of each is a map. As in Kustomize, it has no `metadata` or `annotations` that are empty.
    pub items: Vec<Object>,
    /// The objects that the program made and `items` lacks, for the gate.
    pub lost: Vec<Diagnostic>,
    /// The origins of all that was passed in.
    pub argument_reads: Vec<Origin>,
}

/// Whether `item` is only the program's variables, which nothing lists or prints as a resource.
pub fn is_implied(item: &Object) -> bool {
    Written::documents_of(item).iter().all(|document| document.span.is_none())
}

/// One document stands for its `items`, or else for itself. Several stand for themselves, except `KCLRun`s.
pub fn output(outcome: &Outcome, options: &Options) -> Result<Output> {
    let meter = &mut Meter::new(options.limits);
    let plan = output::plan(outcome, &options.output(), meter)?;
    let mut documents = plan.documents.clone();
    documents.retain(|document| !document.value.is_nullish());
    let is_stream = documents.len() > 1;
    if let [only] = documents.as_slice() {
        documents = listed(only)?.unwrap_or(documents);
    }
    let lost = lost_objects(outcome, &plan, &documents, meter)?;
    if is_stream {
        documents.retain(|document| !is_kcl_run(&document.value));
    }
    Ok(Output { items: items(documents, meter)?, lost, argument_reads: outcome.argument_reads.clone() })
}

fn items(documents: Vec<Document>, meter: &mut Meter) -> Result<Vec<Object>> {
    // One conversion, so that the memory budget covers the items together.
    let whole = Value::from(documents.iter().map(|document| document.value.clone()).collect::<Vec<_>>());
    let Some(filter) = documents.first().map(|first| first.filter) else { return Ok(Vec::new()) };
    if let Some(stray) = documents.iter().find(|document| document.value.as_dict().is_none()) {
        return Err(not_a_resource("the output holds something that is not a resource", "a dict", stray));
    }
    let Json::Array(data) = output::to_json(&whole, filter, meter)? else { return Ok(Vec::new()) };
    Ok(data.into_iter().zip(documents).map(|(data, document)| item(data, document)).collect())
}

/// The members of a document's `items`, if it has that field.
fn listed(document: &Document) -> Result<Option<Vec<Document>>> {
    let entry = document.value.as_dict().and_then(|dict| dict.entry("items"));
    let Some(entry) = entry.filter(|entry| document.filter.shows(entry)) else { return Ok(None) };
    let span = Some(entry.origin.span()).filter(|span| !span.is_none()).unwrap_or(document.span);
    let filter = document.filter.inside_dict();
    let member = |value: &Value| Document { value: value.clone(), filter, span };
    match &entry.value {
        Value::None => Ok(Some(Vec::new())),
        Value::List(list) => {
            let shown = list.iter().filter(|item| !item.is_nullish() && filter.shows_value(item));
            Ok(Some(shown.map(member).collect()))
        }
        other => Err(not_a_resource("`items` is not a list", "a list of resources", &member(other))),
    }
}

fn is_kcl_run(value: &Value) -> bool {
    let text = |key| value.as_dict()?.get(key)?.as_str();
    text("apiVersion") == Some(API_VERSION) && text("kind") == Some("KCLRun")
}

fn not_a_resource(message: &str, expected: &str, stray: &Document) -> Box<Diagnostic> {
    let hint = match stray.value {
        Value::List(_) => "join lists with `+`, or spread one into another with `*`",
        _ => "list the resources in `items`",
    };
    let error = Diagnostic::error(NOT_AN_OBJECT, message).at(stray.span, "");
    error.with_mismatch(expected, stray.value.type_name()).hint(hint).into()
}

fn item(mut data: Json, document: Document) -> Object {
    if let Some(metadata) = data.get_mut("metadata") {
        drop_if_empty(metadata, "annotations");
    }
    drop_if_empty(&mut data, "metadata");
    Written::new(vec![document]).into_object(data)
}

fn drop_if_empty(parent: &mut Json, key: &str) {
    let is_empty = |value: &Json| value.is_null() || value.as_object().is_some_and(|map| map.is_empty());
    if let Some(map) = parent.as_object_mut().filter(|map| map.get(key).is_some_and(is_empty)) {
        map.shift_remove(key);
    }
}
