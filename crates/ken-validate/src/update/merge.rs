//! Server-side apply by one field manager.
//!
//! Three forms of an object meet: the live one, the manifest that was applied before, and the new manifest. The
//! result has all of the new manifest, and each live field that neither manifest names, so long as the new manifest
//! still has the map that holds it. With
//!
//! ```text
//! live  {replicas: 2, strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%}}}
//! old   {replicas: 2}
//! new   {strategy: {type: Recreate}}
//! ```
//!
//! `replicas` goes, because the old manifest set it, and `rollingUpdate` stays, because no manifest did. Lists with
//! keys are merged item by item. Other lists, and maps that are atomic, are replaced whole.

use ken_object::json::{entries, field, list};
use ken_source::{FieldPath, Step};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Map, Value};

use crate::{ItemIdentity, SchemaCursor};

/// One merge, which notes the fields that it takes from the live object.
#[derive(Default)]
pub(super) struct Merge<'a> {
    /// The way to the value that is being merged.
    way: Vec<Turn<'a>>,
    /// The ways to the fields that stay although neither manifest has them.
    pub(super) kept: Vec<Vec<Turn<'a>>>,
}

/// A step of a path that borrows its key, since most paths are never shown.
#[derive(Clone, Copy)]
pub(super) enum Turn<'a> {
    Key(&'a str),
    Item(usize),
}

/// The path that `way` stands for.
pub(super) fn path_of(way: &[Turn<'_>]) -> FieldPath {
    let step = |turn: &Turn<'_>| match *turn {
        Turn::Key(key) => Step::from(key),
        Turn::Item(index) => Step::from(index),
    };
    FieldPath(way.iter().map(step).collect())
}

impl<'a> Merge<'a> {
    /// The object that the server goes on to decode and check.
    pub(super) fn object(
        &mut self,
        live: &'a Value,
        old: &Value,
        new: &'a Value,
        schema: SchemaCursor<'_>,
    ) -> Value {
        match live {
            // A null in place of a map or a list that is merged clears nothing.
            Value::Object(_) if (new.is_object() || new.is_null()) && !schema.is_atomic() => {
                self.map(live, old, new, schema)
            }
            Value::Array(items) if new.is_array() || new.is_null() => match schema.item_identity() {
                ItemIdentity::Position => new.clone(),
                ItemIdentity::Value => self.list(items, list(old), list(new), &[], schema.item()),
                ItemIdentity::Keys(keys) => self.list(items, list(old), list(new), &keys, schema.item()),
            },
            _ => new.clone(),
        }
    }

    fn map(&mut self, live: &'a Value, old: &Value, new: &'a Value, schema: SchemaCursor<'_>) -> Value {
        let mut merged = Map::new();
        for (key, value) in entries(new) {
            self.way.push(Turn::Key(key));
            merged.insert(
                key.clone(),
                self.object(field(live, key), field(old, key), value, schema.field(key)),
            );
            self.way.pop();
        }
        let mut has_lost_a_field = false;
        for (key, value) in entries(live).filter(|(key, _)| new.get(key).is_none()) {
            // A list with keys is owned item by item, so an empty one owns nothing.
            let is_owned = old.get(key).is_some_and(|written| {
                written.as_array().is_none_or(|items| !items.is_empty())
                    || schema.field(key).item_identity() == ItemIdentity::Position
            });
            if is_owned {
                has_lost_a_field = true;
            } else {
                merged.insert(key.clone(), value.clone());
                self.kept.push([&self.way[..], &[Turn::Key(key)]].concat());
            }
        }
        // The server turns a map into a null when it takes out the last field.
        if merged.is_empty() && has_lost_a_field {
            return Value::Null;
        }
        if merged.is_empty() { new.clone() } else { merged.into() }
    }

    /// A set has no `keys`.
    fn list(
        &mut self,
        live: &'a [Value],
        old: &[Value],
        new: &'a [Value],
        keys: &[&str],
        schema: SchemaCursor<'_>,
    ) -> Value {
        let identity = |item: &Value| {
            let part = |key: &&str| item.get(key).cloned().or_else(|| schema.field(key).default());
            if keys.is_empty() { vec![Some(item.clone())] } else { keys.iter().map(part).collect() }
        };
        let live_items: FxHashMap<_, _> = live.iter().map(|item| (identity(item), item)).collect();
        let old_items: FxHashMap<_, _> = old.iter().map(|item| (identity(item), item)).collect();
        let mut named = FxHashSet::default();
        let mut merged = Vec::new();
        for (index, item) in new.iter().enumerate() {
            let identity = identity(item);
            let live_item = live_items.get(&identity).copied().unwrap_or(&Value::Null);
            let old_item = old_items.get(&identity).copied().unwrap_or(&Value::Null);
            self.way.push(Turn::Item(index));
            merged.push(self.object(live_item, old_item, item, schema));
            self.way.pop();
            named.insert(identity);
        }
        for item in live {
            let identity = identity(item);
            if !named.contains(&identity) && !old_items.contains_key(&identity) {
                self.kept.push([&self.way[..], &[Turn::Item(merged.len())]].concat());
                merged.push(item.clone());
            }
        }
        merged.into()
    }
}
