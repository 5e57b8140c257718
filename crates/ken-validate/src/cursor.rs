//! Walks the schema of a kind, field by field, whether the kind is built in or has a CRD.

use ken_object::json::{list, text};
use serde_json::Value as Json;

use crate::Validator;
use crate::catalog::{Catalog, Field, ListType, Shape, Type};
use crate::defaults::go_struct::GoStruct;

const OBJECT_META: &str = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta";

/// One place in the schema of a kind. A step that leaves the schema gives a cursor that knows nothing.
#[derive(Clone, Copy)]
pub struct SchemaCursor<'a>(Place<'a>);

#[derive(Clone, Copy)]
enum Place<'a> {
    Unknown,
    Record(&'static Type),
    Field(&'static Field),
    Shape(&'static Shape),
    Custom(&'a Json),
    /// The root of a kind that is not built in. Its `metadata` is built in all the same.
    Resource {
        schema: Option<&'a Json>,
        metadata: Option<&'static Type>,
    },
}

/// What tells the items of a list apart.
#[derive(Debug, PartialEq, Eq)]
pub enum ItemIdentity<'a> {
    /// Items are identified by position, so their order counts.
    Position,
    /// The list is a set.
    Value,
    /// Items are identified by the values of these fields.
    Keys(Vec<&'a str>),
}

impl Validator {
    /// The root of the schema of a kind.
    pub fn schema(&self, api_version: &str, kind: &str) -> SchemaCursor<'_> {
        let catalog = Catalog::of(self.kube_version());
        SchemaCursor(match catalog.kind(api_version, kind) {
            Some(kind) => Place::Record(&kind.ty),
            None => Place::Resource {
                schema: self.custom_schema(api_version, kind),
                metadata: catalog.type_named(OBJECT_META),
            },
        })
    }
}

impl<'a> SchemaCursor<'a> {
    /// The schema of the field or the map's entry `key`.
    pub fn field(self, key: &str) -> SchemaCursor<'a> {
        let found = match (self.0, self.shape()) {
            (Place::Record(ty), _) | (_, Some(&Shape::Object(ty))) => ty.field(key).map(Place::Field),
            (_, Some(Shape::Map(values))) => Some(Place::Shape(values)),
            (Place::Resource { metadata, .. }, _) if key == "metadata" => metadata.map(Place::Record),
            (Place::Custom(schema) | Place::Resource { schema: Some(schema), .. }, _) => {
                schema["properties"].get(key).or(schema.get("additionalProperties")).map(Place::Custom)
            }
            _ => None,
        };
        SchemaCursor(found.unwrap_or(Place::Unknown))
    }

    /// The schema of this list's items.
    pub fn item(self) -> SchemaCursor<'a> {
        SchemaCursor(match (self.0, self.shape()) {
            (_, Some(Shape::List(item))) => Place::Shape(item),
            (Place::Custom(schema), _) => Place::Custom(&schema["items"]),
            _ => Place::Unknown,
        })
    }

    /// What tells this list's items apart.
    pub fn item_identity(self) -> ItemIdentity<'a> {
        match self.0 {
            Place::Field(field) => match (&field.list_type, field.merge_key) {
                (ListType::Map(keys), _) => ItemIdentity::Keys(keys.clone()),
                (ListType::Set, _) => ItemIdentity::Value,
                (ListType::Atomic, Some(key)) => ItemIdentity::Keys(vec![key]),
                (ListType::Atomic, None) => ItemIdentity::Position,
            },
            Place::Custom(schema) => match text(&schema["x-kubernetes-list-type"]) {
                "map" => {
                    ItemIdentity::Keys(list(&schema["x-kubernetes-list-map-keys"]).iter().map(text).collect())
                }
                "set" => ItemIdentity::Value,
                _ => ItemIdentity::Position,
            },
            _ => ItemIdentity::Position,
        }
    }

    /// The value that the server gives this field if it is left out.
    pub fn default(self) -> Option<Json> {
        match self.0 {
            Place::Field(field) => serde_json::from_str(field.default?).ok(),
            Place::Custom(schema) => schema.get("default").cloned(),
            _ => None,
        }
    }

    /// Whether this is a quantity, such as `1Gi`. A CRD has no type for one, but its generators all write the same
    /// pattern.
    pub fn is_quantity(self) -> bool {
        match self.0 {
            Place::Custom(schema) => text(&schema["pattern"]).contains("[KMGTPE]i"),
            _ => matches!(self.shape(), Some(Shape::Quantity)),
        }
    }

    /// Whether the server treats `null` here as an absent field. In free-form data, such as Helm values, `null` is a
    /// value.
    pub fn drops_null(self) -> bool {
        match self.0 {
            Place::Custom(schema) => schema.get("type").is_some() && schema["nullable"] != true,
            Place::Field(_) | Place::Record(_) => true,
            _ => false,
        }
    }

    /// Whether an apply replaces this map whole, where it would merge another field by field.
    pub fn is_atomic(self) -> bool {
        match (self.0, self.shape()) {
            (Place::Field(field), _) if field.atomic => true,
            (_, Some(Shape::Object(ty))) => GoStruct::of(ty).is_atomic,
            (Place::Custom(schema), _) => schema["x-kubernetes-map-type"] == "atomic",
            _ => false,
        }
    }

    /// Whether this is a part of a built-in type, which the server holds in Go structs.
    pub fn is_built_in(self) -> bool {
        matches!(self.0, Place::Record(_) | Place::Field(_) | Place::Shape(_))
    }

    fn shape(self) -> Option<&'static Shape> {
        match self.0 {
            Place::Field(field) => Some(&field.shape),
            Place::Shape(shape) => Some(shape),
            _ => None,
        }
    }
}
