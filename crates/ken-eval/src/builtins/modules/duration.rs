//! `duration`: lengths of time written as `1d2h30m1.5s`.

use std::fmt::Write;

use chrono::{DateTime, TimeDelta};

use crate::Result;
use crate::builtins::Call;
use crate::builtins::call::quoted;
use crate::value::Value;

const UNITS: [(char, f64); 4] = [('d', 86400.0), ('h', 3600.0), ('m', 60.0), ('s', 1.0)];

/// Past this, a float no longer counts single seconds.
const MAX_SECONDS: f64 = (1u64 << 53) as f64;

table! { "duration.";
    "add" (a, b) => |call| combine(call, 1.0);
    "add_to_datetime" (dt, d) => |call| shift(call, 1);
    "day" (n) => |call| written(call, call.number(0)? * 86400.0);
    "from_seconds" (n) => |call| written(call, call.number(0)?);
    "hour" (n) => |call| written(call, call.number(0)? * 3600.0);
    "is_valid" (d) => |call| Ok(parse(&call.text_or_empty(0)?).is_some().into());
    "minute" (n) => |call| written(call, call.number(0)? * 60.0);
    "parse" (d) => |call| seconds(call, 0).and_then(|seconds| written(call, seconds));
    "second" (n) => |call| written(call, call.number(0)?);
    "sub" (a, b) => |call| combine(call, -1.0);
    "sub_from_datetime" (dt, d) => |call| shift(call, -1);
    "to_seconds" (d) => |call| seconds(call, 0).map(Value::Float);
}

fn parse(text: &str) -> Option<f64> {
    let mut total = None;
    let mut largest = 0;
    for part in text.trim().split_inclusive(|character| !matches!(character, '0'..='9' | '.')) {
        largest += UNITS[largest..].iter().position(|(unit, _)| part.ends_with(*unit))?;
        *total.get_or_insert(0.0) += part[..part.len() - 1].parse::<f64>().ok()? * UNITS[largest].1;
    }
    total
}

fn seconds(call: &mut Call<'_>, index: usize) -> Result<f64> {
    let text = call.text(index)?;
    match parse(&text) {
        Some(seconds) => call.finite(seconds),
        None => Err(call
            .misused(format!("cannot read {} as a duration", quoted(&text)))
            .hint("write days, hours, minutes and seconds in that order, as in 1d2h30m1.5s")
            .into()),
    }
}

fn written(call: &Call<'_>, mut seconds: f64) -> Result<Value> {
    if call.finite(seconds)? < 0.0 {
        return call.refuse("cannot give a negative duration");
    }
    if seconds > MAX_SECONDS {
        return Err(call.overflow());
    }
    let mut out = String::new();
    for (unit, length) in &UNITS[..3] {
        let count = (seconds / length).floor();
        seconds -= count * length;
        if count > 0.0 {
            _ = write!(out, "{count}{unit}");
        }
    }
    if seconds > 0.0 || out.is_empty() {
        _ = write!(out, "{}s", seconds.abs());
    }
    Ok(out.into())
}

fn combine(call: &mut Call<'_>, sign: f64) -> Result<Value> {
    let total = seconds(call, 0)? + sign * seconds(call, 1)?;
    written(call, total)
}

fn shift(call: &mut Call<'_>, sign: i32) -> Result<Value> {
    let text = call.text(0)?;
    let seconds = seconds(call, 1)?;
    let Ok(time) = DateTime::parse_from_rfc3339(&text) else {
        return call.refuse(format!("takes a time such as 2025-01-31T12:00:00Z, not {}", quoted(&text)));
    };
    TimeDelta::try_milliseconds(call.truncated((seconds * 1e3).round())?)
        .and_then(|delta| time.checked_add_signed(delta.checked_mul(sign)?))
        .map(|time| time.to_rfc3339().into())
        .ok_or_else(|| call.overflow())
}
