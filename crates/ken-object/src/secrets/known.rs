//! Finds copies of known secret values in other text: plain, escaped, cut short, or inside base64.

use std::fmt::Write;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind, BuildError};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use rustc_hash::FxHashSet;
use serde_json::Value as Json;

use super::{encoded, merged};

/// A shorter value, such as `true` or `5432`, turns up in other text by chance.
const SHORTEST_COPY: usize = 6;

/// A longer value is searched for in pieces, which bounds the work for each byte of a text.
const LONGEST_PIECE: usize = 256;

/// As a value, each of these is a stand-in or the name of a key. As a copy, each would be found in many names.
const STAND_INS: [&str; 6] = ["credentials", "default", "kubeconfig", "password", "secret", "username"];

/// Secret values, in each form in which a text may hold them.
#[derive(Default)]
pub struct Values(FxHashSet<String>);

impl Values {
    /// Adds `value`, and what it stands for if it is base64.
    pub fn add(&mut self, value: &str) {
        self.add_forms(value);
        if let Some(decoded) = BASE64.decode(value).ok().and_then(|bytes| String::from_utf8(bytes).ok()) {
            self.add_forms(&decoded);
        }
    }

    /// Drops the values that are in `shown`.
    pub fn remove(&mut self, shown: &FxHashSet<String>) {
        self.0.retain(|value| !shown.contains(value));
    }

    fn add_forms(&mut self, value: &str) {
        self.0.extend(value.lines().map(|line| line.trim().to_owned()));
        // A longer value is found by decoding the text, in any alignment.
        if value.len() < SHORTEST_COPY {
            self.0.insert(BASE64.encode(value));
        }
        // Messages cut a text at 60 characters or at 80 bytes, and quote it with escapes.
        let sixtieth = value.char_indices().nth(60).map_or(value.len(), |(offset, _)| offset);
        for end in [sixtieth, value.floor_char_boundary(80), value.len()] {
            let start = &value[..end];
            for quoted in [format!("{start:?}"), Json::from(start).to_string()] {
                self.0.insert(quoted[1..quoted.len() - 1].trim().to_owned());
            }
        }
        if !value.trim().contains('\n') {
            self.0.extend([percent_encoded(value), value.replace('\'', "''")]);
        }
    }
}

/// Searches for all of some [`Values`] at once, in one pass over a text.
pub struct Known {
    /// None if there are none. An error if there are too many to search for, and then all text is suspect.
    long: Option<Result<AhoCorasick, BuildError>>,
    short: FxHashSet<String>,
}

impl Known {
    pub fn new(values: Values) -> Known {
        let values =
            values.0.into_iter().filter(|value| !value.trim().is_empty() && !STAND_INS.contains(&&**value));
        let (long, short): (FxHashSet<_>, _) = values.partition(|value| value.len() >= SHORTEST_COPY);
        let pieces: FxHashSet<&str> = long.iter().flat_map(|value| pieces(value)).collect();
        // A DFA would take hundreds of bytes for each byte of a value.
        let build = || AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(pieces);
        Known { long: (!long.is_empty()).then(build), short }
    }

    /// Whether `text` is a value that is too short to search for.
    pub fn is_short_value(&self, text: &str) -> bool {
        self.short.contains(text)
    }

    /// The copies in `text`. Base64 that holds a copy counts as a whole.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let long = match &self.long {
            Some(Ok(long)) if text.len() >= SHORTEST_COPY => long,
            Some(Err(_)) => return std::iter::once(0..text.len()).collect(),
            _ => return Vec::new(),
        };
        let mut copies: Vec<Range<usize>> = Vec::new();
        // Matches come in the order of their ends, so each can only swallow the last ones.
        for found in long.find_overlapping_iter(text) {
            let mut start = found.start();
            while let Some(last) = copies.pop_if(|last| start <= last.end) {
                start = start.min(last.start);
            }
            copies.push(start..found.end());
        }
        let holds_copy =
            |run: &Range<usize>| encoded::readings(&text[run.clone()]).any(|bytes| long.is_match(&bytes));
        copies.extend(encoded::runs(text).into_iter().filter(holds_copy));
        merged(copies)
    }

    /// The short values that are words of their own in `text`.
    pub fn find_short(&self, text: &str) -> Vec<Range<usize>> {
        if self.short.is_empty() {
            return Vec::new();
        }
        // A value may hold punctuation itself, or stand next to it.
        let between_quotes = words(text, |character| character.is_whitespace() || "\"'`".contains(character));
        let between_punctuation = words(text, |character| !character.is_alphanumeric());
        between_quotes
            .chain(between_punctuation)
            .filter(|word| self.short.contains(&text[word.clone()]))
            .collect()
    }
}

/// Pieces that cover `value`. The last overlaps the one before it, so that none is short.
fn pieces(value: &str) -> impl Iterator<Item = &str> {
    let last_start = value.len().saturating_sub(LONGEST_PIECE);
    let starts = (0..last_start).step_by(LONGEST_PIECE).chain([last_start]);
    starts.map(|start| {
        &value[value.floor_char_boundary(start)..value.floor_char_boundary(start + LONGEST_PIECE)]
    })
}

fn words(text: &str, is_gap: fn(char) -> bool) -> impl Iterator<Item = Range<usize>> {
    let mut next = 0;
    text.split_inclusive(is_gap).map(move |piece| {
        let start = next;
        next += piece.len();
        start..start + piece.trim_end_matches(is_gap).len()
    })
}

fn percent_encoded(value: &str) -> String {
    let mut encoded = String::with_capacity(value.len());
    for byte in value.bytes() {
        if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) {
            encoded.push(char::from(byte));
        } else {
            let _ = write!(encoded, "%{byte:02X}");
        }
    }
    encoded
}
