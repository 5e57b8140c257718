//! Places in the output that are meant for an object, and hold something that is never written: a missing key's
//! `Undefined`, or a lambda that nobody called.

use std::ptr;
use std::rc::Rc;

use ken_eval::output::{Document, Plan, Source};
use ken_eval::value::{Dict, Function, Value};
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
    let mut search = Search {
        kept: kept.iter().filter_map(|document| document.value.as_dict()).map(ptr::from_ref).collect(),
        meter,
        visited: FxHashSet::default(),
        errors: Vec::new(),
    };
    let place = plan.documents.first().map_or(Span::NONE, |document| document.span);
    let is_listed = plan.source == Source::Stream;
    search.value(&plan.whole, Position { place, is_listed, depth: 0 })?;
    if plan.source == Source::Expression {
        // Merging the expressions into one value has dropped these.
        outcome.expressions.iter().for_each(|(value, _)| search.missing_key(value));
    }
    Ok(search.errors)
}

struct Search<'a> {
    /// The dicts that the host takes as objects, whatever they look like. A patch has no `kind`.
    kept: FxHashSet<*const Dict>,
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
        self.missing_key(value);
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
        let is_kept = self.kept.contains(&ptr::from_ref(dict));
        // An object may have `items` of its own, and the program's variables may have a `kind` beside theirs.
        let wraps_items =
            !looks_like_object(dict) || list_of(dict).is_some() || inside.depth == 1 && !is_kept;
        if let Some(items) = dict.entry("items")
            && wraps_items
            && !matches!(items.value, Value::Undefined)
        {
            let place = origin_or(items, inside.place);
            return self.value(&items.value, Position { place, is_listed: true, ..inside });
        }
        if !self.is_object(dict) && self.visited.insert(ptr::from_ref(dict).cast()) {
            // An instance's lambdas are its methods.
            let is_listed = inside.is_listed && dict.schema_name().is_none();
            for entry in dict.entries().iter().filter(|entry| !entry.is_helper()) {
                let place = origin_or(entry, inside.place);
                self.value(&entry.value, Position { place, is_listed, ..inside })?;
            }
        }
        Ok(())
    }

    fn is_object(&self, dict: &Dict) -> bool {
        looks_like_object(dict) || !dict.is_empty() && self.kept.contains(&ptr::from_ref(dict))
    }

    /// Reports the missing key that gave `value`, or was merged into it. An object is still there after that.
    fn missing_key(&mut self, value: &Value) {
        let Some(missing) = value.missing_key() else { return };
        if !missing.is_optional && !value.as_dict().is_some_and(|dict| self.is_object(dict)) {
            let message = format!("the key `{}` is missing, so the output lacks an object", missing.key);
            let error = at_read(codes::OBJECT_LEFT_OUT, message, &missing);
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
