//! "And", "or" and "not" of JSON Schemas, with results as plain as a person would write them.

use ken::Json;
use serde_json::{Map, json};

/// The schema that takes everything.
pub const ALWAYS: Json = Json::Bool(true);
/// The schema that takes nothing.
pub const NEVER: Json = Json::Bool(false);

/// Whether `schema` takes `value`. `None` if the schema does not compile, as with a faulty pattern.
pub fn takes(schema: &Json, value: &Json) -> Option<bool> {
    Some(jsonschema::draft202012::new(schema).ok()?.is_valid(value))
}

/// The schema that takes everything but null.
pub fn not_null() -> Json {
    json!({"not": {"type": "null"}})
}

/// The argument of `keyword`, if the schema has no other.
fn only<'a>(schema: &'a Json, keyword: &str) -> Option<&'a Json> {
    schema.as_object().filter(|keywords| keywords.len() == 1)?.get(keyword)
}

/// The schema that takes what `schema` refuses.
pub fn not(schema: &Json) -> Json {
    match schema {
        Json::Bool(flag) => Json::Bool(!flag),
        _ => only(schema, "not").cloned().unwrap_or_else(|| json!({"not": schema})),
    }
}

/// The schema that takes what `left` or `right` does.
pub fn either(left: Json, right: Json) -> Json {
    // The guard of `len(name) <= 5 if name` adds nothing, as the empty name is short enough anyway.
    let is_covered = |narrow: &Json, wide: &Json| {
        let choices = only(narrow, "enum").and_then(Json::as_array);
        *narrow == NEVER
            || *wide == ALWAYS
            || narrow == wide
            || choices.is_some_and(|choices| choices.iter().all(|choice| takes(wide, choice) == Some(true)))
    };
    if is_covered(&left, &right) {
        return right;
    }
    if is_covered(&right, &left) {
        return left;
    }
    let members =
        |schema: Json| only(&schema, "anyOf").and_then(Json::as_array).cloned().unwrap_or(vec![schema]);
    json!({"anyOf": ([members(left), members(right)].concat())})
}

/// The schema that takes what both do. `right` may name only properties that `left` allows, since
/// `additionalProperties` sees the `properties` beside it.
pub fn both(left: Json, right: Json) -> Json {
    match (left, right) {
        (Json::Object(mut keywords), Json::Object(added)) => {
            added.into_iter().for_each(|(keyword, argument)| add(&mut keywords, keyword, argument));
            Json::Object(keywords)
        }
        (Json::Bool(true), other) | (other, Json::Bool(true)) => other,
        _ => NEVER,
    }
}

fn add(keywords: &mut Map<String, Json>, keyword: String, argument: Json) {
    if keyword == "not" && argument == not_null()["not"] && remove_null(keywords) {
        return;
    }
    let Some(present) = keywords.get_mut(&keyword) else {
        keywords.insert(keyword, argument);
        return;
    };
    match (keyword.as_str(), present, argument) {
        (_, present, argument) if *present == argument => {}
        ("items" | "additionalProperties" | "propertyNames", present, argument) => {
            *present = both(present.take(), argument)
        }
        ("properties", Json::Object(present), Json::Object(added)) => {
            for (name, schema) in added {
                let property = present.entry(name).or_insert(ALWAYS);
                *property = both(property.take(), schema);
            }
        }
        ("required" | "allOf", Json::Array(present), Json::Array(added)) => {
            let new: Vec<Json> = added.into_iter().filter(|item| !present.contains(item)).collect();
            present.extend(new);
        }
        (_, _, argument) => add(keywords, "allOf".to_owned(), json!([{keyword: argument}])),
    }
}

/// Takes null out of `type` and `enum`. False if the schema has no `type`.
fn remove_null(keywords: &mut Map<String, Json>) -> bool {
    if let Some(Json::Array(choices)) = keywords.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    let Some(ty) = keywords.get_mut("type") else { return false };
    if let Json::Array(names) = ty {
        names.retain(|name| name != "null");
        if names.len() == 1 {
            *ty = names.remove(0);
        }
    }
    *ty != "null"
}

/// What `schema` takes, and null.
pub fn or_null(mut schema: Json) -> Json {
    let has_logic = ["not", "anyOf", "allOf", "$ref"].iter().any(|keyword| schema.get(keyword).is_some());
    if has_logic || !schema.get("type").is_some_and(Json::is_string) {
        return either(schema, json!({"type": "null"}));
    }
    schema["type"] = json!([schema["type"], "null"]);
    if let Some(Json::Array(choices)) = schema.get_mut("enum") {
        choices.push(Json::Null);
    }
    schema
}

/// Says "not empty" with a bound, which editors and clusters explain better than a `not`.
pub fn with_bounds(schema: Json) -> Json {
    let Json::Object(mut keywords) = schema else { return schema };
    for (empty, bound) in [(json!(""), "minLength"), (json!([]), "minItems"), (json!({}), "minProperties")] {
        if keywords.get("not") == Some(&json!({"enum": [empty]})) {
            keywords.shift_remove("not");
            add(&mut keywords, bound.to_owned(), 1.into());
        }
    }
    Json::Object(keywords)
}
