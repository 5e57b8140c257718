//! A CRD's schema, read once into a form that is quick to walk.

use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use ken_object::json::{list, text};
use rustc_hash::FxBuildHasher;
use serde_json::Value;

use super::cel::{CompileError, CompiledRule, Declaration};
use super::text::{Format, Pattern};
use ken_source::FieldPath;

/// The fields that every resource has, whatever its schema says.
pub(super) const RESOURCE_FIELDS: [&str; 3] = ["apiVersion", "kind", "metadata"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    String,
    Integer,
    Number,
    Boolean,
    Array,
    Object,
    IntOrString,
    Any,
}

pub(super) enum Additional {
    Unset,
    Allowed,
    Refused,
    Schema(Box<Schema>),
}

#[derive(PartialEq)]
pub(super) enum ListType {
    Atomic,
    Set,
    /// Items are told apart by these fields.
    Map(Vec<String>),
}

#[derive(Clone, Copy)]
pub(super) struct Bound {
    pub limit: f64,
    pub is_exclusive: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Count {
    pub min: Option<i64>,
    pub max: Option<i64>,
}

pub(super) struct Schema {
    pub kind: Kind,
    /// The format as written, which may be one that the server ignores.
    pub format_name: String,
    pub format: Option<&'static Format>,
    pub is_nullable: bool,
    pub preserves_unknown: bool,
    /// The root, or an embedded resource.
    pub is_resource: bool,
    pub default: Option<Value>,
    pub allowed: Vec<Value>,
    pub properties: IndexMap<String, Schema, FxBuildHasher>,
    pub required: Vec<String>,
    pub additional: Additional,
    pub items: Option<Box<Schema>>,
    pub list_type: ListType,
    pub minimum: Option<Bound>,
    pub maximum: Option<Bound>,
    pub multiple_of: Option<f64>,
    pub length: Count,
    pub item_count: Count,
    pub property_count: Count,
    pub pattern: Option<Pattern>,
    pub all_of: Vec<Schema>,
    pub any_of: Vec<Schema>,
    pub one_of: Vec<Schema>,
    pub not: Option<Box<Schema>>,
    pub rules: Vec<Rule>,
    /// Whether this or any schema below it has rules.
    pub leads_to_rules: bool,
    declaration: OnceLock<Option<Arc<Declaration>>>,
}

/// One entry of `x-kubernetes-validations`. It is compiled when first used.
pub(super) struct Rule {
    pub source: String,
    pub message: String,
    pub message_source: String,
    pub field_path: String,
    pub old_self_is_optional: bool,
    condition: OnceLock<Result<CompiledRule, CompileError>>,
    message_program: OnceLock<Option<CompiledRule>>,
}

impl Schema {
    /// Reads the schema of a whole resource.
    pub fn root(json: &Value) -> Schema {
        Schema { is_resource: true, ..Schema::read(json) }
    }

    /// Reads a schema. A keyword of the wrong type counts as absent, since the check of the CRD itself reports it.
    fn read(json: &Value) -> Schema {
        let child = |key: &str| {
            json.get(key).filter(|child| child.is_object()).map(|child| Box::new(Schema::read(child)))
        };
        let children = |key: &str| list(&json[key]).iter().map(Schema::read).collect();
        let bound = |key: &str, exclusive: &str| {
            json[key].as_f64().map(|limit| Bound { limit, is_exclusive: json[exclusive] == true })
        };
        let count = |min: &str, max: &str| Count { min: json[min].as_i64(), max: json[max].as_i64() };
        let properties = json["properties"].as_object().into_iter().flatten();
        let mut schema = Schema {
            kind: kind_of(json),
            format_name: text(&json["format"]).to_owned(),
            format: Format::named(text(&json["format"])),
            is_nullable: json["nullable"] == true,
            preserves_unknown: json["x-kubernetes-preserve-unknown-fields"] == true,
            is_resource: json["x-kubernetes-embedded-resource"] == true,
            default: json.get("default").filter(|default| !default.is_null()).cloned(),
            allowed: list(&json["enum"]).to_vec(),
            properties: properties.map(|(name, property)| (name.clone(), Schema::read(property))).collect(),
            required: texts(&json["required"]),
            additional: match json["additionalProperties"] {
                Value::Bool(true) => Additional::Allowed,
                Value::Bool(false) => Additional::Refused,
                _ => child("additionalProperties").map_or(Additional::Unset, Additional::Schema),
            },
            items: child("items"),
            list_type: match text(&json["x-kubernetes-list-type"]) {
                "set" => ListType::Set,
                "map" => ListType::Map(texts(&json["x-kubernetes-list-map-keys"])),
                _ => ListType::Atomic,
            },
            minimum: bound("minimum", "exclusiveMinimum"),
            maximum: bound("maximum", "exclusiveMaximum"),
            multiple_of: json["multipleOf"].as_f64(),
            length: count("minLength", "maxLength"),
            item_count: count("minItems", "maxItems"),
            property_count: count("minProperties", "maxProperties"),
            pattern: json["pattern"].as_str().map(Pattern::new),
            all_of: children("allOf"),
            any_of: children("anyOf"),
            one_of: children("oneOf"),
            not: child("not"),
            rules: list(&json["x-kubernetes-validations"]).iter().map(Rule::read).collect(),
            leads_to_rules: false,
            declaration: OnceLock::new(),
        };
        let mut below = schema.properties.values().chain(schema.map_values()).chain(schema.items.as_deref());
        schema.leads_to_rules = !schema.rules.is_empty() || below.any(|child| child.leads_to_rules);
        schema
    }

