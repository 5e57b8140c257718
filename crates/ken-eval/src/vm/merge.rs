//! Merging: what `|`, repeated keys, `**` and an instance's config do to the value that was there.

use std::rc::Rc;

use ken_source::{Diagnostic, Span};

use super::Vm;
use super::fault::Context;
use crate::value::{Dict, Entry, Op, Origin, Value, equal};
use crate::{Error, Result, codes};

#[derive(Clone, Copy)]
pub struct Merge {
    /// Two values under `:` must agree. Otherwise the right wins.
    strict: bool,
    /// An instance that is merged into is made again, so that its defaults follow.
    remake: bool,
    /// The value may have had this config merged into it before, so `+=` must not add the same items again.
    again: bool,
    span: Span,
}

impl Merge {
    /// The entries of one config literal.
    pub fn literal(span: Span) -> Merge {
        Merge { strict: true, remake: false, again: false, span }
    }

    /// `left | right`
    pub fn operator(span: Span) -> Merge {
        Merge { remake: true, ..Merge::literal(span) }
    }

    /// A config over a default.
    pub fn over_default(span: Span) -> Merge {
        Merge { strict: false, ..Merge::operator(span) }
    }

    pub fn again(self, again: bool) -> Merge {
        Merge { again, ..self }
    }
}

/// The items on the right of `+=`.
pub fn inserted_items<'v>(key: &str, value: &'v Value) -> Result<&'v [Value]> {
    match value {
        Value::List(list) => Ok(list),
        Value::None | Value::Undefined | Value::Missing(_) => Ok(&[]),
        other => Err(not_a_list(key, other)),
    }
}

#[cold]
fn not_a_list(key: &str, found: &Value) -> Error {
    Diagnostic::error(codes::TYPE_MISMATCH, format!("`+=` on `{key}` needs a list on both sides"))
        .with_mismatch("list", found.type_name())
        .into()
}

/// The values are left out, as they may be secret.
#[cold]
fn conflict(left: &Entry, right: &Entry) -> Error {
    let key = right.key();
    Diagnostic::error(codes::MERGE_CONFLICT, format!("conflicting values for `{key}`"))
        .at(right.origin.span(), "set here with `:`, which only adds to a value or repeats it")
        .at(left.origin.span(), "set here first")
        .hint(format!("to replace the value, write `{key} = ...`"))
        .into()
}

