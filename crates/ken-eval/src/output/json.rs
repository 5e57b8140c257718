//! The JSON emitter.

use std::fmt::Write;

use serde_json::Value as Json;

use super::text::{at_entry, pay_for_text};
use super::{Filter, scalar};
use crate::value::{Dict, Entry, Str, Value};
use crate::{Meter, Result};

/// Appends the value. With an `indent` of 0 it takes one line, with a space after each `,` and `:`.
pub(crate) fn write(
    value: &Value,
    filter: Filter,
    indent: usize,
    out: &mut String,
    meter: &mut Meter,
) -> Result<()> {
    Emitter { out, meter, indent }.value(value, filter, 0)
}

struct Emitter<'a> {
    out: &'a mut String,
    meter: &'a mut Meter,
    indent: usize,
}

impl Emitter<'_> {
    fn value(&mut self, value: &Value, filter: Filter, depth: usize) -> Result<()> {
        self.meter.visit(depth)?;
        match value {
            Value::Dict(dict) => {
                self.meter.steps(dict.len())?;
                self.members(['{', '}'], filter.entries(dict).iter(), depth, |emitter, entry| {
                    emitter.string(entry.key())?;
                    emitter.out.push_str(": ");
                    emitter
                        .value(&entry.value, filter.inside_dict(), depth + 1)
                        .map_err(|error| at_entry(error, entry))
                })?;
            }
            Value::List(items) => {
                self.meter.steps(items.len())?;
                let shown = items.iter().filter(|item| filter.shows_value(item));
                self.members(['[', ']'], shown, depth, |emitter, item| {
                    emitter.value(item, filter, depth + 1)
                })?;
            }
            Value::Str(text) => self.string(text)?,
            Value::Int(number) => scalar::write_int(*number, self.out),
            Value::Bool(flag) => self.out.push_str(if *flag { "true" } else { "false" }),
            Value::Float(number) => scalar::write_json_float(*number, self.out, self.meter)?,
            Value::Unit(unit) => scalar::write_json_float(unit.value(), self.out, self.meter)?,
            Value::None | Value::Undefined | Value::Missing(_) | Value::Function(_) => {
                self.out.push_str("null")
            }
        }
        self.meter.check_output(self.out.len())
    }

    fn members<T>(
        &mut self,
        [open, close]: [char; 2],
        members: impl Iterator<Item = T>,
        depth: usize,
        write_member: impl Fn(&mut Self, T) -> Result<()>,
    ) -> Result<()> {
        self.out.push(open);
        let mut is_empty = true;
        for member in members {
            if !is_empty {
                self.out.push_str(if self.indent == 0 { ", " } else { "," });
            }
            is_empty = false;
            self.new_line(depth + 1)?;
            write_member(self, member)?;
        }
        if !is_empty {
            self.new_line(depth)?;
        }
        self.out.push(close);
        Ok(())
    }

    fn new_line(&mut self, depth: usize) -> Result<()> {
        if self.indent > 0 {
            let spaces = self.indent.saturating_mul(depth);
            self.meter.check_output(self.out.len().saturating_add(spaces))?;
            self.out.push('\n');
            scalar::write_spaces(spaces, self.out);
        }
        Ok(())
    }

    fn string(&mut self, text: &Str) -> Result<()> {
        pay_for_text(text, self.out, self.meter)?;
        self.out.push('"');
        let mut written = 0;
        for (at, byte) in text.bytes().enumerate().filter(|(_, byte)| matches!(byte, ..b' ' | b'"' | b'\\')) {
            self.out.push_str(&text[written..at]);
            written = at + 1;
            match byte {
                b'"' | b'\\' => self.out.extend(['\\', char::from(byte)]),
                b'\n' => self.out.push_str("\\n"),
                b'\r' => self.out.push_str("\\r"),
                b'\t' => self.out.push_str("\\t"),
                0x08 => self.out.push_str("\\b"),
                0x0C => self.out.push_str("\\f"),
                _ => _ = write!(self.out, "\\u{byte:04x}"),
            }
        }
        self.out.push_str(&text[written..]);
        self.out.push('"');
        Ok(())
    }
}

