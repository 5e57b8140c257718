//! KCL schemas as every format needs them: with what they inherit, their constants worked out, and their docs.

use std::rc::Rc;

use indexmap::IndexMap;
use ken::Json;
use ken_source::{Diagnostic, Span, Str};
use rustc_hash::FxHashMap;
use serde_json::Map;

use crate::term::Term;
use crate::{Result, codes};

/// Schemas that were read with [`Model::add`], and all that they use.
///
/// Call its methods inside [`ken_source::with_large_stack`].
#[derive(Default)]
pub struct Model {
    pub(crate) schemas: Vec<Schema>,
    /// The schemas that were asked for, in order.
    pub(crate) roots: Vec<SchemaId>,
    /// Each schema by the name of its file and its own, since several programs may import one file.
    pub(crate) known: FxHashMap<(String, Str), SchemaId>,
    /// The docstrings of each package's files.
    pub(crate) package_docs: IndexMap<String, String>,
}

/// Indexes [`Model::schemas`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SchemaId(pub usize);

/// One KCL schema, with all that it inherits.
#[derive(Default)]
pub struct Schema {
    pub name: Str,
    /// The dotted path of the package. It is empty for the package at the top.
    pub package: String,
    pub span: Span,
    pub doc: String,
    pub examples: String,
    /// The name of the parent, as it is written.
    pub parent: Option<String>,
    pub attributes: IndexMap<Str, Rc<Attribute>>,
    /// The types of the keys and the values that an index signature lets in.
    pub others: Option<(Type, Type)>,
    pub checks: Vec<Check>,
    pub deprecation: Option<Deprecation>,
    pub info: Vec<Info>,
}

/// One attribute of a schema.
#[derive(Clone)]
pub struct Attribute {
    pub name: Str,
    pub span: Span,
    pub ty: Type,
    pub is_optional: bool,
    pub initial: Initial,
    pub doc: String,
    pub deprecation: Option<Deprecation>,
    pub info: Vec<Info>,
}

/// What an attribute is when the data leaves it out.
#[derive(Clone)]
pub enum Initial {
    Unset,
    Constant(Json),
    /// A default that only a run can work out, with its code.
    Computed(String),
}

/// The type of an attribute, with aliases resolved.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Any,
    Bool,
    Int,
    Float,
    Str,
    Literal(Json),
    List(Box<Type>),
    Dict(Box<Type>, Box<Type>),
    /// Two members or more, none of them a union or `any`.
    Union(Vec<Type>),
    Schema(SchemaId),
    /// A type that no data file can hold, such as a function or a number with a unit, with its code.
    Foreign(String),
}

/// One check or assertion of a schema.
#[derive(Clone)]
pub struct Check {
    pub span: Span,
    /// The condition and its guard, on one line.
    pub written: String,
    /// The check's message, if it is a constant.
    pub message: Option<String>,
    /// What must be true, or why no format can say it.
    pub term: std::result::Result<Term, String>,
}

/// What `@deprecated` says of a schema or an attribute.
#[derive(Clone)]
pub struct Deprecation {
    /// The version and the reason, for a reader.
    pub note: String,
    /// Whether using the deprecated item is an error.
    pub is_strict: bool,
}

/// The named arguments of one `@info(...)`.
#[derive(Clone)]
pub struct Info {
    pub span: Span,
    pub arguments: Map<String, Json>,
}

impl Model {
    /// Of the schemas that were asked for, keeps those with a fixed `apiVersion` and `kind` that are wanted. False if
    /// none is left.
    pub fn keep_resources(&mut self, is_wanted: impl Fn(&str, &str) -> bool) -> bool {
        let schemas = &self.schemas;
        self.roots.retain(|id| {
            schemas[id.0].resource_type().is_some_and(|(api_version, kind)| is_wanted(api_version, kind))
        });
        !self.roots.is_empty()
    }

    pub(crate) fn schema(&self, id: SchemaId) -> &Schema {
        &self.schemas[id.0]
    }

    pub(crate) fn first_root(&self) -> Result<SchemaId> {
        self.roots.first().copied().ok_or_else(|| {
            let error = Diagnostic::error(codes::NO_SCHEMA, "the code has no schema to export");
            vec![error.hint("define one, or name an imported one as in `-s models.User`")]
        })
    }

