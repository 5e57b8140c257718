//! The form in which CRDs are worked on and kept.

use serde_json::{Map, Value, json};

/// Moves what `apiextensions.k8s.io/v1beta1` says once into each version. A `v1` CRD stays as it is.
pub fn upgrade(mut crd: Value) -> Value {
    let is_old = crd["apiVersion"] == "apiextensions.k8s.io/v1beta1";
    let Some(Value::Object(spec)) = crd.get_mut("spec") else { return crd };
    let [version, validation, subresources] =
        ["version", "validation", "subresources"].map(|key| spec.shift_remove(key));
    let keeps_unknown = is_old && spec.shift_remove("preserveUnknownFields") != Some(json!(false));
    spec.entry("scope").or_insert(json!("Namespaced"));
    let versions = spec.entry("versions").or_insert(Value::Null);
    if versions.as_array().is_none_or(Vec::is_empty) {
        *versions = json!([{"name": version, "served": true, "storage": true}]);
    }
    for version in versions.as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut) {
        for (key, shared) in [("schema", &validation), ("subresources", &subresources)] {
            if !version.contains_key(key)
                && let Some(shared) = shared
            {
                version.insert(key.to_owned(), shared.clone());
            }
        }
        if !version.get("schema").is_some_and(|schema| schema["openAPIV3Schema"].is_object()) {
            let anything = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
            version.insert("schema".to_owned(), json!({"openAPIV3Schema": anything}));
        }
        if keeps_unknown {
            keep_unknown_fields(&mut version["schema"]["openAPIV3Schema"]);
        }
    }
    crd
}

fn keep_unknown_fields(schema: &mut Value) {
    if schema["type"] == "object" || schema["properties"].is_object() {
        schema["x-kubernetes-preserve-unknown-fields"] = json!(true);
    }
    each_child(schema, &mut keep_unknown_fields);
}

/// The part of a CRD that validation needs, so that a CRD from a file and the same from a cluster are stored alike.
pub fn for_validation(crd: &Value) -> Value {
    let spec = &crd["spec"];
    let versions = spec["versions"].as_array().into_iter().flatten().map(|version| {
        let mut kept =
            pick(version, &["name", "served", "storage", "deprecated", "deprecationWarning", "subresources"]);
        let mut schema = version["schema"]["openAPIV3Schema"].clone();
        drop_prose(&mut schema);
        kept["schema"] = json!({"openAPIV3Schema": schema});
        kept
    });
    let mut kept = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": pick(&crd["metadata"], &["name"]),
        "spec": pick(spec, &["group", "scope"]),
    });
    kept["spec"]["names"] = pick(&spec["names"], &["kind", "plural"]);
    kept["spec"]["versions"] = versions.collect();
    kept.sort_all_objects();
    kept
}

/// Those fields of `object` that are among `keys`.
pub fn pick(object: &Value, keys: &[&str]) -> Value {
    let entries = keys.iter().filter_map(|key| Some(((*key).to_owned(), object.get(key)?.clone())));
    Value::Object(entries.collect::<Map<_, _>>())
}

fn drop_prose(schema: &mut Value) {
    if let Value::Object(keywords) = schema {
        keywords.retain(|keyword, _| {
            !["description", "title", "example", "externalDocs"].contains(&keyword.as_str())
        });
    }
    each_child(schema, &mut drop_prose);
}

/// Visits the schemas right inside `schema`, and so not a default or a property that looks like a keyword.
pub fn each_child(schema: &mut Value, visit: &mut impl FnMut(&mut Value)) {
    for (keyword, value) in schema.as_object_mut().into_iter().flatten() {
        match (keyword.as_str(), value) {
            ("properties", Value::Object(properties)) => properties.values_mut().for_each(&mut *visit),
            ("allOf" | "anyOf" | "oneOf" | "items", Value::Array(members)) => {
                members.iter_mut().for_each(&mut *visit)
            }
            ("items" | "additionalProperties" | "not", child @ Value::Object(_)) => visit(child),
            _ => {}
        }
    }
}
