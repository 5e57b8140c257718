//! Checks the shape of the object as written.
//!
//! A server-side apply demands known fields, roughly right types, and list items that can be told apart, even in a
//! `status` that the server then drops. A create demands only known fields, but also refuses those that an apply
//! accepts and then drops.

use rustc_hash::FxHashMap;
use serde_json::{Map, Value};

use super::place::Place;
use super::schema::{Additional, Kind, ListType, RESOURCE_FIELDS, Schema};
use super::values::wrong_type;
use crate::node::whole_number;
use crate::{Fault, KubeVersion, Report, codes, metadata};

/// What becomes of a field that the schema does not name.
#[derive(Clone, Copy, PartialEq)]
enum Stranger {
    Refused,
    /// An apply takes anything below `x-kubernetes-preserve-unknown-fields`, but storage does not.
    Dropped,
    Kept,
}

pub(super) fn check(
    value: &Value,
    schema: &Schema,
    at: Place<'_>,
    release: KubeVersion,
    report: &mut Report,
) {
    let is_applied = !(matches!(at, Place::Root) && metadata::is_created(value));
    Walk { release, is_applied, report }.value(value, schema, at, Stranger::Refused);
}

struct Walk<'a> {
    release: KubeVersion,
    is_applied: bool,
    report: &'a mut Report,
}

impl Walk<'_> {
    fn value(&mut self, value: &Value, schema: &Schema, at: Place<'_>, inherited: Stranger) {
        let stranger = if schema.preserves_unknown { Stranger::Kept } else { inherited };
        match (value, schema.kind) {
            (Value::Object(fields), Kind::Object | Kind::Any) => self.object(fields, schema, at, stranger),
            (Value::Array(items), Kind::Array | Kind::Any) => {
                let Some(item_schema) = &schema.items else { return };
                for (index, item) in items.iter().enumerate() {
                    self.value(item, item_schema, Place::Item(&at, index), stranger);
                }
                if !self.is_applied {
                    return;
                }
                let unmergeable = items.iter().enumerate().filter_map(|(index, item)| {
                    Some(Place::Item(&at, index).fault(codes::INVALID_VALUE, why_unmergeable(item, schema)?))
                });
                self.report.faults.extend(unmergeable.chain(duplicates(items, schema, at)));
            }
            _ if !self.is_applied => {}
            (Value::Null, _)
            | (_, Kind::Any | Kind::IntOrString)
            | (Value::String(_), Kind::String)
            | (Value::Number(_), Kind::Integer | Kind::Number)
            | (Value::Bool(_), Kind::Boolean) => {}
            (Value::Number(_) | Value::Bool(_), Kind::String)
                if !matches!(&*schema.format_name, "" | "byte") => {}
            _ => self.report.faults.push(wrong_type(value, schema, at)),
        }
    }

    fn object(&mut self, fields: &Map<String, Value>, schema: &Schema, at: Place<'_>, stranger: Stranger) {
        let below = if stranger == Stranger::Kept { Stranger::Dropped } else { stranger };
        let stranger = match schema.additional {
            Additional::Allowed => Stranger::Kept,
            Additional::Refused => Stranger::Refused,
            _ if stranger == Stranger::Refused && schema.properties.is_empty() && !schema.is_resource => {
                Stranger::Dropped
            }
            _ => stranger,
        };
        for (key, value) in fields {
            let here = Place::Field(&at, key);
            if schema.is_resource && RESOURCE_FIELDS.contains(&key.as_str()) {
                if !matches!(at, Place::Root) {
                    self.embedded_field(key, value, here);
                }
            } else if let Some(field) = schema.field(key) {
                self.value(value, field, here, below);
            } else if stranger == Stranger::Refused || (stranger == Stranger::Dropped && !self.is_applied) {
                self.report.faults.push(unknown_field(key, schema, at));
            } else if stranger == Stranger::Dropped {
                let reason = "the schema has no such field: the server accepts it, then drops it";
                self.report.unchecked.push(here.unchecked(reason));
            }
        }
    }

    fn embedded_field(&mut self, key: &str, value: &Value, at: Place<'_>) {
        if key == "metadata" {
            metadata::check_embedded_types(value, &at.path(), self.release, self.report);
        } else if !value.is_string() && !value.is_null() {
            self.report.faults.push(at.fault(codes::WRONG_FIELD_TYPE, "must be a string"));
        }
    }
}

fn unknown_field(key: &str, schema: &Schema, parent: Place<'_>) -> Fault {
    let fault = Place::Field(&parent, key)
        .fault(codes::UNKNOWN_FIELD, &format!("is not a field of {}", parent.subject()));
    let fault = fault.on_key().suggest(key, schema.properties.keys());
    let holds_key = |child: &Schema| child.items.as_deref().unwrap_or(child).properties.contains_key(key);
    match schema.properties.iter().find(|(_, property)| holds_key(property)) {
        Some((name, _)) if fault.suggestion.is_none() => {
            fault.with_hint(format!("`{name}` has such a field; it may belong there"))
        }
        _ => fault,
    }
}

fn why_unmergeable(item: &Value, list: &Schema) -> Option<&'static str> {
    match (&list.list_type, item) {
        (ListType::Atomic, _) => None,
        (_, Value::Null) => Some("cannot be null"),
        (ListType::Set, Value::Array(_) | Value::Object(_)) => {
            Some("cannot be applied: a set takes only scalars")
        }
        (ListType::Map(keys), Value::Object(_))
            if keys.iter().all(|key| key_of(item, key, list).is_none()) =>
        {
            Some("has none of the fields that identify it")
        }
        _ => None,
    }
}

fn key_of<'a>(item: &'a Value, key: &str, list: &'a Schema) -> Option<&'a Value> {
    item.get(key).or_else(|| list.items.as_ref()?.properties.get(key)?.default.as_ref())
}

/// The items of a set or a keyed list that repeat an earlier one.
pub(super) fn duplicates(items: &[Value], list: &Schema, at: Place<'_>) -> Vec<Fault> {
    if items.len() < 2 || list.list_type == ListType::Atomic {
        return Vec::new();
    }
    let normal = |value: &Value| whole_number(value).map_or_else(|| value.clone(), Value::from);
    let mut first_indexes = FxHashMap::default();
    let repeats = items.iter().enumerate().filter_map(|(index, item)| {
        let (identity, what) = match &list.list_type {
            ListType::Map(keys) if item.is_object() => {
                (keys.iter().map(|key| key_of(item, key, list).map(normal)).collect(), Some(keys))
            }
            _ => (vec![Some(normal(item))], None),
        };
        let first = *first_indexes.entry(identity).or_insert(index);
        if first == index {
            return None;
        }
        let predicate = match what {
            Some(keys) => format!("has the same `{}` as item {first}", keys.join("` and `")),
            None => format!("repeats item {first}"),
        };
        Some(Place::Item(&at, index).fault(codes::DUPLICATE_ENTRY, &predicate))
    });
    repeats.collect()
}
