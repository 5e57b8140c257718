//! Lenient access to data whose shape is not yet known to be right: what is missing or of another type reads
//! as empty.

use ken_source::{FieldPath, Step};
use serde_json::{Map, Value as Json};

/// The annotation in which `kubectl apply` keeps the manifest that it last applied, secret values included.
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

pub fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_default()
}

pub fn list(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

pub fn entries(json: &Json) -> impl Iterator<Item = (&String, &Json)> {
    json.as_object().into_iter().flatten()
}

/// As `json[key]`. The gate reads a dozen fields of every object, and a scan of a short map is quicker than a hash.
pub fn field<'a>(json: &'a Json, key: &str) -> &'a Json {
    const LONGEST_SCAN: usize = 16;
    match json {
        Json::Object(map) if map.len() <= LONGEST_SCAN => {
            map.iter().find(|(name, _)| *name == key).map_or(&Json::Null, |(_, value)| value)
        }
        _ => &json[key],
    }
}

/// A text in an object's `metadata`.
pub fn meta<'a>(object: &'a Json, key: &str) -> &'a str {
    text(field(field(object, "metadata"), key))
}

pub fn name(object: &Json) -> &str {
    meta(object, "name")
}

/// Whether an object has a name, or asks the server for one.
pub fn has_name(object: &Json) -> bool {
    !name(object).is_empty() || !meta(object, "generateName").is_empty()
}

pub fn namespace(object: &Json) -> &str {
    meta(object, "namespace")
}

pub fn label<'a>(object: &'a Json, key: &str) -> &'a str {
    text(field(field(field(object, "metadata"), "labels"), key))
}

pub fn annotation<'a>(object: &'a Json, key: &str) -> &'a str {
    text(field(field(field(object, "metadata"), "annotations"), key))
}

/// The apiVersion and the kind.
pub fn type_of(object: &Json) -> (&str, &str) {
    (text(field(object, "apiVersion")), text(field(object, "kind")))
}

/// The two halves of an apiVersion. The group of `v1` is empty.
pub fn group_and_version(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}

pub fn group(object: &Json) -> &str {
    group_and_version(text(field(object, "apiVersion"))).0
}

/// What an error calls an object, as in ``Bucket `shop/logs` ``.
pub fn title(object: &Json) -> String {
    crate::Identity::as_written(object).title()
}

/// What a message calls a value of this type.
pub fn type_name(value: &Json) -> &'static str {
    match value {
        Json::Null => "null",
        Json::Bool(_) => "a boolean",
        Json::Number(_) => "a number",
        Json::String(_) => "a string",
        Json::Array(_) => "a list",
        Json::Object(_) => "an object",
    }
}

/// Whether an object's labels have all of `wanted`.
pub fn has_labels<'a>(object: &Json, mut wanted: impl Iterator<Item = (&'a String, &'a str)>) -> bool {
    wanted.all(|(key, value)| object["metadata"]["labels"][key] == value)
}

/// A path of keys alone.
pub fn path<const N: usize>(keys: [&str; N]) -> FieldPath {
    FieldPath::from_iter(keys)
}

/// The value that `steps` lead to, if there is one.
pub fn at<'a>(data: &'a Json, steps: &[Step]) -> Option<&'a Json> {
    steps.iter().try_fold(data, |value, step| match step {
        Step::Key(key) => value.get(key),
        Step::Index(index) => value.get(index),
        Step::Each => None,
    })
}

/// As much of `steps` as `data` has.
pub fn existing<'s>(data: &Json, steps: &'s [Step]) -> &'s [Step] {
    let length = (0..=steps.len()).rev().find(|length| at(data, &steps[..*length]).is_some());
    &steps[..length.unwrap_or_default()]
}

/// Makes the maps on the way. Anything else that is in the way stays, for validation to find.
pub fn set(data: &mut Json, keys: &[&str], value: impl Into<Json>) {
    let Some((key, rest)) = keys.split_first() else { return *data = value.into() };
    if data.is_null() {
        *data = Map::new().into();
    }
    if let Json::Object(fields) = data {
        set(fields.entry(*key).or_insert(Json::Null), rest, value);
    }
}

/// Puts `value` in place of the one that `steps` lead to, if there is one.
pub fn replace(data: &mut Json, steps: &[Step], value: Json) {
    let place = steps.iter().try_fold(data, |above, step| match step {
        Step::Key(key) => above.get_mut(key),
        Step::Index(index) => above.get_mut(index),
        Step::Each => None,
    });
    if let Some(place) = place {
        *place = value;
    }
}

/// Takes out the field that `keys` lead to, and keeps the order of the others.
pub fn remove(data: &mut Json, keys: &[&str]) -> Option<Json> {
    let (last, way) = keys.split_last()?;
    way.iter().try_fold(data, |value, key| value.get_mut(key))?.as_object_mut()?.shift_remove(*last)
}

/// The map under `key`, which is made if it is not there.
pub fn map_at<'a>(value: &'a mut Json, key: &str) -> &'a mut Json {
    if !value.is_object() {
        *value = Map::new().into();
    }
    if !value[key].is_object() {
        value[key] = Map::new().into();
    }
    &mut value[key]
}
