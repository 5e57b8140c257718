//! Each object must have a type and a name.

use ken_object::codes::NOT_AN_OBJECT;
use ken_object::{Object, json};
use ken_source::{Diagnostic, FieldPath};
use serde_json::Value as Json;

use crate::codes;

const NEEDS: &str = "every object needs `apiVersion`, `kind` and `metadata.name`";

/// A fault for each of `apiVersion`, `kind` and the name that a program left out of `object`.
pub fn in_program(object: &Object) -> Vec<Diagnostic> {
    let mut faults = Vec::new();
    faults.extend(lack(object, &[], "apiVersion"));
    faults.extend(lack(object, &[], "kind"));
    if !json::has_name(&object.data) {
        faults.extend(lack(object, &["metadata"], "name"));
    }
    faults
}

/// The fault of a document in a file that is no whole object. It may be any data, so its lines are not quoted.
pub fn in_file(object: &Object) -> Option<Diagnostic> {
    if !object.api_version().is_empty() && !object.kind().is_empty() && json::has_name(&object.data) {
        return None;
    }
    let error = Diagnostic::error(NOT_AN_OBJECT, "this is not a Kubernetes object");
    Some(error.at(object.place_of(&FieldPath::default()), "").hint(NEEDS).without_excerpts())
}

/// The fault, unless the map at `above` in the object has a text under `key`.
fn lack(object: &Object, above: &[&str], key: &str) -> Option<Diagnostic> {
    let parent = above.iter().fold(&object.data, |value, key| &value[key]);
    let found = match parent.get(key) {
        Some(Json::String(text)) if !text.is_empty() => return None,
        found => found.map(kcl_type_name),
    };
    let path_to = |last: &str| above.iter().copied().chain([last]).collect::<FieldPath>();
    let path = path_to(key);
    let fault = |state: &str| {
        Diagnostic::error(codes::INCOMPLETE_OBJECT, format!("`{path}` is {state}")).with_path(path.clone())
    };
    let siblings = json::entries(parent).map(|(key, _)| key.as_str());
    Some(match (found, ken_source::nearest(key, siblings)) {
        (Some(found), _) => fault("not usable")
            .at(object.place_of(&path), "")
            .with_mismatch("a string that is not empty", found),
        (None, Some(slip)) => fault("missing").at(object.place_of(&path_to(slip)), "").suggest(slip, [key]),
        (None, None) if key == "apiVersion" && object.kind().is_empty() => fault("missing")
            .at(object.place(), "this looks like an object")
            .hint("set `apiVersion` and `kind`; or, if it is a helper, start its name with `_`"),
        (None, None) => fault("missing").at(object.place(), "in this object").hint(NEEDS),
    })
}

fn kcl_type_name(value: &Json) -> &'static str {
    match value {
        Json::Null => "None",
        Json::Bool(_) => "bool",
        Json::Number(number) if number.is_f64() => "float",
        Json::Number(_) => "int",
        Json::String(_) => "an empty string",
        Json::Array(_) => "list",
        Json::Object(_) => "dict",
    }
}
