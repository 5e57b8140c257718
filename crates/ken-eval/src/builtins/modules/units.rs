//! `units`.

use crate::Result;
use crate::builtins::Call;
use crate::builtins::convert::UNIT_SUFFIXES;
use crate::value::{Unit, Value};

table! { "units.";
    "to_n" (num) => to_unit;
    "to_u" (num) => to_unit;
    "to_m" (num) => to_unit;
    "to_K" (num) => to_unit;
    "to_M" (num) => to_unit;
    "to_G" (num) => to_unit;
    "to_T" (num) => to_unit;
    "to_P" (num) => to_unit;
    "to_Ki" (num) => to_unit;
    "to_Mi" (num) => to_unit;
    "to_Gi" (num) => to_unit;
    "to_Ti" (num) => to_unit;
    "to_Pi" (num) => to_unit;
}

pub(super) fn constant(name: &str) -> Option<Value> {
    let suffix = UNIT_SUFFIXES.into_iter().find(|suffix| *suffix == name)?;
    let factor = Unit { amount: 1, suffix }.value();
    Some(if factor < 1.0 { factor.into() } else { Value::Int(factor as i64) })
}

/// The number of whole units, with the suffix that the function is named after.
fn to_unit(call: &mut Call<'_>) -> Result<Value> {
    let suffix = call.builtin.name.trim_start_matches("units.to_");
    let amount = call.truncated(call.number(0)? / Unit { amount: 1, suffix }.value())?;
    Ok(format!("{amount}{suffix}").into())
}
