//! Edits that pass over a value of the wrong type, since the object may be invalid.

use ken_object::json::{entries, field};
use serde_json::Value;

/// Sets a field of a record, unless it has a value or `value` is null.
pub(crate) fn fill(record: &mut Value, key: &str, value: impl Into<Value>) {
    if field(record, key).is_null() {
        put(record, key, value);
    }
}

/// Sets a field of a record, unless `value` is null.
pub(crate) fn put(record: &mut Value, key: &str, value: impl Into<Value>) {
    let value = value.into();
    if let Value::Object(fields) = record
        && !value.is_null()
    {
        fields.insert(key.to_owned(), value);
    }
}

/// Removes a field of a record, and gives its value or null.
pub(crate) fn take(record: &mut Value, key: &str) -> Value {
    record.as_object_mut().and_then(|fields| fields.shift_remove(key)).unwrap_or_default()
}

/// Gives the record under `key` each field of `defaults` that it lacks. It is made if one is needed.
pub(crate) fn fill_each(record: &mut Value, key: &str, defaults: &Value) {
    for (name, default) in entries(defaults).filter(|(_, default)| !default.is_null()) {
        fill(record, key, serde_json::Map::new());
        if let Some(inner) = record.get_mut(key) {
            fill(inner, name, default.clone());
        }
    }
}

/// The items of the list that a JSON Pointer leads to.
pub(crate) fn items_mut<'a>(record: &'a mut Value, pointer: &str) -> &'a mut [Value] {
    record.pointer_mut(pointer).and_then(Value::as_array_mut).map_or(&mut [], Vec::as_mut_slice)
}

/// Adds an item to the list under `key`, unless the list has it.
pub(crate) fn include(record: &mut Value, key: &str, item: Value) {
    fill(record, key, Value::Array(Vec::new()));
    if let Some(Value::Array(items)) = record.get_mut(key)
        && !items.contains(&item)
    {
        items.push(item);
    }
}
