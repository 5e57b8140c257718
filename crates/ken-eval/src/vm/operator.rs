//! Arithmetic and comparison. A result that cannot be represented is an error, never a wrong number.

use ken_source::{Diagnostic, Span};
use ken_syntax::ast::{BinaryOp, CompareOp, UnaryOp};

use super::Vm;
use super::fault::fault;
use super::merge::Merge;
use crate::value::{Mark, Str, Value, equal, order};
use crate::{Error, Result, codes};

#[cold]
fn bad_operands(symbol: &str, left: &Value, right: &Value) -> Error {
    let message = format!("`{symbol}` does not apply to {} and {}", left.described(), right.described());
    let error = Diagnostic::error(codes::BAD_OPERAND, message);
    let is_absent = left.is_nullish() || right.is_nullish();
    if is_absent { error.hint("give the absent value a default, as in `(value or ...)`") } else { error }
        .into()
}

#[cold]
fn overflow(bits: u32, kind: &str) -> Error {
    fault(codes::OVERFLOW, format!("overflow: the result does not fit a {bits}-bit {kind}"))
}

#[cold]
fn division_by_zero() -> Error {
    fault(codes::DIVISION_BY_ZERO, "division by zero")
}

#[inline]
fn integer(op: BinaryOp, left: i64, right: i64) -> Result<i64> {
    let result = match op {
        BinaryOp::Add => left.checked_add(right),
        BinaryOp::Subtract => left.checked_sub(right),
        BinaryOp::Multiply => left.checked_mul(right),
        BinaryOp::Divide | BinaryOp::FloorDivide | BinaryOp::Remainder if right == 0 => {
            return Err(division_by_zero());
        }
        BinaryOp::Divide | BinaryOp::FloorDivide => {
            let rounds_up = left.wrapping_rem(right) != 0 && (left < 0) != (right < 0);
            left.checked_div(right).map(|quotient| quotient - i64::from(rounds_up))
        }
        BinaryOp::Remainder => {
            let remainder = left.wrapping_rem(right);
            Some(if remainder != 0 && (remainder < 0) != (right < 0) { remainder + right } else { remainder })
        }
        BinaryOp::Power | BinaryOp::ShiftLeft | BinaryOp::ShiftRight if right < 0 => {
            return Err(fault(
                codes::BAD_OPERAND,
                format!("the right of `{}` between integers cannot be negative", op.symbol()),
            ));
        }
        // Past 64, only an exponent's parity can matter.
        BinaryOp::Power => left.checked_pow(right.min(64 + right % 2) as u32),
        BinaryOp::ShiftLeft => i64::try_from(i128::from(left) << right.min(64)).ok(),
        BinaryOp::ShiftRight => Some(left >> right.min(63)),
        BinaryOp::BitAnd => Some(left & right),
        BinaryOp::BitXor => Some(left ^ right),
        BinaryOp::BitOr => Some(left | right),
    };
    result.ok_or_else(|| overflow(64, "integer"))
}

fn as_float(value: &Value) -> Option<f64> {
    match value {
        Value::Int(number) => Some(*number as f64),
        Value::Float(number) => Some(*number),
        _ => None,
    }
}

