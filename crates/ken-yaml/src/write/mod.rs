//! Writes YAML in the layout of Kubernetes' own tools, so that files saved from `crossplane render` or
//! `kustomize build` still compare equal.

mod scalar;

use std::fmt::Write;

use serde_json::{Map, Number, Value as Json};

use self::scalar::{Style, escaped, style_of};

/// A line is folded at the first space past this column.
const WIDTH: usize = 80;
/// In bytes. A longer key is written after a `?`.
const LONGEST_KEY: usize = 128;

/// Each document after a `---`.
pub fn stream<'a>(documents: impl IntoIterator<Item = &'a Json>) -> String {
    let mut writer = Writer::default();
    for document in documents {
        writer.put("---\n");
        writer.value(document, 0);
        writer.new_line(0);
    }
    writer.out
}

#[derive(Default)]
struct Writer {
    out: String,
    column: usize,
}

impl Writer {
    fn put(&mut self, text: &str) {
        self.out.push_str(text);
        self.column = match text.rsplit_once('\n') {
            Some((_, last)) => last.chars().count(),
            None => self.column + text.chars().count(),
        };
    }

    fn new_line(&mut self, indent: usize) {
        if self.column > 0 {
            self.out.push('\n');
        }
        self.out.extend(std::iter::repeat_n(' ', indent));
        self.column = indent;
    }

    /// Writes from where the line is. Later lines start at `indent`.
    fn value(&mut self, value: &Json, indent: usize) {
        match value {
            Json::Object(fields) if !fields.is_empty() => self.map(fields, indent),
            Json::Array(items) if !items.is_empty() => {
                for (position, item) in items.iter().enumerate() {
                    if position > 0 {
                        self.new_line(indent);
                    }
                    self.put("- ");
                    self.value(item, indent + 2);
                }
            }
            Json::String(text) => self.text(text, Some(indent)),
            Json::Number(number) => self.put(&number_text(number)),
            other => self.put(&other.to_string()),
        }
    }

    fn map(&mut self, fields: &Map<String, Json>, indent: usize) {
        let mut entries: Vec<_> = fields.iter().collect();
        entries.sort_by_cached_key(|(key, _)| natural_order(key));
        for (position, (key, value)) in entries.into_iter().enumerate() {
            if position > 0 {
                self.new_line(indent);
            }
            let is_simple = key.len() <= LONGEST_KEY && !key.contains(['\n', '\r']);
            if is_simple {
                self.text(key, None);
            } else {
                self.put("? ");
                self.text(key, Some(indent + 2));
                self.new_line(indent);
            }
            self.put(":");
            let is_list = value.as_array().is_some_and(|items| !items.is_empty());
            let is_map = value.as_object().is_some_and(|fields| !fields.is_empty());
            let inner = if is_simple && is_list { indent } else { indent + 2 };
            if is_simple && (is_list || is_map) {
                self.new_line(inner)
            } else {
                self.put(" ")
            }
            self.value(value, inner);
        }
    }

    /// Without an `indent`, it stays on one line.
    fn text(&mut self, text: &str, indent: Option<usize>) {
        match (style_of(text), indent) {
            (Style::Plain, _) => self.folded(text, "", indent),
            (Style::Single, _) => self.folded(&text.replace('\'', "''"), "'", indent),
            (Style::Literal, Some(indent)) => self.literal(text, indent),
            (Style::Double | Style::Literal, _) => self.folded(&escaped(text), "\"", indent),
        }
    }

    fn folded(&mut self, text: &str, quote: &str, indent: Option<usize>) {
        self.put(quote);
        let mut done = 0;
        for (at, _) in text.match_indices(' ') {
            self.put(&text[done..at]);
            done = at + 1;
            let is_inner = at > 0 && done < text.len() && !text[..at].ends_with(' ');
            let is_doubled = text[done..].starts_with(' ');
            match indent.filter(|_| self.column > WIDTH && is_inner && (quote == "\"" || !is_doubled)) {
                Some(indent) => {
                    self.new_line(indent);
                    self.put(if is_doubled { "\\" } else { "" });
                }
                None => self.put(" "),
            }
        }
        self.put(&text[done..]);
        self.put(quote);
    }

    fn literal(&mut self, text: &str, indent: usize) {
        self.put(if text.starts_with([' ', '\n']) { "|2" } else { "|" });
        self.put(match text.strip_suffix('\n') {
            None => "-\n",
            Some(rest) if rest.is_empty() || rest.ends_with('\n') => "+\n",
            Some(_) => "\n",
        });
        for line in text.split_inclusive('\n') {
            self.new_line(if line == "\n" { 0 } else { indent });
            self.put(line);
        }
    }
}

/// Signs come before numbers, and those before letters. `zone2` comes before `zone10`.
fn natural_order(key: &str) -> Vec<(u8, u128, usize)> {
    let mut parts: Vec<(u8, u128, usize)> = Vec::with_capacity(key.len());
    for character in key.chars() {
        match (character.to_digit(10).map(u128::from), parts.last_mut()) {
            (Some(digit), Some((1, number, length))) => {
                (*number, *length) = (number.saturating_mul(10).saturating_add(digit), *length + 1);
            }
            (Some(digit), _) => parts.push((1, digit, 1)),
            (None, _) => parts.push((if character.is_alphabetic() { 2 } else { 0 }, character.into(), 0)),
        }
    }
    parts
}

/// A fraction gets the digits of Go's `%g`.
fn number_text(number: &Number) -> String {
    let Some(float) = number.as_f64().filter(|_| number.is_f64()) else { return number.to_string() };
    let scientific = format!("{float:e}");
    let (digits, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    let exponent: i32 = exponent.parse().unwrap_or_default();
    let is_integer = float.fract() == 0.0 && float >= i64::MIN as f64 && float < u64::MAX as f64;
    if is_integer || (-4..6).contains(&exponent) {
        return float.to_string();
    }
    let mut text = digits.to_owned();
    let _ = write!(text, "e{exponent:+03}");
    text
}
