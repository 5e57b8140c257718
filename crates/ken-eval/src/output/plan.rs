//! What a program's outcome prints as: which values, in how many documents.

use std::rc::Rc;

use ken_source::{Diagnostic, Span};

use super::filter::Purpose;
use super::{Filter, combine};
use crate::builtins::codes::PATH_NOT_FOUND;
use crate::value::{Dict, Op, Origin, Value};
use crate::{Error, Meter, Outcome, Result, Stream};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pub disable_none: bool,
    pub sort_keys: bool,
    pub show_hidden: bool,
    pub include_schema_type_path: bool,
    /// Dotted paths of keys and list indexes, as in `apps.0.name`.
    pub path_selectors: Vec<String>,
    /// The output is objects for a cluster, which must lose no data, and not what reference KCL prints.
    pub for_cluster: bool,
}

#[derive(Debug)]
pub struct Plan {
    pub documents: Vec<Document>,
    pub source: Source,
    /// The value that the documents are, or whose items they are.
    pub whole: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// One document: the dict of the program's variables.
    Variables,
    /// Top-level expressions, merged with the variables.
    Expression,
    /// What path selectors chose.
    Selection,
    /// The last call of `manifests.yaml_stream`, which replaces all other output.
    Stream,
}

#[derive(Clone, Debug)]
pub struct Document {
    /// Whole, with the parts that `filter` leaves out.
    pub value: Value,
    pub filter: Filter,
    pub span: Span,
}

impl Document {
    pub(super) fn locate(&self, mut error: Error) -> Error {
        if error.labels.is_empty() {
            *error = error.at(self.span, "while writing this");
        }
        error
    }
}

pub fn plan(outcome: &Outcome, options: &Options, meter: &mut Meter) -> Result<Plan> {
    let filter = Filter {
        sort_keys: options.sort_keys,
        hide_private: !options.show_hidden,
        hide_none: options.disable_none,
        type_paths: options.include_schema_type_path,
        purpose: if options.for_cluster { Purpose::Cluster } else { Purpose::Run },
        outermost: true,
    };
    let mut value = whole(outcome, filter, meter)?;
    let mut source = if outcome.expressions.is_empty() { Source::Variables } else { Source::Expression };
    if let (Value::Dict(_), [_, ..]) = (&value, options.path_selectors.as_slice()) {
        source = Source::Selection;
        value = match options.path_selectors.as_slice() {
            [path] => select(&value, path)?,
            paths => paths.iter().map(|path| select(&value, path)).collect::<Result<Vec<_>>>()?.into(),
        };
    }
    if let Some(stream) = outcome.streams.last() {
        if options.for_cluster && !options.path_selectors.is_empty() {
            let error =
                Diagnostic::error(PATH_NOT_FOUND, "a selector cannot choose among the objects of a stream");
            let hint = "drop the selector, or list the objects in a variable in place of the stream";
            return Err(error.at(stream.span, "all of these would be output").hint(hint).into());
        }
        let whole = Value::List(Rc::clone(&stream.documents));
        return Ok(Plan { documents: documents_of(stream, filter.purpose), source: Source::Stream, whole });
    }
    let span = outcome.expressions.last().map_or(Span::NONE, |(_, span)| *span);
    let document = |value: &Value| Document { value: value.clone(), filter, span };
    let documents = match value.as_list() {
        Some(items) if items.iter().all(|item| item.as_dict().is_some()) => {
            items.iter().map(document).collect()
        }
        _ => vec![document(&value)],
    };
    Ok(Plan { documents, source, whole: value })
}

fn documents_of(stream: &Stream, purpose: Purpose) -> Vec<Document> {
    let filter = Filter {
        sort_keys: stream.options.sort_keys,
        hide_private: stream.options.ignore_private,
        hide_none: stream.options.ignore_none,
        purpose,
        ..Filter::default()
    };
    stream
        .documents
        .iter()
        .map(|value| Document { value: value.clone(), filter, span: stream.span })
        .collect()
}

/// The top-level expressions in order, then the public variables, as one value.
fn whole(outcome: &Outcome, filter: Filter, meter: &mut Meter) -> Result<Value> {
    let mut variables = Dict::with_capacity(outcome.variables.len());
    for entry in outcome.variables.entries().iter().filter(|entry| !filter.is_private(entry)) {
        let mut entry = entry.clone();
        entry.op = Op::Union;
        variables.push(entry);
    }
    let Some((_, last)) = outcome.expressions.last() else { return Ok(variables.into()) };
    let variables = (!variables.is_empty()).then(|| (variables.into(), *last));
    let mut whole = Value::Undefined;
    // As in reference KCL, a bare instance takes the place of those before it.
    let mut replaced =
        outcome.bare_instances.split_last().map_or(&[][..], |(_, earlier)| earlier).iter().peekable();
    let expressions = outcome.expressions.iter().filter(|(_, span)| replaced.next_if_eq(&span).is_none());
    for (value, span) in expressions.chain(&variables) {
        combine(&mut whole, value, meter).map_err(|error| {
            error
                .at(*span, "this value is merged into the program's output")
                .hint("a program prints one value: assign this one to a name, or remove it")
        })?;
    }
    Ok(whole)
}

fn select(root: &Value, path: &str) -> Result<Value> {
    let last_variable = root.as_dict().and_then(|variables| variables.entries().last());
    let mut place =
        (last_variable.map_or(Origin::NONE, |entry| entry.origin), "the program's variables end here");
    let mut value = root;
    for step in path.split('.') {
        let next = match value {
            Value::Dict(dict) => dict.entry(step).map(|entry| {
                place = (entry.origin, "it gets as far as this");
                &entry.value
            }),
            Value::List(items) => step.parse().ok().and_then(|index: usize| items.get(index)),
            _ => None,
        };
        value = next.ok_or_else(|| not_found(path, step, value).at(place.0.span(), place.1))?;
    }
    Ok(value.clone())
}

fn not_found(path: &str, step: &str, parent: &Value) -> Diagnostic {
    let error = Diagnostic::error(PATH_NOT_FOUND, format!("the selector `{path}` finds nothing at `{step}`"));
    match parent {
        Value::Dict(_) if step.starts_with('_') => error.hint("select private variables with --show_hidden"),
        Value::Dict(dict) => error
            .suggest(step, dict.iter().map(|(key, _)| key))
            .hint("a selector is a variable's name, then keys and list indexes, as in `apps.0.name`"),
        Value::List(items) => error.hint(format!("that list has {} items, numbered from 0", items.len())),
        other => error.hint(format!("the value before it is of type {}", other.type_name())),
    }
}
