//! How a schema and its data appear to CEL.

use std::sync::Arc;

use base64::Engine;
use chrono::NaiveTime;
use indexmap::IndexMap;
use serde_json::Value as Json;

use super::parse::CEL_RESERVED_WORDS;
use super::types::Type;
use super::value::{Map, Value};
use crate::custom::schema::{Kind, Schema};
use crate::custom::text::time;
use crate::node::whole_number;

/// The size limit of a request. A value whose schema sets no limit is assumed to fill a whole request.
pub(crate) const MAX_REQUEST_BYTES: u64 = 3 << 20;
const LONGEST_STRING: u64 = MAX_REQUEST_BYTES - 2;

/// A schema's CEL type, with the sizes from which the cost of a rule is estimated.
pub(crate) struct Declaration {
    pub(super) ty: Type,
    /// The most bytes, items or entries that a value can have.
    pub(super) max_size: u64,
    /// For the name of a resource, the bound that takes the place of `max_size` from Kubernetes 1.37 on.
    pub(super) max_name_size: Option<u64>,
    /// The length of the shortest JSON for a value.
    pub min_json: u64,
    /// A list's items or a map's values.
    pub(super) element: Option<Arc<Declaration>>,
}

/// An object's fields by their names in the schema. Two objects have one type only if they have one schema.
#[derive(Clone)]
pub(super) struct Fields(Arc<IndexMap<String, Arc<Declaration>>>);

