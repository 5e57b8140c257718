//! Applies the defaults of a CRD's schema to a custom resource.

use serde_json::Value;

use super::schema::Schema;
use crate::metadata;

/// Defaults inside defaults can double an object at each level. No server could store this many values.
const MOST_ADDED: usize = 1_000_000;

/// Fills in each field that is absent, or null where null is not allowed. A create drops the remaining nulls, while
/// in an apply they fail the type check later. None if the object grows too large.
pub(super) fn apply(mut value: Value, schema: &Schema) -> Option<Value> {
    if metadata::is_created(&value) {
        drop_nulls(&mut value, schema);
    }
    let mut room = MOST_ADDED;
    fill(&mut value, schema, &mut room).map(|()| value)
}

/// Removes the fields that are null, cannot be, and have no default.
fn drop_nulls(value: &mut Value, schema: &Schema) {
    match (value, &schema.items) {
        (Value::Object(fields), _) => fields.retain(|name, value| {
            let Some(field) = schema.field(name) else { return true };
            drop_nulls(value, field);
            !value.is_null() || field.is_nullable || field.default.is_some()
        }),
        (Value::Array(items), Some(item_schema)) => {
            items.iter_mut().for_each(|item| drop_nulls(item, item_schema))
        }
        _ => {}
    }
}

fn fill(value: &mut Value, schema: &Schema, room: &mut usize) -> Option<()> {
    if value.is_null()
        && !schema.is_nullable
        && let Some(default) = &schema.default
    {
        *value = copy(default, room)?;
    }
    match (value, &schema.items) {
        (Value::Object(fields), _) => {
            for (name, property) in &schema.properties {
                if let Some(default) = &property.default
                    && !fields.contains_key(name)
                {
                    fields.insert(name.clone(), copy(default, room)?);
                }
            }
            let mut known = fields.iter_mut().filter_map(|(name, value)| Some((value, schema.field(name)?)));
            known.try_for_each(|(value, field)| fill(value, field, room))
        }
        (Value::Array(items), Some(item_schema)) => {
            items.iter_mut().try_for_each(|item| fill(item, item_schema, room))
        }
        _ => Some(()),
    }
}

fn copy(default: &Value, room: &mut usize) -> Option<Value> {
    *room = room.checked_sub(size(default))?;
    Some(default.clone())
}

fn size(value: &Value) -> usize {
    1 + match value {
        Value::String(text) => text.len() / 16,
        Value::Array(items) => items.iter().map(size).sum(),
        Value::Object(fields) => fields.iter().map(|(name, value)| name.len() / 16 + size(value)).sum(),
        _ => 0,
    }
}