/// The parts of `value` that `filter` shows, as a tree.
pub fn to_json(value: &Value, filter: Filter, meter: &mut Meter) -> Result<Json> {
    to_json_reusing(Json::Null, value, filter, meter)
}

/// As [`to_json`], with the memory of `spare`. Neither the result nor the cost to `meter` depends on `spare`.
///
/// Objects of one kind mostly have the same keys. Writing one over another then allocates and hashes nothing.
pub fn to_json_reusing(mut spare: Json, value: &Value, filter: Filter, meter: &mut Meter) -> Result<Json> {
    Converter { meter, bytes: 0 }.overwrite(&mut spare, value, filter, 0)?;
    Ok(spare)
}

struct Converter<'a> {
    meter: &'a mut Meter,
    /// The size of the tree so far. Shared values can make it far larger than what the program holds.
    bytes: usize,
}

impl Converter<'_> {
    fn hold(&mut self, bytes: usize) -> Result<()> {
        self.bytes += bytes + size_of::<Json>();
        self.meter.room_for(self.bytes)
    }

    fn overwrite(&mut self, target: &mut Json, value: &Value, filter: Filter, depth: usize) -> Result<()> {
        self.meter.visit(depth)?;
        let float = |number: f64| scalar::require_finite(number).map(|()| Json::from(number));
        match value {
            Value::Dict(dict) => self.dict(target, dict, filter, depth)?,
            Value::List(items) => self.list(target, items, filter, depth)?,
            Value::Str(text) => {
                self.hold(text.len())?;
                match target {
                    Json::String(old) => text.as_str().clone_into(old),
                    _ => *target = text.as_str().into(),
                }
            }
            Value::Int(number) => *target = (*number).into(),
            Value::Bool(flag) => *target = (*flag).into(),
            Value::Float(number) => *target = float(*number)?,
            Value::Unit(unit) => *target = float(unit.value())?,
            Value::None | Value::Undefined | Value::Missing(_) | Value::Function(_) => *target = Json::Null,
        }
        Ok(())
    }

    fn dict(&mut self, target: &mut Json, dict: &Dict, filter: Filter, depth: usize) -> Result<()> {
        self.meter.steps(dict.len())?;
        self.hold(dict.len() * size_of::<Json>())?;
        let shown = filter.entries(dict);
        let mut write_field = |field: &mut Json, entry: &Entry| {
            self.hold(entry.key().len())?;
            self.overwrite(field, &entry.value, filter.inside_dict(), depth + 1)
                .map_err(|error| at_entry(error, entry))
        };
        if let Json::Object(map) = target
            && shown.iter().map(|entry| entry.key().as_str()).eq(map.keys())
        {
            return map
                .values_mut()
                .zip(shown.iter())
                .try_for_each(|(field, entry)| write_field(field, entry));
        }
        // An instance has an entry for each optional attribute, and few of those are shown.
        let mut map = serde_json::Map::with_capacity(shown.iter().count());
        for entry in shown.iter() {
            let mut field = Json::Null;
            write_field(&mut field, entry)?;
            map.insert(entry.key().as_str().to_owned(), field);
        }
        *target = map.into();
        Ok(())
    }

    fn list(&mut self, target: &mut Json, items: &[Value], filter: Filter, depth: usize) -> Result<()> {
        self.meter.steps(items.len())?;
        self.hold(items.len() * size_of::<Json>())?;
        let shown = items.iter().filter(|item| filter.shows_value(item));
        let count = shown.clone().count();
        let mut list = match target.take() {
            Json::Array(old) => old,
            _ => Vec::with_capacity(count),
        };
        list.resize(count, Json::Null);
        for (slot, item) in list.iter_mut().zip(shown) {
            self.overwrite(slot, item, filter, depth + 1)?;
        }
        *target = Json::Array(list);
        Ok(())
    }
}
