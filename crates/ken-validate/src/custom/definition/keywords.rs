//! The rules that hold for the keywords of any one schema.

use serde_json::Value;

use crate::catalog::Catalog;
use crate::custom::text::{Format, Pattern, name_format};
use crate::findings::Findings;
use crate::node::Node;
use crate::shape::Walk;
use crate::{Report, codes};
use ken_source::FieldPath;

pub(super) const EMBEDDED: &str = "x-kubernetes-embedded-resource";
pub(super) const INT_OR_STRING: &str = "x-kubernetes-int-or-string";
pub(super) const PRESERVE: &str = "x-kubernetes-preserve-unknown-fields";
pub(super) const RULES: &str = "x-kubernetes-validations";
const SCHEMA_TYPE: &str = "io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.JSONSchemaProps";
const LIST_TYPE: &str = "x-kubernetes-list-type";
const MAP_TYPE: &str = "x-kubernetes-map-type";
const KEYS: &str = "x-kubernetes-list-map-keys";

/// Whether the server can tell this keyword from an absent one.
pub(super) fn is_given(keyword: Node<'_>) -> bool {
    let counts_when_empty =
        matches!(keyword.name(), "default" | "not" | "enum" | "items" | "additionalProperties");
    keyword.is_filled() || keyword.value().is_number() || (counts_when_empty && keyword.is_set())
}

pub(super) fn check(schema: Node<'_>) {
    schema.get("type").filled().one_of(&["array", "boolean", "integer", "number", "object", "string"]);
    let never = ["$ref", "additionalItems", "dependencies"].map(|keyword| schema.get(keyword));
    let unless_empty =
        ["$schema", "id", "definitions", "patternProperties"].map(|keyword| schema.get(keyword).filled());
    for keyword in never.into_iter().chain(unless_empty) {
        keyword.forbidden("in a CRD");
    }
    schema.get("uniqueItems").filled().forbidden(format_args!("in a CRD: use `{LIST_TYPE}: set`"));
    let items = schema.get("items");
    let additional = schema.get("additionalProperties");
    if items.len() > 0
        || (items.is_set() && !items.value().is_object() && schema.get("type").text() == "array")
    {
        items.refuse(codes::WRONG_FIELD_TYPE, "must be one schema");
    }
    if !matches!(additional.value(), Value::Null | Value::Bool(_) | Value::Object(_)) {
        additional.refuse(codes::WRONG_FIELD_TYPE, "must be a schema, true or false");
    }
    [items, additional].into_iter().for_each(keyword_types);
    if schema.get("properties").is_filled() && !additional.is_true() {
        additional.forbidden("together with `properties`");
    }
    if schema.get(PRESERVE).is_false() {
        schema.get(PRESERVE).invalid("must be true or left out");
    }
    if let Err(reason) = Pattern::new(schema.get("pattern").text()).check() {
        schema.get("pattern").invalid(format_args!("is not a regular expression for Go: {reason}"));
    }
    for (keyword, ty, choices) in
        [(MAP_TYPE, "object", &["atomic", "granular"][..]), (LIST_TYPE, "array", &["atomic", "set", "map"])]
    {
        if schema.get(keyword).one_of(choices).is_set() && schema.get("type").text() != ty {
            schema.get(keyword).forbidden(format_args!("unless `type` is \"{ty}\""));
        }
    }
    list_identity(schema);
    unknown_format(schema);
}

/// The server takes any `format`, and warns of one that it will not check.
fn unknown_format(schema: Node<'_>) {
    let format = schema.get("format").filled();
    if !format.is_set() || !schema.since(34) {
        return;
    }
    let name = format.text();
    let is_text_format = || {
        name == "password" || Format::named(name).is_some() || name_format(name, schema.release()).is_some()
    };
    let is_known = match schema.get("type").text() {
        "string" => is_text_format(),
        _ if !schema.since(36) => true,
        "" => is_text_format(),
        "integer" => matches!(name, "int32" | "int64"),
        "number" => matches!(name, "float" | "double"),
        _ => false,
    };
    if !is_known {
        format.doubtful(
            format_args!("is {}, which the server ignores for this type", format.shown()),
            "use a `pattern`, or bounds",
        );
    }
}

/// OpenAPI gives `items` and `additionalProperties` no type, so the check of a CRD's field types stops there.
/// The server goes on, though it passes over unknown keywords.
pub(super) fn keyword_types(schema: Node<'_>) {
    let Some(keywords) = schema.value().as_object() else { return };
    let Some(ty) = Catalog::of(schema.release()).type_named(SCHEMA_TYPE) else { return };
    let findings = Findings::new(schema.release());
    let mut report = Report::default();
    Walk::new(&findings, false).record(keywords, ty);
    findings.finish(schema.value(), &FieldPath::default(), &mut report);
    report
        .faults
        .into_iter()
        .filter(|fault| fault.code == codes::WRONG_FIELD_TYPE)
        .for_each(|fault| schema.report(fault));
}

fn list_identity(schema: Node<'_>) {
    let list_type = schema.get(LIST_TYPE).text();
    let keys = schema.get(KEYS);
    let items = schema.get("items");
    if list_type != "map" {
        keys.filled().forbidden(format_args!("unless `{LIST_TYPE}` is \"map\""));
    }
    if matches!(list_type, "set" | "map") {
        items.get("nullable").filled().forbidden(format_args!("for the items of a {list_type}"));
    }
    if list_type == "set" && matches!(items.get("type").text(), "array" | "object") && schema.since(37) {
        schema.get(LIST_TYPE).doubtful(
            "is a set of more than scalars, which an apply and CEL cannot use",
            "make it \"atomic\" or \"map\"",
        );
    }
    match (list_type, items.get("type").text()) {
        ("set", "array") => _ = items.get(LIST_TYPE).one_of(&["atomic"]),
        ("set", "object") => {
            _ = items.get(MAP_TYPE).required_when("for the items of a set").one_of(&["atomic"])
        }
        ("map", "object") => {
            for key in keys.required_when(format_args!("when `{LIST_TYPE}` is \"map\"")).distinct().items() {
                key_field(key, items);
            }
        }
        ("map", _) => _ = items.get("type").required().one_of(&["object"]),
        _ => {}
    }
}

fn key_field(key: Node<'_>, items: Node<'_>) {
    let field = items.get("properties").get(key.text());
    if !field.is_set() {
        key.refuse(codes::DANGLING_REFERENCE, "names no field of the items");
    } else if matches!(field.get("type").text(), "array" | "object") {
        key.invalid("must name a scalar field");
    } else if !items.get("required").contains(key.text()) && *field.get("default").value() == Value::Null {
        key.invalid("must name a field that is required or has a default");
    }
    field.get("nullable").filled().forbidden("on a key of a list");
}
