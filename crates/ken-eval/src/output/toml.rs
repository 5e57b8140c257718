//! The TOML emitter. Its layout is that of `kcl run --format toml`.

use std::fmt::Write;

use ken_source::Diagnostic;

use super::text::{at_entry, pay_for_text};
use super::{Filter, Plan, scalar};
use crate::value::{Dict, Entry, Str, Value};
use crate::{Error, Meter, Result, codes};

/// The one document of `plan`.
pub(super) fn document(plan: &Plan, meter: &mut Meter) -> Result<String> {
    let [document] = &plan.documents[..] else {
        let error = not_toml(format!("TOML holds one document, and the output has {}", plan.documents.len()));
        let error = error.hint("put the documents in a list under one name, or write YAML");
        let span = plan.documents.first().map_or(ken_source::Span::NONE, |first| first.span);
        return Err(error.at(span, "these are the documents").into());
    };
    let Value::Dict(root) = &document.value else {
        let error = not_toml(format!("a TOML document is a table, and not {}", document.value.described()));
        return Err(document.locate(error.hint("assign the value to a name").into()));
    };
    let mut emitter = Emitter { out: String::new(), meter, header: String::new() };
    emitter.table(root, document.filter, 0).map_err(|error| document.locate(error))?;
    Ok(emitter.out + "\n")
}

struct Emitter<'a> {
    out: String,
    meter: &'a mut Meter,
    /// The dotted keys that lead to the table that is being written.
    header: String,
}

fn not_toml(message: String) -> Diagnostic {
    Diagnostic::error(codes::NOT_TOML, message)
}

/// TOML has no null, so such an entry is left out.
fn is_absent(value: &Value) -> bool {
    value.is_nullish() || matches!(value, Value::Function(_))
}

/// The tables that `value` is written as, each under a header. Empty if it stands after a `=`.
fn tables_of(value: &Value, filter: Filter) -> Vec<&Dict> {
    match value {
        Value::Dict(dict) => vec![dict],
        Value::List(items) => {
            let shown = items.iter().filter(|item| filter.shows_value(item));
            shown.map(Value::as_dict).collect::<Option<_>>().unwrap_or_default()
        }
        _ => Vec::new(),
    }
}

impl Emitter<'_> {
    /// Plain values come first, as a header ends the table above it.
    fn table(&mut self, dict: &Dict, filter: Filter, depth: usize) -> Result<()> {
        self.meter.visit(depth)?;
        self.meter.steps(dict.len())?;
        let shown = filter.entries(dict);
        let inner = filter.inside_dict();
        let present = shown.iter().filter(|entry| !is_absent(&entry.value));
        let (plain, nested): (Vec<_>, Vec<_>) =
            present.partition(|entry| tables_of(&entry.value, inner).is_empty());
        for entry in plain {
            scalar::write_spaces(2 * depth, &mut self.out);
            self.pair(entry, inner, depth)?;
            self.out.push('\n');
        }
        nested
            .into_iter()
            .try_for_each(|entry| self.sections(entry, inner, depth).map_err(|error| at_entry(error, entry)))
    }

    fn sections(&mut self, entry: &Entry, filter: Filter, depth: usize) -> Result<()> {
        let outer_length = self.header.len();
        if depth > 0 {
            self.header.push('.');
        }
        pay_for_text(entry.key(), &self.out, self.meter)?;
        write_key(entry.key(), &mut self.header);
        let is_list = entry.value.as_list().is_some();
        let (open, close) = if is_list { ("[[", "]]") } else { ("[", "]") };
        for table in tables_of(&entry.value, filter) {
            if (is_list || depth == 0) && !self.out.is_empty() {
                self.out.push('\n');
            }
            scalar::write_spaces(2 * depth, &mut self.out);
            _ = writeln!(self.out, "{open}{}{close}", self.header);
            self.meter.check_output(self.out.len())?;
            self.table(table, filter, depth + 1)?;
        }
        self.header.truncate(outer_length);
        Ok(())
    }

    fn pair(&mut self, entry: &Entry, filter: Filter, depth: usize) -> Result<()> {
        pay_for_text(entry.key(), &self.out, self.meter)?;
        write_key(entry.key(), &mut self.out);
        self.out.push_str(" = ");
        self.inline(&entry.value, filter, depth + 1).map_err(|error| at_entry(error, entry))
    }

    fn inline(&mut self, value: &Value, filter: Filter, depth: usize) -> Result<()> {
        self.meter.visit(depth)?;
        match value {
            Value::Dict(dict) => {
                self.meter.steps(dict.len())?;
                self.out.push('{');
                for (index, entry) in
                    filter.entries(dict).iter().filter(|entry| !is_absent(&entry.value)).enumerate()
                {
                    self.separate(index);
                    self.pair(entry, filter.inside_dict(), depth)?;
                }
                self.out.push('}');
            }
            Value::List(items) => {
                self.meter.steps(items.len())?;
                self.out.push('[');
                for (index, item) in items.iter().filter(|item| filter.shows_value(item)).enumerate() {
                    self.separate(index);
                    self.inline(item, filter, depth + 1)?;
                }
                self.out.push(']');
            }
            Value::Str(text) => self.string(text)?,
            Value::Int(number) => scalar::write_int(*number, &mut self.out),
            Value::Bool(flag) => self.out.push_str(if *flag { "true" } else { "false" }),
            Value::Float(number) => self.float(*number)?,
            Value::Unit(unit) => self.float(unit.value())?,
            Value::None | Value::Undefined | Value::Missing(_) | Value::Function(_) => {
                return Err(null_in_list());
            }
        }
        self.meter.check_output(self.out.len())
    }

    fn separate(&mut self, index: usize) {
        if index > 0 {
            self.out.push_str(", ");
        }
    }

    fn float(&mut self, number: f64) -> Result<()> {
        match number {
            _ if number.is_finite() => scalar::write_decimal(number, &mut self.out),
            _ if number.is_nan() => self.out.push_str("nan"),
            _ => _ = write!(self.out, "{number}"),
        }
        self.meter.steps(scalar::STEPS_PER_FLOAT)
    }

    fn string(&mut self, text: &Str) -> Result<()> {
        pay_for_text(text, &self.out, self.meter)?;
        write_quoted(text, &mut self.out);
        Ok(())
    }
}

fn null_in_list() -> Error {
    let error = not_toml("TOML has no null, and so a list cannot hold None".to_owned());
    error.hint("`--disable_none` leaves it out").into()
}

fn write_key(key: &str, out: &mut String) {
    let is_bare =
        !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    if is_bare { out.push_str(key) } else { write_quoted(key, out) }
}

fn write_quoted(text: &str, out: &mut String) {
    out.push('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => out.extend(['\\', character]),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            '\u{8}' => out.push_str("\\b"),
            '\u{c}' => out.push_str("\\f"),
            _ if character.is_ascii_control() => _ = write!(out, "\\u{:04x}", u32::from(character)),
            _ => out.push(character),
        }
    }
    out.push('"');
}
