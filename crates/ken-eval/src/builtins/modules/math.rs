//! `math`. As in KCL, `log`, `log2` and `pow` of integers give integers.

use crate::Result;
use crate::builtins::{Call, numbers};
use crate::value::Value;

table! { "math.";
    "ceil" (x) => |call| whole(call, f64::ceil);
    "exp" (x) => |call| real(call, f64::exp);
    "expm1" (x) => |call| real(call, f64::exp_m1);
    "factorial" (x) => factorial;
    "floor" (x) => |call| whole(call, f64::floor);
    "gcd" (a, b) => gcd;
    "isfinite" (x) => |call| Ok(call.number(0)?.is_finite().into());
    "isinf" (x) => |call| Ok(call.number(0)?.is_infinite().into());
    "isnan" (x) => |call| Ok(call.number(0)?.is_nan().into());
    "log" (x, e) => |call| {
        let base = call.optional(1, Call::number)?.unwrap_or(std::f64::consts::E);
        logarithm(call, |number| number.log(base))
    };
    "log10" (x) => |call| real(call, f64::log10);
    "log1p" (x) => |call| real(call, f64::ln_1p);
    "log2" (x) => |call| logarithm(call, f64::log2);
    "modf" (x) => |call| call.number(0).map(|number| vec![number.fract().into(), number.trunc().into()].into());
    "pow" (x, y) => numbers::power;
    "sqrt" (x) => |call| real(call, f64::sqrt);
}

fn real(call: &Call<'_>, function: fn(f64) -> f64) -> Result<Value> {
    Ok(call.finite(function(call.number(0)?))?.into())
}

fn whole(call: &Call<'_>, round: fn(f64) -> f64) -> Result<Value> {
    match call.value(0)? {
        Value::Int(number) => Ok(Value::Int(*number)),
        _ => Ok(call.truncated(round(call.number(0)?))?.into()),
    }
}

fn logarithm(call: &Call<'_>, function: impl Fn(f64) -> f64) -> Result<Value> {
    let number = call.number(0)?;
    if number <= 0.0 {
        return call.refuse("takes a number above 0");
    }
    let result = call.finite(function(number))?;
    Ok(if let Value::Int(_) = call.value(0)? { call.truncated(result)?.into() } else { result.into() })
}

fn factorial(call: &mut Call<'_>) -> Result<Value> {
    let number = call.number(0)?;
    if number < 0.0 || number.fract() != 0.0 {
        return call.refuse("takes a whole number that is not negative");
    }
    let product = (1..=number as i64).try_fold(1, i64::checked_mul).ok_or_else(|| call.overflow())?;
    Ok(if let Value::Int(_) = call.value(0)? { product.into() } else { (product as f64).into() })
}

fn gcd(call: &mut Call<'_>) -> Result<Value> {
    let mut left = call.int(0)?.unsigned_abs();
    let mut right = call.int(1)?.unsigned_abs();
    while right != 0 {
        (left, right) = (right, left % right);
    }
    call.checked(left.try_into().ok())
}
