//! The parts of a text that are secret going by the text alone. Each search is one pass over the text.

mod extent;
mod nested;
mod patterns;
pub mod settings;

use std::ops::Range;

pub use self::extent::closing_quote;
use super::{encoded, merged};

/// Less base64 than this cannot hold a name and a value.
const SHORTEST_ENCODED: usize = 16;

/// The secret parts of `text`, in order.
pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut parts = find_apart_from_settings(text);
    parts.extend(secret_settings(text));
    merged(parts)
}

/// The parts that are secret whatever they are called. Base64 of a text with a secret part counts as a whole.
pub fn find_apart_from_settings(text: &str) -> Vec<Range<usize>> {
    let mut parts = patterns::find(text);
    if text.len() >= SHORTEST_ENCODED {
        parts.extend(encoded::runs(text).into_iter().filter(|run| encodes_secret(&text[run.clone()])));
    }
    parts
}

fn secret_settings(text: &str) -> impl Iterator<Item = Range<usize>> {
    let settings = settings::find(text, None).into_iter();
    settings.filter(|found| found.secrecy.covers(&text[found.range.clone()])).map(|found| found.range)
}

fn encodes_secret(run: &str) -> bool {
    if run.len() < SHORTEST_ENCODED || !run.bytes().any(|byte| byte.is_ascii_uppercase()) {
        return false;
    }
    let decoded = encoded::readings(run).next().and_then(|bytes| String::from_utf8(bytes).ok());
    decoded.is_some_and(|decoded| {
        !patterns::find(&decoded).is_empty() || secret_settings(&decoded).next().is_some()
    })
}
