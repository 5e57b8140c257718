//! Pairs a ConfigMap or Secret whose name holds a hash of its content with the one that takes its place.
//!
//! `app-5f8d2c41be` gives way to `app-9a07e6d3c2` whenever a setting changes, and that is no deletion. ken cannot know
//! how a hash was made, and a wrong guess would hide a real deletion. So all of these must hold:
//!
//! - The names differ only in parts that look like hashes, and no other object on either side has such a name.
//! - The data differs, and has a key in common.
//! - Nothing on the new side still uses the old name.

use ken_object::Object;
use ken_object::json::{entries, name};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value as Json;

use super::Pair;

const SHORTEST_HASH: usize = 6;
/// A word is tried as a name between any two of its first dots. The limit keeps that linear.
const MOST_DOTS: usize = 8;
const DATA_FIELDS: [&str; 3] = ["data", "binaryData", "stringData"];

/// Joins each deletion and creation that together are a rename into one pair.
pub fn join(pairs: &mut Vec<Pair>) {
    let mut alike: FxHashMap<_, Vec<usize>> = FxHashMap::default();
    for (position, [old, new]) in pairs.iter().enumerate() {
        let Some(identity) = new.or(*old).map(Object::identity) else { continue };
        if identity.group.is_empty() && matches!(identity.kind, "ConfigMap" | "Secret") {
            alike
                .entry((identity.kind, identity.namespace, without_hashes(identity.name)))
                .or_default()
                .push(position);
        }
    }
    let mut renames = FxHashMap::default();
    for positions in alike.values() {
        // Deletions come before creations.
        if let [deleted, created] = positions[..]
            && let ([Some(old), None], [None, Some(new)]) = (pairs[deleted], pairs[created])
            && is_next_version(&old.data, &new.data)
        {
            renames.insert((deleted, created), name(&old.data));
        }
    }
    if renames.is_empty() {
        return;
    }
    let mut unused: FxHashSet<_> = renames.values().copied().collect();
    for object in pairs.iter().filter_map(|[_, new]| *new) {
        strike_used(&object.data, &mut unused);
    }
    for ((deleted, created), old_name) in renames {
        if unused.contains(old_name) {
            pairs[deleted][1] = pairs[created][1].take();
        }
    }
    pairs.retain(|pair| pair.iter().any(Option::is_some));
}

/// The old name, if [`join`] made this pair.
pub fn old_name<'a>(pair: Pair<'a>) -> Option<&'a str> {
    let [Some(old), Some(new)] = pair else { return None };
    Some(old.identity().name).filter(|old_name| *old_name != new.identity().name)
}

fn parts(name: &str) -> impl Iterator<Item = &str> {
    name.split(['-', '.'])
}

/// The parts of a name, with only its length for each that may be a hash.
fn without_hashes(name: &str) -> Vec<(&str, usize)> {
    parts(name).map(|part| (if may_be_hash(part) { "" } else { part }, part.len())).collect()
}

/// Hexadecimal, or without vowels, as the hashes of Kustomize and Kubernetes are.
fn may_be_hash(part: &str) -> bool {
    let is_hexadecimal = part.bytes().all(|byte| byte.is_ascii_hexdigit());
    let has_no_vowel = part.bytes().all(|byte| byte.is_ascii_alphanumeric() && !b"aeiou013".contains(&byte));
    part.len() >= SHORTEST_HASH && (is_hexadecimal || has_no_vowel)
}

fn is_next_version(old: &Json, new: &Json) -> bool {
    // Digits alone are a date or a count, and letters alone a word. So the old or the new hash must mix the two, as
    // real hashes nearly always do.
    let is_mixed = |part: &str| part.contains(char::is_numeric) && part.contains(char::is_alphabetic);
    let mut changed =
        parts(name(old)).zip(parts(name(new))).filter(|(before, after)| before != after).peekable();
    let has_new_hash =
        changed.peek().is_some() && changed.all(|(before, after)| is_mixed(before) || is_mixed(after));
    let shares_a_key =
        DATA_FIELDS.iter().any(|field| entries(&old[field]).any(|(key, _)| new[field].get(key).is_some()));
    has_new_hash && shares_a_key && DATA_FIELDS.iter().any(|field| old[field] != new[field])
}

/// Takes out of `names` each one that `value` mentions, even inside a text such as `--config=shop/app-5f8d2c41be`.
fn strike_used(value: &Json, names: &mut FxHashSet<&str>) {
    match value {
        Json::String(text) => strike_mentioned(text, names),
        Json::Array(items) => items.iter().for_each(|item| strike_used(item, names)),
        Json::Object(fields) => {
            for (key, field) in fields {
                strike_mentioned(key, names);
                strike_used(field, names);
            }
        }
        _ => {}
    }
}

fn strike_mentioned(text: &str, names: &mut FxHashSet<&str>) {
    let is_of_name = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '-' | '.');
    for word in text.split(|letter| !is_of_name(letter)) {
        // A dot may be a part of the name, or lead to a key or a namespace, as in `app-5f8d2c41be.shop`.
        let dots = word.match_indices('.').map(|(at, _)| at).take(MOST_DOTS);
        for start in dots.clone().map(|at| at + 1).chain([0]) {
            for end in dots.clone().chain([word.len()]).filter(|end| *end > start) {
                names.remove(&word[start..end]);
            }
        }
    }
}
