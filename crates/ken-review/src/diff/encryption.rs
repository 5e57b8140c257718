//! Compares objects that SOPS encrypted, without their keys.
//!
//! `sops edit` keeps the ciphertext of each value that stays, so there a new ciphertext means a new value. Encrypting a
//! file anew changes every ciphertext, and then only a value's type and length can tell that it has changed.

use ken_object::sops::{self, BLOCK, Ciphertext};
use ken_object::{MASK, Object, json};
use ken_source::{FieldPath, SourceMap};
use serde_json::{Map, Value as Json};

use super::{Change, Pair};

/// The fields of the `sops` block that change without saying anything of the object or its readers.
const NOISE: [&str; 5] = ["mac", "lastmodified", "version", "enc", "created_at"];
const ENCRYPTED_ANEW: &str = "encrypted anew, so the encrypted values may have changed";

/// A pair of objects without what is only noise of their encryption.
pub struct Readable {
    sides: [Option<Object>; 2],
    /// The changes of the encryption itself, which the two sides no longer show.
    pub changes: Vec<Change>,
}

impl Readable {
    /// None if neither side is encrypted.
    pub fn of(pair: Pair<'_>, sources: &SourceMap) -> Option<Readable> {
        if !pair.iter().flatten().any(|object| sops::is_encrypted(&object.data)) {
            return None;
        }
        let [Some(old), Some(new)] = pair else {
            return Some(Readable { sides: pair.map(|side| side.map(alone)), changes: Vec::new() });
        };
        let mut sides = [old, new].map(without_block);
        let mut changes = changed_settings(old, new, sources);
        if !shares_data_key(&old.data, &new.data) && carry_over(&new.data, &mut sides[0].data) {
            changes.push(change(new, "mac", [None, Some(ENCRYPTED_ANEW.into())], sources));
        }
        Some(Readable { sides: sides.map(Some), changes })
    }

    /// The two sides, as a diff compares them.
    pub fn pair(&self) -> Pair<'_> {
        self.sides.each_ref().map(Option::as_ref)
    }
}

/// An object that is created or deleted. Even its name may be ciphertext.
fn alone(object: &Object) -> Object {
    let mut data = object.data.clone();
    for (path, _) in sops::ciphertexts(&object.data) {
        json::replace(&mut data, path.steps(), MASK.into());
    }
    data[BLOCK] = settings(&object.data).into();
    object.holding(data)
}

fn without_block(object: &Object) -> Object {
    let mut data = object.data.clone();
    if sops::is_encrypted(&data) {
        json::remove(&mut data, &[BLOCK]);
    }
    object.holding(data)
}

/// Who can decrypt `data`, and which of its values are encrypted.
fn settings(data: &Json) -> Map<String, Json> {
    if sops::is_encrypted(data) { without_noise(&data[BLOCK]) } else { Map::new() }
}

/// Older releases of SOPS also list each kind of key that is not used.
fn without_noise(block: &Json) -> Map<String, Json> {
    let is_unused = |value: &Json| value.is_null() || value.as_array().is_some_and(Vec::is_empty);
    let kept =
        json::entries(block).filter(|(key, value)| !NOISE.contains(&key.as_str()) && !is_unused(value));
    let cleaned = |value: &Json| match value {
        Json::Array(keys) => keys.iter().map(|key| Json::from(without_noise(key))).collect(),
        _ => value.clone(),
    };
    kept.map(|(key, value)| (key.clone(), cleaned(value))).collect()
}

fn changed_settings(old: &Object, new: &Object, sources: &SourceMap) -> Vec<Change> {
    let before = settings(&old.data);
    let after = settings(&new.data);
    let keys = before.keys().filter(|key| !after.contains_key(*key)).chain(after.keys());
    let changed = keys.filter(|key| before.get(*key) != after.get(*key));
    let mut changes = Vec::new();
    for key in changed {
        let told = |holder, sides| change(holder, key, sides, sources);
        let sides = [before.get(key), after.get(key)];
        let [was, is] = sides.map(|side| side.map_or(&[][..], json::list));
        if was.is_empty() && is.is_empty() {
            changes
                .push(told(if sides[1].is_some() { new } else { old }, sides.map(Option::<&Json>::cloned)));
        }
        let removed = was.iter().filter(|recipient| !is.contains(recipient));
        changes.extend(removed.map(|recipient| told(old, [Some(recipient.clone()), None])));
        let added = is.iter().filter(|recipient| !was.contains(recipient));
        changes.extend(added.map(|recipient| told(new, [None, Some(recipient.clone())])));
    }
    changes
}

fn change(holder: &Object, key: &str, [old, new]: [Option<Json>; 2], sources: &SourceMap) -> Change {
    let path = FieldPath::from([BLOCK, key]);
    let is_of_values = key == "mac";
    Change {
        path: if is_of_values { BLOCK.to_owned() } else { path.to_string() },
        pointer: format!("/{BLOCK}/{}", key.replace('~', "~0").replace('/', "~1")),
        old,
        new,
        is_description: false,
        secret: is_of_values,
        secret_changes: Vec::new(),
        source: sources.locate(holder.place_of(&path).start),
        origins: Vec::new(),
        excerpt: None,
    }
}

/// Whether one is an edit of the other: they have a ciphertext in common, or a copy of the key that made those.
fn shares_data_key(old: &Json, new: &Json) -> bool {
    let old_keys = encrypted_keys(&old[BLOCK]);
    encrypted_keys(&new[BLOCK]).iter().any(|key| old_keys.contains(key))
        || sops::ciphertexts(new)
            .iter()
            .any(|(path, _)| json::at(old, path.steps()) == json::at(new, path.steps()))
}

fn encrypted_keys(block: &Json) -> Vec<&str> {
    let holders = json::entries(block).flat_map(|(_, holders)| json::list(holders));
    holders
        .flat_map(|holder| holder["enc"].as_str().map_or_else(|| encrypted_keys(holder), |key| vec![key]))
        .collect()
}

/// Gives `old` each ciphertext of `new` that may hide the value which `old` has there. Tells whether there was one.
fn carry_over(new: &Json, old: &mut Json) -> bool {
    let mut has_carried = false;
    for (path, ciphertext) in sops::ciphertexts(new) {
        if json::at(old, path.steps()).and_then(Ciphertext::of) == Some(ciphertext)
            && let Some(value) = json::at(new, path.steps())
        {
            json::replace(old, path.steps(), value.clone());
            has_carried = true;
        }
    }
    has_carried
}
