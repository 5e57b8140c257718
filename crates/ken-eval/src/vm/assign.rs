//! Writes to variables, and into them.

use std::rc::Rc;

use ken_source::provenance::{EventKind, Relation};
use ken_source::{Diagnostic, Span};
use ken_syntax::ast::BinaryOp;
use smallvec::SmallVec;

use super::access::{not_indexable, position};
use super::fault::Context;
use super::merge::Merge;
use super::tracer::Change;
use super::{Env, Vm};
use crate::ir::{Step, Store, Write, WriteMode};
use crate::trace::origin_of;
use crate::value::{Entry, Op, Value};
use crate::{Error, Result, codes};

/// The right of an assignment and the keys of its path, evaluated.
pub struct Operands {
    pub value: Value,
    keys: SmallVec<[Value; 2]>,
    /// The origin of the value.
    pub span: Span,
}

impl Operands {
    /// Whether writing these into `target` runs no KCL code. Only then may the target be taken from its
    /// variable meanwhile.
    pub fn are_inert(&self, mode: WriteMode, target: &Value) -> bool {
        let mut reached = Some(target);
        for key in &self.keys {
            reached = match (reached, key) {
                (Some(Value::Dict(dict)), Value::Str(key)) if dict.instance.is_none() => dict.lookup(key),
                (Some(Value::List(list)), Value::Int(index)) => {
                    position(*index, list.len()).ok().map(|at| &list[at])
                }
                _ => return false,
            };
        }
        match (mode, reached, &self.value) {
            (WriteMode::Update(BinaryOp::BitOr), Some(Value::Dict(left)), Value::Dict(right)) => {
                let is_flat = |entry: &Entry| entry.op != Op::Union || left.position(entry.key()).is_none();
                left.instance.is_none() && right.instance.is_none() && right.entries().iter().all(is_flat)
            }
            (WriteMode::Update(BinaryOp::BitOr) | WriteMode::Unify, ..) => false,
            _ => true,
        }
    }
}

