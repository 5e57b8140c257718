//! `option`: the arguments given with `-D`.

use ken_source::{Diagnostic, Str};
use rustc_hash::FxHashMap;

use super::modules::parse_json;
use super::{Call, codes};
use crate::Result;
use crate::output::text;
use crate::value::Value;

/// Parsed arguments. Their entries point to the first call that read them.
pub(super) type Cache = FxHashMap<Str, Value>;

pub(super) fn option(call: &mut Call<'_>) -> Result<Value> {
    let key = call.text(0)?;
    if let Some((_, hint)) = call.runtime.settings().withheld.iter().find(|(name, _)| *name == *key) {
        let message = format!("the option `{key}` is not given to programs");
        return Err(Diagnostic::error(crate::codes::IMPURE, message).hint(hint).into());
    }
    let wanted = call.optional(1, Call::str)?.filter(|wanted| !wanted.is_empty());
    call.runtime.state().asked_options.insert(key.clone());
    let given = argument(call, &key)?;
    if let Some(text) = given.as_ref().and_then(|parsed| as_stored(call, &key, parsed, wanted.as_deref())) {
        return Ok(text);
    }
    let value = match (given, call.given(3).cloned()) {
        (Some(Value::Float(_)), _) if wanted.as_deref() == Some("str") => return Ok(spelling(call, &key)),
        // As numbers, the tag `1.10` and the commit `1234e56` would name something else.
        (Some(number @ (Value::Int(_) | Value::Float(_))), _) if wanted.is_none() => {
            let mut printed = String::new();
            text::write(&number, &mut printed, call.meter())?;
            let spelt = spelling(call, &key);
            return Ok(if spelt.as_str() == Some(&printed) { number } else { spelt });
        }
        (Some(value), _) | (None, Some(value)) => value,
        (None, None) if call.flag(2) => return Err(missing(call, &key).into()),
        (None, None) => return Ok(Value::None),
    };
    match wanted {
        Some(wanted) => convert(call, &key, value, &wanted),
        None => Ok(value),
    }
}

/// The text of a stored value, if reading it as JSON would lose some of it, or `wanted` asks for text.
fn as_stored(call: &Call<'_>, key: &str, parsed: &Value, wanted: Option<&str>) -> Option<Value> {
    let is_stored = call.runtime.settings().stored_arguments.iter().any(|name| name == key);
    let text = written(call, key).filter(|_| is_stored)?;
    let is_text = match (wanted, parsed) {
        (Some(wanted), _) => wanted == "str",
        (None, Value::Int(_) | Value::Float(_)) => text.trim() != text,
        // As a text, `false` would be true.
        (None, Value::Bool(_) | Value::List(_) | Value::Dict(_)) => false,
        (None, _) => true,
    };
    is_text.then(|| text.into())
}

/// The text of an argument that is a number in JSON.
fn spelling(call: &Call<'_>, key: &str) -> Value {
    written(call, key).unwrap_or_default().trim().into()
}

fn written<'a>(call: &'a Call<'_>, key: &str) -> Option<&'a str> {
    call.runtime.settings().arguments.iter().rfind(|(name, _)| name == key).map(|(_, text)| text.as_str())
}

/// An argument is JSON if it parses as such, and otherwise a string.
fn argument(call: &mut Call<'_>, key: &Str) -> Result<Option<Value>> {
    if let Some(value) = call.runtime.state().options.get(key) {
        return Ok(Some(value.clone()));
    }
    let Some(text) = written(call, key).map(Str::from) else { return Ok(None) };
    let value = parse_json(call, &text)?.unwrap_or_else(|_| text.into());
    call.runtime.state().options.insert(key.clone(), value.clone());
    call.runtime.state().argument_reads.push(call.span.into());
    Ok(Some(value))
}

fn missing(call: &Call<'_>, key: &str) -> Diagnostic {
    let error =
        Diagnostic::error(codes::MISSING_OPTION, format!("the required option `{key}` was not given"));
    let help = call.given(4).and_then(Value::as_str).filter(|help| !help.is_empty());
    help.into_iter().fold(error, Diagnostic::hint).hint(format!("pass it with -D {key}=VALUE"))
}

/// What reference KCL makes of `value` without a word, if that is not what it says.
fn misreading(value: &Value, wanted: &str) -> Option<&'static str> {
    match (wanted, value) {
        ("bool", Value::Str(text))
            if !["true", "True", "false", "False", "FALSE", ""].contains(&text.as_str()) =>
        {
            Some("is neither `true` nor `false`, and is read as False")
        }
        ("int", Value::Float(number)) if number.fract() != 0.0 => {
            Some("is no integer, and loses its fraction")
        }
        _ => None,
    }
}

fn convert(call: &mut Call<'_>, key: &str, value: Value, wanted: &str) -> Result<Value> {
    if let Some(misreading) = misreading(&value, wanted) {
        let warning =
            Diagnostic::warning(crate::codes::TYPE_MISMATCH, format!("the option `{key}` {misreading}"));
        call.runtime.doubt(warning.at(call.span, "").hint(format!("pass a value of type {wanted}")));
    }
    let converted = match (wanted, &value) {
        ("bool", Value::Bool(_) | Value::Int(_) | Value::Float(_)) => Some(value.is_truthy().into()),
        ("bool", Value::Str(text)) => Some(matches!(text.as_str(), "true" | "True").into()),
        ("bool", Value::None | Value::Undefined | Value::Missing(_)) => Some(Value::Undefined),
        ("int", Value::Bool(flag)) => Some(i64::from(*flag).into()),
        ("int", Value::Float(number)) => Some(call.truncated(*number)?.into()),
        ("int", Value::Str(text)) => text.parse().ok().map(Value::Int),
        ("float", Value::Bool(flag)) => Some(f64::from(u8::from(*flag)).into()),
        ("float", Value::Int(number)) => Some((*number as f64).into()),
        ("float", Value::Str(text)) => {
            text.parse().ok().filter(|number: &f64| number.is_finite()).map(Value::Float)
        }
        ("str", Value::Bool(flag)) => Some(flag.to_string().into()),
        ("str", Value::Int(number)) => Some(number.to_string().into()),
        ("str", Value::Float(number)) => Some(number.to_string().into()),
        ("int", Value::Int(_))
        | ("float", Value::Float(_))
        | ("str", Value::Str(_))
        | ("list", Value::List(_))
        | ("dict", Value::Dict(_)) => return Ok(value),
        _ if TYPES.contains(&wanted) => None,
        _ => {
            let error = call.misused(format!("does not know the type `{wanted}`")).suggest(wanted, TYPES);
            return Err(error.hint(format!("the types are {}", TYPES.join(", "))).into());
        }
    };
    converted.ok_or_else(|| {
        Diagnostic::error(
            crate::codes::TYPE_MISMATCH,
            format!("the option `{key}` cannot be used as type {wanted}"),
        )
        .with_mismatch(wanted, value.type_name())
        .hint("values are read as JSON, as in -D n=3 or -D 'names=[\"a\", \"b\"]'")
        .into()
    })
}

const TYPES: [&str; 6] = ["bool", "int", "float", "str", "list", "dict"];
