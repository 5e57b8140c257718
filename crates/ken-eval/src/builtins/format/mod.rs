//! `str.format`: fields such as `{}`, `{0}`, `{name.key}` and `{:>8.2f}`.

mod spec;

use ken_source::Diagnostic;

use super::call::quoted;
use super::{Call, codes};
use crate::output::text;
use crate::value::Value;
use crate::{Error, Result};

pub(super) fn format(call: &mut Call<'_>, template: &str) -> Result<Value> {
    let mut out = String::with_capacity(template.len() + 16);
    let mut rest = template;
    let mut automatic = 0;
    while let Some(at) = rest.find(['{', '}']) {
        out.push_str(&rest[..at]);
        rest = &rest[at..];
        if rest.starts_with("{{") || rest.starts_with("}}") {
            out.push_str(&rest[..1]);
            rest = &rest[2..];
            continue;
        }
        let Some((field, after)) = rest.strip_prefix('{').and_then(|rest| rest.split_once('}')) else {
            return Err(bad_format(format!("a lone `{}`", &rest[..1])));
        };
        rest = after;
        let (name, spec) = field.split_once(':').unwrap_or((field, ""));
        let name = name.split_once('!').map_or(name, |(name, _conversion)| name);
        let value = look_up(call, name, &mut automatic)?.clone();
        match value {
            Value::Int(_) | Value::Str(_) if spec.is_empty() => text::write(&value, &mut out, call.meter())?,
            Value::Int(_) | Value::Float(_) | Value::Str(_) => {
                spec::write(&value, spec, &mut out, call.meter())?
            }
            _ => text::write(&value, &mut out, call.meter())?,
        }
        call.meter().room_for(out.len())?;
    }
    out.push_str(rest);
    Ok(out.into())
}

/// `automatic` counts the fields without a name so far.
fn look_up<'a>(call: &'a Call<'_>, field: &str, automatic: &mut usize) -> Result<&'a Value> {
    let (name, mut steps) = field.split_at(field.find(['.', '[']).unwrap_or(field.len()));
    let positional = |index: usize| {
        call.positional.get(index).ok_or_else(|| {
            bad_format(format!("a field for argument {index}, but {} were given", call.positional.len()))
        })
    };
    let mut value = match name.parse::<usize>() {
        _ if name.is_empty() => positional(std::mem::replace(automatic, *automatic + 1))?,
        Ok(_) if *automatic > 0 => return Err(bad_format("a numbered field after `{}`")),
        Ok(index) => positional(index)?,
        Err(_) => call.by_name(name).ok_or_else(|| {
            bad_format(format!("the field {}, but no argument has that name", quoted(name)))
                .suggest(name, call.named.iter().map(|(name, _)| name))
        })?,
    };
    while !steps.is_empty() {
        let step = match steps.strip_prefix('.') {
            Some(rest) => Some(rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()))),
            None => steps.strip_prefix('[').and_then(|rest| rest.split_once(']')),
        };
        let found = step.and_then(|(key, rest)| match value {
            Value::Dict(dict) => Some((dict.get(key)?, rest)),
            Value::List(items) => Some((items.get(key.parse::<usize>().ok()?)?, rest)),
            _ => None,
        });
        (value, steps) =
            found.ok_or_else(|| bad_format(format!("the field {}, which finds nothing", quoted(field))))?;
    }
    Ok(value)
}

fn bad_format(what: impl std::fmt::Display) -> Error {
    Diagnostic::error(codes::BAD_FORMAT, format!("the format string has {what}"))
        .hint("fields look like {}, {0}, {name} or {:>8.2f}; write {{ and }} for the braces themselves")
        .into()
}
