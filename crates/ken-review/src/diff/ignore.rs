//! Leaves kinds, labelled objects, fields and files out of a diff, and counts the changes that went with them.

use std::ops::AddAssign;
use std::str::FromStr;

use glob::Pattern;
use ken_object::Object;
use ken_source::{FieldPath, SourceMap, Step};
use serde_json::Value as Json;

use super::{Diff, FieldPattern, Id, Rules, pair_up};
use crate::Objects;

/// One thing to leave out of a diff, as a user writes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ignore {
    /// A kind: `ConfigMap`, or `Certificate.cert-manager.io`.
    Kind(String),
    /// A label: `team=shop`, or `preview=*`.
    Label(String, Pattern),
    /// A field: `spec.replicas`, or `Deployment:spec.replicas`.
    Field(FieldPattern),
    /// Files: `./legacy`, or `deploy/*.jsonnet`.
    Files(Pattern),
}

/// Counts of the changes that were left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ignored {
    /// Objects that were created, updated or deleted.
    pub objects: usize,
    /// Fields of other objects.
    pub fields: usize,
    /// Files that would have been unseen changes.
    pub files: usize,
}

impl AddAssign for Ignored {
    fn add_assign(&mut self, other: Ignored) {
        self.objects += other.objects;
        self.fields += other.fields;
        self.files += other.files;
    }
}

impl FromStr for Ignore {
    type Err = String;

    fn from_str(text: &str) -> Result<Ignore, String> {
        let pattern =
            |text: &str| Pattern::new(text).map_err(|error| format!("`{text}` is no pattern: {}", error.msg));
        if let Some((key, value)) = text.split_once('=').filter(|(key, _)| !key.contains('[')) {
            return Ok(Ignore::Label(key.to_owned(), pattern(value)?));
        }
        // A field's key may have a slash too, but only after the dots that lead to it.
        let is_file = text.starts_with("./")
            || text.starts_with("../")
            || text.split('.').next().is_some_and(|first| first.contains('/') && !first.contains('['));
        if is_file {
            return Ok(Ignore::Files(pattern(text.trim_start_matches("./").trim_end_matches('/'))?));
        }
        if text.starts_with(char::is_uppercase) && !text.contains(':') {
            return Ok(Ignore::Kind(text.to_owned()));
        }
        text.parse().map(Ignore::Field).map_err(|_| {
            "name a kind, a label as KEY=VALUE, a field such as spec.replicas, or files as ./PATTERN"
                .to_owned()
        })
    }
}

impl Ignore {
    /// Whether this leaves out the file `name`, or a folder that holds it.
    pub fn covers_file(&self, name: &str) -> bool {
        let Ignore::Files(pattern) = self else { return false };
        let folders = name.match_indices('/').map(|(end, _)| &name[..end]);
        folders.chain([name]).any(|path| pattern.matches(path))
    }

    /// Whether this leaves out all of `object`.
    pub fn covers(&self, object: &Object, sources: &SourceMap) -> bool {
        match self {
            Ignore::Kind(kind) => object.identity().has_kind(kind),
            Ignore::Label(key, pattern) => {
                object.data["metadata"]["labels"][key].as_str().is_some_and(|value| pattern.matches(value))
            }
            Ignore::Files(_) => {
                sources.file_at(object.place().start).is_some_and(|file| self.covers_file(file.name()))
            }
            Ignore::Field(_) => false,
        }
    }

    /// The fields of `object` that this leaves out.
    fn fields_of(&self, object: &Object) -> Vec<FieldPath> {
        let Ignore::Field(pattern) = self else { return Vec::new() };
        let mut found = pattern.fields_of(object);
        found.retain(|path| !is_identity(path));
        found
    }
}

impl Diff {
    /// As [`Diff::between`], by a user's own rules. An ignored field has no consequences either.
    pub fn by_rules(rules: &Rules, sides: &mut [Objects; 2], sources: &SourceMap) -> Diff {
        let Rules { ignore: rules, dangerous } = rules;
        if rules.is_empty() {
            return Diff::of_sides([&sides[0], &sides[1]], dangerous, sources);
        }
        let mut ids = Vec::new();
        let mut fields = 0;
        for pair in pair_up(&sides[0], &sides[1]) {
            // A rule must match on both sides, or a change could hide itself by adding a label.
            let is_covered = |object: &&Object| rules.iter().any(|rule| rule.covers(object, sources));
            match pair {
                _ if pair.iter().flatten().all(is_covered) => ids.extend(pair[1].or(pair[0]).map(Id::of)),
                [Some(old), Some(new)] => fields += changed_fields(rules, [old, new]),
                _ => {}
            }
        }
        sides.iter_mut().for_each(|side| remove_fields(rules, side));

        ids.sort();
        let mut diff = Diff::of_sides([&sides[0], &sides[1]], dangerous, sources);
        diff.drift.retain(|object| ids.binary_search(&object.id).is_err());
        let objects = diff.objects.extract_if(.., |object| ids.binary_search(&object.id).is_ok()).count();
        diff.ignored = Ignored { objects, fields, files: 0 };
        diff
    }
}

fn changed_fields(rules: &[Ignore], pair: [&Object; 2]) -> usize {
    let paths = rules.iter().flat_map(|rule| pair.map(|object| rule.fields_of(object))).flatten();
    let mut changed: Vec<_> = paths.filter(|path| pair[0].at(path) != pair[1].at(path)).collect();
    changed.sort_by(|left, right| left.0.cmp(&right.0));
    changed.dedup();
    changed.len()
}

fn remove_fields(rules: &[Ignore], side: &mut Objects) {
    for object in &mut side.items {
        let mut paths: Vec<_> = rules.iter().flat_map(|rule| rule.fields_of(object)).collect();
        if paths.is_empty() {
            continue;
        }
        // A secret in an ignored field may have copies in other fields.
        side.secret_inputs.push(object.clone());
        paths.sort_by(|left, right| right.0.cmp(&left.0));
        paths.dedup();
        paths.iter().for_each(|path| remove(&mut object.data, path.steps()));
    }
}

fn remove(value: &mut Json, steps: &[Step]) {
    match (value, steps) {
        (Json::Object(fields), [Step::Key(key)]) => drop(fields.shift_remove(key.as_str())),
        (Json::Array(items), [Step::Index(index)]) if *index < items.len() => drop(items.remove(*index)),
        (Json::Object(fields), [Step::Key(key), rest @ ..]) => {
            let Some(inner) = fields.get_mut(key.as_str()) else { return };
            remove(inner, rest);
            // Otherwise a first annotation would still show, as an empty map.
            if inner.as_object().is_some_and(serde_json::Map::is_empty) {
                fields.shift_remove(key.as_str());
            }
        }
        (Json::Array(items), [Step::Index(index), rest @ ..]) => {
            items.get_mut(*index).into_iter().for_each(|item| remove(item, rest));
        }
        _ => {}
    }
}

/// Whether `path` is one of the fields by which objects are paired, which therefore cannot be ignored.
fn is_identity(path: &FieldPath) -> bool {
    ["apiVersion", "kind", "metadata", "metadata.name", "metadata.namespace"]
        .contains(&path.to_string().as_str())
}
