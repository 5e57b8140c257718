//! `json`.

use std::fmt;
use std::rc::Rc;

use ken_source::{Diagnostic, Str};
use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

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
    "merge" (src, patch) => merge;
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
    let data = call.value(0)?.clone();
    let mut out = String::new();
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
    let mut parser = serde_json::Deserializer::from_str(text.trim_start_matches('\u{FEFF}'));
    Ok(Decoder(origin).deserialize(&mut parser).and_then(|value| parser.end().map(|()| value)))
}

/// Makes values whose entries have one origin. The parser refuses nesting past 128 levels.
#[derive(Clone, Copy)]
struct Decoder(Origin);

impl<'de> DeserializeSeed<'de> for Decoder {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Decoded<D::Error> {
        parser.deserialize_any(self)
    }
}

type Decoded<E> = std::result::Result<Value, E>;

impl<'de> Visitor<'de> for Decoder {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Decoded<E> {
        Ok(Value::None)
    }

    fn visit_bool<E>(self, flag: bool) -> Decoded<E> {
        Ok(flag.into())
    }

    fn visit_i64<E>(self, number: i64) -> Decoded<E> {
        Ok(number.into())
    }

    fn visit_u64<E>(self, number: u64) -> Decoded<E> {
        Ok(i64::try_from(number).map_or(Value::Float(number as f64), Value::Int))
    }

    fn visit_f64<E>(self, number: f64) -> Decoded<E> {
        Ok(number.into())
    }

    fn visit_str<E>(self, text: &str) -> Decoded<E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut parser: A) -> Decoded<A::Error> {
        let mut items = Vec::new();
        while let Some(item) = parser.next_element_seed(self)? {
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut parser: A) -> Decoded<A::Error> {
        let mut dict = Dict::new();
        while let Some((Value::Str(key), value)) = parser.next_entry_seed(self, self)? {
            dict.set(data_entry(key, value, self.0));
        }
        Ok(dict.into())
    }
}

/// An entry of decoded data.
pub(in crate::builtins) fn data_entry(key: impl Into<Str>, value: Value, origin: Origin) -> Entry {
    let mut entry = Entry::new(key.into(), value, Op::Union, origin);
    entry.is_data = true;
    entry
}

fn merge(call: &mut Call<'_>) -> Result<Value> {
    let source = call.value(0)?.clone();
    let patch = call.value(1)?.clone();
    // Plain data changes in place. An object stays, as the result's base.
    let is_plain = |dict: &Dict| dict.instance.is_none() && !call.runtime.state().lineage.follows(dict);
    let base = if source.as_dict().is_some_and(is_plain) { Value::Undefined } else { source.clone() };
    call.take(0);
    let merged = merge_at(source, &patch, call.meter(), 0)?;
    Ok(call.made_from(merged, &[base, patch]))
}

/// A JSON merge patch (RFC 7386). The last entry takes the place of a removed one.
fn merge_at(source: Value, patch: &Value, meter: &mut Meter, depth: usize) -> Result<Value> {
    meter.visit(depth)?;
    let Value::Dict(patch) = patch else { return Ok(patch.clone()) };
    let is_own =
        matches!(&source, Value::Dict(dict) if dict.instance.is_none() && Rc::strong_count(dict) == 1);
    let copied = if is_own { 0 } else { source.as_dict().map_or(0, Dict::len) };
    meter.steps(copied + patch.len())?;
    let mut merged = match source {
        Value::Dict(dict) if dict.schema_name().is_none() => Rc::unwrap_or_clone(dict),
        other => {
            let mut plain = Dict::new();
            other.as_dict().map_or(&[][..], Dict::entries).iter().for_each(|entry| plain.push(entry.clone()));
            plain
        }
    };
    // The result is another dict than its source, also where it reuses that.
    merged.number.set(0);
    for change in patch.entries() {
        match (merged.position(change.key()), change.value.is_nullish()) {
            (None, true) => {}
            (Some(at), true) => merged.swap_remove(at),
            (at, false) => {
                let old = at.map(|at| std::mem::take(&mut merged.entry_mut(at).value));
                let mut entry = change.clone();
                entry.value = merge_at(old.unwrap_or_default(), &change.value, meter, depth + 1)?;
                entry.op = at.map_or(Op::Union, |at| merged.entries()[at].op);
                merged.set(entry);
            }
        }
    }
    Ok(merged.into())
}
