//! Checks an object against its built-in type: known fields, types, enums, and the keys of lists.

use std::borrow::Cow;

use serde_json::{Map, Value};

use crate::catalog::{Field, ListType, Shape, Type};
use crate::checks::Seen;
use crate::findings::{Finding, Findings};
use crate::node::{Node, lookup, whole_number};
use crate::syntax::quantity::{self, Quantity};
use crate::syntax::{encoding, time};
use crate::{Fault, codes};

/// Only a CRD's schema can nest at all, and real ones stay under 40.
pub(crate) const DEEPEST: usize = 256;

/// The merged lists in which a create, too, refuses two items with one key.
const DISTINCT_IN_A_CREATE: [&str; 11] = [
    "containers",
    "initContainers",
    "matchConditions",
    "resourceClaims",
    "schedulingGates",
    "topologySpreadConstraints",
    "validationActions",
    "volumeDevices",
    "volumeMounts",
    "volumes",
    "webhooks",
];

#[derive(Clone, Copy)]
pub(crate) struct Walk<'a> {
    findings: &'a Findings,
    /// Whether the object is a Secret. Its faults name the type that was found, and never the value.
    is_secret: bool,
    depth: usize,
}

impl<'a> Walk<'a> {
    pub(crate) fn new(findings: &'a Findings, is_secret: bool) -> Walk<'a> {
        Walk { findings, is_secret, depth: 0 }
    }

    pub(crate) fn record(self, map: &Map<String, Value>, ty: &Type) {
        let inner = Walk { depth: self.depth + 1, ..self };
        for (key, value) in map {
            match ty.field(key) {
                Some(field) => {
                    inner.value(value, key, &field.shape);
                    if field.list_type != ListType::Atomic
                        && let Value::Array(items) = value
                    {
                        self.identities(items, field);
                    }
                }
                None => self.unknown_field(value, key, ty),
            }
        }
    }

    pub(crate) fn value(self, value: &Value, name: &str, shape: &Shape) {
        match (shape, value) {
            (_, Value::Null)
            | (Shape::Any, _)
            | (Shape::String | Shape::IntOrString, Value::String(_))
            | (Shape::Bool, Value::Bool(_))
            | (Shape::Number, Value::Number(_)) => {}
            (Shape::Object(_), Value::Object(_)) if self.depth > DEEPEST => {
                let node = self.node(value, name);
                let predicate = format!("is nested more than {DEEPEST} levels deep");
                node.record(Finding::Unreadable(node.fault(codes::OUT_OF_RANGE, &predicate)));
            }
            (Shape::Object(ty), Value::Object(map)) => self.record(map, ty),
            (Shape::List(shape), Value::Array(items)) => {
                items.iter().for_each(|item| self.value(item, name, shape))
            }
            (Shape::Map(shape), Value::Object(map)) => {
                map.iter().for_each(|(key, entry)| self.value(entry, key, shape))
            }
            (Shape::Enum(allowed), Value::String(text)) => {
                // An empty text is often a request for the default, so it is left to the rules.
                if !text.is_empty() && !allowed.contains(&text.as_str()) {
                    let node = self.node(value, name);
                    node.record(Finding::Unlisted(node.unsupported(allowed)));
                }
            }
            _ if is_readable(shape, value) => {}
            _ => {
                let node = self.node(value, name);
                node.record(Finding::Unreadable(self.unreadable(node, shape)));
            }
        }
    }

    fn node<'v>(self, value: &'v Value, name: &'v str) -> Node<'v>
    where
        'a: 'v,
    {
        Node::root(value, name, self.findings)
    }

    #[cold]
    fn unknown_field(self, value: &Value, key: &str, ty: &Type) {
        let node = self.node(value, key);
        let mut fault = node
            .fault(codes::UNKNOWN_FIELD, &format!("is not a field of {}", ty.short_name()))
            .on_key()
            .suggest(key, ty.fields().iter().map(|field| field.name));
        if fault.suggestion.is_none() {
            fault.hint = ty.fields().iter().find_map(|field| {
                record_in(&field.shape)?.field(key)?;
                Some(format!("`{}` has such a field; it may belong there", field.name))
            });
        }
        node.record(Finding::Misplaced(fault));
    }

    #[cold]
    fn unreadable(self, node: Node<'_>, shape: &Shape) -> Fault {
        let value = node.value();
        let found = match value {
            Value::String(_) if self.is_secret || matches!(shape, Shape::Bytes) => "a string".to_owned(),
            Value::Number(_) if self.is_secret => "a number".to_owned(),
            Value::Bool(_) if self.is_secret => "a boolean".to_owned(),
            _ => node.shown(),
        };
        let is_whole = value.as_f64().is_some_and(|number| number.fract() == 0.0);
        let (code, predicate) = match (shape, value) {
            (Shape::Bytes, Value::String(_)) => (codes::INVALID_VALUE, "is not base64"),
            (Shape::Quantity, Value::String(_)) => (codes::INVALID_VALUE, "is not a quantity"),
            (Shape::Time | Shape::MicroTime, Value::String(_)) => (codes::INVALID_VALUE, "is not a time"),
            (Shape::Int32 | Shape::Int64 | Shape::IntOrString, _) if is_whole => {
                (codes::OUT_OF_RANGE, "is too large")
            }
            _ => (codes::WRONG_FIELD_TYPE, "has the wrong type"),
        };
        let fault = node.fault(code, predicate).with_mismatch(expected(shape), found);
        match (shape, value) {
            (Shape::String | Shape::Enum(_), Value::Number(_) | Value::Bool(_)) => {
                fault.with_hint("put it in quotes")
            }
            (Shape::Int32 | Shape::Int64, Value::String(text)) if text.parse::<i64>().is_ok() => {
                fault.with_hint("remove the quotes")
            }
            (Shape::Bool, Value::String(text)) if text.parse::<bool>().is_ok() => {
                fault.with_hint("remove the quotes")
            }
            (Shape::Bytes, _) if self.is_secret => fault.with_hint("plain text goes in `stringData`"),
            (Shape::Quantity, Value::String(text)) => Fault { suggestion: quantity::repair(text), ..fault },
            _ => fault,
        }
    }

    /// An apply merges these lists item by item, so each item needs an identity of its own.
    fn identities(self, items: &[Value], field: &Field) {
        let mut seen = Seen::default();
        for item in items {
            let refuse = |node: Node<'_>, code, predicate: &str| {
                let fault = node.fault(code, predicate);
                let breaks_a_rule =
                    code == codes::DUPLICATE_ENTRY && DISTINCT_IN_A_CREATE.contains(&field.name);
                node.record(if breaks_a_rule {
                    Finding::Repeated(fault)
                } else {
                    Finding::Unmergeable(fault)
                });
            };
            let node = self.node(item, field.name);
            match (&field.list_type, record_in(&field.shape)) {
                _ if item.is_null() => refuse(node, codes::MISSING_FIELD, "cannot hold a null"),
                (ListType::Map(keys), Some(ty)) if item.is_object() => {
                    let has_key = |key: &&str| lookup(item, key).is_some() || default_of(ty, key).is_some();
                    if !keys.iter().any(has_key) {
                        refuse(node.get(keys[0]), codes::MISSING_FIELD, "is required");
                    } else if items.len() > 1 && !seen.insert(identity(item, keys, ty)) {
                        let list = field.name;
                        let keys_text = keys.join("` and `");
                        let predicate =
                            format!("repeats an earlier item of `{list}`, which is keyed by `{keys_text}`");
                        refuse(node.get(keys[0]), codes::DUPLICATE_ENTRY, &predicate);
                    }
                }
                (ListType::Set, _) if items.len() > 1 && !seen.insert([Key::of(item), Key::Absent]) => {
                    refuse(node, codes::DUPLICATE_ENTRY, "cannot hold the same item twice");
                }
                _ => {}
            }
        }
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    Absent,
    Int(i64),
    Text(&'a str),
    Other(Cow<'a, Value>),
}

impl<'a> Key<'a> {
    fn of(value: &'a Value) -> Key<'a> {
        let other = || whole_number(value).map_or(Key::Other(Cow::Borrowed(value)), Key::Int);
        value.as_str().map_or_else(other, Key::Text)
    }

    fn of_default(json: &'a str) -> Key<'a> {
        json.parse().map_or_else(|_| Key::Text(json.trim_matches('"')), Key::Int)
    }
}

fn default_of(ty: &Type, key: &str) -> Option<&'static str> {
    ty.field(key)?.default
}

/// The values that identify a list item. Nearly all lists have one key or two, so this needs no allocation.
fn identity<'a>(item: &'a Value, keys: &[&str], ty: &Type) -> [Key<'a>; 2] {
    let part =
        |key: &&str| lookup(item, key).map(Key::of).or_else(|| default_of(ty, key).map(Key::of_default));
    if keys.len() > 2 {
        let parts = keys.iter().map(|key| item[key].clone()).collect();
        return [Key::Other(Cow::Owned(parts)), Key::Absent];
    }
    [0, 1].map(|position| keys.get(position).and_then(part).unwrap_or(Key::Absent))
}

fn record_in(shape: &Shape) -> Option<&'static Type> {
    match shape {
        Shape::Object(ty) => Some(ty),
        Shape::List(item) => record_in(item),
        _ => None,
    }
}

fn is_readable(shape: &Shape, value: &Value) -> bool {
    match (shape, value) {
        (Shape::Int32 | Shape::IntOrString, _) => {
            whole_number(value).is_some_and(|number| i32::try_from(number).is_ok())
        }
        (Shape::Int64, _) => whole_number(value).is_some(),
        (Shape::Quantity, _) => Quantity::from_json(value).is_some(),
        (Shape::Bytes, Value::String(text)) => encoding::base64(text).is_some(),
        (Shape::Time, Value::String(text)) => time::fraction_digits(text).is_some(),
        (Shape::MicroTime, Value::String(text)) => time::fraction_digits(text) == Some(6),
        _ => false,
    }
}

fn expected(shape: &Shape) -> String {
    let words = match shape {
        Shape::Bool => "true or false",
        Shape::Int32 => "a 32-bit integer",
        Shape::Int64 => "a 64-bit integer",
        Shape::Number => "a number",
        Shape::String | Shape::Enum(_) => "a string",
        Shape::Bytes => "padded base64 text",
        Shape::Time => "a time such as \"2030-01-31T12:00:00Z\"",
        Shape::MicroTime => "a time such as \"2030-01-31T12:00:00.000000Z\"",
        Shape::Quantity => {
            "a number with an optional suffix: n, u, m, k, M, G, T, P, E, Ki, Mi, Gi, Ti, Pi or Ei"
        }
        Shape::IntOrString => "a 32-bit integer or a string",
        Shape::Any => "anything",
        Shape::List(_) => "a list",
        Shape::Map(_) => "an object",
        Shape::Object(ty) => return format!("an object ({})", ty.short_name()),
    };
    words.to_owned()
}
