//! Functions over lists.

use std::cmp::Ordering;
use std::rc::Rc;

use hashbrown::HashTable;
use ken_source::Diagnostic;

use super::Call;
use crate::value::{List, Value, equal, order};
use crate::{Meter, Result, codes};

pub(super) fn all_true(call: &mut Call<'_>) -> Result<Value> {
    Ok((has_member(call, false)? == Some(false)).into())
}

pub(super) fn any_true(call: &mut Call<'_>) -> Result<Value> {
    Ok((has_member(call, true)? == Some(true)).into())
}

/// Whether one of a list's items or a dict's values has this truth.
fn has_member(call: &mut Call<'_>, truth: bool) -> Result<Option<bool>> {
    let (length, found) = match call.value(0)? {
        Value::List(items) => (items.len(), items.iter().position(|item| item.is_truthy() == truth)),
        Value::Dict(dict) => (dict.len(), dict.iter().position(|(_, value)| value.is_truthy() == truth)),
        _ => return Ok(None),
    };
    call.meter().steps(found.unwrap_or(length))?;
    Ok(Some(found.is_some()))
}

pub(super) fn isunique(call: &mut Call<'_>) -> Result<Value> {
    let Value::List(items) = call.value(0)?.clone() else { return Ok(false.into()) };
    let meter = call.meter();
    meter.reserve(items.len(), size_of::<(u64, &Value)>())?;
    let mut seen = HashTable::<(u64, &Value)>::with_capacity(items.len());
    for item in items.iter() {
        let hash = item.content_hash(meter)?.hash;
        for (_, other) in seen.iter_hash(hash).filter(|(other, _)| *other == hash) {
            if equal(item, other, meter)? {
                return Ok(false.into());
            }
        }
        seen.insert_unique(hash, (hash, item), |(hash, _)| *hash);
    }
    Ok(true.into())
}

/// The first of the greatest or least arguments, or of the items of the only argument.
pub(super) fn extreme(call: &mut Call<'_>, wanted: Ordering) -> Result<Value> {
    if let Some((name, _)) = call.named.iter().find(|(name, _)| name != "default") {
        return Err(call.unknown_name(name, &["default"]));
    }
    let only = if call.positional.len() == 1 { Some(call.items(0)?) } else { None };
    let Some((mut best, rest)) = only.as_deref().map_or(&*call.positional, |items| items).split_first()
    else {
        return call.by_name("default").cloned().map_or_else(|| call.refuse("needs at least one value"), Ok);
    };
    for item in rest {
        if order(item, best, call.runtime.meter())? == wanted {
            best = item;
        }
    }
    Ok(best.clone())
}

pub(super) fn range(call: &mut Call<'_>) -> Result<Value> {
    if (0..3).any(|index| call.given(index).is_some_and(Value::is_nullish)) {
        return Ok(Value::Undefined);
    }
    let (start, stop) = match call.optional(1, Call::int)? {
        Some(stop) => (call.optional(0, Call::int)?.unwrap_or(0), stop),
        None => (0, call.int(0)?),
    };
    let step = call.optional(2, Call::int)?.unwrap_or(1);
    if step == 0 {
        return call.refuse("takes a step other than 0");
    }
    let distance = if stop.cmp(&start) == step.cmp(&0) { stop.abs_diff(start) } else { 0 };
    let count = usize::try_from(distance.div_ceil(step.unsigned_abs())).unwrap_or(usize::MAX);
    call.meter().reserve(count, size_of::<Value>())?;
    let items = (0..count as i64).map(|index| Value::Int(start.wrapping_add(index.wrapping_mul(step))));
    Ok(items.collect::<Vec<_>>().into())
}

