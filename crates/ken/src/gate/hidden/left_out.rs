//! Objects that a program made and that are not printed, since `items` or a stream took their place.
//!
//! They are looked for in public variables, in every stream, and in the results of top-level calls. One is no loss
//! if the output has an object of its name, if it is an input, or if the output [uses](Uses) it or would under
//! a condition. What was given to an earlier stream was surely meant to be printed, so only the first of those
//! counts there.

use std::ops::Range;

use ken_eval::output::Document;
use ken_eval::value::{Dict, Entry, Origin, Value};
use ken_eval::{Meter, Outcome, Result};
use ken_source::{Diagnostic, Span};
use rustc_hash::FxHashSet;

use super::MOST_LOST;
use super::uses::{Uses, address};
use crate::codes;
use crate::render::list_of;
use crate::written::{identity, meta, origin_or, text};

/// What Crossplane knows a composed resource by, which need not have a name.
const RESOURCE_NAMES: [&str; 2] =
    ["krm.kcl.dev/composition-resource-name", "crossplane.io/composition-resource-name"];

/// What holds an object that may be lost.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Holder {
    Variable,
    EarlierStream,
    /// A top-level call, whose result nothing takes.
    Call,
}

/// An object that is not itself in the output.
struct Absent<'a> {
    object: &'a Dict,
    holder: Holder,
    /// Where the top-level statement that holds it starts.
    statement: u32,
    /// The innermost variable, key or call that holds it.
    place: Span,
}

/// An error for each object of `outcome` that `kept` does not account for.
pub fn faults(outcome: &Outcome, kept: &[Document], meter: &mut Meter) -> Result<Vec<Diagnostic>> {
    let mut absent = absent_objects(outcome, kept, meter)?;
    absent.retain(|absent| {
        absent.holder == Holder::EarlierStream || !is_input(absent.object, &outcome.argument_reads)
    });
    if absent.is_empty() {
        return Ok(Vec::new());
    }
    // A copy that got its namespace or its `apiVersion` on the way out is the same object.
    let printed = kept.iter().filter_map(|document| name_of(document.value.as_dict()?));
    let printed = printed.flat_map(|name| [name, Name { namespace: "", ..name }]);
    let mut names: FxHashSet<_> = printed.flat_map(|name| [name, Name { group: None, ..name }]).collect();
    absent.retain(|absent| name_of(absent.object).is_none_or(|name| !names.contains(&name)));
    if absent.is_empty() {
        return Ok(Vec::new());
    }

    let uses = Uses::of(kept, outcome, meter)?;
    let starts = statement_starts(outcome);
    let mut errors = Vec::new();
    for absent in absent {
        let statement = statement_at(absent.statement, &starts);
        let is_used =
            absent.holder != Holder::EarlierStream && uses.includes(absent.object, &statement, meter)?;
        if !is_used && name_of(absent.object).is_none_or(|name| names.insert(name)) {
            errors.push(error(&absent, outcome));
        }
        if errors.len() == MOST_LOST {
            break;
        }
    }
    Ok(errors)
}

/// Top-level expressions give one value, so of two objects there only a mixture or the last would come out.
pub fn merged(outcome: &Outcome) -> Option<Diagnostic> {
    let objects = outcome.expressions.iter().filter_map(|(value, span)| Some((value.as_dict()?, *span)));
    let mut objects =
        objects.filter(|(dict, _)| is_whole_object(dict)).map(|(dict, span)| (identity(dict), span));
    let (first, first_place) = objects.next()?;
    let (second, second_place) = objects.find(|(other, _)| *other != first)?;
    let error = Diagnostic::error(
        codes::OBJECT_LEFT_OUT,
        format!("{} and {} would be printed as one object", first.title(), second.title()),
    )
    .at(second_place, "the second")
    .at(first_place, "the first")
    .hint("give each a variable of its own, or list both in `items`");
    Some(error)
}

