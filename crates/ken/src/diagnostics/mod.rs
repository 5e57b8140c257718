//! Diagnostics as text for people, and as JSON, SARIF and GitHub annotations for machines.
//!
//! Each format prints a diagnostic only as [`SourceSecrets`] has masked it, so no host has to think of that.

mod excerpt;
mod github;
mod json;
mod place;
mod sarif;
mod text;

use std::borrow::Cow;

pub use github::github;
pub use json::json;
pub use ken_object::SourceSecrets;
use ken_source::{Diagnostic, SourceMap};
pub use sarif::sarif;
pub use text::{Style, text};

/// Each of `diagnostics` without its secrets.
fn masked(diagnostics: &[Diagnostic], sources: &SourceMap) -> impl Iterator<Item = Diagnostic> {
    let mut secrets = SourceSecrets::new(sources);
    diagnostics.iter().map(move |diagnostic| secrets.mask(diagnostic))
}

/// What every format says below the message, as a name and its text.
fn details(diagnostic: &Diagnostic) -> Vec<(&'static str, Cow<'_, str>)> {
    let fields = [
        ("path", diagnostic.path.as_ref().map(|path| Cow::from(path.to_string()))),
        ("expected", diagnostic.expected.as_ref().map(Cow::from)),
        ("found", diagnostic.found.as_ref().map(Cow::from)),
    ];
    let fields = fields.into_iter().filter_map(|(name, text)| Some((name, text?)));
    let suggestion = diagnostic.suggestion.iter().map(|name| format!("did you mean `{name}`?").into());
    let hints = diagnostic.hints.iter().map(Cow::from);
    fields.chain(suggestion.chain(hints).map(|hint| ("help", hint))).collect()
}

/// The message, the first label and the details, for formats that have one field for all of them.
fn summary(diagnostic: &Diagnostic) -> String {
    let mut lines = vec![diagnostic.message.clone()];
    lines
        .extend(diagnostic.labels.first().map(|label| label.message.clone()).filter(|text| !text.is_empty()));
    lines.extend(details(diagnostic).into_iter().map(|(name, text)| format!("{name}: {text}")));
    lines.join("\n")
}

fn severity(diagnostic: &Diagnostic) -> &'static str {
    if diagnostic.is_error() { "error" } else { "warning" }
}

/// `text` with a visible stand-in for each character that could steer a terminal or reorder a line.
/// Line feeds and tabs stay.
pub fn harmless(text: &str) -> Cow<'_, str> {
    if text.chars().all(|character| stand_in(character) == character) {
        return Cow::Borrowed(text);
    }
    text.chars().map(stand_in).collect()
}

fn stand_in(character: char) -> char {
    const CONTROL_PICTURES: u32 = 0x2400;
    match character {
        '\n' | '\t' => character,
        '\0'..' ' => {
            char::from_u32(CONTROL_PICTURES + character as u32).unwrap_or(char::REPLACEMENT_CHARACTER)
        }
        '\u{7f}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
            char::REPLACEMENT_CHARACTER
        }
        _ => character,
    }
}