impl Vm<'_> {
    fn wants_32_bits(&self) -> bool {
        self.settings.strict_range_check && self.settings.debug
    }

    pub(super) fn unary(&mut self, op: UnaryOp, operand: &Value) -> Result<Value> {
        match (op, operand) {
            (UnaryOp::Not, _) => Ok(Value::Bool(!operand.is_truthy())),
            (UnaryOp::Plus, Value::Int(_) | Value::Float(_)) => Ok(operand.clone()),
            (UnaryOp::Minus, Value::Int(number)) => integer(BinaryOp::Subtract, 0, *number).map(Value::Int),
            (UnaryOp::Minus, Value::Float(number)) => Ok(Value::Float(0.0 - number)),
            (UnaryOp::Invert, Value::Int(number)) => Ok(Value::Int(!number)),
            _ => {
                Err(fault(codes::BAD_OPERAND, format!("this sign does not apply to {}", operand.type_name())))
            }
        }
    }

    /// The left is taken, so that it can grow in place when nothing else holds it.
    #[inline]
    pub(super) fn binary(&mut self, op: BinaryOp, left: Value, right: &Value, span: Span) -> Result<Value> {
        match (&left, right) {
            (Value::Int(left), Value::Int(right)) if op != BinaryOp::Divide => {
                let result = integer(op, *left, *right)?;
                if i32::try_from(result).is_err() && self.wants_32_bits() {
                    return Err(overflow(32, "integer"));
                }
                Ok(Value::Int(result))
            }
            _ => self.general_binary(op, left, right, span),
        }
    }

    #[inline(never)]
    fn general_binary(&mut self, op: BinaryOp, mut left: Value, right: &Value, span: Span) -> Result<Value> {
        match (op, &mut left, right) {
            (BinaryOp::Add, Value::Str(text), Value::Str(more)) => {
                let copied = if text.is_shared() { text.len() } else { 0 };
                self.meter.reserve(copied + more.len(), 1)?;
                text.push_str(more);
                if let Some(mark) = Mark::of(more) {
                    mark.put_on(text);
                }
            }
            (BinaryOp::Add, Value::List(list), Value::List(more)) => self.append(list, more)?,
            (BinaryOp::Multiply, Value::Str(_) | Value::List(_), Value::Int(times)) => {
                return self.repeat(&left, *times);
            }
            (BinaryOp::Multiply, Value::Int(times), Value::Str(_) | Value::List(_)) => {
                return self.repeat(right, *times);
            }
            (BinaryOp::BitOr, Value::Missing(_), Value::List(_) | Value::Dict(_)) => {
                let missing = std::mem::replace(&mut left, right.clone());
                self.add_missing(&mut left, missing.missing_key())?;
            }
            (BinaryOp::BitOr, Value::None | Value::Undefined | Value::Missing(_), _)
            | (BinaryOp::BitOr, _, Value::None | Value::Undefined | Value::Missing(_))
            | (BinaryOp::BitOr, Value::List(_), Value::List(_))
            | (BinaryOp::BitOr, Value::Dict(_), Value::Dict(_)) => {
                self.merge(&mut left, right, Merge::operator(span))?
            }
            _ => return self.float_binary(op, &left, right),
        }
        Ok(left)
    }

    fn repeat(&mut self, value: &Value, times: i64) -> Result<Value> {
        let times = usize::try_from(times).unwrap_or(0);
        if let Value::Str(text) = value {
            self.meter.reserve(times, text.len())?;
            let mut repeated = Str::from(text.repeat(times));
            if let Some(mark) = Mark::of(text).filter(|_| times > 0) {
                mark.put_on(&mut repeated);
            }
            return Ok(repeated.into());
        }
        let items = value.as_list().unwrap_or_default();
        self.meter.reserve(times, size_of_val(items))?;
        Ok(items.iter().cycle().take(items.len() * times).cloned().collect::<Vec<_>>().into())
    }

    fn float_binary(&mut self, op: BinaryOp, left: &Value, right: &Value) -> Result<Value> {
        let unfit = || bad_operands(op.symbol(), left, right);
        let (left, right) = as_float(left).zip(as_float(right)).ok_or_else(unfit)?;
        let result = match op {
            BinaryOp::Add => left + right,
            BinaryOp::Subtract => left - right,
            BinaryOp::Multiply => left * right,
            BinaryOp::Divide | BinaryOp::FloorDivide | BinaryOp::Remainder if right == 0.0 => {
                return Err(division_by_zero());
            }
            BinaryOp::Divide => left / right,
            BinaryOp::FloorDivide => (left / right).floor(),
            BinaryOp::Remainder => left % right,
            BinaryOp::Power => left.powf(right),
            _ => return Err(unfit()),
        };
        match result {
            _ if result.is_nan() => Err(fault(codes::BAD_OPERAND, "the result is not a real number")),
            _ if result.is_infinite() => Err(overflow(64, "float")),
            _ if result.abs() > f64::from(f32::MAX) && self.wants_32_bits() => Err(overflow(32, "float")),
            _ => Ok(Value::Float(result)),
        }
    }

    #[inline]
    pub(super) fn compare(&mut self, op: CompareOp, left: &Value, right: &Value) -> Result<bool> {
        let mut ordering = || match (left, right) {
            (Value::Int(left), Value::Int(right)) => Ok(left.cmp(right)),
            _ => order(left, right, &mut self.meter),
        };
        Ok(match op {
            CompareOp::Less => ordering()?.is_lt(),
            CompareOp::LessOrEqual => ordering()?.is_le(),
            CompareOp::Greater => ordering()?.is_gt(),
            CompareOp::GreaterOrEqual => ordering()?.is_ge(),
            CompareOp::Equal | CompareOp::Is => equal(left, right, &mut self.meter)?,
            CompareOp::NotEqual | CompareOp::IsNot => !equal(left, right, &mut self.meter)?,
            CompareOp::In => self.contains(right, left)?,
            CompareOp::NotIn => !self.contains(right, left)?,
        })
    }

    fn contains(&mut self, container: &Value, item: &Value) -> Result<bool> {
        match (container, item) {
            (Value::List(list), _) => list.contains(item, &mut self.meter),
            (Value::Dict(dict), Value::Str(key)) => {
                self.meter.glance(key).map(|()| dict.position(key).is_some())
            }
            (Value::Str(text), Value::Str(part)) => {
                self.meter.scan(text.len()).map(|()| text.contains(part.as_str()))
            }
            (Value::Dict(_) | Value::Str(_), _) => Ok(false),
            _ => Err(bad_operands("in", item, container)),
        }
    }
}
