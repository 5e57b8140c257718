//! Objects that came from an API server, as `kubectl get -o yaml` prints them.
//!
//! Such an object has much that no manifest wrote. Before it is compared with a manifest, it is cut down to the
//! fields that the manifest names, and those that were applied before. With
//!
//! ```text
//! live     {replicas: 5, paused: true, minReadySeconds: 3, revisionHistoryLimit: 10}
//! applied  {paused: true, minReadySeconds: 3}
//! new      {minReadySeconds: 9}
//! ```
//!
//! the old side is `{paused: true, minReadySeconds: 3}`. So `paused` shows as removed, and the autoscaler's `replicas`
//! is no change. Where nothing records what was applied, all stays but what a cluster is known to fill in.
//!
//! | File | What it answers |
//! |---|---|
//! | `managers` | Which field managers apply manifests, and which fields are theirs? |
//! | `filled` | What do a server, its controllers and the tools that deploy add to an object? |
//! | `unknown` | What may be shown where the manifest is encrypted, or has variables? |
//! | `items` | Which item of a manifest's list is this item of a live one? |
//! | `pairing` | Which manifest is a live object's, if the server gave it its namespace or its name? |

mod filled;
mod items;
pub mod managers;
pub(crate) mod pairing;
mod unknown;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ken_object::json::{self, entries, list, meta, text};
use ken_object::{Object, sops};
use ken_validate::{ItemIdentity, SchemaCursor, Validator};
use serde_json::Value as Json;

pub use self::filled::{copy_delivery_marks, remove_bookkeeping};
pub use self::items::counterpart;
pub use self::unknown::{has_variable, hide_unknown_values};
use crate::Objects;

/// Whether `object` has what only an API server writes.
pub fn is_from_server(object: &Json) -> bool {
    ["uid", "resourceVersion", "creationTimestamp"].iter().any(|key| !meta(object, key).is_empty())
}

/// The old object of a pair as it is to be compared, if it came from a server and the new one did not.
pub(crate) fn comparable(old: &Object, new: &Object, sides: [&Objects; 2]) -> Option<Object> {
    if !is_from_server(&old.data) || is_from_server(&new.data) {
        return None;
    }
    let knows_kind = |side: &&Objects| side.schemas.has_schema(old.api_version(), old.kind());
    let schemas = &sides.into_iter().rfind(knows_kind).unwrap_or(sides[1]).schemas;
    let mut applied = as_applied(&old.data, &new.data, schemas, &sides[1].items);
    if new.placeholders().next().is_some() {
        hide_unknown_values(&mut applied, &new.data, schemas);
    }
    Some(old.holding(applied))
}

/// The part of `live` that applying `new` affects, spelt as in `new`. `others` are applied along with `new`.
pub fn as_applied(live: &Json, new: &Json, schemas: &Validator, others: &[Object]) -> Json {
    let last_applied = managers::last_applied(live);
    let (api_version, kind) = json::type_of(live);
    let schema = schemas.schema(api_version, kind);
    let records = managers::records(live, new, last_applied.clone(), schema);
    let mut old = match last_applied {
        // Only the server can convert between versions, and `kubectl get` asks for the one that it prefers.
        Some(manifest)
            if new["apiVersion"] != live["apiVersion"] && new["apiVersion"] == manifest["apiVersion"] =>
        {
            manifest
        }
        _ if records.is_empty() => filled::without_unnamed(live, new, others),
        _ => {
            let narrower = Narrower { knows_defaults: schemas.has_schema(api_version, kind) };
            let records: Vec<_> = records.iter().map(with_folded_keys).collect();
            let records: Vec<_> = records.iter().collect();
            narrower.value(live, &with_folded_keys(new), &records, schema)
        }
    };
    remove_bookkeeping(&mut old, new);
    filled::remove_additions(&mut old, live, new);
    unfold_string_data(&mut old, new);
    match new["metadata"].get("namespace") {
        Some(namespace) => json::set(&mut old, &["metadata", "namespace"], namespace.clone()),
        None => _ = json::remove(&mut old, &["metadata", "namespace"]),
    }
    if json::name(new).is_empty() {
        json::remove(&mut old, &["metadata", "name"]);
    }
    if sops::is_encrypted(new) && !sops::is_encrypted(live) {
        hide_unknown_values(&mut old, new, schemas);
    }
    old
}

