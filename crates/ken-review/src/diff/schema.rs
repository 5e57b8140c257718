//! What a comparison needs to know of a value's type, for built-in and custom kinds alike.

use ken_validate::Validator;
use ken_validate::catalog::{Catalog, Field, ListType, Shape, Type};
use serde_json::Value as Json;

use ken_object::Object;
use ken_object::json::{list, text};

#[derive(Clone, Copy)]
pub enum Schema<'a> {
    Unknown,
    Record(&'static Type),
    Field(&'static Field),
    Shape(&'static Shape),
    Custom(&'a Json),
    /// A kind that is not built in, and the type of its `metadata`.
    Resource(Option<&'a Json>, Option<&'static Type>),
}

/// What tells the items of a list apart.
pub enum Items<'a> {
    Position,
    Value,
    Keys(Vec<&'a str>),
}

impl<'a> Schema<'a> {
    pub fn of(object: &Object, catalog: &'static Catalog, definitions: &'a Validator) -> Schema<'a> {
        let (api_version, kind) = (object.api_version(), object.identity().kind);
        match catalog.kind(api_version, kind) {
            Some(kind) => Schema::Record(&kind.ty),
            None => Schema::Resource(
                definitions.custom_schema(api_version, kind),
                catalog.type_named("io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"),
            ),
        }
    }

    fn shape(self) -> Option<&'static Shape> {
        match self {
            Schema::Field(field) => Some(&field.shape),
            Schema::Shape(shape) => Some(shape),
            _ => None,
        }
    }

    pub fn field(self, key: &str) -> Schema<'a> {
        let found = match (self, self.shape()) {
            (Schema::Record(ty), _) | (_, Some(&Shape::Object(ty))) => ty.field(key).map(Schema::Field),
            (_, Some(Shape::Map(values))) => Some(Schema::Shape(values)),
            (Schema::Resource(_, metadata), _) if key == "metadata" => metadata.map(Schema::Record),
            (Schema::Custom(json) | Schema::Resource(Some(json), _), _) => {
                json["properties"].get(key).or(json.get("additionalProperties")).map(Schema::Custom)
            }
            _ => None,
        };
        found.unwrap_or(Schema::Unknown)
    }

    pub fn item(self) -> Schema<'a> {
        match (self, self.shape()) {
            (_, Some(Shape::List(item))) => Schema::Shape(item),
            (Schema::Custom(json), _) => Schema::Custom(&json["items"]),
            _ => Schema::Unknown,
        }
    }

    pub fn items(self) -> Items<'a> {
        match self {
            Schema::Field(field) => match (&field.list_type, field.merge_key) {
                (ListType::Map(keys), _) => Items::Keys(keys.clone()),
                (ListType::Set, _) => Items::Value,
                (ListType::Atomic, Some(key)) => Items::Keys(vec![key]),
                (ListType::Atomic, None) => Items::Position,
            },
            Schema::Custom(json) => match text(&json["x-kubernetes-list-type"]) {
                "map" => Items::Keys(list(&json["x-kubernetes-list-map-keys"]).iter().map(text).collect()),
                "set" => Items::Value,
                _ => Items::Position,
            },
            _ => Items::Position,
        }
    }

    pub fn default(self) -> Option<Json> {
        match self {
            Schema::Field(field) => serde_json::from_str(field.default?).ok(),
            Schema::Custom(json) => json.get("default").cloned(),
            _ => None,
        }
    }

    /// A CRD has no type for quantities, but its generators all write the same pattern.
    pub fn is_quantity(self) -> bool {
        match self {
            Schema::Custom(json) => text(&json["pattern"]).contains("[KMGTPE]i"),
            _ => matches!(self.shape(), Some(Shape::Quantity)),
        }
    }

    /// Whether the server takes `null` here as no value. In free-form data, such as Helm values, it is one.
    pub fn drops_null(self) -> bool {
        match self {
            Schema::Custom(json) => json.get("type").is_some() && json["nullable"] != true,
            Schema::Field(_) | Schema::Record(_) => true,
            _ => false,
        }
    }
}
