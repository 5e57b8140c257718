//! Checks an object against a cluster's OpenAPI: known fields, types, enums, and the keys of lists.
//!
//! Where the catalog has the same type, both walks find the same faults, and the report keeps the first.

use ken_object::json::{list, text};
use ken_source::Step;
use serde_json::{Map, Value};

use crate::catalog::Shape;
use crate::checks::Seen;
use crate::codes;
use crate::findings::{Finding, Findings};
use crate::node::Node;
use crate::shape::{DEEPEST, Walk};

type Schemas = Map<String, Value>;

#[derive(Clone, Copy)]
pub(super) struct OpenApiWalk<'a> {
    schemas: &'a Schemas,
    findings: &'a Findings,
    /// The catalog's walk, which words the faults for a value of the wrong type.
    catalog_walk: Walk<'a>,
    depth: usize,
}

impl<'a> OpenApiWalk<'a> {
    pub(super) fn new(schemas: &'a Schemas, findings: &'a Findings, is_secret: bool) -> OpenApiWalk<'a> {
        OpenApiWalk { schemas, findings, catalog_walk: Walk::new(findings, is_secret), depth: 0 }
    }

    /// Checks `value`, which stands under the key `name`.
    pub(super) fn value(self, value: &Value, name: &str, written: &Value) {
        if self.depth > DEEPEST {
            return;
        }
        let inner = OpenApiWalk { depth: self.depth + 1, ..self };
        let (type_name, schema) = resolve(self.schemas, written);
        self.catalog_walk.value(value, name, &outer_shape(type_name, schema));
        match value {
            Value::Object(fields) => fields.iter().for_each(|(key, field)| inner.field(field, key, schema)),
            Value::Array(items) if schema["items"].is_object() => {
                items.iter().for_each(|item| inner.value(item, name, &schema["items"]));
                self.identities(items, name, schema);
            }
            Value::String(text) if !text.is_empty() => self.listed(value, name, list(&schema["enum"])),
            _ => {}
        }
    }

    fn field(self, value: &Value, key: &str, parent: &Value) {
        if let Some(schema) = field_schema(parent, key) {
            self.value(value, key, schema);
        } else if let Some(known) = parent["properties"].as_object()
            && parent["x-kubernetes-preserve-unknown-fields"] != true
        {
            let node = Node::root(value, key, self.findings);
            let fault = node.fault(codes::UNKNOWN_FIELD, "is not a field on this cluster");
            node.record(Finding::Misplaced(fault.on_key().suggest(key, known.keys())));
        }
    }

    fn listed(self, value: &Value, name: &str, allowed: &[Value]) {
        if !allowed.is_empty() && !allowed.contains(value) {
            let node = Node::root(value, name, self.findings);
            node.record(Finding::Unlisted(node.unsupported(&allowed.iter().map(text).collect::<Vec<_>>())));
        }
    }

    /// An apply merges these lists item by item, so no two items may have one identity.
    fn identities(self, items: &[Value], name: &str, schema: &Value) {
        let keys: Vec<&str> = list(&schema["x-kubernetes-list-map-keys"]).iter().map(text).collect();
        if items.len() < 2 || keys.is_empty() && schema["x-kubernetes-list-type"] != "set" {
            return;
        }
        let properties = &resolve(self.schemas, &schema["items"]).1["properties"];
        let mut seen = Seen::default();
        for item in items {
            let part = |key: &&str| item.get(key).unwrap_or(&properties[key]["default"]);
            let identity = if keys.is_empty() { vec![item] } else { keys.iter().map(part).collect() };
            if !seen.insert(identity) {
                let node = Node::root(item, name, self.findings);
                let node = keys.first().map_or(node, |key| node.get(key));
                let predicate = format!("repeats an earlier item of `{name}`");
                node.record(Finding::Unmergeable(node.fault(codes::DUPLICATE_ENTRY, &predicate)));
            }
        }
    }
}

/// The schema of the value that `steps` lead to from `root`, if the cluster has one.
pub(super) fn schema_at<'a>(schemas: &'a Schemas, root: &'a Value, steps: &[Step]) -> Option<&'a Value> {
    steps.iter().try_fold(root, |schema, step| {
        let written = match step {
            Step::Key(key) => field_schema(schema, key),
            Step::Index(_) | Step::Each => schema.get("items"),
        };
        Some(resolve(schemas, written?).1)
    })
}

fn field_schema<'a>(parent: &'a Value, key: &str) -> Option<&'a Value> {
    parent["properties"].get(key).or(parent.get("additionalProperties").filter(|values| **values != false))
}

/// The name and the schema that `written` refers to. A schema that refers to nothing is itself, and has no name.
fn resolve<'a>(schemas: &'a Schemas, written: &'a Value) -> (&'a str, &'a Value) {
    let Some(reference) = written["$ref"].as_str().or(written["allOf"][0]["$ref"].as_str()) else {
        return ("", written);
    };
    let name = reference.rsplit('/').next().unwrap_or_default();
    (name, schemas.get(name).unwrap_or(&Value::Null))
}

/// What a value of this schema must be, leaving aside what is in it.
fn outer_shape(type_name: &str, schema: &Value) -> Shape {
    match (type_name.strip_prefix("io.k8s.apimachinery.pkg."), text(&schema["type"]), text(&schema["format"]))
    {
        (Some("api.resource.Quantity"), ..) => Shape::Quantity,
        (Some("apis.meta.v1.MicroTime"), ..) => Shape::MicroTime,
        (Some("apis.meta.v1.Time"), ..) => Shape::Time,
        (.., "int-or-string") => Shape::IntOrString,
        (_, "boolean", _) => Shape::Bool,
        (_, "integer", "int32") => Shape::Int32,
        (_, "integer", _) => Shape::Int64,
        (_, "number", _) => Shape::Number,
        (_, "string", "byte") => Shape::Bytes,
        (_, "string", _) => Shape::String,
        (_, "array", _) => Shape::List(Box::new(Shape::Any)),
        (_, "object", _) => Shape::Map(Box::new(Shape::Any)),
        _ => Shape::Any,
    }
}
