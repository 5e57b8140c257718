//! Fields that have the name of a secret, but whose neighbours show that they only point to one or describe one.

use serde_json::Value as Json;

use super::fields::Field;
use crate::json::{entries, text};

const SCHEMA_TYPES: [&str; 6] = ["array", "boolean", "integer", "number", "object", "string"];
const SCHEMA_KEYWORDS: [&str; 5] = ["additionalProperties", "description", "format", "items", "properties"];
/// All that a selector of one key in a Secret has.
const SELECTOR_FIELDS: [&str; 7] = ["key", "kind", "name", "namespace", "optional", "secretName", "type"];

/// Whether the entry `key` of the map `parent` names a Secret, or a key in one.
pub fn is_reference(parent: Field<'_>, key: &str) -> bool {
    let has = |sibling: &str| parent.value.get(sibling).is_some();
    match key {
        // An ExternalSecret or a PushSecret maps a key of its Secret to a key in the store.
        "secretKey" if has("remoteRef") => true,
        // A volume maps a key to a file.
        "key" => has("path") || is_selector(parent, key),
        _ if key.ends_with("Key") => is_selector(parent, key) || is_map_of_keys(parent),
        _ => key.ends_with("kubernetes.io/auth-secret") || key.ends_with("kubernetes.io/auth-tls-secret"),
    }
}

/// Whether the entry `key` of the map `parent` is no secret, whatever it is called.
pub fn is_public(parent: Field<'_>, key: &str, value: &Json) -> bool {
    let is_quota = parent.name == "hard" || parent.name == "used";
    let is_address_in_store = key == "key" && ["remoteRef", "extract"].contains(&parent.name);
    is_quota || is_address_in_store || is_schema(value)
}

/// The names of a Secret and of a key in it, as far as `field` surely gives them.
pub fn names_in<'a>(field: Field<'a>) -> impl Iterator<Item = &'a str> {
    let is_selector = || field.name.ends_with("ecretRef") || field.name.ends_with("ecretKeyRef");
    let names = match field.value {
        Json::String(_) if field.name.ends_with("ecretName") => [field.value, &Json::Null],
        Json::Object(_) if is_selector() => [&field.value["name"], &field.value["key"]],
        _ => [&Json::Null; 2],
    };
    names.into_iter().filter_map(Json::as_str)
}

/// As in `password: {name: database, key: admin}`. In a list, `{name, key}` is more often a named API key.
fn is_selector(parent: Field<'_>, key: &str) -> bool {
    let names_secret = |sibling: &str| !text(&parent.value[sibling]).is_empty();
    let is_by_name = key == "key" && names_secret("name") && parent.index.is_none();
    (is_by_name || names_secret("secretName"))
        && entries(parent.value).all(|(other, _)| other == key || SELECTOR_FIELDS.contains(&other.as_str()))
}

/// As in `existingSecret: {name: login, accessKey: id, secretKey: word}`.
fn is_map_of_keys(map: Field<'_>) -> bool {
    map.name.starts_with("existing") || map.name.ends_with("SecretRef") || map.name == "secretRef"
}

/// As the `password` among the `properties` of a CRD. One with a default may hold a secret all the same.
fn is_schema(value: &Json) -> bool {
    let Json::Object(fields) = value else { return false };
    fields.get("type").is_some_and(|name| SCHEMA_TYPES.contains(&text(name)))
        && (fields.len() == 1 || SCHEMA_KEYWORDS.iter().any(|keyword| fields.contains_key(*keyword)))
        && !["default", "example", "value"].iter().any(|keyword| fields.contains_key(*keyword))
}
