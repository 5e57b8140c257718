//! Puts a value through its Go type, from the leaves up, and gives each struct its defaults.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use chrono::{DateTime, SecondsFormat};
use serde_json::{Map, Value};

use super::go_struct::GoStruct;
use super::{conditional, constant};
use crate::KubeVersion;
use crate::catalog::{Shape, Type};
use crate::node::whole_number;
use crate::syntax::encoding;
use crate::syntax::quantity::Quantity;

/// Only a CRD's schema can nest deeper than this, and validation refuses it.
const DEEPEST: usize = 256;

/// Turns `value` into what the server makes of it as a `ty`.
pub(super) fn record(value: &mut Value, ty: &Type, version: KubeVersion) {
    Decoder { version, depth: 0, rounds_amounts: false }.record(value, ty);
}

#[derive(Clone, Copy)]
struct Decoder {
    version: KubeVersion,
    depth: usize,
    /// Whether quantities are rounded up to thousandths, as they are in a list of resources.
    rounds_amounts: bool,
}

impl Decoder {
    fn record(self, value: &mut Value, ty: &Type) {
        if self.depth > DEEPEST {
            return;
        }
        let Some(fields) = value.as_object_mut() else { return };
        let go_struct = GoStruct::of(ty);
        let inner = Decoder { depth: self.depth + 1, ..self };
        fields.retain(|key, value| {
            let Some(field) = ty.field(key) else { return true };
            if value.is_null() {
                return false;
            }
            let rounds_amounts = matches!(field.shape, Shape::Map(_)) && ty.name().contains(".core.");
            Decoder { rounds_amounts, ..inner }.value(value, &field.shape);
            match field.shape {
                // A map of anything stands for raw JSON, which is kept even when it is empty.
                Shape::Map(ref values) if matches!(**values, Shape::Any) => true,
                Shape::List(_) | Shape::Map(_) => !is_empty(value) || go_struct.written.contains(&field.name),
                _ => !is_zero(value) || !go_struct.omitted.contains(&field.name),
            }
        });
        for field in go_struct.written.iter().filter_map(|name| ty.field(name)) {
            if !fields.contains_key(field.name) {
                let mut value = Value::Null;
                inner.value(&mut value, &field.shape);
                fields.insert(field.name.to_owned(), value);
            }
        }
        constant::fill(value, ty);
        conditional::fill(value, ty, self.version);
    }

    /// A null stands for the zero of its type, as it does in a list or a map.
    fn value(self, value: &mut Value, shape: &Shape) {
        if value.is_null() {
            *value = zero(shape);
        }
        match (shape, &mut *value) {
            (Shape::Object(ty), _) => self.record(value, ty),
            (Shape::List(shape), Value::Array(items)) => {
                items.iter_mut().for_each(|item| self.value(item, shape))
            }
            (Shape::Map(shape), Value::Object(map)) => {
                map.values_mut().for_each(|entry| self.value(entry, shape))
            }
            _ => {
                if let Some(canonical) = self.canonical(value, shape) {
                    *value = canonical;
                }
            }
        }
    }

    /// The server's spelling of a scalar, for the types that have several.
    fn canonical(self, value: &Value, shape: &Shape) -> Option<Value> {
        let time = |digits| {
            let time = DateTime::parse_from_rfc3339(value.as_str()?).ok()?;
            Some(time.to_utc().to_rfc3339_opts(digits, true).into())
        };
        match shape {
            Shape::Int32 | Shape::Int64 | Shape::IntOrString | Shape::Number => {
                whole_number(value).map(Value::from)
            }
            Shape::Quantity => {
                let amount = Quantity::from_json(value)?;
                let amount = if self.rounds_amounts { amount.rounded_to_thousandths() } else { amount };
                amount.canonical(value.as_str().unwrap_or_default()).map(Value::from)
            }
            Shape::Bytes => Some(BASE64_STANDARD.encode(encoding::base64(value.as_str()?)?).into()),
            Shape::Time => time(SecondsFormat::Secs),
            Shape::MicroTime => time(SecondsFormat::Micros),
            _ => None,
        }
    }
}

fn zero(shape: &Shape) -> Value {
    match shape {
        Shape::Bool => false.into(),
        Shape::Int32 | Shape::Int64 | Shape::Number | Shape::IntOrString | Shape::Quantity => 0.into(),
        Shape::String | Shape::Enum(_) | Shape::Bytes => "".into(),
        Shape::Object(_) => Map::new().into(),
        Shape::Time | Shape::MicroTime | Shape::Any | Shape::List(_) | Shape::Map(_) => Value::Null,
    }
}

fn is_zero(value: &Value) -> bool {
    *value == "" || *value == 0 || *value == false
}

fn is_empty(value: &Value) -> bool {
    value.as_array().is_some_and(Vec::is_empty) || value.as_object().is_some_and(Map::is_empty)
}