/// Cuts a live value down to what the new manifest or a record of earlier ones names.
struct Narrower {
    /// Whether the comparison can tell this kind's defaults by itself.
    knows_defaults: bool,
}

impl Narrower {
    fn value(&self, live: &Json, new: &Json, records: &[&Json], schema: SchemaCursor) -> Json {
        let is_map_elsewhere = new.is_object() || records.iter().any(|record| record.is_object());
        match live {
            Json::Object(_) if is_map_elsewhere && !schema.is_atomic() => {
                self.map(live, new, records, schema)
            }
            Json::Array(items) => self.list(items, list(new), records, schema),
            _ => live.clone(),
        }
    }

    fn map(&self, live: &Json, new: &Json, records: &[&Json], schema: SchemaCursor) -> Json {
        let narrowed = |(key, value): (&String, &Json)| {
            // A null claims no field, unless the server has kept it as a value.
            let counts = |named: &&Json| !named.is_null() || value.is_null();
            let records: Vec<_> =
                records.iter().filter_map(|record| record.get(key).filter(counts)).collect();
            if records.is_empty() && new.get(key).filter(counts).is_none() {
                return None;
            }
            Some((key.clone(), self.value(value, &new[key], &records, schema.field(key))))
        };
        entries(live).filter_map(narrowed).collect()
    }

    fn list(&self, live: &[Json], new: &[Json], records: &[&Json], schema: SchemaCursor) -> Json {
        // An apply replaces such a list whole, with whatever others have put in it.
        let is_atomic = schema.item_identity() == ItemIdentity::Position;
        if is_atomic && self.knows_defaults {
            return live.into();
        }
        let narrowed = |(position, item): (usize, &Json)| {
            let find = |items| counterpart(item, position, items, schema).map(|found| &items[found]);
            let lists = records.iter().map(|record| list(record));
            let records: Vec<_> =
                lists.filter(|items| !is_atomic || items.len() == live.len()).filter_map(find).collect();
            let new = find(new);
            if records.is_empty() && (is_atomic || new.is_none()) {
                return is_atomic.then(|| item.clone());
            }
            Some(self.value(item, new.unwrap_or(&Json::Null), &records, schema.item()))
        };
        live.iter().enumerate().filter_map(narrowed).collect()
    }
}

fn is_secret(object: &Json) -> bool {
    json::type_of(object) == ("v1", "Secret")
}

/// `manifest` with each key of a Secret's `stringData` under `data` too, where the server keeps it.
fn with_folded_keys(manifest: &Json) -> Json {
    let mut folded = manifest.clone();
    if is_secret(manifest) {
        for (key, _) in entries(&manifest["stringData"]) {
            json::set(&mut folded, &["data", key], "");
        }
    }
    folded
}

/// Moves the keys of a Secret to `stringData`, where the new manifest has them.
fn unfold_string_data(old: &mut Json, new: &Json) {
    if !is_secret(new) || !new["stringData"].is_object() {
        return;
    }
    let has_data = new["data"].is_object();
    let data = old["data"].clone();
    for (key, value) in entries(&data).filter(|(key, _)| !has_data || new["stringData"].get(key).is_some()) {
        if let Some(decoded) =
            BASE64_STANDARD.decode(text(value)).ok().and_then(|bytes| String::from_utf8(bytes).ok())
        {
            json::remove(old, &["data", key]);
            json::set(old, &["stringData", key], decoded);
        }
    }
    if !has_data && entries(&old["data"]).next().is_none() {
        json::remove(old, &["data"]);
    }
}
