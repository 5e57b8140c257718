//! Lenient reading of objects: what is missing or of another type reads as empty.

use serde_json::Value as Json;

pub fn text(value: &Json) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn list(value: &Json) -> &[Json] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn entries(value: &Json) -> impl Iterator<Item = (&String, &Json)> {
    value.as_object().into_iter().flatten()
}

/// A field of an object's metadata.
pub fn meta<'a>(object: &'a Json, field: &str) -> &'a str {
    text(&object["metadata"][field])
}

pub fn remove(value: &mut Json, key: &str) -> Option<Json> {
    value.as_object_mut()?.shift_remove(key)
}

/// The map under `key`, which is made if it is not there.
pub fn map_at<'a>(value: &'a mut Json, key: &str) -> &'a mut Json {
    if !value.is_object() {
        *value = Json::Object(Default::default());
    }
    if !value[key].is_object() {
        value[key] = Json::Object(Default::default());
    }
    &mut value[key]
}
