//! `datetime`: checks of dates. What reads the clock or the time zone is refused.

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime};

use super::impure;
use crate::Result;
use crate::builtins::Call;
use crate::value::Value;

table! { "datetime.";
    "date" () => impure;
    "is_iso8601" (date) => |call| call.text_or_empty(0).map(|text| (is_rfc3339(&text) || is_period(&text)).into());
    "is_rfc3339" (date) => |call| Ok(is_rfc3339(&call.text_or_empty(0)?).into());
    "now" (format, ticks) => impure;
    "ticks" () => impure;
    "today" () => impure;
    "validate" (date, format) => validate;
}

fn validate(call: &mut Call<'_>) -> Result<Value> {
    let text = call.text_or_empty(0)?;
    let format = call.text_or_empty(1)?;
    call.meter().steps(format.len())?;
    let is_valid = NaiveDateTime::parse_from_str(&text, &format).is_ok()
        || NaiveDate::parse_from_str(&text, &format).is_ok()
        || NaiveTime::parse_from_str(&text, &format).is_ok();
    Ok(is_valid.into())
}

fn is_rfc3339(text: &str) -> bool {
    DateTime::parse_from_rfc3339(text).is_ok()
}

/// A duration such as `P1DT2.5H`.
fn is_period(text: &str) -> bool {
    match text.strip_prefix('P').map(|rest| (rest, rest.split_once('T'))) {
        Some((_, Some((days, time)))) => {
            !time.is_empty() && has_parts(days, "YMWD") && has_parts(time, "HMS")
        }
        Some((days, None)) => !days.is_empty() && has_parts(days, "YMWD"),
        None => false,
    }
}

/// Whether `text` is numbers with some of the `units`, in their order.
fn has_parts(mut text: &str, units: &str) -> bool {
    let is_digits = |digits: &str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    for unit in units.chars() {
        if let Some((number, rest)) = text.split_once(unit) {
            if !number.splitn(2, '.').all(is_digits) {
                return false;
            }
            text = rest;
        }
    }
    text.is_empty()
}
