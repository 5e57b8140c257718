//! Reading and writing data whose shape is not yet known to be right.

use ken_validate::{FieldPath, Step};
use serde_json::{Map, Value as Json};

pub fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_default()
}

pub fn list(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

pub fn entries(json: &Json) -> impl Iterator<Item = (&String, &Json)> {
    json.as_object().into_iter().flatten()
}

pub fn name(object: &Json) -> &str {
    text(&object["metadata"]["name"])
}

pub fn namespace(object: &Json) -> &str {
    text(&object["metadata"]["namespace"])
}

pub fn label<'a>(object: &'a Json, key: &str) -> &'a str {
    text(&object["metadata"]["labels"][key])
}

/// The apiVersion and the kind.
pub fn type_of(object: &Json) -> (&str, &str) {
    (text(&object["apiVersion"]), text(&object["kind"]))
}

pub fn group(object: &Json) -> &str {
    text(&object["apiVersion"]).rsplit_once('/').map_or("", |(group, _)| group)
}

/// As in ``Bucket `shop/logs` ``.
pub fn title(object: &Json) -> String {
    match (text(&object["kind"]), namespace(object), name(object)) {
        (kind, "", name) => format!("{kind} `{name}`"),
        (kind, namespace, name) => format!("{kind} `{namespace}/{name}`"),
    }
}

/// Whether `labels` has all of `wanted`.
pub fn has_labels<'a>(object: &Json, mut wanted: impl Iterator<Item = (&'a String, &'a str)>) -> bool {
    wanted.all(|(key, value)| object["metadata"]["labels"][key] == value)
}

pub fn path<const N: usize>(keys: [&str; N]) -> FieldPath {
    FieldPath::from_iter(keys)
}

pub fn at<'a>(data: &'a Json, steps: &[Step]) -> Option<&'a Json> {
    steps.iter().try_fold(data, |value, step| match step {
        Step::Key(key) => value.get(key),
        Step::Index(index) => value.get(index),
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

pub fn remove(data: &mut Json, keys: &[&str]) {
    let Some((last, way)) = keys.split_last() else { return };
    if let Some(Json::Object(fields)) = way.iter().try_fold(data, |value, key| value.get_mut(key)) {
        fields.shift_remove(*last);
    }
}
