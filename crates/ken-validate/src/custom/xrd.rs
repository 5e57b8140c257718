//! The CRDs that Crossplane 2 derives from a CompositeResourceDefinition.

use serde_json::{Map, Value, json};

use crate::node::lookup;

/// Crossplane puts the names of composites and claims in label values.
const MAX_NAME_LENGTH: u64 = 63;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Namespaced,
    Cluster,
    /// A composite of the first design: cluster-scoped, with Crossplane's fields directly in `spec`.
    Legacy,
    Claim,
}

fn is_xrd(object: &Value) -> bool {
    lookup(object, "kind").is_some_and(|kind| kind == "CompositeResourceDefinition")
        && object["apiVersion"]
            .as_str()
            .is_some_and(|version| version.starts_with("apiextensions.crossplane.io/"))
}

/// The composite's CRD, then the claim's if `xrd` offers one, with the fields that Crossplane adds. Any
/// other object gives none.
pub fn crds_of_xrd(xrd: &Value) -> Vec<Value> {
    if !is_xrd(xrd) {
        return Vec::new();
    }
    let spec = &xrd["spec"];
    let role = match spec["scope"].as_str() {
        Some("Namespaced") => Role::Namespaced,
        Some("Cluster") => Role::Cluster,
        None if xrd["apiVersion"] != "apiextensions.crossplane.io/v1" => Role::Namespaced,
        _ => Role::Legacy,
    };
    [(&spec["names"], role), (&spec["claimNames"], Role::Claim)]
        .into_iter()
        .filter(|(names, _)| names.is_object())
        .map(|(names, role)| crd(spec, names, role))
        .collect()
}

fn crd(spec: &Value, names: &Value, role: Role) -> Value {
    let [plural, group] = [&names["plural"], &spec["group"]].map(|name| name.as_str().unwrap_or_default());
    let versions = spec["versions"].as_array().into_iter().flatten().map(|version| {
        let mut derived = copy(version, &["name", "served", "deprecated", "deprecationWarning"]);
        derived["storage"] = json!(version["referenceable"] == true);
        derived["schema"] =
            json!({"openAPIV3Schema": schema(&version["schema"]["openAPIV3Schema"], spec, role)});
        derived["subresources"] = json!({"status": {}});
        derived
    });
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {
            "group": group,
            "names": names,
            "scope": if matches!(role, Role::Namespaced | Role::Claim) { "Namespaced" } else { "Cluster" },
            "versions": versions.collect::<Vec<_>>(),
        },
    })
}

/// Crossplane takes only some keywords from the root, `spec` and `status` of the schema that was written.
fn schema(written: &Value, xrd_spec: &Value, role: Role) -> Value {
    let fields = &written["properties"];
    let name_limit = fields["metadata"]["properties"]["name"]["maxLength"].as_u64();
    let name = json!({"type": "string", "maxLength": name_limit.unwrap_or(u64::MAX).min(MAX_NAME_LENGTH)});
    let mut spec = part(&fields["spec"], spec_fields(xrd_spec, role));
    if fields["spec"]["x-kubernetes-preserve-unknown-fields"] == true {
        spec["x-kubernetes-preserve-unknown-fields"] = json!(true);
    }
    let mut root = copy(written, &["description", "x-kubernetes-validations"]);
    root["type"] = json!("object");
    root["required"] = json!(["spec"]);
    root["properties"] = json!({
        "apiVersion": {"type": "string"},
        "kind": {"type": "string"},
        "metadata": {"type": "object", "properties": {"name": name}},
        "spec": spec,
        "status": part(&fields["status"], status_fields(role)),
    });
    root
}

fn part(written: &Value, added: Value) -> Value {
    let mut properties = written["properties"].as_object().cloned().unwrap_or_default();
    if let Value::Object(added) = added {
        properties.extend(added);
    }
    let mut part = copy(written, &["description", "required", "oneOf", "x-kubernetes-validations"]);
    part["type"] = json!("object");
    part["properties"] = Value::Object(properties);
    part
}

fn spec_fields(xrd_spec: &Value, role: Role) -> Value {
    let selector = json!({
        "type": "object",
        "required": ["matchLabels"],
        "properties": {"matchLabels": {"type": "object", "additionalProperties": {"type": "string"}}},
    });
    let mut fields = json!({
        "compositionRef": strings(&["name"], &[]),
        "compositionSelector": selector,
        "compositionRevisionRef": strings(&["name"], &[]),
        "compositionRevisionSelector": selector,
    });
    let update_policies = ["Automatic", "Manual"];
    if role == Role::Claim {
        let default = &xrd_spec["defaultCompositeDeletePolicy"];
        fields["compositionUpdatePolicy"] = choice(update_policies, None);
        fields["compositeDeletePolicy"] =
            choice(["Background", "Foreground"], default.as_str().or(Some("Background")));
        fields["resourceRef"] = strings(&["apiVersion", "kind", "name"], &[]);
        fields["writeConnectionSecretToRef"] = strings(&["name"], &[]);
        return fields;
    }
    let default = &xrd_spec["defaultCompositionUpdatePolicy"];
    let optional: &[&str] = if role == Role::Namespaced { &["name"] } else { &["name", "namespace"] };
    fields["compositionUpdatePolicy"] = choice(update_policies, default.as_str().or(Some("Automatic")));
    fields["resourceRefs"] = json!({
        "type": "array",
        "items": strings(&["apiVersion", "kind"], optional),
        "x-kubernetes-list-type": "atomic",
    });
    if role != Role::Legacy {
        return json!({"crossplane": {"type": "object", "properties": fields}});
    }
    fields["claimRef"] = strings(&["apiVersion", "kind", "namespace", "name"], &[]);
    fields["writeConnectionSecretToRef"] = strings(&["name", "namespace"], &[]);
    fields
}

fn status_fields(role: Role) -> Value {
    let time = json!({"type": "string", "format": "date-time"});
    let mut condition = strings(&["lastTransitionTime", "reason", "status", "type"], &["message"]);
    condition["properties"]["lastTransitionTime"] = time.clone();
    condition["properties"]["observedGeneration"] = json!({"type": "integer", "format": "int64"});
    let mut fields = json!({"conditions": {
        "type": "array",
        "items": condition,
        "x-kubernetes-list-type": "map",
        "x-kubernetes-list-map-keys": ["type"],
    }});
    if matches!(role, Role::Legacy | Role::Claim) {
        fields["connectionDetails"] = json!({"type": "object", "properties": {"lastPublishedTime": time}});
        fields["claimConditionTypes"] =
            json!({"type": "array", "items": {"type": "string"}, "x-kubernetes-list-type": "set"});
    }
    fields
}

/// The schema of an object whose fields are all strings.
fn strings(required: &[&str], optional: &[&str]) -> Value {
    let properties: Map<_, _> =
        required.iter().chain(optional).map(|name| ((*name).to_owned(), json!({"type": "string"}))).collect();
    json!({"type": "object", "required": required, "properties": properties})
}

fn choice(values: [&str; 2], default: Option<&str>) -> Value {
    let mut schema = json!({"type": "string", "enum": values});
    if let Some(default) = default {
        schema["default"] = json!(default);
    }
    schema
}

fn copy(from: &Value, keys: &[&str]) -> Value {
    Value::Object(keys.iter().filter_map(|key| Some(((*key).to_owned(), from.get(key)?.clone()))).collect())
}
