//! Merging finished values as plain data, without evaluating their schemas again.

use std::rc::Rc;

use ken_source::Diagnostic;

use crate::value::{Entry, Op, Value, equal};
use crate::{Meter, Result, codes};

/// Merges `right` into `left`. Values that differ conflict, unless their entry overrides or appends.
pub(crate) fn combine(left: &mut Value, right: &Value, meter: &mut Meter) -> Result<()> {
    combine_at(left, right, meter, 0)
}

fn combine_at(left: &mut Value, right: &Value, meter: &mut Meter, depth: usize) -> Result<()> {
    meter.visit(depth)?;
    match (left, right) {
        (left, _) if left.is_nullish() => *left = right.clone(),
        (_, Value::None | Value::Undefined | Value::Missing(_)) => {}
        (Value::Dict(left), Value::Dict(right)) => {
            let copied = if Rc::strong_count(left) > 1 { left.len() } else { 0 };
            meter.steps(copied + right.len())?;
            let left = Rc::make_mut(left);
            for entry in right.entries() {
                match left.position(entry.key()) {
                    Some(at) => combine_entry(left.entry_mut(at), entry, meter, depth)
                        .map_err(|error| within(*error, entry.key()))?,
                    None => left.push(entry.clone()),
                }
            }
        }
        (Value::List(left), Value::List(right)) if left.len() == right.len() => {
            for (left, right) in Rc::make_mut(left).iter_mut().zip(right.iter()) {
                combine_at(left, right, meter, depth + 1)?;
            }
        }
        (left, _) => {
            if !equal(left, right, meter)? {
                let message = format!("conflicting values: {} and {}", left.type_name(), right.type_name());
                return Err(Diagnostic::error(codes::MERGE_CONFLICT, message).into());
            }
            *left = right.clone();
        }
    }
    Ok(())
}

fn combine_entry(left: &mut Entry, right: &Entry, meter: &mut Meter, depth: usize) -> Result<()> {
    match (right.op, &mut left.value, &right.value) {
        (Op::Override, ..) => *left = right.clone(),
        (Op::Insert, Value::List(items), Value::List(more)) => {
            let copied = if Rc::strong_count(items) > 1 { items.len() } else { 0 };
            meter.reserve(copied + more.len(), size_of::<Value>())?;
            Rc::make_mut(items).edit(|items| items.extend_from_slice(more));
        }
        (_, left, right) => combine_at(left, right, meter, depth + 1)?,
    }
    Ok(())
}

fn within(mut error: Diagnostic, key: &str) -> Diagnostic {
    if error.code == codes::MERGE_CONFLICT {
        error.path = Some(error.path.unwrap_or_default().below(key));
    }
    error
}
