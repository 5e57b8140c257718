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

use crate::node::lookup;
use crate::{ItemIdentity, SchemaCursor};

/// One merge, which notes the fields that it takes from the live object.
#[derive(Default)]
pub(super) struct Merge<'a> {
    /// The path to the value that is being merged.
    path: Vec<PathStep<'a>>,
    /// The paths to the fields that stay although neither manifest has them.
    pub(super) kept: Vec<Vec<PathStep<'a>>>,
}

/// A step of a path that borrows its key, since most paths are never shown.
#[derive(Clone, Copy)]
pub(super) enum PathStep<'a> {
    Key(&'a str),
    Item(usize),
}

/// The path that `steps` stand for.
pub(super) fn path_of(steps: &[PathStep<'_>]) -> FieldPath {
    let to_owned = |step: &PathStep<'_>| match *step {
        PathStep::Key(key) => Step::from(key),
        PathStep::Item(index) => Step::from(index),
    };
    FieldPath(steps.iter().map(to_owned).collect())
}

impl<'a> Merge<'a> {
    /// Merges `new` into `live`, and returns the object that the server goes on to decode and check.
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
        let mut merged = Map::with_capacity(live.as_object().map_or(0, Map::len));
        for (key, value) in entries(new) {
            self.path.push(PathStep::Key(key));
            merged.insert(
                key.clone(),
                self.object(field(live, key), field(old, key), value, schema.field(key)),
            );
            self.path.pop();
        }
        let mut has_lost_a_field = false;
        for (key, value) in entries(live).filter(|(key, _)| lookup(new, key).is_none()) {
            // A list with keys is owned item by item, so an empty one owns nothing.
            let is_owned = lookup(old, key).is_some_and(|written| {
                written.as_array().is_none_or(|items| !items.is_empty())
                    || schema.field(key).item_identity() == ItemIdentity::Position
            });
            if is_owned {
                has_lost_a_field = true;
            } else {
                merged.insert(key.clone(), value.clone());
                self.kept.push([&self.path[..], &[PathStep::Key(key)]].concat());
            }
        }
        // The server turns a map into a null when it takes out the last field.
        if merged.is_empty() && has_lost_a_field {
            return Value::Null;
        }
        if merged.is_empty() { new.clone() } else { merged.into() }
    }

    /// Merges a keyed list, or a set if `keys` is empty. A live item that neither manifest names stays.
    ///
    /// ```text
    /// live    [a, injected, b, c]
    /// old     [a, b, c]
    /// new     [a, b, d]
    /// result  [a, injected, b, d]
    /// ```
    ///
    /// `c` goes, because the old manifest set it. `injected` stays, and keeps its place before `b`.
    fn list(
        &mut self,
        live: &'a [Value],
        old: &[Value],
        new: &'a [Value],
        keys: &[&str],
        schema: SchemaCursor<'_>,
    ) -> Value {
        let keys: Vec<_> = keys.iter().map(|key| (*key, schema.field(key).default())).collect();
        let old_items: FxHashMap<_, _> = old.iter().map(|item| (identity(item, &keys), item)).collect();
        let positions: FxHashMap<_, _> =
            live.iter().enumerate().map(|(position, item)| (identity(item, &keys), position)).collect();
        let new_items: Vec<_> = new.iter().map(|item| (identity(item, &keys), item)).collect();
        let named: FxHashSet<_> = new_items.iter().map(|(identity, _)| identity).collect();
        let stays = |item: &Value| {
            let identity = identity(item, &keys);
            !named.contains(&identity) && !old_items.contains_key(&identity)
        };
        let mut staying = live.iter().enumerate().filter(|(_, item)| stays(item)).peekable();
        let mut shared =
            new_items.iter().filter_map(|(identity, _)| positions.get(identity).copied()).peekable();
        let mut merged = Vec::new();
        // Before each new item, emit the staying items that precede the next item which both lists have.
        for next in new_items.iter().map(Some).chain([None]) {
            let limit = shared.peek().copied().unwrap_or(live.len());
            while let Some((_, item)) = staying.next_if(|(position, _)| *position < limit) {
                self.kept.push([&self.path[..], &[PathStep::Item(merged.len())]].concat());
                merged.push(item.clone());
            }
            let Some((identity, item)) = next else { break };
            let position = if positions.contains_key(identity) { shared.next() } else { None };
            let live_item = position.map_or(&Value::Null, |position| &live[position]);
            let old_item = old_items.get(identity).copied().unwrap_or(&Value::Null);
            self.path.push(PathStep::Item(merged.len()));
            merged.push(self.object(live_item, old_item, item, schema));
            self.path.pop();
        }
        merged.into()
    }
}

/// What tells an item from the others: the values of `keys`, each with its default, or else the item itself.
fn identity<'a>(item: &'a Value, keys: &'a [(&str, Option<Value>)]) -> Vec<Option<&'a Value>> {
    if keys.is_empty() {
        return vec![Some(item)];
    }
    keys.iter().map(|(key, default)| lookup(item, key).or(default.as_ref())).collect()
}