    /// A name for each schema that no other has: its own, or else with its package's in front.
    pub(crate) fn unique_names(&self) -> Vec<String> {
        let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
        self.schemas.iter().for_each(|schema| *counts.entry(&schema.name).or_default() += 1);
        let mut taken: FxHashMap<String, usize> = FxHashMap::default();
        let mut names = Vec::new();
        for schema in &self.schemas {
            let is_clear = counts[schema.name.as_str()] == 1 || schema.package.is_empty();
            let name = if is_clear {
                schema.name.to_string()
            } else {
                format!("{}.{}", schema.package, schema.name)
            };
            let uses = taken.entry(name.clone()).or_default();
            *uses += 1;
            names.push(if *uses == 1 { name } else { format!("{name}.{uses}") });
        }
        names
    }
}

impl Schema {
    /// The `apiVersion` and the `kind`, if it is the schema of a whole object.
    pub fn resource_type(&self) -> Option<(&str, &str)> {
        self.fixed_text("apiVersion").zip(self.fixed_text("kind"))
    }

    /// The text that the attribute `name` has by default, as `apiVersion` and `kind` do.
    pub fn fixed_text(&self, name: &str) -> Option<&str> {
        self.attributes.get(name)?.default()?.as_str()
    }

    /// The attributes that data may set. A private one counts only if it has no default.
    pub fn public_attributes(&self) -> impl Iterator<Item = &Rc<Attribute>> {
        self.attributes.values().filter(|attribute| attribute.is_public())
    }
}

impl Attribute {
    /// Whether data may set the attribute.
    pub fn is_public(&self) -> bool {
        !self.name.starts_with('_') || matches!(self.initial, Initial::Unset)
    }

    /// Whether data must set the attribute.
    pub fn is_required(&self) -> bool {
        !self.is_optional && matches!(self.initial, Initial::Unset)
    }

    /// The default, if it is a constant.
    pub fn default(&self) -> Option<&Json> {
        if let Initial::Constant(value) = &self.initial { Some(value) } else { None }
    }
}

impl Type {
    /// The simplest type that covers all `parts`.
    pub fn union(parts: Vec<Type>) -> Type {
        let mut members = Vec::new();
        for part in parts {
            match part {
                Type::Any => return Type::Any,
                Type::Union(inner) => members.extend(inner),
                member => members.push(member),
            }
        }
        if members.len() == 1 { members.remove(0) } else { Type::Union(members) }
    }

    /// The members of a union, or the type alone.
    pub fn members(&self) -> &[Type] {
        if let Type::Union(members) = self { members } else { std::slice::from_ref(self) }
    }

    /// The values of a type that lists all of its values.
    pub fn choices(&self) -> Option<Vec<Json>> {
        let literal =
            |member: &Type| if let Type::Literal(value) = member { Some(value.clone()) } else { None };
        self.members().iter().map(literal).collect()
    }

    /// The one plain type that covers all the values, as `str` does for `"a" | "b"`. Any other union is `any`.
    pub fn base(&self) -> Type {
        match self {
            Type::Literal(value) => Type::of(value),
            Type::Union(members) => members.iter().map(Type::base).reduce(Type::join).unwrap_or(Type::Any),
            other => other.clone(),
        }
    }

    /// The type of a constant.
    pub fn of(value: &Json) -> Type {
        match value {
            Json::Bool(_) => Type::Bool,
            Json::Number(number) if number.is_f64() => Type::Float,
            Json::Number(_) => Type::Int,
            Json::String(_) => Type::Str,
            Json::Array(_) => Type::List(Box::new(Type::Any)),
            Json::Null | Json::Object(_) => Type::Any,
        }
    }

    /// The plain type that covers both.
    pub fn join(self, other: Type) -> Type {
        match (self, other) {
            (left, right) if left == right => left,
            (Type::Int | Type::Float, Type::Int | Type::Float) => Type::Float,
            _ => Type::Any,
        }
    }

    /// Whether this is `int` or `float`.
    pub fn is_number(&self) -> bool {
        matches!(self, Type::Int | Type::Float)
    }

    /// JSON Schema's name for a plain type.
    pub fn json_name(&self) -> Option<&'static str> {
        match self {
            Type::Bool => Some("boolean"),
            Type::Int => Some("integer"),
            Type::Float => Some("number"),
            Type::Str => Some("string"),
            Type::List(_) => Some("array"),
            Type::Dict(..) | Type::Schema(_) => Some("object"),
            Type::Any | Type::Literal(_) | Type::Union(_) | Type::Foreign(_) => None,
        }
    }
}
