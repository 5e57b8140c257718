//! The functions that are named after the type they give.

use std::num::IntErrorKind;

use super::Call;
use super::call::quoted;
use super::modules::data_entry;
use crate::Result;
use crate::output::text;
use crate::value::{Dict, Entry, Op, Str, Unit, Value};

pub(super) const UNIT_SUFFIXES: [&str; 14] =
    ["n", "u", "m", "k", "K", "M", "G", "T", "P", "Ki", "Mi", "Gi", "Ti", "Pi"];

pub(super) fn int(call: &mut Call<'_>) -> Result<Value> {
    Ok(Value::Int(match call.value(0)? {
        Value::Int(number) => *number,
        Value::Bool(flag) => i64::from(*flag),
        Value::Float(number) => call.truncated(*number)?,
        Value::Unit(unit) => whole_units(call, unit)?,
        Value::Str(_) => parse_int(call)?,
        _ => return Err(call.wrong_type(0, "a number or a str")),
    }))
}

fn whole_units(call: &Call<'_>, unit: &Unit) -> Result<i64> {
    let factor = Unit { amount: 1, suffix: unit.suffix }.value();
    if factor < 1.0 {
        return Ok(unit.amount / factor.recip().round() as i64);
    }
    unit.amount.checked_mul(factor as i64).ok_or_else(|| call.overflow())
}

fn parse_int(call: &mut Call<'_>) -> Result<i64> {
    let text = call.text(0)?;
    let base = call.optional(1, Call::int)?.unwrap_or(10);
    if !(2..=36).contains(&base) {
        return call.refuse(format!("takes a base from 2 to 36, not {base}"));
    }
    let parse = |digits: &str| match i64::from_str_radix(digits, base as u32) {
        Ok(number) => Ok(number),
        Err(error) if matches!(error.kind(), IntErrorKind::PosOverflow | IntErrorKind::NegOverflow) => {
            Err(call.overflow())
        }
        Err(_) => call.refuse(format!("cannot read {} as an integer in base {base}", quoted(&text))),
    };
    if base == 10 {
        return match UNIT_SUFFIXES.iter().find_map(|suffix| Some((text.strip_suffix(suffix)?, *suffix))) {
            Some((digits, suffix)) => whole_units(call, &Unit { amount: parse(digits)?, suffix }),
            None => parse(&text),
        };
    }
    let (sign, unsigned) = text.split_at(usize::from(text.starts_with(['+', '-'])));
    match (base, unsigned.as_bytes()) {
        (_, [_, _, b'+' | b'-', ..]) => parse(&text),
        (16, [b'0', b'x' | b'X', ..]) | (8, [b'0', b'o' | b'O', ..]) | (2, [b'0', b'b' | b'B', ..]) => {
            parse(&format!("{sign}{}", &unsigned[2..]))
        }
        _ => parse(&text),
    }
}

pub(super) fn float(call: &mut Call<'_>) -> Result<Value> {
    Ok(Value::Float(match call.value(0)? {
        Value::Bool(flag) => f64::from(u8::from(*flag)),
        Value::Str(_) => {
            let text = call.text(0)?;
            match text.parse::<f64>() {
                Ok(number) if number.is_infinite() => return Err(call.overflow()),
                Ok(number) => number,
                Err(_) => return call.refuse(format!("cannot read {} as a number", quoted(&text))),
            }
        }
        _ => call.number(0)?,
    }))
}

pub(super) fn str(call: &mut Call<'_>) -> Result<Value> {
    let mut out = String::new();
    match call.given(0).cloned() {
        Some(value @ Value::Str(_)) => return Ok(value),
        Some(value) => text::write(&value, &mut out, call.meter())?,
        None => {}
    }
    Ok(out.into())
}

pub(super) fn list(call: &mut Call<'_>) -> Result<Value> {
    if call.given(0).is_none() { Ok(Vec::new().into()) } else { call.items(0).map(Value::List) }
}

/// Every named argument is an entry, `x` too.
pub(super) fn dict(call: &mut Call<'_>) -> Result<Value> {
    let mut dict = Dict::new();
    let origin = call.span.into();
    match &*call.positional {
        [] => {}
        [Value::Dict(source)] => {
            call.runtime.meter().steps(source.len())?;
            for entry in source.entries() {
                let mut entry = entry.clone();
                entry.op = Op::Union;
                dict.push(entry);
            }
        }
        [Value::List(pairs)] => {
            call.runtime.meter().steps(pairs.len())?;
            for pair in pairs.iter() {
                let Some([Value::Str(key), value]) = pair.as_list() else {
                    return call.refuse("takes a list whose items are pairs, such as [\"key\", 1]");
                };
                dict.set(data_entry(key.clone(), value.clone(), origin));
            }
        }
        [_] => return Err(call.wrong_type(0, "a dict or a list of pairs")),
        _ => return call.refuse("takes at most one argument without a name"),
    }
    for (key, value) in call.named.iter() {
        let mut value = value.clone();
        if let (Some(old @ Value::Dict(_)), Value::Dict(_)) = (dict.lookup(key), &value) {
            let mut merged = old.clone();
            crate::output::combine(&mut merged, &value, call.runtime.meter())?;
            value = merged;
        }
        dict.set(Entry::new(Str::clone(key), value, Op::Union, origin));
    }
    let sources = call.positional.to_vec();
    Ok(call.made_from(dict.into(), &sources))
}
