//! Fields, indexes and slices.

use std::rc::Rc;

use ken_source::{Diagnostic, Str};

use super::fault::fault;
use super::missing::Read;
use super::{Env, Vm};
use crate::ir::Expr;
use crate::value::{Dict, Function, Value};
use crate::{Error, Result, builtins, codes};

/// The position that `index` means among `length` items, counting from the end if it is negative.
pub fn position(index: i64, length: usize) -> Result<usize> {
    let from_start = if index < 0 { index.saturating_add(length as i64) } else { index };
    usize::try_from(from_start)
        .ok()
        .filter(|position| *position < length)
        .ok_or_else(|| out_of_range(index, length))
}

#[cold]
pub fn out_of_range(index: i64, length: usize) -> Error {
    fault(codes::OUT_OF_RANGE, format!("index {index} is out of range: the length is {length}"))
}

#[cold]
pub fn not_indexable(value: &Value, index: &Value) -> Error {
    let error = Diagnostic::error(
        codes::BAD_OPERAND,
        format!("{} cannot be indexed with {}", value.described(), index.type_name()),
    );
    if value.is_nullish() { error.hint("if it may be absent, write `?[...]`") } else { error }.into()
}

/// The positions that a slice picks, as in Python.
fn slice_positions(
    length: usize,
    [start, stop, step]: [Option<i64>; 3],
) -> Result<impl Iterator<Item = usize>> {
    let length = length as i128;
    let step = i128::from(step.unwrap_or(1));
    if step == 0 {
        return Err(fault(codes::BAD_OPERAND, "the step of a slice cannot be zero"));
    }
    let (low, high) = if step > 0 { (0, length) } else { (-1, length - 1) };
    let clamp = |bound: i64| (i128::from(bound) + if bound < 0 { length } else { 0 }).clamp(low, high);
    let (first, end) = if step > 0 { (low, high) } else { (high, low) };
    let start = start.map_or(first, clamp);
    let stop = stop.map_or(end, clamp);
    let count = ((stop - start + step - step.signum()) / step).max(0) as usize;
    Ok((0..count).map(move |nth| (start + nth as i128 * step) as usize))
}

impl Vm<'_> {
    pub(super) fn select(&mut self, value: &Value, name: &Str, read: Read) -> Result<Value> {
        if let Value::Function(function) = value
            && let Function::Schema(schema) = &**function
            && name == "instances"
        {
            return Ok(Function::Instances(Rc::clone(schema)).into());
        }
        match value {
            Value::Dict(dict) => match dict.lookup(name) {
                Some(field) => Ok(field.clone()),
                None => self.absent_field(dict, name, read),
            },
            _ => match builtins::method(value, name) {
                Some(method) => Ok(Function::Builtin(method, Some(value.clone())).into()),
                None => {
                    let message = format!("{} has no attribute `{name}`", value.described());
                    let error = Diagnostic::error(codes::UNKNOWN_ATTRIBUTE, message);
                    Err(if value.is_nullish() {
                        error.hint(format!("if it may be absent, write `?.{name}`"))
                    } else {
                        error
                    }
                    .into())
                }
            },
        }
    }

    fn absent_field(&mut self, dict: &Dict, name: &Str, read: Read) -> Result<Value> {
        if let Some(instance) = &dict.instance {
            let plan = self.linker.plan(&instance.schema)?;
            if plan.blank.position(name).is_some() {
                return Ok(Value::Undefined);
            }
            if plan.index_signature.is_none() && !plan.open {
                return Err(super::instance::unknown_attribute(&instance.schema, &plan, name).into());
            }
        }
        self.missing_key(dict, name, read)
    }

    pub(super) fn index(&mut self, value: &Value, index: &Value, read: Read) -> Result<Value> {
        match (value, index) {
            (Value::List(list), Value::Int(index)) => Ok(list[position(*index, list.len())?].clone()),
            (Value::Dict(dict), Value::Str(key)) => {
                self.meter.glance(key)?;
                match dict.lookup(key) {
                    Some(field) => Ok(field.clone()),
                    None => self.missing_key(dict, key, read),
                }
            }
            (Value::Dict(_), Value::Missing(_)) if !read.optional => Ok(index.clone()),
            // Every key is a string, so none is like this one.
            (Value::Dict(_), _) => self.missing_key(&Dict::new(), &index.brief().into(), read),
            (Value::Str(text), Value::Int(index)) => {
                let characters = self.characters(text)?;
                let at = position(*index, characters.count())?;
                let mut part = Str::from(characters.at(at));
                self.mark_part(&mut part, text, std::iter::once(at))?;
                Ok(part.into())
            }
            _ => Err(not_indexable(value, index)),
        }
    }

    #[inline(never)]
    pub(super) fn eval_slice(
        &mut self,
        value: &Expr,
        bounds: &[Option<Expr>; 3],
        optional: bool,
        env: Env,
    ) -> Result<Value> {
        let value = self.eval(value, env)?;
        if optional && !value.is_truthy() {
            return Ok(Value::None);
        }
        let mut numbers = [None; 3];
        for (number, bound) in numbers.iter_mut().zip(bounds) {
            *number = match bound.as_ref().map(|bound| self.eval(bound, env)).transpose()? {
                None | Some(Value::None | Value::Undefined | Value::Missing(_)) => None,
                Some(Value::Int(number)) => Some(number),
                Some(other) => return Err(not_indexable(&value, &other)),
            };
        }
        match &value {
            Value::List(list) => {
                let items: Vec<Value> =
                    slice_positions(list.len(), numbers)?.map(|at| list[at].clone()).collect();
                self.meter.steps(items.len())?;
                let mut slice = items.into();
                self.tracing(|tracer| tracer.inherit_items(&mut slice, std::slice::from_ref(&value)));
                Ok(slice)
            }
            Value::Str(text) => {
                let characters = self.characters(text)?;
                let length = characters.count();
                let part: String = slice_positions(length, numbers)?.map(|at| characters.at(at)).collect();
                self.meter.scan(part.len())?;
                let mut part = Str::from(part);
                if self.any_marked {
                    self.mark_part(&mut part, text, slice_positions(length, numbers)?)?;
                }
                Ok(part.into())
            }
            _ => Err(fault(codes::BAD_OPERAND, format!("{} cannot be sliced", value.described()))),
        }
    }
}
