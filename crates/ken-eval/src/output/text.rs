//! Values inside strings.

use std::fmt::Write;

use crate::value::Value;
use crate::{Meter, Result};

/// What `str(x)` and `"${x}"` give.
pub fn write(value: &Value, out: &mut String, meter: &mut Meter) -> Result<()> {
    match value {
        Value::Str(text) => out.push_str(text),
        Value::Int(number) => _ = write!(out, "{number}"),
        other => _ = write!(out, "{other:?}"),
    }
    meter.scan(out.len())
}

/// What `"${x: #json}"` gives.
pub fn write_json(value: &Value, out: &mut String, meter: &mut Meter) -> Result<()> {
    write(value, out, meter)
}

/// What `"${x: #yaml}"` gives.
pub fn write_yaml(value: &Value, out: &mut String, meter: &mut Meter) -> Result<()> {
    write(value, out, meter)
}
