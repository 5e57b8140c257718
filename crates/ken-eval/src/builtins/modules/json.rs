//! `json`.

use std::rc::Rc;

use ken_source::Diagnostic;

use super::impure;
use crate::builtins::{Call, codes};
use crate::output::{self, Filter};
use crate::value::{Dict, Entry, Op, Origin, Value};
use crate::{Meter, Result};

/// What a decoder holds for each node, until it has become a value.
pub(super) const BYTES_PER_NODE: usize = 160;

table! { "json.";
    "decode" (value) => decode;
    "dump_to_file" (data, filename, sort_keys, indent, ignore_private, ignore_none) => impure;
    "encode" (data, sort_keys, indent, ignore_private, ignore_none) => encode;
    "merge" (src, patch) => |call| {
        let (source, patch) = (call.value(0)?.clone(), call.value(1)?.clone());
        merge(source, &patch, call.meter(), 0)
    };
    "validate" (value) => |call| {
        let text = call.text_or_empty(0)?;
        Ok(parse(call, &text)?.is_ok().into())
    };
}

fn encode(call: &mut Call<'_>) -> Result<Value> {
    let filter = Filter {
        sort_keys: call.flag(1),
        hide_private: call.flag(3),
        hide_none: call.flag(4),
        ..Filter::default()
    };
    let indent = call.optional(2, Call::int)?.and_then(|indent| indent.try_into().ok()).unwrap_or(0);
    let (data, mut out) = (call.value(0)?.clone(), String::new());
    output::json::write(&data, filter, indent, &mut out, call.meter())?;
    call.meter().reserve(out.len(), 1)?;
    Ok(out.into())
}

fn decode(call: &mut Call<'_>) -> Result<Value> {
    let text = call.text_or_empty(0)?;
    parse(call, &text)?.map_err(|error| {
        Diagnostic::error(codes::CANNOT_DECODE, format!("the text is not JSON: {error}"))
            .hint("json.validate tells whether text can be decoded")
            .into()
    })
}

/// The outer error is a spent budget, and the inner one a fault of the text.
pub(in crate::builtins) fn parse(call: &mut Call<'_>, text: &str) -> Result<serde_json::Result<Value>> {
    let origin = call.span.into();
    let meter = call.meter();
    meter.reserve(text.len(), 2)?;
    meter.reserve(text.bytes().filter(|byte| matches!(byte, b',' | b'[' | b'{')).count(), BYTES_PER_NODE)?;
    Ok(serde_json::from_str(text.trim_start_matches('\u{FEFF}')).map(|tree| from_tree(tree, origin)))
}

/// The parser refuses nesting past 128 levels.
fn from_tree(tree: serde_json::Value, origin: Origin) -> Value {
    use serde_json::Value as Json;
    match tree {
        Json::Null => Value::None,
        Json::Bool(flag) => flag.into(),
        Json::Number(number) => {
            number.as_i64().map(Value::Int).or(number.as_f64().map(Value::Float)).unwrap_or_default()
        }
        Json::String(text) => text.into(),
        Json::Array(items) => {
            items.into_iter().map(|item| from_tree(item, origin)).collect::<Vec<_>>().into()
        }
        Json::Object(members) => {
            let mut dict = Dict::with_capacity(members.len());
            for (key, value) in members {
                dict.push(data_entry(&key, from_tree(value, origin), origin));
            }
            dict.into()
        }
    }
}

/// An entry of decoded data.
pub(super) fn data_entry(key: &str, value: Value, origin: Origin) -> Entry {
    let mut entry = Entry::new(key.into(), value, Op::Union, origin);
    entry.quoted = true;
    entry
}

/// A JSON merge patch (RFC 7386). The last entry takes the place of a removed one.
fn merge(source: Value, patch: &Value, meter: &mut Meter, depth: usize) -> Result<Value> {
    meter.visit(depth)?;
    let Value::Dict(patch) = patch else { return Ok(patch.clone()) };
    let mut merged = match source {
        Value::Dict(dict) if dict.schema_name().is_none() => Rc::unwrap_or_clone(dict),
        other => {
            let mut plain = Dict::new();
            other.as_dict().map_or(&[][..], Dict::entries).iter().for_each(|entry| plain.push(entry.clone()));
            plain
        }
    };
    meter.steps(merged.len() + patch.len())?;
    for change in patch.entries() {
        match (merged.position(change.key()), change.value.is_nullish()) {
            (None, true) => {}
            (Some(at), true) => {
                meter.steps(merged.len())?;
                merged.rearrange(|entries| drop(entries.swap_remove(at)));
            }
            (at, false) => {
                let old = at.map(|at| std::mem::take(&mut merged.entries_mut()[at].value));
                let mut entry = change.clone();
                entry.value = merge(old.unwrap_or_default(), &change.value, meter, depth + 1)?;
                entry.op = at.map_or(Op::Union, |at| merged.entries()[at].op);
                merged.set(entry);
            }
        }
    }
    Ok(merged.into())
}
