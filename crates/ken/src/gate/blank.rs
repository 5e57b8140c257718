//! A null among a Secret's or a ConfigMap's values. The API server takes it as the empty string, so applying it
//! blanks what the cluster holds.

use ken_object::{Blame, Object, json};
use ken_source::{Diagnostic, FieldPath, Step};
use serde_json::Value as Json;

use crate::codes;
use crate::written::Written;

const VALUE_MAPS: [&str; 3] = ["data", "stringData", "binaryData"];

/// One error for each null. A custom resource may hold a whole Secret, as provider-kubernetes's `Object` does.
pub fn values(object: &Object) -> Vec<Diagnostic> {
    let group = json::group(&object.data);
    let is_custom = group.contains('.') && !group.ends_with(".k8s.io");
    let paths = if is_custom { anywhere_in(&object.data) } else { directly_in(&object.data) };
    paths.into_iter().map(|path| error(object, path)).collect()
}

fn directly_in(data: &Json) -> Vec<FieldPath> {
    let mut paths = Vec::new();
    if matches!(json::type_of(data), ("v1", "Secret" | "ConfigMap")) {
        for map in VALUE_MAPS {
            let nulls = json::entries(&data[map]).filter(|(_, value)| value.is_null());
            paths.extend(nulls.map(|(key, _)| FieldPath::from([map, key])));
        }
    }
    paths
}

fn anywhere_in(data: &Json) -> Vec<FieldPath> {
    let mut paths = directly_in(data);
    for (key, field) in json::entries(data) {
        paths.extend(anywhere_in(field).into_iter().map(|path| path.below(key.as_str())));
    }
    for (index, item) in json::list(data).iter().enumerate() {
        paths.extend(anywhere_in(item).into_iter().map(|path| path.below(Step::Index(index))));
    }
    paths
}

fn error(object: &Object, path: FieldPath) -> Diagnostic {
    let (null, hint) = match Written::documents_of(object) {
        [] => ("null", "give it a value or leave the key out; for an empty value, write `\"\"`"),
        _ => (
            "`None`",
            "an argument or a key is probably missing; to leave the key out write `or Undefined`, \
             and for an empty value `or \"\"`",
        ),
    };
    Diagnostic::error(
        codes::BLANK_VALUE,
        format!("`{path}` is {null}, which would blank its value in the cluster"),
    )
    .at(object.underline(&path, Blame::Key), "")
    .with_path(path)
    .hint(hint)
}
