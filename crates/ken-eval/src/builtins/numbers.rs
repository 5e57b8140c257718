//! Arithmetic functions that need no import. Some give `Undefined` for a missing value, as KCL always has.

use ken_source::Diagnostic;

use super::Call;
use crate::value::Value;
use crate::{Error, Result, codes};

pub(super) fn abs(call: &mut Call<'_>) -> Result<Value> {
    match call.value(0)? {
        Value::None | Value::Undefined | Value::Missing(_) => Ok(Value::Undefined),
        Value::Int(number) => call.checked(number.checked_abs()),
        _ => Ok(call.number(0)?.abs().into()),
    }
}

pub(super) fn in_radix(call: &mut Call<'_>, write: fn(&str, u64) -> String) -> Result<Value> {
    if call.value(0)?.is_nullish() {
        return Ok(Value::Undefined);
    }
    let number = call.int(0)?;
    Ok(write(if number < 0 { "-" } else { "" }, number.unsigned_abs()).into())
}

pub(super) fn multiplyof(call: &mut Call<'_>) -> Result<Value> {
    if call.value(0)?.is_nullish() || call.value(1)?.is_nullish() {
        return Ok(Value::Undefined);
    }
    match (call.int(0)?, call.int(1)?) {
        (_, 0) => Err(divides_by_zero(call)),
        (number, divisor) => Ok((number.wrapping_rem(divisor) == 0).into()),
    }
}

fn divides_by_zero(call: &Call<'_>) -> Error {
    Diagnostic::error(codes::DIVISION_BY_ZERO, format!("`{}` cannot divide by zero", call.builtin.name))
        .into()
}

pub(super) fn pow(call: &mut Call<'_>) -> Result<Value> {
    let Some(modulus) = call.optional(2, Call::int)? else { return power(call) };
    let mut base = i128::from(call.int(0)?);
    let mut exponent = call.int(1)?;
    if modulus == 0 {
        return Err(divides_by_zero(call));
    }
    if exponent < 0 {
        return call.refuse("takes no negative exponent together with a modulus");
    }
    let modulus = i128::from(modulus);
    let mut result = 1 % modulus;
    while exponent > 0 {
        if exponent % 2 == 1 {
            result = result * base % modulus;
        }
        base = base * base % modulus;
        exponent /= 2;
    }
    Ok(Value::Int(result as i64))
}

/// An integer if the base is one and the exponent is a natural number.
pub(super) fn power(call: &mut Call<'_>) -> Result<Value> {
    match (call.value(0)?, call.value(1)?) {
        (&Value::Int(base), &Value::Int(exponent @ 0..)) => {
            // Past 64, all that matters is whether the exponent is even.
            call.checked(base.checked_pow(exponent.min(64 + exponent % 2) as u32))
        }
        _ => Ok(call.finite(call.number(0)?.powf(call.number(1)?))?.into()),
    }
}

/// Halves round away from zero to a whole number, and to an even digit anywhere else.
pub(super) fn round(call: &mut Call<'_>) -> Result<Value> {
    let (digits, number) = match (call.optional(1, Call::int)?, call.value(0)?) {
        (_, Value::None | Value::Undefined | Value::Missing(_)) => return Ok(Value::Undefined),
        (None, Value::Int(number)) => return Ok(Value::Int(*number)),
        (None, _) => return Ok(call.truncated(call.number(0)?.round())?.into()),
        (Some(_), Value::Int(number)) => return Ok(Value::Float(*number as f64)),
        (Some(digits), _) => (digits, call.number(0)?),
    };
    let scale = 10f64.powf(digits.unsigned_abs().min(308) as f64);
    let rounded = match digits {
        0 => number.round(),
        ..0 => (number / scale).round_ties_even() * scale,
        _ if (number * scale).is_infinite() => number,
        _ => (number * scale).round_ties_even() / scale,
    };
    Ok(call.finite(rounded)?.into())
}