impl PartialEq for Fields {
    fn eq(&self, other: &Fields) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Fields {
    /// The fields of an object that has no schema, and whose rules are not priced.
    pub fn new(fields: impl IntoIterator<Item = (&'static str, Type)>) -> Fields {
        let declare = |(name, ty): (&str, Type)| (name.to_owned(), Arc::new(scalar(ty, 0, 0)));
        Fields(Arc::new(fields.into_iter().map(declare).collect()))
    }

    /// The field with this name in the schema.
    pub fn get(&self, name: &str) -> Option<&Declaration> {
        self.0.get(name).map(|field| &**field)
    }

    /// The field that a rule means by `written`, such as `x-y` for `x__dash__y`.
    pub fn find(&self, written: &str) -> Option<(&str, &Declaration)> {
        let found = if written.contains("__") {
            self.0.iter().find(|(name, _)| escape(name) == written)
        } else {
            self.0.get_key_value(written)
        };
        found.map(|(name, field)| (name.as_str(), &**field))
    }

    /// The names of the fields, escaped as a rule must write them.
    pub fn written_names(&self) -> impl Iterator<Item = String> {
        self.0.keys().map(|name| escape(name))
    }
}

fn escape(name: &str) -> String {
    if CEL_RESERVED_WORDS.contains(&name) {
        return format!("__{name}__");
    }
    name.replace("__", "__underscores__")
        .replace('.', "__dot__")
        .replace('-', "__dash__")
        .replace('/', "__slash__")
}

impl Declaration {
    /// The CEL view of `schema`. None if CEL cannot see it, as when it has no type.
    pub fn of(schema: &Schema) -> Option<Declaration> {
        let limit = |max: Option<i64>| max.map(|max| u64::try_from(max).unwrap_or(0));
        // `maxLength` counts characters, of up to four bytes each.
        let text_limit = limit(schema.length.max).map(|characters| characters.saturating_mul(4));
        Some(match (schema.kind, schema.format_name.as_str()) {
            (Kind::Any, _) => return None,
            (Kind::Boolean, _) => scalar(Type::Bool, 0, 4),
            (Kind::Integer, _) => scalar(Type::Int, 0, 1),
            (Kind::Number, _) => scalar(Type::Double, 0, 1),
            (Kind::IntOrString, _) => scalar(Type::Dyn, text_limit.unwrap_or(LONGEST_STRING), 1),
            (Kind::String, "byte") => {
                scalar(Type::Bytes, limit(schema.length.max).unwrap_or(LONGEST_STRING), 2)
            }
            (Kind::String, "duration") => scalar(Type::Duration, 32, 3),
            (Kind::String, "date") => scalar(Type::Timestamp, 12, 12),
            (Kind::String, "date-time") => scalar(Type::Timestamp, 32, 21),
            (Kind::String, _) => {
                let longest_choice =
                    schema.allowed.iter().map(|choice| choice.as_str().map_or(0, str::len) as u64).max();
                scalar(Type::Text, text_limit.or(longest_choice).unwrap_or(LONGEST_STRING), 2)
            }
            (Kind::Array, _) => {
                let item = Arc::clone(schema.items.as_ref()?.declaration()?);
                let max_size = limit(schema.item_count.max).unwrap_or(LONGEST_STRING / (item.min_json + 1));
                Declaration {
                    ty: Type::list(item.ty.clone()),
                    max_size,
                    max_name_size: None,
                    min_json: 2,
                    element: Some(item),
                }
            }
            (Kind::Object, _) => match schema.map_values() {
                None => object(schema),
                Some(values) => {
                    let value = Arc::clone(values.declaration()?);
                    let max_size =
                        limit(schema.property_count.max).unwrap_or(LONGEST_STRING / (value.min_json + 6));
                    let ty = Type::map(Type::Text, value.ty.clone());
                    Declaration { ty, max_size, max_name_size: None, min_json: 2, element: Some(value) }
                }
            },
        })
    }
}

fn scalar(ty: Type, max_size: u64, min_json: u64) -> Declaration {
    Declaration { ty, max_size, max_name_size: None, min_json, element: None }
}

fn object(schema: &Schema) -> Declaration {
    let visible = schema
        .properties
        .iter()
        .filter_map(|(name, property)| Some((name.clone(), Arc::clone(property.declaration()?))));
    let mut fields: IndexMap<_, _> = visible.collect();
    if lacks_resource_fields(schema) {
        let text = |name: &str| (name.to_owned(), Arc::new(scalar(Type::Text, LONGEST_STRING, 2)));
        let names = [resource_name(schema, "name", 253), resource_name(schema, "generateName", 252)];
        let metadata = Type::Object(Fields(Arc::new(names.into())));
        fields.extend([
            text("apiVersion"),
            text("kind"),
            ("metadata".to_owned(), Arc::new(scalar(metadata, 0, 2))),
        ]);
    }
    let must_be_written =
        |name: &&String| schema.properties.get(*name).is_some_and(|property| property.default.is_none());
    let sizes = schema.required.iter().filter(must_be_written);
    let sizes = sizes.filter_map(|name| Some(name.len() as u64 + fields.get(name)?.min_json + 4));
    let min_json = sizes.fold(2, u64::saturating_add).min(MAX_REQUEST_BYTES);
    scalar(Type::Object(Fields(Arc::new(fields))), 0, min_json)
}

/// The field `key` of a resource's `metadata`, which has at most `longest` characters.
fn resource_name(resource: &Schema, key: &str, longest: u64) -> (String, Arc<Declaration>) {
    let declared = resource.follow(&format!(".metadata.{key}")).and_then(|(_, name)| name.length.max);
    let characters = declared.map_or(longest, |declared| longest.min(u64::try_from(declared).unwrap_or(0)));
    let name = Declaration { max_name_size: Some(characters * 4), ..scalar(Type::Text, LONGEST_STRING, 2) };
    (key.to_owned(), Arc::new(name))
}

/// Whether a resource's schema omits one of the standard fields. The server then replaces them all with the standard
/// ones.
fn lacks_resource_fields(schema: &Schema) -> bool {
    let declares = |path: &&str| schema.follow(path).is_some();
    schema.is_resource
        && ![".apiVersion", ".kind", ".metadata.name", ".metadata.generateName"].iter().all(declares)
}

pub(super) fn value_of(json: &Json, schema: &Schema) -> Value {
    let converted = match (json, schema.kind) {
        (Json::Null, _) => Some(Value::Null),
        (Json::Number(number), Kind::Number) => number.as_f64().map(Value::Double),
        (Json::Number(_), Kind::Integer | Kind::IntOrString) => whole_number(json).map(Value::Int),
        (Json::String(text), Kind::String) => match schema.format_name.as_str() {
            "byte" => base64::engine::general_purpose::URL_SAFE
                .decode(text)
                .ok()
                .map(|bytes| Value::Bytes(bytes.into())),
            "duration" => time::lenient_duration(text).map(Value::Duration),
            "date" => {
                time::date(text).map(|date| Value::Timestamp(date.and_time(NaiveTime::MIN).and_utc().into()))
            }
            "date-time" => time::timestamp(text).map(Value::Timestamp),
            _ => Some(Value::text(text)),
        },
        (Json::Array(items), Kind::Array) => schema.items.as_ref().map(|item_schema| {
            Value::list_of_type(
                items.iter().map(|item| value_of(item, item_schema)).collect(),
                &schema.list_type,
            )
        }),
        (Json::Object(entries), Kind::Object) => {
            let is_object = schema.map_values().is_none();
            let fields = entries.iter().map(|(key, value)| match schema.field(key) {
                Some(field) if !(key == "metadata" && schema.is_resource) => {
                    (key.as_str(), value_of(value, field))
                }
                _ => (key.as_str(), untyped(value)),
            });
            // An object's null field counts as absent. A map's null value is there.
            Some(Map::of_fields(fields.filter(|(_, value)| !(is_object && matches!(value, Value::Null)))))
        }
        _ => Some(untyped(json)),
    };
    converted.unwrap_or(Value::Invalid("the server cannot convert this value to the type in its schema"))
}

/// Converts JSON that has no schema.
pub(super) fn untyped(json: &Json) -> Value {
    match json {
        Json::Null => Value::Null,
        Json::Bool(value) => Value::Bool(*value),
        Json::Number(number) => {
            number.as_i64().map_or(Value::Double(number.as_f64().unwrap_or(0.0)), Value::Int)
        }
        Json::String(text) => Value::text(text),
        Json::Array(items) => Value::list(items.iter().map(untyped).collect()),
        Json::Object(entries) => {
            Map::of_fields(entries.iter().map(|(key, value)| (key.as_str(), untyped(value))))
        }
    }
}
