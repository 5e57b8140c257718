//! Values as lines of a diff.

use serde_json::Value as Json;

use crate::diff::compare::align;

/// Unchanged lines that are shown on each side of a changed one.
const CONTEXT: usize = 2;

/// A value as YAML, with `sign` before each line.
pub fn marked(sign: char, value: &Json) -> impl Iterator<Item = String> {
    yaml(value).into_iter().map(move |line| format!("{sign} {line}"))
}

fn yaml(value: &Json) -> Vec<String> {
    let mut lines = Vec::new();
    let mut hang = |head: String, inner: &Json, starts_below: bool| {
        let mut below = yaml(inner).into_iter();
        let first = if starts_below { None } else { below.next() };
        lines.push(first.map_or(head.clone(), |first| format!("{head} {first}")));
        lines.extend(below.map(|line| format!("  {line}")));
    };
    match value {
        Json::Object(fields) if !fields.is_empty() => {
            fields.iter().for_each(|(key, field)| hang(format!("{}:", scalar(key)), field, has_parts(field)));
        }
        Json::Array(items) if !items.is_empty() => {
            items.iter().for_each(|item| hang("-".to_owned(), item, false))
        }
        Json::String(text) if text.trim_end().contains('\n') => {
            lines.push(if text.ends_with('\n') { "|" } else { "|-" }.to_owned());
            lines.extend(text.split_terminator('\n').map(str::to_owned));
        }
        Json::String(text) => lines.push(scalar(text)),
        _ => lines.push(value.to_string()),
    }
    lines
}

fn has_parts(value: &Json) -> bool {
    value.as_object().is_some_and(|parts| !parts.is_empty())
        || value.as_array().is_some_and(|parts| !parts.is_empty())
}

/// A text as a YAML scalar. It is quoted if it could pass for another type, or if its ends would not show.
fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(|first: char| first.is_alphanumeric() || "/({".contains(first))
        && !text.ends_with(char::is_whitespace)
        && !text.contains(|character: char| character.is_control() || character == '"')
        && !text.contains(": ")
        && text.parse::<f64>().is_err()
        && !["true", "false", "null", "{}"].contains(&text);
    if is_plain { text.to_owned() } else { Json::from(text).to_string() }
}

/// The changed lines of a text, with some context around them.
pub fn line_diff(old: &str, new: &str) -> Vec<String> {
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let stretches: Vec<_> =
        align(&old, &new).into_iter().filter(|stretch| stretch.1.len() + stretch.2.len() > 0).collect();
    let mut lines = Vec::new();
    for (position, (is_same, before, after)) in stretches.iter().cloned().enumerate() {
        if !is_same {
            lines.extend(old[before].iter().map(|line| signed('-', line)));
            lines.extend(new[after].iter().map(|line| signed('+', line)));
            continue;
        }
        let head = if position == 0 { 0 } else { CONTEXT };
        let tail = if position + 1 == stretches.len() { 0 } else { CONTEXT };
        let same = &old[before];
        for (at, line) in same.iter().enumerate() {
            if at < head || at + tail >= same.len() {
                lines.push(format!("  {}", line.trim_end_matches('\n')));
            } else if at == head {
                lines.push("  ...".to_owned());
            }
        }
    }
    lines
}

fn signed(sign: char, line: &str) -> String {
    match line.strip_suffix('\n') {
        Some(content) => format!("{sign} {content}"),
        None => format!("{sign} {line}  (no line break)"),
    }
}
