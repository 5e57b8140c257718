//! Equality, order and hashes.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use ken_source::Diagnostic;
use rustc_hash::FxHasher;

use super::Value;
use crate::{Meter, Result, codes};

/// What `==` gives.
pub fn equal(left: &Value, right: &Value, meter: &mut Meter) -> Result<bool> {
    equal_at(left, right, meter, 0)
}

fn equal_at(left: &Value, right: &Value, meter: &mut Meter, depth: usize) -> Result<bool> {
    meter.visit(depth)?;
    Ok(match (left, right) {
        (Value::Undefined | Value::Missing(_), _) => right.is_undefined(),
        (Value::None, Value::None) => true,
        (Value::Bool(left), Value::Bool(right)) => left == right,
        (Value::Int(left), Value::Int(right)) => left == right,
        (Value::Float(left), Value::Float(right)) => left == right,
        (Value::Int(int), Value::Float(float)) | (Value::Float(float), Value::Int(int)) => {
            *int as f64 == *float
        }
        (Value::Unit(left), Value::Unit(right)) => left.value() == right.value(),
        (Value::Str(left), Value::Str(right)) => {
            meter.glance(if left.len() < right.len() { left } else { right })?;
            left == right
        }
        (Value::List(left), Value::List(right)) if left.len() == right.len() => {
            for (left, right) in left.iter().zip(right.iter()) {
                if !equal_at(left, right, meter, depth + 1)? {
                    return Ok(false);
                }
            }
            true
        }
        (Value::Dict(left), Value::Dict(right))
            if left.len() == right.len() && left.instance.is_some() == right.instance.is_some() =>
        {
            for (key, value) in left.iter() {
                meter.glance(key)?;
                match right.lookup(key) {
                    Some(other) if equal_at(value, other, meter, depth + 1)? => {}
                    _ => return Ok(false),
                }
            }
            true
        }
        (Value::Function(left), Value::Function(right)) => Rc::ptr_eq(left, right),
        _ => false,
    })
}

/// The order behind `<`, `sorted`, `min` and `max`.
pub fn order(left: &Value, right: &Value, meter: &mut Meter) -> Result<Ordering> {
    order_at(left, right, meter, 0)
}

fn order_at(left: &Value, right: &Value, meter: &mut Meter, depth: usize) -> Result<Ordering> {
    meter.visit(depth)?;
    let number = |value: &Value| match value {
        Value::Bool(flag) => Some(f64::from(u8::from(*flag))),
        Value::Int(number) => Some(*number as f64),
        Value::Float(number) => Some(*number),
        _ => None,
    };
    match (left, right) {
        (Value::Int(left), Value::Int(right)) => Ok(left.cmp(right)),
        (Value::Str(left), Value::Str(right)) => {
            meter.glance(if left.len() < right.len() { left } else { right })?;
            Ok(left.cmp(right))
        }
        (Value::List(left), Value::List(right)) => {
            for (left, right) in left.iter().zip(right.iter()) {
                if !equal_at(left, right, meter, depth + 1)? {
                    return order_at(left, right, meter, depth + 1);
                }
            }
            Ok(left.len().cmp(&right.len()))
        }
        _ => number(left).zip(number(right)).and_then(|(left, right)| left.partial_cmp(&right)).ok_or_else(
            || {
                let message = format!("{} and {} have no order", left.type_name(), right.type_name());
                Diagnostic::error(codes::BAD_OPERAND, message)
                    .hint("compare two numbers or two strings")
                    .into()
            },
        ),
    }
}

/// From here on, a float equals several integers.
const ROUNDED_FROM: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// A hash that equal values share.
pub(crate) struct ContentHash {
    pub hash: u64,
    /// False if the value holds a float that rounding makes equal to integers with other hashes.
    pub is_exact: bool,
}

impl Value {
    /// Hashes all that `==` looks at.
    pub(crate) fn content_hash(&self, meter: &mut Meter) -> Result<ContentHash> {
        let mut is_exact = true;
        let hash = hash_at(self, meter, &mut is_exact, 0)?;
        Ok(ContentHash { hash, is_exact })
    }
}

fn hash_at(value: &Value, meter: &mut Meter, is_exact: &mut bool, depth: usize) -> Result<u64> {
    meter.visit(depth)?;
    let mut hasher = FxHasher::default();
    // Whole floats hash as integers. The others have low bits that are mostly zero.
    let bits = |number: f64| {
        if number as i64 as f64 == number { number as i64 } else { number.to_bits().swap_bytes() as i64 }
    };
    match value {
        Value::Bool(flag) => flag.hash(&mut hasher),
        Value::Int(number) => number.hash(&mut hasher),
        Value::Float(number) => {
            *is_exact &= number.abs() < ROUNDED_FROM;
            bits(*number).hash(&mut hasher)
        }
        Value::Unit(unit) => bits(unit.value()).hash(&mut hasher),
        Value::Str(text) => text.key_hash().hash(&mut hasher),
        Value::List(items) => {
            for item in items.iter() {
                (1u8, hash_at(item, meter, is_exact, depth + 1)?).hash(&mut hasher);
            }
        }
        Value::Dict(dict) => {
            let mut sum = 0u64;
            for (key, value) in dict.iter().filter(|(_, value)| !value.is_undefined()) {
                let mut entry = FxHasher::default();
                (key.key_hash(), hash_at(value, meter, is_exact, depth + 1)?).hash(&mut entry);
                sum = sum.wrapping_add(entry.finish().wrapping_mul(entry.finish() | 1));
            }
            meter.steps(dict.len())?;
            sum.hash(&mut hasher);
        }
        Value::None | Value::Undefined | Value::Missing(_) | Value::Function(_) => {}
    }
    Ok(hasher.finish())
}