fn absent_objects<'a>(outcome: &'a Outcome, kept: &[Document], meter: &mut Meter) -> Result<Vec<Absent<'a>>> {
    let mut roots: Vec<(&Value, Span, Holder)> = Vec::new();
    for (index, stream) in outcome.streams.iter().enumerate() {
        let holder = if index + 1 < outcome.streams.len() { Holder::EarlierStream } else { Holder::Variable };
        roots.extend(stream.documents.iter().map(|value| (value, stream.span, holder)));
    }
    roots.extend(outcome.expressions.iter().map(|(value, span)| (value, *span, Holder::Variable)));
    roots.extend(
        public(&outcome.variables).map(|entry| (&entry.value, entry.origin.span(), Holder::Variable)),
    );
    roots.extend(outcome.unused_results.iter().map(|(value, span)| (value, *span, Holder::Call)));

    let mut visited: FxHashSet<_> = kept.iter().filter_map(|document| address(&document.value)).collect();
    let mut absent = Vec::new();
    let mut waiting = Vec::new();
    for (root, statement, holder) in roots {
        waiting.push((root, statement));
        while let Some((value, place)) = waiting.pop() {
            meter.tick()?;
            match value {
                _ if !address(value).is_some_and(|address| visited.insert(address)) => {}
                Value::List(list) => waiting.extend(list.iter().rev().map(|item| (item, place))),
                Value::Dict(object) if is_whole_object(object) => {
                    absent.push(Absent { object, holder, statement: statement.start, place });
                }
                Value::Dict(dict) => {
                    waiting.extend(public(dict).rev().map(|entry| (&entry.value, origin_or(entry, place))));
                }
                _ => {}
            }
        }
    }
    Ok(absent)
}

fn public(dict: &Dict) -> impl DoubleEndedIterator<Item = &Entry> {
    dict.entries().iter().filter(|entry| !entry.is_helper())
}

/// A reference to an object has `apiVersion` and `kind` too, but neither `metadata` nor `spec`.
fn is_whole_object(dict: &Dict) -> bool {
    let has_text = |key| !text(dict, key).is_empty();
    let has_dict = |key| dict.get(key).and_then(Value::as_dict).is_some();
    let has_body = has_dict("metadata") || has_text("apiVersion") && has_dict("spec");
    has_text("kind") && has_body && list_of(dict).is_none()
}

/// Whether `object` was passed in. It may have gained defaults, but not another name or a status to report.
fn is_input(object: &Dict, argument_reads: &[Origin]) -> bool {
    let is_given = |entry: &Entry| argument_reads.contains(&entry.origin);
    let name = object.get("metadata").and_then(Value::as_dict).and_then(|metadata| metadata.entry("name"));
    let status =
        object.entry("status").filter(|status| object.schema_name().is_none() || status.is_configured());
    let mut changed =
        name.into_iter().chain(status).filter(|entry| !entry.value.is_nullish() && !is_given(entry));
    object.entry("kind").is_some_and(is_given) && changed.next().is_none()
}

/// What two values share if they stand for one object in the cluster.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Name<'a> {
    group: Option<&'a str>,
    kind: &'a str,
    namespace: &'a str,
    name: &'a str,
}

fn name_of(object: &Dict) -> Option<Name<'_>> {
    let annotations = object.get("metadata")?.as_dict()?.get("annotations").and_then(Value::as_dict);
    let resource_names =
        annotations.into_iter().flat_map(|annotations| RESOURCE_NAMES.map(|key| text(annotations, key)));
    let name = [meta(object, "name")].into_iter().chain(resource_names).find(|name| !name.is_empty())?;
    let identity = identity(object);
    let group = object.get("apiVersion").and_then(Value::as_str).map(|_| identity.group);
    Some(Name { group, kind: identity.kind, namespace: identity.namespace, name })
}

/// Where the program's top-level statements start, in order.
fn statement_starts(outcome: &Outcome) -> Vec<u32> {
    let variables = outcome.variables.entries().iter().map(|entry| entry.origin.0);
    let streams = outcome.streams.iter().map(|stream| stream.span.start);
    let expressions = outcome.expressions.iter().map(|(_, span)| span.start);
    let mut starts: Vec<u32> = variables.chain(streams).chain(expressions).collect();
    starts.sort_unstable();
    starts
}

/// The source from `start` up to the next statement. The end of the last is unknown, so it counts as empty.
fn statement_at(start: u32, starts: &[u32]) -> Range<u32> {
    let next = starts.get(starts.partition_point(|other| *other <= start));
    start..next.copied().unwrap_or(start)
}

fn error(absent: &Absent, outcome: &Outcome) -> Diagnostic {
    let identity = identity(absent.object);
    let hint = match absent.holder {
        Holder::EarlierStream => {
            "only the last `manifests.yaml_stream` is printed: give all objects to one call".to_owned()
        }
        Holder::Call => {
            "the result of a call is not printed: add it to the output, or assign it to a private \
                         variable"
                .to_owned()
        }
        Holder::Variable => {
            let output = if outcome.streams.is_empty() { "`items`" } else { "`manifests.yaml_stream`" };
            format!("only {output} is printed: add it there, or start its variable's name with `_`")
        }
    };
    let error =
        Diagnostic::error(codes::OBJECT_LEFT_OUT, format!("{} is not in the output", identity.title()));
    error.at(absent.place, "").hint(hint)
}
