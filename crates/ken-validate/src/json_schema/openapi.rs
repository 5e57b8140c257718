//! Rewrites the dialect of OpenAPI 2 and 3.0, and of CRDs, as JSON Schema.

use serde_json::{Map, Value, json};

use super::{DATA_KEYWORDS, MAP_KEYWORDS};

/// Rewrites every schema in `document`, so that JSON Schema gives it the meaning that it has in OpenAPI.
pub fn from_openapi(document: &mut Value) {
    match document {
        Value::Array(items) => items.iter_mut().for_each(from_openapi),
        Value::Object(keywords) => {
            // `properties:` with nothing after it is common in hand-written YAML.
            keywords.retain(|keyword, value| !value.is_null() || DATA_KEYWORDS.contains(&keyword.as_str()));
            for (keyword, value) in keywords.iter_mut() {
                match value {
                    _ if DATA_KEYWORDS.contains(&keyword.as_str()) => {}
                    Value::Object(schemas) if MAP_KEYWORDS.contains(&keyword.as_str()) => {
                        schemas.values_mut().for_each(from_openapi);
                    }
                    _ => from_openapi(value),
                }
            }
            rewrite_type(keywords);
            rewrite_bounds(keywords);
            rewrite_required(keywords);
            if is_set(keywords, "nullable") || is_set(keywords, "x-nullable") {
                allow_null(keywords);
            }
        }
        _ => {}
    }
}

fn is_set(keywords: &Map<String, Value>, keyword: &str) -> bool {
    keywords.get(keyword) == Some(&Value::Bool(true))
}

fn rewrite_type(keywords: &mut Map<String, Value>) {
    let text = |keyword: &str| keywords.get(keyword).and_then(Value::as_str);
    if is_set(keywords, "x-kubernetes-int-or-string") || text("format") == Some("int-or-string") {
        keywords.insert("type".to_owned(), json!(["integer", "string"]));
    } else if text("type") == Some("file") {
        keywords.insert("type".to_owned(), json!("string"));
    }
}

/// An exclusive bound is a flag on the plain one in OpenAPI, and a number of its own in later drafts.
fn rewrite_bounds(keywords: &mut Map<String, Value>) {
    if keywords.get("$schema").and_then(Value::as_str).is_some_and(|draft| draft.contains("draft-04")) {
        keywords.shift_remove("$schema");
    }
    for (plain, exclusive) in [("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")] {
        let Some(is_exclusive) = keywords.get(exclusive).and_then(Value::as_bool) else { continue };
        keywords.shift_remove(exclusive);
        if is_exclusive && let Some(bound) = keywords.shift_remove(plain) {
            keywords.insert(exclusive.to_owned(), bound);
        }
    }
}

/// A request leaves out what only responses hold, and the other way round.
fn rewrite_required(keywords: &mut Map<String, Value>) {
    let properties = keywords.get("properties").and_then(Value::as_object).into_iter().flatten();
    let one_way: Vec<Value> = properties
        .filter(|(_, schema)| schema["readOnly"] == true || schema["writeOnly"] == true)
        .map(|(name, _)| name.as_str().into())
        .collect();
    if let Some(Value::Array(required)) = keywords.get_mut("required") {
        required.retain(|name| !one_way.contains(name));
    }
}

fn allow_null(keywords: &mut Map<String, Value>) {
    if let Some(types) = keywords.get_mut("type").filter(|types| types.is_string() && **types != "null") {
        *types = json!([types.take(), "null"]);
    } else if let Some(Value::Array(types)) = keywords.get_mut("type")
        && !types.contains(&json!("null"))
    {
        types.push(json!("null"));
    }
    // These judge a null too, so they move to where only other values come.
    let of_any_value: Map<_, _> = ["$ref", "allOf", "anyOf", "oneOf", "not", "enum"]
        .into_iter()
        .filter_map(|keyword| keywords.shift_remove_entry(keyword))
        .collect();
    if !of_any_value.is_empty() {
        keywords.insert("anyOf".to_owned(), json!([of_any_value, {"type": "null"}]));
    }
}
