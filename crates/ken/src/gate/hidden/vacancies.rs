//! Places in the output that are meant for an object, and hold something that is never written: a missing key's
//! `Undefined`, or a lambda that nobody called.

use std::ptr;
use std::rc::Rc;

use ken_eval::output::{Document, Filter, Plan, Source};
use ken_eval::value::{Dict, Function, MissingKey, Value};
use ken_eval::{Meter, Outcome, Result};
use ken_source::{Diagnostic, Span};
use rustc_hash::FxHashSet;

use super::{MOST_LOST, at_read};
use crate::codes;
use crate::render::{list_of, looks_like_object};
use crate::written::origin_or;

/// An error for each such place in `plan`, of which the host takes `kept` as objects.
pub fn faults(
    outcome: &Outcome,
    plan: &Plan,
    kept: &[Document],
    meter: &mut Meter,
) -> Result<Vec<Diagnostic>> {
    let first = plan.documents.first();
    let mut search = Search {
        filter: first.map(|document| document.filter).unwrap_or_default(),
        // Only a dict of variables can be an object without looking like one.
        only_object: kept.first().and_then(|document| document.value.as_dict()),
        meter,
        visited: FxHashSet::default(),
        errors: Vec::new(),
    };
    let place = first.map_or(Span::NONE, |document| document.span);
    let is_listed = plan.source != Source::Variables;
    search.value(&plan.whole, Position { place, is_listed, depth: 0 })?;
    if plan.source == Source::Expression {
        for missing in outcome.expressions.iter().filter_map(|(value, _)| value.missing_key()) {
            search.missing_key(&missing, &Value::Undefined);
        }
    }
    Ok(search.errors)
}

struct Search<'a> {
    filter: Filter,
    only_object: Option<&'a Dict>,
    meter: &'a mut Meter,
    /// Shared lists and dicts are searched once.
    visited: FxHashSet<*const ()>,
    errors: Vec<Diagnostic>,
}

/// Where in the output a value stands.
#[derive(Clone, Copy)]
struct Position {
    /// The variable, key or call that holds it.
    place: Span,
    /// It is in `items`, in a stream or in a list of objects. Elsewhere, a lambda is a helper.
    is_listed: bool,
    depth: usize,
}

impl Search<'_> {
    fn value(&mut self, value: &Value, position: Position) -> Result<()> {
        self.meter.visit(position.depth)?;
        if let Some(missing) = value.missing_key() {
            self.missing_key(&missing, value);
        }
        let mut inside = Position { depth: position.depth + 1, ..position };
        match value {
            Value::Function(function) if position.is_listed => self.uncalled(function, position.place),
            Value::List(list) if self.visited.insert(Rc::as_ptr(list).cast()) => {
                inside.is_listed |= list.iter().filter_map(Value::as_dict).any(looks_like_object);
                list.iter().try_for_each(|item| self.value(item, inside))?;
            }
            Value::Dict(dict) => self.dict(dict, inside)?,
            _ => {}
        }
        Ok(())
    }

    fn dict(&mut self, dict: &Dict, inside: Position) -> Result<()> {
        let is_only_object = self.only_object.is_some_and(|object| ptr::eq(object, dict));
        let is_object = is_only_object || looks_like_object(dict);
        if let Some(items) = dict.entry("items").filter(|items| !matches!(items.value, Value::Undefined)) {
            // The program's variables may have a `kind` beside `items`, and an object may have its own `items`.
            let is_wrapper = !is_object || list_of(dict).is_some() || inside.depth == 1 && !is_only_object;
            if is_wrapper || inside.depth == 1 && !self.filter.shows(items) && !looks_like_object(dict) {
                let place = origin_or(items, inside.place);
                return self.value(&items.value, Position { place, is_listed: true, ..inside });
            }
        }
        if !is_object && self.visited.insert(ptr::from_ref(dict).cast()) {
            let filter = self.filter;
            // An instance's lambdas are its methods.
            let is_listed = inside.is_listed && dict.schema_name().is_none();
            for entry in dict.entries().iter().filter(|entry| !filter.is_private(entry) && !entry.is_helper())
            {
                let place = origin_or(entry, inside.place);
                self.value(&entry.value, Position { place, is_listed, ..inside })?;
            }
        }
        Ok(())
    }

    /// `value` is what `missing` gave, or was merged into. An object that it was merged into is still there.
    fn missing_key(&mut self, missing: &MissingKey, value: &Value) {
        if !missing.is_optional && !value.as_dict().is_some_and(looks_like_object) {
            let message = format!("the key `{}` is missing, so the output lacks an object", missing.key);
            let error = at_read(codes::OBJECT_LEFT_OUT, message, missing);
            self.report(error.hint("if it may be absent, read it with `?.` or `?[...]`"));
        }
    }

    fn uncalled(&mut self, function: &Function, place: Span) {
        let name = function.name();
        let (what, hint) = if function.is_schema() {
            (format!("the schema `{name}`"), format!("make an instance of it, as in `{name} {{...}}`"))
        } else {
            (format!("the function `{name}`"), "call it, with `(...)`".to_owned())
        };
        let message = format!("{what} stands among the objects, and gives none");
        self.report(Diagnostic::error(codes::OBJECT_LEFT_OUT, message).at(place, "").hint(hint));
    }

    fn report(&mut self, error: Diagnostic) {
        if self.errors.len() < MOST_LOST && !self.errors.contains(&error) {
            self.errors.push(error);
        }
    }
}
