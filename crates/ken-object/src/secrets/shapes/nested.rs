//! The values in a map or a list that is secret as a whole, in text. Its keys stay readable, and so do details
//! such as the `name` of a Secret.

use std::ops::Range;

use super::extent::{self, Line};
use super::settings::Setting;
use crate::secrets::names::{self, Secrecy};

/// The values in `region` of `text`, whose name has this `secrecy`.
pub fn values(text: &str, region: Range<usize>, secrecy: Secrecy) -> Vec<Setting> {
    let text = &text[..region.end];
    let has_selector = is_selector(&text[region.start..]);
    let of_entry = |key: &str| match Secrecy::of_name(key) {
        _ if secrecy == Secrecy::Data => Secrecy::Data,
        _ if key == "key" && has_selector => Secrecy::Reference,
        own if own == Secrecy::Reference || own >= Secrecy::Credential => own,
        _ if names::is_detail(key) => Secrecy::Key,
        _ => Secrecy::Likely,
    };
    let mut found = Vec::new();
    let mut current = of_entry("");
    let mut offset = region.start;
    while let Some(&byte) = text.as_bytes().get(offset) {
        let is_dash = text.as_bytes()[offset..].starts_with(b"- ");
        if is_dash || byte.is_ascii_whitespace() || b",{}[]".contains(&byte) {
            if b",\n".contains(&byte) {
                current = of_entry("");
            }
            offset += 1;
        } else if let Some((key, end)) = key_at(text, offset) {
            current = of_entry(key);
            offset = end;
        } else {
            let (range, end) = value_at(text, offset);
            found.extend((!range.is_empty()).then_some(Setting { range, secrecy: current }));
            offset = end;
        }
    }
    found
}

/// Whether `region` is one map that names a Secret, so that its `key` is a key in that.
fn is_selector(region: &str) -> bool {
    let is_list = region.trim_start().starts_with(['[', '-']);
    !is_list && region.contains("name") || region.contains("Name") || region.contains("Ref")
}

/// The key that starts at `start`, if one does, and the offset after its separator.
fn key_at(text: &str, start: usize) -> Option<(&str, usize)> {
    let (key, end) = if text[start..].starts_with(['"', '\'']) {
        let close = extent::closing_quote(text, start)?;
        (&text[start + 1..close], close + 1)
    } else {
        let end = extent::name_end(text, start);
        (&text[start..end], end)
    };
    let after = &text[end..];
    let is_quoted = end - start > key.len();
    let separators: &[&str] =
        if is_quoted { &[":", " :", " =", "="] } else { &[": ", ":\n", ":\r", " = ", "=\"", "='"] };
    let separator = separators.iter().find(|separator| after.starts_with(**separator))?;
    (!key.is_empty()).then(|| (key, end + separator.trim_end_matches(['"', '\'', '\n']).len()))
}

/// The value that starts at `start`, without its quotes, and the offset after it.
fn value_at(text: &str, start: usize) -> (Range<usize>, usize) {
    let rest = &text[start..];
    if let Some(quotes) = ["\"\"\"", "'''"].iter().find(|quotes| rest.starts_with(**quotes)) {
        let close = rest[3..].find(quotes).map_or(text.len(), |length| start + 3 + length);
        return (start + 3..close, text.len().min(close + 3));
    }
    if rest.starts_with(['"', '\'']) {
        let close = extent::closing_quote(text, start).unwrap_or(text.len());
        return (start + 1..close, text.len().min(close + 1));
    }
    let is_template = rest.starts_with("${");
    let ends = |character: char| character == '\n' || !is_template && ",}]".contains(character);
    let value = rest[..rest.find(ends).unwrap_or(rest.len())].trim_end_matches([' ', '\t', '\r']);
    let end = start + value.len();
    if extent::is_block_header(value) && text[end..].trim_start_matches([' ', '\r']).starts_with('\n') {
        let line = Line::at(text, start);
        let indent = text[line.start..].len() - text[line.start..].trim_start_matches([' ', '-']).len();
        let end = extent::block_end(
            text,
            line.end,
            indent.saturating_sub(usize::from(line.start + indent == start)),
            false,
        );
        return (end - text[line.end..end].trim_start().len()..end, end);
    }
    (start..end, end)
}
