//! Objects that a program made public but that are not printed, since `items` or a stream took their place.

use std::rc::Rc;

use ken_eval::Outcome;
use ken_eval::output::Document;
use ken_eval::value::{Dict, Value};
use ken_object::Identity;
use ken_source::{Diagnostic, Span};
use rustc_hash::FxHashSet;

use crate::codes;
use crate::render::list_of;
use crate::written::{identity, origin_or, text};

pub fn faults(outcome: &Outcome, kept: &[Document]) -> Vec<Diagnostic> {
    let printed: Vec<&Dict> = kept.iter().filter_map(|document| document.value.as_dict()).collect();
    let streams = outcome.streams.iter().flat_map(|it| it.documents.iter().map(|value| (value, it.span)));
    let expressions = outcome.expressions.iter().map(|(value, span)| (value, *span));
    let mut waiting: Vec<_> =
        streams.chain(expressions).chain(public(&outcome.variables, Span::NONE)).collect();
    waiting.reverse();

    // A copy that was changed on its way out, as by adding a namespace, is not left out.
    let known = |identity: Identity<'_>| (identity.kind.to_owned(), identity.name.to_owned());
    let mut accounted: Option<FxHashSet<_>> = None;
    let mut visited: FxHashSet<*const ()> =
        printed.iter().map(|dict| std::ptr::from_ref(*dict).cast()).collect();
    let mut faults = Vec::new();
    while let Some((value, place)) = waiting.pop() {
        match value {
            Value::List(list) if visited.insert(Rc::as_ptr(list).cast()) => {
                waiting.extend(list.iter().rev().map(|item| (item, place)));
            }
            Value::Dict(dict) if visited.insert(Rc::as_ptr(dict).cast()) => {
                if !is_whole_object(dict) {
                    waiting.extend(public(dict, place).rev());
                    continue;
                }
                let accounted = accounted
                    .get_or_insert_with(|| printed.iter().map(|dict| known(identity(dict))).collect());
                if accounted.insert(known(identity(dict))) {
                    faults.push(fault(dict, place, outcome));
                }
            }
            _ => {}
        }
    }
    faults
}

/// Top-level expressions are merged into one value, so two objects there would come out as one mixture.
pub fn merged(outcome: &Outcome) -> Option<Diagnostic> {
    let objects = outcome.expressions.iter().filter_map(|(value, span)| Some((value.as_dict()?, *span)));
    let mut objects =
        objects.filter(|(dict, _)| is_whole_object(dict)).map(|(dict, span)| (identity(dict), span));
    let (first, first_place) = objects.next()?;
    let (second, second_place) = objects.find(|(other, _)| *other != first)?;
    let error = Diagnostic::error(
        codes::OBJECT_LEFT_OUT,
        format!("{} and {} are merged into one value", first.title(), second.title()),
    )
    .at(second_place, "this is merged")
    .at(first_place, "into this")
    .hint("give each a variable of its own, or list both in `items`");
    Some(error)
}

fn public(dict: &Dict, place: Span) -> impl DoubleEndedIterator<Item = (&Value, Span)> {
    let entries = dict.entries().iter().filter(|entry| !entry.key().starts_with('_'));
    entries.map(move |entry| (&entry.value, origin_or(entry, place)))
}

/// A reference to an object has `apiVersion` and `kind` too, but no `metadata`.
fn is_whole_object(dict: &Dict) -> bool {
    let has = |key| !text(dict, key).is_empty();
    (has("apiVersion") || has("kind"))
        && dict.get("metadata").and_then(Value::as_dict).is_some()
        && list_of(dict).is_none()
}

fn fault(dict: &Dict, place: Span, outcome: &Outcome) -> Diagnostic {
    let identity = identity(dict);
    let message = format!("{} is not in the output", identity.title());
    // What was given to a stream was surely meant to be printed.
    let mut fault = if outcome.streams.iter().any(|stream| stream.span == place) {
        Diagnostic::error(codes::OBJECT_LEFT_OUT, message)
            .hint("only the last `manifests.yaml_stream` is printed: give all objects to one call")
    } else {
        let output = if outcome.streams.is_empty() { "`items`" } else { "`manifests.yaml_stream`" };
        Diagnostic::warning(codes::OBJECT_LEFT_OUT, message)
            .hint(format!("only {output} is printed: add it there, or start its variable's name with `_`"))
    };
    fault.hide_excerpts = identity.kind == "Secret";
    fault.at(place, "")
}