    /// The schema of a map's values, from `additionalProperties`.
    pub fn map_values(&self) -> Option<&Schema> {
        match &self.additional {
            Additional::Schema(schema) => Some(schema),
            _ => None,
        }
    }

    /// The schema of the value under `key`.
    pub fn field(&self, key: &str) -> Option<&Schema> {
        self.properties.get(key).or_else(|| self.map_values())
    }

    /// What CEL sees here. A schema without a type is invisible to it.
    pub fn declaration(&self) -> Option<&Arc<Declaration>> {
        self.declaration.get_or_init(|| Declaration::of(self).map(Arc::new)).as_ref()
    }

    /// Follows a path such as `.a['b.c']`, as rules and selectable fields give them.
    pub fn follow(&self, path: &str) -> Option<(FieldPath, &Schema)> {
        let mut rest = path;
        let mut steps = FieldPath::default();
        let mut schema = self;
        while !rest.is_empty() {
            let key;
            if let Some(quoted) = rest.strip_prefix("['") {
                let (inside, after) = quoted.split_once("']")?;
                (key, rest) = (inside.replace("\\'", "'").replace("\\\\", "\\"), after);
            } else {
                let plain = rest.strip_prefix('.').filter(|plain| !plain.is_empty())?;
                let (name, after) = plain.split_at(plain.find(['.', '[', ']']).unwrap_or(plain.len()));
                (key, rest) = (name.to_owned(), after);
            }
            schema = schema.field(&key)?;
            steps = steps.join(key.as_str());
        }
        Some((steps, schema))
    }
}

impl Rule {
    fn read(json: &Value) -> Rule {
        Rule {
            source: text(&json["rule"]).to_owned(),
            message: text(&json["message"]).to_owned(),
            message_source: text(&json["messageExpression"]).to_owned(),
            field_path: text(&json["fieldPath"]).to_owned(),
            old_self_is_optional: json["optionalOldSelf"] == true,
            condition: OnceLock::new(),
            message_program: OnceLock::new(),
        }
    }

    /// The compiled rule, or why it does not compile.
    pub fn condition(&self, subject: &Declaration) -> &Result<CompiledRule, CompileError> {
        self.condition
            .get_or_init(|| CompiledRule::condition(&self.source, subject, self.old_self_is_optional))
    }

    /// The compiled `messageExpression`, if it compiles.
    pub fn message_program(&self, subject: &Declaration) -> Option<&CompiledRule> {
        let compile = || CompiledRule::message(&self.message_source, subject, self.old_self_is_optional).ok();
        self.message_program.get_or_init(compile).as_ref()
    }
}

fn kind_of(json: &Value) -> Kind {
    match text(&json["type"]) {
        _ if json["x-kubernetes-int-or-string"] == true => Kind::IntOrString,
        "string" => Kind::String,
        "integer" => Kind::Integer,
        "number" => Kind::Number,
        "boolean" => Kind::Boolean,
        "array" => Kind::Array,
        "object" => Kind::Object,
        _ => Kind::Any,
    }
}

fn texts(json: &Value) -> Vec<String> {
    list(json).iter().map(|item| text(item).to_owned()).collect()
}