impl Vm<'_> {
    #[inline]
    pub(super) fn eval_operands(&mut self, write: &Write, env: Env) -> Result<Operands> {
        let mark = self.mark();
        let value = self.eval(&write.value, env)?;
        let mut operands = Operands { value, keys: SmallVec::new(), span: write.span };
        if self.tracer.is_some() {
            return self.eval_keys_traced(mark, operands, write, env);
        }
        self.eval_keys(&mut operands, write, env)?;
        Ok(operands)
    }

    /// Also makes the event of the assignment, whose right side was read since `mark`.
    #[inline(never)]
    fn eval_keys_traced(
        &mut self,
        mark: usize,
        mut operands: Operands,
        write: &Write,
        env: Env,
    ) -> Result<Operands> {
        if !matches!(write.mode, WriteMode::Replace) {
            self.tracing(|tracer| tracer.hand_down_choices(mark, &mut operands.value));
        }
        let after_value = self.mark();
        self.eval_keys(&mut operands, write, env)?;
        self.tracing(|tracer| {
            tracer.recast(after_value, Relation::Key);
            operands.span = origin_of(tracer.take(mark, EventKind::Set, write.span, &operands.value)).span();
        });
        Ok(operands)
    }

    #[inline(always)]
    fn eval_keys(&mut self, operands: &mut Operands, write: &Write, env: Env) -> Result<()> {
        for step in &write.path {
            operands.keys.push(match step {
                Step::Field(name) => name.clone().into(),
                Step::Index(index) => self.eval(index, env)?,
            });
        }
        Ok(())
    }

    pub(super) fn write_into(&mut self, target: &mut Value, operands: Operands, write: &Write) -> Result<()> {
        self.write_at(target, &operands.keys, operands.value, write.mode, operands.span)
    }

    pub(super) fn write_at(
        &mut self,
        target: &mut Value,
        keys: &[Value],
        value: Value,
        mode: WriteMode,
        span: Span,
    ) -> Result<()> {
        let Some((key, rest)) = keys.split_first() else {
            match mode {
                WriteMode::Replace => *target = value,
                WriteMode::Update(op) => *target = self.binary(op, std::mem::take(target), &value, span)?,
                WriteMode::Unify => self.merge(target, &value, Merge::over_default(span))?,
            }
            return Ok(());
        };
        self.meter.visit(rest.len())?;
        match (&mut *target, key) {
            (Value::List(list), Value::Int(index)) => {
                let at = position(*index, list.len())?;
                self.meter.steps(if Rc::strong_count(list) > 1 { list.len() } else { 0 })?;
                let list = Rc::make_mut(list);
                if self.tracer.is_some() && rest.is_empty() {
                    list.notes.set_item_origin(at, span.into());
                }
                self.write_at(list.item_mut(at), rest, value, mode, span)
            }
            (Value::Dict(dict), Value::Str(key)) => {
                self.meter.glance(key)?;
                let dict = self.unshare(dict)?;
                let at = dict.position(key).unwrap_or_else(|| {
                    dict.push(Entry::new(key.clone(), Value::Undefined, Op::Union, span.into()));
                    dict.len() - 1
                });
                let entry = dict.entry_mut(at);
                entry.configured = true;
                entry.is_data |= self.linker.is_data_key(key);
                if rest.is_empty() {
                    let change =
                        if matches!(mode, WriteMode::Replace) { Change::Replace } else { Change::Add };
                    entry.origin =
                        self.tracing(|tracer| tracer.written(entry, span, change)).unwrap_or(span.into());
                }
                self.write_at(&mut entry.value, rest, value, mode, span).inside(|| key.to_string())?;
                match dict.instance {
                    Some(_) if rest.is_empty() => *dict = self.remake(dict, span)?,
                    _ => self.note_edit(dict),
                }
                Ok(())
            }
            _ => Err(not_indexable(target, key)).amend(|error| {
                error.hints =
                    vec!["set the outer field to a dict or a list before writing into it".to_owned()];
            }),
        }
    }

    /// An assignment in a lambda. With `is_result` it returns the value assigned.
    pub(super) fn run_store(&mut self, store: &Store, is_result: bool, env: Env) -> Result<Value> {
        let write = &store.write;
        // The write-back slot is set again below. Until then it would only keep the value from changing in place.
        if let Some(write_back_slot) = store.write_back_slot {
            *self.slot(env, write_back_slot) = None;
        }
        let operands = self.eval_operands(write, env)?;
        let written = (is_result && !write.path.is_empty()).then(|| operands.value.clone());
        let was_set = self.slot(env, store.slot).is_some();
        if !was_set && !write.path.is_empty() {
            return Err(writes_outer_variable(store));
        }
        self.tracing(|tracer| {
            let slot = env.base + store.slot as usize;
            let event = tracer.stored(slot, operands.span, was_set, Change::of_write(write));
            event.into_iter().filter(|_| is_result).for_each(|event| tracer.read(event));
        });
        let mut value = match (&store.before, self.slot(env, store.slot).take()) {
            (Some(before), None) => self.read(before, env)?,
            (_, own) => own.unwrap_or_default(),
        };
        self.release(&store.released, env);
        self.write_into(&mut value, operands, write)?;
        if let Some(ty) = &write.ty {
            self.convert(&mut value, ty, write.span)?;
        }
        if let Some(write_back_slot) = store.write_back_slot {
            *self.slot(env, write_back_slot) = Some(value.clone());
        }
        let result = if is_result { written.unwrap_or_else(|| value.clone()) } else { Value::Undefined };
        *self.slot(env, store.slot) = Some(value);
        Ok(result)
    }
}

/// Reference KCL changes the variable outside. Here values are copied, so the write would be lost.
#[cold]
fn writes_outer_variable(store: &Store) -> Error {
    let name = &store.name;
    let message = format!("a lambda cannot write into `{name}`, which is not its own variable");
    Diagnostic::error(codes::WRITES_OUTER, message)
        .at(store.write.span, "written here")
        .hint(format!("to change a copy, start with `own = {name}` and write into `own`"))
        .hint("to change the variable, return the new value and assign it outside the lambda")
        .into()
}