impl Vm<'_> {
    pub(super) fn merge(&mut self, left: &mut Value, right: &Value, how: Merge) -> Result<()> {
        self.merge_at(left, right, how, 0)
    }

    fn merge_at(&mut self, left: &mut Value, right: &Value, how: Merge, depth: usize) -> Result<()> {
        self.meter.visit(depth)?;
        match (&mut *left, right) {
            (Value::Missing(_), Value::Undefined) => {}
            (Value::None | Value::Undefined | Value::Missing(_), _) => *left = right.clone(),
            (_, Value::None | Value::Undefined) => {}
            (_, Value::Missing(_)) => self.add_missing(left, right.missing_key())?,
            (Value::List(items), Value::List(others)) => {
                self.meter.steps(items.len().max(others.len()))?;
                let items = Rc::make_mut(items);
                items.notes.add_missing(others.notes.missing());
                for (at, other) in others.iter().enumerate() {
                    match items.get_mut(at) {
                        Some(item) => self.merge_at(item, other, how, depth + 1).inside(|| at)?,
                        None => items.push(other.clone()),
                    }
                }
            }
            (Value::Dict(dict), Value::Dict(other)) => {
                let dict = self.unshare(dict)?;
                if dict.instance.is_none() && other.instance.is_some() {
                    dict.instance.clone_from(&other.instance);
                    dict.entries_mut().iter_mut().for_each(|entry| entry.configured = true);
                }
                self.merge_entries(dict, other, how, depth)?;
                if let (Some(instance), Some(theirs)) = (&mut dict.instance, &other.instance)
                    && theirs.arguments.is_some()
                {
                    instance.arguments.clone_from(&theirs.arguments);
                }
                match dict.instance {
                    Some(_) if how.remake => *dict = self.remake(dict, how.span)?,
                    _ => self.note_edit(dict),
                }
            }
            (Value::List(_), Value::Dict(_)) | (Value::Dict(_), Value::List(_)) => {
                let error = Diagnostic::error(codes::MERGE_CONFLICT, "a list and a dict cannot be merged");
                let error = error.with_mismatch(left.type_name(), right.type_name());
                return Err(error.hint("to replace the value, set it with `=`").into());
            }
            _ => *left = right.clone(),
        }
        Ok(())
    }

    /// The dict, copied first if something else holds it.
    pub(super) fn unshare<'d>(&mut self, dict: &'d mut Rc<Dict>) -> Result<&'d mut Dict> {
        if Rc::strong_count(dict) > 1 {
            self.meter.reserve(dict.len(), size_of::<Entry>())?;
            let copy = Dict::clone(dict);
            self.state.lineage.record(&copy, dict);
            *dict = Rc::new(copy);
        } else {
            self.state.lineage.record_reuse(dict);
        }
        Ok(Rc::make_mut(dict))
    }

    pub(super) fn merge_entries(
        &mut self,
        dict: &mut Dict,
        other: &Dict,
        how: Merge,
        depth: usize,
    ) -> Result<()> {
        self.meter.steps(other.len())?;
        self.state.lineage.record(dict, other);
        dict.notes.add_missing(other.notes.missing());
        for entry in other.entries() {
            let was_configured = dict.instance.is_some()
                && dict.position(entry.key()).is_some_and(|at| dict.entries()[at].configured);
            // The list will hold its default's items, so it must not be appended to a default again later.
            let extends_default = !how.remake
                && entry.op == Op::Insert
                && dict.instance.is_some()
                && !was_configured
                && dict.entry(entry.key()).is_some_and(|held| held.op == Op::Override);
            let at = self.merge_entry(dict, entry, how, depth)?;
            if extends_default {
                dict.entry_mut(at).op = Op::Override;
            }
            dict.entry_mut(at).configured = was_configured || entry.configured || other.instance.is_none();
        }
        Ok(())
    }

    /// Returns the entry's position.
    pub(super) fn merge_entry(
        &mut self,
        dict: &mut Dict,
        entry: &Entry,
        how: Merge,
        depth: usize,
    ) -> Result<usize> {
        self.meter.glance(entry.key())?;
        let Some(at) = dict.position(entry.key()) else {
            dict.push(entry.clone());
            return Ok(dict.len() - 1);
        };
        let target = dict.entry_mut(at);
        if entry.op == Op::Union && how.strict && !self.agree(&target.value, &entry.value, depth)? {
            return Err(conflict(target, entry)).inside(|| entry.key().to_string());
        }
        if entry.op == Op::Override || !entry.value.is_nullish() {
            target.origin = self.tracing(|tracer| tracer.merged(target, entry)).unwrap_or(entry.origin);
        }
        target.op = entry.op;
        target.is_data |= entry.is_data;
        self.apply_at(&mut target.value, entry, how, depth).inside(|| entry.key().to_string())?;
        self.add_merged_slips(dict, std::slice::from_ref(entry));
        Ok(at)
    }

    /// Does to `value` what the entry's operator says.
    pub(super) fn apply(&mut self, value: &mut Value, entry: &Entry, how: Merge) -> Result<()> {
        self.apply_at(value, entry, how, 0)
    }

    fn apply_at(&mut self, value: &mut Value, entry: &Entry, how: Merge, depth: usize) -> Result<()> {
        match entry.op {
            Op::Override => *value = entry.value.clone(),
            Op::Union => self.merge_at(value, &entry.value, how, depth + 1).at(entry.origin.span())?,
            Op::Insert | Op::Prepend => {
                let more = inserted_items(entry.key(), &entry.value).at(entry.origin.span())?;
                match value {
                    Value::None | Value::Undefined | Value::Missing(_) => *value = entry.value.clone(),
                    Value::List(list) if how.again && self.has_any_of(list, more)? => {}
                    Value::List(list) if entry.op == Op::Insert => {
                        if let Value::List(more) = &entry.value {
                            self.append(list, more)?;
                        }
                    }
                    Value::List(list) => {
                        self.meter.reserve(list.len() + more.len(), size_of::<Value>())?;
                        Rc::make_mut(list).edit(|items| drop(items.splice(..0, more.iter().cloned())));
                    }
                    other => return Err(not_a_list(entry.key(), other)).at(entry.origin.span()),
                }
                self.add_missing(value, entry.value.missing_key())?;
            }
        }
        Ok(())
    }

    /// Whether `list` holds one of `items`. A dict is known by its origins, as it may have become an instance.
    fn has_any_of(&mut self, list: &[Value], items: &[Value]) -> Result<bool> {
        for (item, held) in items.iter().flat_map(|item| list.iter().map(move |held| (item, held))) {
            let found = match (item.as_dict().and_then(|dict| dict.entries().first()), held.as_dict()) {
                (Some(first), Some(held)) => {
                    self.meter.tick()?;
                    let place = |origin| {
                        self.tracer.as_ref().map_or(Origin::span(origin), |tracer| tracer.trace.place(origin))
                    };
                    held.entry(first.key()).is_some_and(|entry| place(entry.origin) == place(first.origin))
                }
                _ => false,
            };
            if found || equal(item, held, &mut self.meter)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether two values may meet under `:`. Dicts may: their entries are compared as they merge.
    fn agree(&mut self, left: &Value, right: &Value, depth: usize) -> Result<bool> {
        match (left, right) {
            (Value::None | Value::Undefined | Value::Missing(_), _)
            | (_, Value::None | Value::Undefined | Value::Missing(_)) => Ok(true),
            (Value::Dict(_), Value::Dict(_)) | (Value::Function(_), Value::Function(_)) => Ok(true),
            (Value::List(left), Value::List(right)) if left.len() == right.len() => {
                for (left, right) in left.iter().zip(right.iter()) {
                    self.meter.visit(depth)?;
                    if !self.agree(left, right, depth + 1)? {
                        return Ok(false);
                    }
                }
                Ok(true)
            }
            _ => equal(left, right, &mut self.meter),
        }
    }
}
