//! The YAML emitter. It writes block style straight from values, and never folds a line.

use super::Filter;
use super::scalar::{self, Style, write_spaces};
use super::text::pay_for_text;
use crate::value::{Dict, Str, Value};
use crate::{Meter, Result};

/// Longer keys take the explicit `? key` form.
const LONGEST_SIMPLE_KEY: usize = 128;

/// Appends one document, which ends with a newline.
pub(crate) fn write(value: &Value, filter: Filter, out: &mut String, meter: &mut Meter) -> Result<()> {
    Emitter { out, meter, depth: 0 }.value(value, filter, Place::Root)
}

/// What stands before a value on its line, with the column of the collection that holds it.
#[derive(Clone, Copy)]
enum Place {
    Root,
    /// `key:`, after which a collection starts on the next line.
    AfterKey(usize),
    /// `-` or the `:` of an explicit key, after which a collection starts at once.
    AfterIndicator(usize),
}

#[inline(always)]
fn style_of(text: &Str) -> Style {
    if text.is_known_plain() { Style::Plain } else { find_style(text) }
}

#[inline(never)]
fn find_style(text: &Str) -> Style {
    let style = scalar::style_of(text);
    if style == Style::Plain {
        text.note_plain();
    }
    style
}

struct Emitter<'a> {
    out: &'a mut String,
    meter: &'a mut Meter,
    depth: usize,
}

impl Emitter<'_> {
    /// Most values are scalars, and inlining spares them a call.
    #[inline(always)]
    fn value(&mut self, value: &Value, filter: Filter, place: Place) -> Result<()> {
        self.meter.visit(self.depth)?;
        let column = match place {
            Place::Root => 0,
            Place::AfterKey(column) | Place::AfterIndicator(column) => {
                self.out.push(' ');
                column
            }
        };
        match value {
            Value::Dict(dict) => return self.mapping(dict, filter, place),
            Value::List(items) => return self.sequence(items, filter, place),
            Value::Str(text) => self.string(text, style_of(text), column)?,
            Value::Int(number) => scalar::write_int(*number, self.out),
            Value::Bool(flag) => self.out.push_str(if *flag { "true" } else { "false" }),
            Value::Float(number) => scalar::write_yaml_float(*number, filter.purpose, self.out, self.meter)?,
            Value::Unit(unit) => {
                scalar::write_yaml_float(unit.value(), filter.purpose, self.out, self.meter)?
            }
            Value::None | Value::Undefined | Value::Missing(_) | Value::Function(_) => {
                self.out.push_str("null")
            }
        }
        self.end_line()
    }

    #[inline(always)]
    fn end_line(&mut self) -> Result<()> {
        self.out.push('\n');
        self.meter.check_output(self.out.len())
    }

    /// Moves to where an item or key starts.
    #[inline(always)]
    fn start_member(&mut self, is_first: bool, place: Place, column: usize) {
        if is_first {
            let Place::AfterKey(_) = place else { return };
            self.out.pop();
            self.out.push('\n');
        }
        write_spaces(column, self.out);
    }

    #[inline(never)]
    fn sequence(&mut self, items: &[Value], filter: Filter, place: Place) -> Result<()> {
        self.meter.steps(items.len())?;
        let column = match place {
            Place::Root => 0,
            Place::AfterKey(column) => column,
            Place::AfterIndicator(column) => column + 2,
        };
        let mut is_first = true;
        self.depth += 1;
        for item in items.iter().filter(|item| filter.shows_value(item)) {
            self.start_member(is_first, place, column);
            is_first = false;
            self.out.push('-');
            self.value(item, filter, Place::AfterIndicator(column))?;
        }
        self.close(is_first, "[]")
    }

    #[inline(never)]
    fn mapping(&mut self, dict: &Dict, filter: Filter, place: Place) -> Result<()> {
        self.meter.steps(dict.len())?;
        let column = match place {
            Place::Root => 0,
            Place::AfterKey(column) | Place::AfterIndicator(column) => column + 2,
        };
        let mut is_first = true;
        self.depth += 1;
        let shown = filter.entries(dict);
        let inner = filter.inside_dict();
        for entry in shown.iter() {
            self.start_member(is_first, place, column);
            is_first = false;
            let place = self.key(entry.key(), column)?;
            self.value(&entry.value, inner, place).map_err(|error| super::text::at_entry(error, entry))?;
        }
        self.close(is_first, "{}")
    }

    fn close(&mut self, is_empty: bool, brackets: &str) -> Result<()> {
        self.depth -= 1;
        if is_empty {
            self.out.push_str(brackets);
            self.end_line()?;
        }
        Ok(())
    }

    #[inline(always)]
    fn key(&mut self, key: &Str, column: usize) -> Result<Place> {
        if !key.is_known_plain() || key.len() > LONGEST_SIMPLE_KEY {
            return self.unusual_key(key, column);
        }
        self.string(key, Style::Plain, column)?;
        self.out.push(':');
        Ok(Place::AfterKey(column))
    }

    /// A key that is written for the first time, or that needs quotes or a line of its own.
    #[inline(never)]
    fn unusual_key(&mut self, key: &Str, column: usize) -> Result<Place> {
        let style = style_of(key);
        let has_break = matches!(style, Style::Double | Style::Literal)
            && key.contains(['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}']);
        if key.len() <= LONGEST_SIMPLE_KEY && !has_break {
            self.string(key, style, column)?;
            self.out.push(':');
            return Ok(Place::AfterKey(column));
        }
        self.out.push_str("? ");
        self.string(key, style, column)?;
        self.end_line()?;
        write_spaces(column, self.out);
        self.out.push(':');
        Ok(Place::AfterIndicator(column))
    }

    #[inline(always)]
    fn string(&mut self, text: &Str, style: Style, column: usize) -> Result<()> {
        pay_for_text(text, self.out, self.meter)?;
        match style {
            Style::Plain => self.out.push_str(text),
            Style::Single => scalar::write_single_quoted(text, self.out),
            Style::Double => scalar::write_double_quoted(text, self.out),
            Style::Literal => self.literal(text, column + 2)?,
        }
        Ok(())
    }

    #[inline(never)]
    fn literal(&mut self, text: &str, column: usize) -> Result<()> {
        self.out.push_str(if text.starts_with([' ', '\n']) { "|2" } else { "|" });
        let body = text.strip_suffix('\n');
        self.out.push_str(match body {
            None => "-",
            Some(body) if body.is_empty() || body.ends_with('\n') => "+",
            Some(_) => "",
        });
        for line in body.unwrap_or(text).split('\n') {
            self.end_line()?;
            if !line.is_empty() {
                write_spaces(column, self.out);
                self.out.push_str(line);
            }
        }
        Ok(())
    }
}
