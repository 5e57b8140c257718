//! What makes a schema structural: every field has a type of its own, outside `anyOf` and its kin.

use serde_json::json;

use super::keywords::{self, EMBEDDED, INT_OR_STRING, PRESERVE, RULES, is_given};
use crate::codes;
use crate::custom::schema::RESOURCE_FIELDS;
use crate::node::Node;

const COMBINATIONS: [&str; 4] = ["allOf", "anyOf", "oneOf", "not"];

/// The keywords that the root may not have with a status subresource, because `status` must be validated alone.
const NOT_AT_ROOT_WITH_STATUS: [&str; 14] = [
    "definitions",
    "patternProperties",
    "x-kubernetes-list-map-keys",
    "allOf",
    "anyOf",
    "default",
    "enum",
    "maxProperties",
    "minProperties",
    "not",
    "oneOf",
    EMBEDDED,
    INT_OR_STRING,
    "x-kubernetes-map-type",
];

/// The keywords that `anyOf` and its kin may not hold. Only a field's own schema may say what the field is.
const NOT_IN_COMBINATIONS: [&str; 13] = [
    "additionalProperties",
    "default",
    "description",
    "nullable",
    "title",
    "type",
    EMBEDDED,
    INT_OR_STRING,
    PRESERVE,
    RULES,
    "x-kubernetes-list-map-keys",
    "x-kubernetes-list-type",
    "x-kubernetes-map-type",
];

/// Whether a schema describes `apiVersion`, `kind` or `metadata`, and of what.
#[derive(Clone, Copy, PartialEq)]
enum Within {
    Body,
    RootHeader,
    EmbeddedHeader,
}

pub(super) fn check(root: Node<'_>, has_status: bool) {
    root.get("type").filled().one_of(&["object"]);
    root.get("nullable").filled().forbidden("at the root");
    root.get("additionalProperties").forbidden("at the root");
    // Here an empty list or map counts too.
    let is_written =
        |keyword: &Node<'_>| is_given(*keyword) || keyword.value().is_array() || keyword.value().is_object();
    if has_status {
        for keyword in root
            .fields()
            .filter(|keyword| NOT_AT_ROOT_WITH_STATUS.contains(&keyword.name()) && is_written(keyword))
        {
            keyword.forbidden("at the root of a schema with the status subresource");
        }
    }
    let metadata = root.get("properties").get("metadata");
    let said_of_metadata = metadata.fields().filter(|keyword| {
        let is_ignored = matches!(keyword.name(), "type" | "properties" | "example" | "externalDocs");
        !is_ignored && (is_given(*keyword) || keyword.name() == "required")
    });
    let other_fields = metadata
        .get("properties")
        .entries()
        .filter(|property| !matches!(property.name(), "name" | "generateName"));
    for extra in said_of_metadata.chain(other_fields) {
        extra.forbidden("here: a schema can only restrict `metadata.name` and `metadata.generateName`");
    }
    for combination in combinations(root) {
        declared_outside(combination, root);
    }
    schema(root, true, Within::Body);
}

fn schema(node: Node<'_>, is_root: bool, within: Within) {
    keywords::check(node);
    let ty = node.get("type");
    let properties = node.get("properties");
    let is_embedded = node.get(EMBEDDED).is_true();
    if is_embedded {
        ty.required_when("in an embedded resource").one_of(&["object"]);
        node.get("additionalProperties").forbidden("in an embedded resource");
        if !node.get(PRESERVE).is_true() {
            properties.required_when(format_args!("in an embedded resource without `{PRESERVE}`"));
        }
        if within != Within::Body {
            node.get(EMBEDDED).forbidden("inside a resource's `apiVersion`, `kind` or `metadata`");
        }
    } else if !node.get(INT_OR_STRING).is_true() && !node.get(PRESERVE).is_true() {
        ty.required();
    }
    if node.get(INT_OR_STRING).is_true() {
        for other in [PRESERVE, EMBEDDED] {
            node.get(other).filled().forbidden(format_args!("together with `{INT_OR_STRING}`"));
        }
    }
    if ty.text() == "array" {
        node.get("items").present();
    }
    if within == Within::RootHeader {
        node.get("default").forbidden("in the root's `apiVersion`, `kind` or `metadata`");
    }

    for property in properties.entries() {
        let is_header = (is_root || is_embedded) && RESOURCE_FIELDS.contains(&property.name());
        if is_header {
            property.get("type").required().one_of(&[if property.name() == "metadata" {
                "object"
            } else {
                "string"
            }]);
        }
        let header = if is_root { Within::RootHeader } else { Within::EmbeddedHeader };
        schema(property, false, if is_header { header } else { within });
    }
    for child in [node.get("items"), node.get("additionalProperties")]
        .into_iter()
        .filter(|child| child.value().is_object())
    {
        schema(child, false, within);
    }
    // Generators spell out an int-or-string in one of two ways, and both are let through.
    let spelt_out: Vec<_> = std::iter::once(node)
        .chain(node.get("allOf").items().next())
        .map(|owner| owner.get("anyOf"))
        .filter(|choices| {
            choices.is_set() && *choices.value() == json!([{"type": "integer"}, {"type": "string"}])
        })
        .flat_map(|choices| choices.items().map(|choice| std::ptr::from_ref(choice.value())))
        .collect();
    let mut parts: Vec<_> = combinations(node).collect();
    while let Some(part) = parts.pop() {
        if spelt_out.contains(&std::ptr::from_ref(part.value())) {
            continue;
        }
        keywords::check(part);
        for keyword in part
            .fields()
            .filter(|keyword| NOT_IN_COMBINATIONS.contains(&keyword.name()) && is_given(*keyword))
        {
            if !(keyword.name() == "additionalProperties" && keyword.is_false()) {
                keyword.forbidden("inside `allOf`, `anyOf`, `oneOf` or `not`");
            }
        }
        part.get("properties").get("metadata").forbidden("inside `allOf`, `anyOf`, `oneOf` or `not`");
        parts.extend(
            combinations(part).chain(part.get("properties").entries()).chain(part.get("items").if_set()),
        );
    }
}

fn combinations(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    COMBINATIONS.into_iter().flat_map(move |keyword| {
        let node = node.get(keyword);
        let negated = if keyword == "not" { node.if_set() } else { None };
        node.items().chain(negated)
    })
}

/// Checks that each field named by a combination at the root is also declared outside it. The server checks this only
/// at the root.
fn declared_outside(part: Node<'_>, proper: Node<'_>) {
    if !proper.is_set() {
        return part.report(
            part.fault(codes::DANGLING_REFERENCE, "must also be declared outside the combination").on_key(),
        );
    }
    for nested in combinations(part) {
        declared_outside(nested, proper);
    }
    for property in part.get("properties").entries() {
        declared_outside(property, proper.get("properties").get(property.name()));
    }
    if let Some(items) = part.get("items").if_set() {
        declared_outside(items, proper.get("items"));
    }
}
