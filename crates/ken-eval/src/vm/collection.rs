//! List and config literals, comprehensions and quantifiers.

use std::ops::ControlFlow;
use std::rc::Rc;

use ken_source::provenance::Relation;
use ken_source::{Diagnostic, Span, Str};
use ken_syntax::ast::QuantifierOp;

use super::access::{out_of_range, position};
use super::fault::{Context, fault};
use super::merge::Merge;
use super::tracer::Change;
use super::{Env, Vm};
use crate::ir::{Arg, Clause, Config, Expr, Field, Item, Key, LoopSlots, Pair, Part, Quantifier, Slot};
use crate::value::{Dict, Entry, List, Op, Value};
use crate::{Error, Result, codes};

#[cold]
fn cannot(action: &str, value: &Value, hint: &str) -> Error {
    let error = Diagnostic::error(codes::BAD_OPERAND, format!("{} cannot be {action}", value.described()));
    if value.is_nullish() { error.hint(hint) } else { error }.into()
}

impl Vm<'_> {
    #[inline(never)]
    pub(super) fn eval_list(&mut self, items: &[Item], env: Env) -> Result<Value> {
        let mut list = List::new(Vec::with_capacity(items.len()));
        self.add_items(&mut list, items, env)?;
        Ok(Value::List(list.into()))
    }

    pub(super) fn add_items(&mut self, list: &mut List, items: &[Item], env: Env) -> Result<()> {
        self.meter.steps(items.len())?;
        for item in items {
            match item {
                Item::Value(value) if self.tracer.is_some() => self.push_traced(list, value, env)?,
                Item::Value(value) => list.push(self.eval(value, env)?),
                Item::Choice(choice) => {
                    self.choose(choice, env, |vm, chosen| vm.add_items(list, chosen, env))?
                }
                Item::Spread(source) => match self.eval_part(source, env)? {
                    Value::None | Value::Undefined => {}
                    Value::Missing(missing) => list.notes.add_missing(Some(missing)),
                    Value::List(more) => {
                        self.meter.reserve(more.len(), size_of::<Value>())?;
                        list.extend(&more);
                    }
                    Value::Dict(dict) => {
                        self.meter.reserve(dict.len(), size_of::<Value>())?;
                        dict.iter().for_each(|(key, _)| list.push(key.clone().into()));
                    }
                    other => return Err(cannot("spread with `*`", &other, "")).at(source.span),
                },
            }
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn eval_record(&mut self, fields: &[Field], env: Env) -> Result<Value> {
        self.meter.steps(fields.len())?;
        let mut dict = Dict::with_capacity(fields.len());
        for field in fields {
            let entry = field.blank.holding(self.eval(&field.value, env)?);
            self.set_sibling(field.sibling, &entry, env);
            dict.push(entry);
        }
        Ok(dict.into())
    }

    #[inline(never)]
    pub(super) fn eval_config(&mut self, config: &Config, env: Env) -> Result<Value> {
        config.unset.iter().for_each(|slot| *self.slot(env, *slot) = None);
        let mut dict = Dict::with_capacity(config.parts.len());
        self.add_parts(&mut dict, &config.parts, env)?;
        Ok(dict.into())
    }

    fn add_parts(&mut self, dict: &mut Dict, parts: &[Part], env: Env) -> Result<()> {
        for part in parts {
            match part {
                Part::Pair(pair) => self.add_pair(dict, pair, env)?,
                Part::Choice(choice) => {
                    self.choose(choice, env, |vm, chosen| vm.add_parts(dict, chosen, env))?
                }
                Part::Spread(source) => {
                    let more = self.eval_part(source, env)?;
                    self.add_spread(dict, more, source.span)?;
                }
            }
        }
        Ok(())
    }

    /// `**more`, which stands at `span`.
    #[inline]
    pub(super) fn add_spread(&mut self, dict: &mut Dict, more: Value, span: Span) -> Result<()> {
        match more {
            Value::None | Value::Undefined => {}
            Value::Missing(missing) => dict.notes.add_missing(Some(missing)),
            Value::Dict(more) => self.merge_entries(dict, &more, Merge::literal(span), 0).at(span)?,
            other => return Err(cannot("spread with `**`", &other, "")).at(span),
        }
        Ok(())
    }

    fn key(&mut self, key: &Expr, env: Env) -> Result<Str> {
        match self.eval(key, env)? {
            Value::Str(text) => self.meter.glance(&text).map(|()| text),
            other => {
                let error = Diagnostic::error(codes::TYPE_MISMATCH, "a key must be a string");
                let hint = "a key with the name of a loop's variable stands for its value; quote it to mean the name";
                Err(error.at(key.span, "this key").with_mismatch("str", other.type_name()).hint(hint).into())
            }
        }
    }

    fn add_pair(&mut self, dict: &mut Dict, pair: &Pair, env: Env) -> Result<()> {
        let entry = self.entry_of(pair, env)?;
        let at = self.add_entry(dict, pair, entry).at(pair.span)?;
        self.set_sibling(pair.sibling, &dict.entries()[at], env);
        Ok(())
    }

    #[inline]
    pub(super) fn entry_of(&mut self, pair: &Pair, env: Env) -> Result<Entry> {
        self.meter.steps(1)?;
        let mark = self.mark();
        let (is_data, key) = match &pair.key {
            Key::Fixed(key) => (pair.quoted, key.clone()),
            Key::Computed(key) => {
                let key = self.key(key, env)?;
                self.tracing(|tracer| tracer.recast(mark, Relation::Key));
                (self.linker.is_data_key(&key), key)
            }
        };
        let value = self.eval(&pair.value, env)?;
        let mut entry = Entry::new(key, value, pair.op, pair.span.into());
        entry.is_data = is_data;
        self.tracing(|tracer| tracer.close_entry(mark, &mut entry));
        Ok(entry)
    }

    /// Returns the entry's position.
    #[inline]
    pub(super) fn add_entry(&mut self, dict: &mut Dict, pair: &Pair, entry: Entry) -> Result<usize> {
        Ok(match (dict.position(entry.key()), pair.index) {
            (None, None) => {
                dict.push(entry);
                dict.len() - 1
            }
            (_, None) => self.merge_entry(dict, &entry, Merge::literal(pair.span), 0)?,
            (at, Some(index)) => {
                let at = at.unwrap_or_else(|| {
                    let mut empty = entry.holding(Vec::new().into());
                    empty.op = Op::Prepend;
                    dict.push(empty);
                    dict.len() - 1
                });
                let target = dict.entry_mut(at);
                target.origin = self
                    .tracing(|tracer| tracer.written(target, entry.origin.span(), Change::Add))
                    .unwrap_or(entry.origin);
                self.edit_item(&mut target.value, index, &entry, pair)?;
                at
            }
        })
    }

    #[inline]
    pub(super) fn set_sibling(&mut self, sibling: Option<Slot>, entry: &Entry, env: Env) {
        let Some(slot) = sibling else { return };
        *self.slot(env, slot) = Some(entry.value.clone());
        self.tracing(|tracer| {
            *tracer.slot(env.base + slot as usize) = Some(tracer.trace.event_of(entry.origin, &entry.value))
        });
    }

    /// `key[index] op value`
    fn edit_item(&mut self, target: &mut Value, index: i64, entry: &Entry, pair: &Pair) -> Result<()> {
        let Value::List(list) = target else {
            let message =
                format!("`{}` is of type {}, so it has no item {index}", entry.key(), target.type_name());
            return Err(fault(codes::BAD_OPERAND, message));
        };
        self.meter.steps(list.len())?;
        let length = list.len();
        let list = Rc::make_mut(list);
        match (entry.op, &entry.value) {
            (Op::Union, value) => {
                self.merge(&mut list[position(index, length)?], value, Merge::literal(pair.span))?
            }
            (Op::Override, Value::Undefined | Value::Missing(_)) => {
                let at = position(index, length)?;
                list.edit(|items| items.remove(at));
            }
            (Op::Override, value) => {
                let at = position(index, length)?;
                list[at] = value.clone();
                self.tracing(|_| list.notes.set_item_origin(at, entry.origin));
            }
            (Op::Insert | Op::Prepend, value) => {
                let more = super::merge::inserted_items(entry.key(), value)?;
                let at = if index == length as i64 {
                    length
                } else {
                    position(index, length).map_err(|_| out_of_range(index, length))?
                };
                self.meter.reserve(more.len(), size_of::<Value>())?;
                list.edit(|items| drop(items.splice(at..at, more.iter().cloned())));
            }
        }
        if entry.value.is_undefined() {
            list.notes.add_missing(entry.value.missing_key());
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn eval_list_comprehension(
        &mut self,
        item: &Item,
        clauses: &[Clause],
        env: Env,
    ) -> Result<Value> {
        let mut list = List::new(Vec::new());
        let source = self.run_clauses(clauses, env, &mut |vm| match item {
            Item::Value(value) if vm.tracer.is_none() => vm.eval(value, env).map(|value| list.push(value)),
            other => vm.add_items(&mut list, std::slice::from_ref(other), env),
        })?;
        list.notes.add_missing(source.missing_key());
        Ok(Value::List(list.into()))
    }

    #[inline(never)]
    pub(super) fn eval_dict_comprehension(
        &mut self,
        pair: &Pair,
        clauses: &[Clause],
        env: Env,
    ) -> Result<Value> {
        let mut dict = Dict::new();
        let source = self.run_clauses(clauses, env, &mut |vm| vm.add_pair(&mut dict, pair, env))?;
        self.note_source(&mut dict, &source);
        Ok(dict.into())
    }

    /// Records that a loop over `source` made `dict`.
    fn note_source(&mut self, dict: &mut Dict, source: &Value) {
        dict.notes.add_missing(source.missing_key());
        if let Value::Dict(base) = source {
            self.state.lineage.record(dict, base);
        }
    }

    /// Returns what the first clause ran over.
    fn run_clauses(
        &mut self,
        clauses: &[Clause],
        env: Env,
        body: &mut impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<Value> {
        let Some((clause, inner)) = clauses.split_first() else {
            return body(self).map(|()| Value::Undefined);
        };
        let source = self.eval_source(&clause.source.value, clause.slots, env)?;
        self.for_each(&source, &clause.source, clause.slots, env, |vm, _| {
            for filter in &clause.filters {
                if !vm.holds(filter, env)? {
                    return Ok(ControlFlow::Continue(()));
                }
            }
            if inner.is_empty() { body(vm) } else { vm.run_clauses(inner, env, body).map(drop) }
                .map(ControlFlow::Continue)
        })
        .at(clause.source.value.span)?;
        Ok(source)
    }

    #[inline]
    fn eval_source(&mut self, source: &Expr, slots: LoopSlots, env: Env) -> Result<Value> {
        let mark = self.mark();
        let value = self.eval(source, env)?;
        self.tracing(|tracer| tracer.enter_loop(mark, source.span, &value, env.base + slots.0 as usize));
        Ok(value)
    }

    /// Sets the loop's variables for each item of `source`, and runs `body` with the item's position.
    #[inline]
    fn for_each(
        &mut self,
        source: &Value,
        written_as: &Arg,
        slots: LoopSlots,
        env: Env,
        mut body: impl FnMut(&mut Self, usize) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let mut characters = source.as_str().unwrap_or_default().chars();
        let item_slot = slots.1.unwrap_or(slots.0);
        let mut changed = None;
        let traced = self.tracing(|tracer| *tracer.slot(env.base + slots.0 as usize)).flatten();
        for at in 0.. {
            match (source, slots.1) {
                (Value::List(list), second) => {
                    let Some(item) = list.get(at) else { break };
                    if second.is_some() {
                        self.put(env, slots.0, Value::Int(at as i64));
                    }
                    self.put(env, item_slot, item.clone());
                }
                (Value::Dict(dict), second) => {
                    let Some(entry) = dict.entries().get(at) else { break };
                    self.put(env, slots.0, entry.key().clone().into());
                    if let Some(slot) = second {
                        self.put(env, slot, entry.value.clone());
                    }
                }
                (Value::Str(_), _) => {
                    let Some(character) = characters.next() else { break };
                    self.put(env, slots.0, Value::Int(at as i64));
                    self.put(env, item_slot, Value::Str(character.into()));
                }
                (other, _) => {
                    return Err(cannot("looped over", other, "if it may be absent, loop over `value or []`"));
                }
            }
            self.meter.steps(1)?;
            let under = traced.and_then(|whole| {
                self.tracing(|tracer| {
                    tracer.enter_round(whole, source, at, slots, env.base);
                    tracer.under
                })
            });
            let flow = body(self, at)?;
            // The conditions of one round do not hold for the next.
            if let Some(under) = under {
                self.tracing(|tracer| tracer.under = under);
            }
            if !self.overwritten.is_empty() && self.was_overwritten(item_slot, env) {
                let item = self.slot(env, item_slot).take().unwrap_or_default();
                match changed.get_or_insert_with(|| source.clone()) {
                    Value::List(list) => Rc::make_mut(list)[at] = item,
                    Value::Dict(dict) => {
                        Rc::make_mut(dict).entry_mut(at).value = item;
                        self.note_edit(dict);
                    }
                    _ => {}
                }
            }
            if flow.is_break() {
                break;
            }
        }
        changed.map_or(Ok(()), |changed| self.write_back(written_as, changed, env))
    }

    #[inline(never)]
    pub(super) fn eval_quantifier(&mut self, quantifier: &Quantifier, env: Env) -> Result<Value> {
        let Quantifier { op, slots, test, guard, .. } = quantifier;
        let source = self.eval_source(&quantifier.source.value, *slots, env)?;
        let start = self.mark();
        let mut list = List::new(Vec::new());
        let mut dict = Dict::new();
        let mut decided = false;
        self.for_each(&source, &quantifier.source, *slots, env, |vm, at| {
            let applies = guard.as_ref().map_or(Ok(true), |guard| vm.holds(guard, env))?;
            let mark = vm.mark();
            let result = if applies { Some(vm.eval(test, env)?) } else { None };
            match (op, result, &source) {
                (QuantifierOp::All, Some(result), _) => decided = !result.is_truthy(),
                (QuantifierOp::Any, Some(result), _) => decided = result.is_truthy(),
                (QuantifierOp::Map, Some(result), _) => {
                    list.push(result);
                    vm.tracing(|tracer| tracer.close_item(mark, test.span, &mut list));
                }
                (QuantifierOp::Filter, Some(result), _) if !result.is_truthy() => {}
                (QuantifierOp::Filter, _, Value::List(items)) => list.push(items[at].clone()),
                (QuantifierOp::Filter, _, Value::Dict(entries)) => dict.push(entries.entries()[at].clone()),
                _ => {}
            }
            Ok(if decided { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })
        .at(quantifier.source.value.span)?;
        let mut result = match (op, &source) {
            (QuantifierOp::All, _) => Ok(Value::Bool(!decided)),
            (QuantifierOp::Any, _) => Ok(Value::Bool(decided)),
            (QuantifierOp::Filter, Value::Dict(_)) => {
                self.note_source(&mut dict, &source);
                Ok(dict.into())
            }
            (QuantifierOp::Filter, Value::Str(_)) => Err(cannot("filtered", &source, "")),
            _ => {
                list.notes.add_missing(source.missing_key());
                Ok(Value::List(list.into()))
            }
        }?;
        if let Some(tracer) = self.tracer.as_mut().filter(|_| *op == QuantifierOp::Filter) {
            tracer.recast(start, Relation::Choice);
            tracer.inherit_items(&mut result, &[source]);
            tracer.read_members(&result);
        }
        Ok(result)
    }
}
