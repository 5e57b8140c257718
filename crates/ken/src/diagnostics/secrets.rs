//! Keeps a Secret's values out of diagnostics.
//!
//! A fault can come before any object exists, as a syntax or type error does. So the source is read as
//! text: KCL and YAML both indent a Secret's values below `data` or `stringData`.

use ken_source::{Diagnostic, SourceMap};

use super::place::Place;

/// How far from a line to look for what encloses it, in bytes.
const REACH: usize = 64 << 10;

/// What was found, unless that could be a Secret's value.
pub fn found<'a>(diagnostic: &'a Diagnostic, sources: &SourceMap) -> Option<&'a str> {
    let found = diagnostic.found.as_deref()?;
    let is_type_name = found.chars().all(|character| character.is_ascii_lowercase() || character == ' ')
        && ["int", "integer", "float", "number", "bool", "boolean", "str", "string", "list", "dict", "map"]
            .contains(&found.rsplit(' ').next().unwrap_or(found));
    let is_secret = || Place::of(diagnostic.span(), sources).is_some_and(|place| holds_secret(&place));
    (is_type_name || !is_secret()).then_some(found)
}

/// Whether the line on which `span` starts looks like part of a Secret's values.
pub fn is_secret(span: ken_source::Span, sources: &SourceMap) -> bool {
    Place::of(span, sources).is_some_and(|place| holds_secret(&place))
}

/// Whether the line of `place` looks like part of a Secret's values.
pub fn holds_secret(place: &Place) -> bool {
    let (text, line) = (place.file.text(), place.line());
    let from = text.floor_char_boundary(place.bytes.start.saturating_sub(REACH));
    let to = text.floor_char_boundary(place.bytes.start + REACH);
    let (mut indent, mut below_data, mut object_start) = (usize::MAX, false, line.end.min(to));
    let mut cursor = object_start;
    for above in text[from..cursor].rsplit('\n') {
        let start = cursor - above.len();
        cursor = start.saturating_sub(1);
        if above.trim().is_empty() || indentation(above) >= indent {
            continue;
        }
        indent = indentation(above);
        if sets(above, "stringData") {
            return true;
        }
        if sets(above, "data") {
            (below_data, object_start) = (true, start);
        }
    }
    below_data && names_secret(&text[from..object_start], &text[object_start..to])
}

/// Whether the object around the line that starts `after` is a Secret, by its kind or its schema.
fn names_secret(before: &str, after: &str) -> bool {
    let indent = indentation(after);
    let is_inside =
        |line: &&str| line.trim().is_empty() || indentation(line) >= indent && !line.starts_with("---");
    let says_secret = |line: &str| line.contains("Secret") && indentation(line) <= indent;
    let opening = before.lines().rev().find(|line| !is_inside(line));
    let mut siblings = before.lines().rev().take_while(is_inside).chain(after.lines().take_while(is_inside));
    opening.is_some_and(says_secret) || siblings.any(says_secret)
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

/// Whether `line` has `key` as a whole word that a value or a nested key follows.
fn sets(line: &str, key: &str) -> bool {
    line.match_indices(key).any(|(at, _)| {
        let rest = line[at + key.len()..].trim_start_matches(['"', '\'', ' ']);
        !line[..at].ends_with(|before: char| before.is_alphanumeric() || before == '_')
            && rest.starts_with([':', '=', '.', '|', '[', '+'])
    })
}
