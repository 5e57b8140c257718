//! Values inside strings.

use super::{Filter, json, scalar, yaml};
use crate::value::{Entry, Flaw, SchemaName, Str, Value};
use crate::{Error, Meter, Result};

/// What `str(x)` and `"${x}"` give.
#[inline]
pub fn write(value: &Value, out: &mut String, meter: &mut Meter) -> Result<()> {
    write_at(value, out, meter, 0)
}

/// What `"${x: #json}"` gives.
pub fn write_json(value: &Value, out: &mut String, meter: &mut Meter) -> Result<()> {
    json::write(value, Filter::default(), 0, out, meter)
}

/// What `"${x: #yaml}"` gives.
pub fn write_yaml(value: &Value, out: &mut String, meter: &mut Meter) -> Result<()> {
    yaml::write(value, Filter::default(), out, meter)
}

fn write_at(value: &Value, out: &mut String, meter: &mut Meter, depth: usize) -> Result<()> {
    meter.visit(depth)?;
    match value {
        Value::Str(text) => {
            pay_for_text(text, out, meter)?;
            out.push_str(text);
            return Ok(());
        }
        Value::Int(number) => scalar::write_int(*number, out),
        Value::Undefined | Value::Missing(_) => {
            meter.written_flaw = Some(Flaw::Undefined);
            out.push_str("Undefined");
        }
        Value::None => {
            meter.written_flaw.get_or_insert(Flaw::None);
            out.push_str("None");
        }
        Value::Bool(flag) => out.push_str(if *flag { "True" } else { "False" }),
        Value::Float(number) => {
            meter.steps(scalar::STEPS_PER_FLOAT)?;
            scalar::write_decimal(*number, out);
        }
        Value::Unit(unit) => {
            scalar::write_int(unit.amount, out);
            out.push_str(unit.suffix);
        }
        Value::Function(_) => out.push_str("function"),
        Value::List(items) => {
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                out.push_str(if index == 0 { "" } else { ", " });
                write_at(item, out, meter, depth + 1)?;
            }
            out.push(']');
        }
        Value::Dict(dict) => {
            out.push('{');
            for (index, (key, value)) in dict.iter().enumerate() {
                out.push_str(if index == 0 { "" } else { ", " });
                write_quoted(key, out, meter)?;
                out.push_str(": ");
                match value {
                    Value::Str(text) => write_quoted(text, out, meter)?,
                    _ => write_at(value, out, meter, depth + 1)?,
                }
            }
            out.push('}');
        }
    }
    meter.check_output(out.len())
}

/// A dict's key or value. Only text that holds both kinds of quote has any escaped.
fn write_quoted(text: &Str, out: &mut String, meter: &mut Meter) -> Result<()> {
    meter.steps(1)?;
    pay_for_text(text, out, meter)?;
    match (text.contains('"'), text.contains('\'')) {
        (false, _) => out.extend(["'", text, "'"]),
        (true, false) => out.extend(["\"", text, "\""]),
        (true, true) => out.extend(["\"", &text.replace('"', "\\\""), "\""]),
    }
    Ok(())
}

/// Pays for appending `text` to `out`.
#[inline]
pub(crate) fn pay_for_text(text: &Str, out: &str, meter: &mut Meter) -> Result<()> {
    if text.len() >= 16 {
        meter.scan(text.len())?;
        meter.check_output(out.len() + text.len())?;
    }
    Ok(())
}

/// Gives an error without a place that of the entry in which it arose.
#[cold]
pub(super) fn at_entry(mut error: Error, entry: &Entry) -> Error {
    if error.labels.is_empty() {
        *error = error.at(entry.origin.span(), "while writing this");
    }
    error
}

/// A schema's name after its package's, unless that is the main package.
pub(crate) fn type_path(schema: &SchemaName) -> Str {
    match schema.package.as_str() {
        "__main__" => schema.name.clone(),
        package => format!("{package}.{}", schema.name).into(),
    }
}
