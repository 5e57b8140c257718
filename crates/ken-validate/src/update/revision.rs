//! The two stored forms of an object that the rules for an update compare.

use ken_object::json::field;
use ken_source::FieldPath;
use serde_json::Value;

use super::{Refusal, difference};
use crate::defaults::edit;
use crate::{KubeVersion, SchemaCursor};

/// The advice for a refusal that has no better remedy.
pub(super) const RECREATE: &str = "delete the object and create it again, or give it a new name";

/// An object before and after an update, and the refusals so far. Fields are named by their keys, joined with dots.
pub(super) struct Revision<'a> {
    pub(super) old: &'a Value,
    pub(super) new: &'a Value,
    pub(super) version: KubeVersion,
    pub(super) refusals: Vec<Refusal>,
    schema: SchemaCursor<'a>,
}

impl<'a> Revision<'a> {
    pub(super) fn new(
        old: &'a Value,
        new: &'a Value,
        schema: SchemaCursor<'a>,
        version: KubeVersion,
    ) -> Revision<'a> {
        Revision { old, new, version, refusals: Vec::new(), schema }
    }

    /// The old and the new value of a field.
    pub(super) fn values(&self, name: &str) -> [&'a Value; 2] {
        [self.old, self.new].map(|root| name.split('.').fold(root, field))
    }

    pub(super) fn changes(&self, name: &str) -> bool {
        let [old, new] = self.values(name);
        !self.schema_of(name).is_same(old, new)
    }

    /// Refuses any change to a field.
    pub(super) fn fix(&mut self, name: &str, way_out: &str) {
        if let Some(path) = self.first_difference(name, self.values(name)) {
            self.refuse(path, format!("{name} cannot change"), way_out);
        }
    }

    /// Refuses a change to a field that already has a value.
    pub(super) fn fix_once_set(&mut self, name: &str, way_out: &str) {
        if !self.values(name)[0].is_null() {
            self.fix(name, way_out);
        }
    }

    /// Refuses a change to any part of a field but the `free` paths. At a list, such a path goes on in every item.
    pub(super) fn fix_except(&mut self, name: &str, free: &[&str], way_out: &str) {
        let [old, new] = self.values(name).map(|value| {
            let mut value = value.clone();
            free.iter().for_each(|part| strip(&mut value, part));
            value
        });
        if let Some(path) = self.first_difference(name, [&old, &new]) {
            let message = format!("{path} cannot change");
            self.refuse(path, message, way_out);
        }
    }

    /// Refuses the update with a message that is the field's name followed by `predicate`.
    pub(super) fn forbid(&mut self, name: &str, predicate: &str, way_out: &str) {
        self.refuse(name.split('.').collect(), format!("{name} {predicate}"), way_out);
    }

    pub(super) fn refuse(&mut self, path: FieldPath, message: String, way_out: &str) {
        self.refusals.push(Refusal { path, message, way_out: way_out.to_owned() });
    }

    fn first_difference(&self, name: &str, [old, new]: [&Value; 2]) -> Option<FieldPath> {
        let below = difference::first(old, new, self.schema_of(name))?;
        let mut path: FieldPath = name.split('.').collect();
        path.0.extend(below.0);
        Some(path)
    }

    fn schema_of(&self, name: &str) -> SchemaCursor<'a> {
        name.split('.').fold(self.schema, SchemaCursor::field)
    }
}

/// Takes out a field, and each map on the way that is then empty.
fn strip(value: &mut Value, name: &str) {
    if let Value::Array(items) = value {
        return items.iter_mut().for_each(|item| strip(item, name));
    }
    let Some((key, rest)) = name.split_once('.') else { return drop(edit::take(value, name)) };
    let Some(inner) = value.get_mut(key) else { return };
    strip(inner, rest);
    if inner.as_object().is_some_and(serde_json::Map::is_empty) {
        edit::take(value, key);
    }
}