pub(super) fn reduce(call: &mut Call<'_>) -> Result<Value> {
    let reducer @ Value::Function(_) = call.value(0)?.clone() else {
        return Err(call.wrong_type(0, "a function"));
    };
    let items = call.list(1)?;
    let mut items = items.iter();
    let initial = call.take(2).filter(|initial| !initial.is_undefined()).or_else(|| items.next().cloned());
    let mut total = match initial {
        Some(initial) => initial,
        None if call.runtime.accepts_none(&reducer, 0) => Value::None,
        None => {
            let error = call.misused("was given an empty list and no initial value");
            return Err(error.hint("pass the result for an empty list as the third argument").into());
        }
    };
    for item in items {
        call.meter().steps(1)?;
        total = call.runtime.call(&reducer, &mut [total, item.clone()], call.span)?;
    }
    Ok(total)
}

pub(super) fn sorted(call: &mut Call<'_>) -> Result<Value> {
    let items = call.items(0)?;
    let reverse = call.flag(1);
    let meter = call.meter();
    meter.reserve(items.len(), 2 * size_of::<Value>())?;
    let mut items = items.to_vec();
    // Reversing before and after keeps equal items in their order.
    if reverse {
        items.reverse();
    }
    if items.iter().all(|item| matches!(item, Value::Int(_))) {
        meter.steps(items.len() * items.len().max(1).ilog2() as usize)?;
        items.sort_unstable_by_key(|item| if let Value::Int(number) = item { *number } else { 0 });
    } else {
        merge_sort(&mut items, meter)?;
    }
    if reverse {
        items.reverse();
    }
    Ok(items.into())
}

/// The standard sorts cannot stop at a comparison that fails.
fn merge_sort(items: &mut [Value], meter: &mut Meter) -> Result<()> {
    if items.len() < 2 {
        return Ok(());
    }
    let mut right = items.len() / 2;
    merge_sort(&mut items[..right], meter)?;
    merge_sort(&mut items[right..], meter)?;
    let left: Vec<Value> = items[..right].iter_mut().map(std::mem::take).collect();
    let mut next = 0;
    for item in left {
        while right < items.len() && order(&items[right], &item, meter)? == Ordering::Less {
            items.swap(next, right);
            (next, right) = (next + 1, right + 1);
        }
        items[next] = item;
        next += 1;
    }
    Ok(())
}

pub(super) fn sum(call: &mut Call<'_>) -> Result<Value> {
    if call.value(0)?.is_nullish() {
        return Ok(Value::Undefined);
    }
    let items = call.list(0)?;
    call.meter().steps(items.len())?;
    let mut total = call.given(1).cloned().unwrap_or(Value::Int(0));
    for item in items.iter() {
        total = match (total, item) {
            (Value::Int(left), Value::Int(right)) => call.checked(left.checked_add(*right))?,
            (Value::Int(int), &Value::Float(float)) | (Value::Float(float), &Value::Int(int)) => {
                call.finite(int as f64 + float)?.into()
            }
            (Value::Float(left), Value::Float(right)) => call.finite(left + right)?.into(),
            (Value::List(mut left), Value::List(right)) => {
                call.meter().reserve(right.len(), size_of::<Value>())?;
                Rc::make_mut(&mut left).extend(right);
                Value::List(left)
            }
            (left, right) => {
                let message = format!("`sum` cannot add {} and {}", left.type_name(), right.type_name());
                let hint = "join strings with \"\".join(items), and lists with sum(items, [])";
                return Err(Diagnostic::error(codes::BAD_OPERAND, message).hint(hint).into());
            }
        };
    }
    Ok(total)
}

pub(super) fn zip(call: &mut Call<'_>) -> Result<Value> {
    if let Some((name, _)) = call.named.first() {
        return Err(call.unknown_name(name, &[]));
    }
    let columns =
        (0..call.positional.len()).map(|index| call.items(index)).collect::<Result<Vec<Rc<List>>>>()?;
    let rows = columns.iter().map(|column| column.len()).min().unwrap_or(0);
    call.collect((0..rows).map(|row| columns.iter().map(|column| column[row].clone()).collect::<Vec<_>>()))
}
