//! The one place that knows which values are secret. `docs/secrets.md` has the rules as a user sees them.
//!
//! | File | What it answers |
//! |---|---|
//! | `names`, `values` | Does this name call for a secret? Can this value be one? |
//! | `fields`, `references` | Is this field of an object secret, or does it only point to a secret? |
//! | `shapes` | Which parts of a text are secret, going by the text alone? |
//! | `builder`, `known` | Which secret values are there, and where does a text hold a copy of one? |
//! | `source`, `excerpts` | Which lines of source may be quoted, and how much of them? |
//! | `diagnostics` | How does an error lose its secrets? |
//!
//! A mask is the same for every value. A digest, however short or salted, would let a reader test guesses.

mod builder;
mod clues;
mod diagnostics;
mod encoded;
mod excerpts;
mod fields;
mod known;
mod names;
mod references;
mod shapes;
mod source;
mod values;

use std::ops::Range;

use ken_source::FieldPath;
use rustc_hash::FxHashSet;
use serde_json::Value as Json;

pub use self::builder::SecretsBuilder;
pub use self::excerpts::{Excerpts, shows_only};
use self::fields::Field;
use self::known::Known;
use self::names::Secrecy;
pub use self::source::SourceSecrets;
use crate::Object;

/// What stands in for a secret value.
pub const MASK: &str = "(secret)";

/// Masks secrets: by their names, by their shapes, and as copies of the values that it was built from.
pub struct Secrets {
    known: Known,
    /// What Secrets and their keys are called. A field such as `authSecret` that holds one of these is a reference.
    secret_names: FxHashSet<String>,
    /// The sorted offsets at which secret fields were set.
    places: Vec<u32>,
}

impl Secrets {
    /// The secrets of `objects`. For a comparison, give the objects of both sides.
    pub fn of<'a>(objects: impl IntoIterator<Item = &'a Object>) -> Secrets {
        let mut builder = SecretsBuilder::default();
        for object in objects {
            builder.add_object(object);
        }
        builder.build()
    }

    /// An object's data in the same shape, with [`MASK`] for each secret value or secret part of a text.
    pub fn mask(&self, data: &Json) -> Json {
        self.masked(Field::root(data), &mut Vec::new())
    }

    /// The part of [`Secrets::mask`] at `path`.
    pub fn mask_at(&self, data: &Json, path: &FieldPath) -> Json {
        self.split_at(data, path).0
    }

    /// As [`Secrets::mask_at`], with the text behind each mask, in order. Those are to compare, never to show.
    pub fn split_at(&self, data: &Json, path: &FieldPath) -> (Json, Vec<String>) {
        let mut hidden = Vec::new();
        let masked = self.masked(Field::root(data).follow(path), &mut hidden);
        (masked, hidden)
    }

    /// A map's key as [`Secrets::mask`] shows it. A key of letters alone stays, as it may be a field's name.
    pub fn mask_key(&self, key: &str) -> String {
        if key.bytes().all(|byte| byte.is_ascii_alphabetic()) { key.to_owned() } else { self.scrub(key) }
    }

    /// Whether `text` is a secret value, or holds one.
    pub fn is_in(&self, text: &str) -> bool {
        self.known.is_short_value(text) || !self.find(text).is_empty()
    }

    /// `text` with [`MASK`] for each copy of a secret value, and for each part that has the shape of one.
    pub fn scrub(&self, text: &str) -> String {
        masked(text, &self.find(text))
    }

    /// As [`Secrets::scrub`], and a short value, such as a PIN, is masked where it is a word of its own.
    pub fn scrub_words(&self, text: &str) -> String {
        masked(text, &merged([self.find(text), self.known.find_short(text)].concat()))
    }

    fn find(&self, text: &str) -> Vec<Range<usize>> {
        merged([self.known.find(text), shapes::find(text)].concat())
    }

    fn masked(&self, field: Field<'_>, hidden: &mut Vec<String>) -> Json {
        match field.value {
            Json::Object(fields) => fields
                .iter()
                .map(|(key, value)| (self.mask_key(key), self.masked(field.entry(key, value), hidden)))
                .collect(),
            Json::Array(items) => {
                (0..items.len()).map(|index| self.masked(field.item(index), hidden)).collect()
            }
            _ => self.masked_scalar(field, hidden),
        }
    }

    fn masked_scalar(&self, field: Field<'_>, hidden: &mut Vec<String>) -> Json {
        let Some(text) = field.text() else { return field.value.clone() };
        let is_secret_name = field.secrecy.may_be_a_name() && self.secret_names.contains(&*text);
        if field.secrecy.covers(&text) && !is_secret_name {
            hidden.push(text.into_owned());
            return MASK.into();
        }
        let parts = if field.is_type() { Vec::new() } else { self.find(&text) };
        if parts.is_empty() {
            return field.value.clone();
        }
        hidden.extend(parts.iter().map(|part| text[part.clone()].to_owned()));
        masked(&text, &parts).into()
    }
}

/// Whether `text` holds a secret, or so much as names one. Ask this of text that nothing more is known of, such as
/// YAML that cannot be read, or the code that fetched a value.
pub fn may_hold_secret(text: &str) -> bool {
    let mut words = text.split(|character: char| !character.is_alphanumeric() && !"_-".contains(character));
    words.any(|word| Secrecy::of_name(word) >= Secrecy::Doubtful) || !shapes::find(text).is_empty()
}

/// `ranges` in order, with those that overlap or touch joined.
fn merged(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    ranges
}

/// `text` with [`MASK`] for each of `parts`, which are [`merged`].
fn masked(text: &str, parts: &[Range<usize>]) -> String {
    let mut shown = String::with_capacity(text.len());
    let mut copied = 0;
    for part in parts {
        shown.extend([&text[copied..part.start], MASK]);
        copied = part.end;
    }
    shown + &text[copied..]
}
