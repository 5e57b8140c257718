//! Writes JSON Schema of draft 2020-12, alone or as the components of OpenAPI 3.1.

mod atoms;
pub(crate) mod checks;
pub(crate) mod logic;

use ken::Json;
use ken_source::{Span, Str};
use rustc_hash::FxHashMap;
use serde_json::{Map, json};

use self::checks::{Table, Translation};
use self::logic::{ALWAYS, NEVER, both, not_null, or_null, with_bounds};
use crate::model::{Attribute, Deprecation, Model, Schema, Type};
use crate::notes::Notes;
use crate::{Exported, Result};

const DRAFT: &str = "https://json-schema.org/draft/2020-12/schema";

struct Writer {
    /// The `$ref` of each schema.
    references: Vec<String>,
    notes: Notes,
}

impl Model {
    /// A JSON Schema whose root is the first schema that was added.
    pub fn json_schema(&self) -> Result<Exported<Json>> {
        let root = self.first_root()?;
        let (definitions, writer) = self.definitions_under("#/$defs/", "JSON Schema");
        let reference = &writer.references[root.0];
        let document = json!({"$schema": DRAFT, "$ref": reference, "$defs": definitions});
        Ok(writer.notes.attach_to(document))
    }

    /// An OpenAPI document with no paths.
    pub fn openapi(&self, title: &str, version: &str) -> Result<Exported<Json>> {
        self.first_root()?;
        let (definitions, writer) = self.definitions_under("#/components/schemas/", "OpenAPI document");
        let mut info = json!({"title": title, "version": version});
        if let Some(doc) = self.package_docs.get("").filter(|doc| !doc.is_empty()) {
            info["description"] = doc.as_str().into();
        }
        let document =
            json!({"openapi": "3.1.0", "info": info, "paths": {}, "components": {"schemas": definitions}});
        Ok(writer.notes.attach_to(document))
    }

    fn definitions_under(&self, prefix: &str, format: &'static str) -> (Map<String, Json>, Writer) {
        let names = self.unique_names();
        let references = names.iter().map(|name| format!("{prefix}{}", as_fragment(name))).collect();
        let mut writer = Writer { references, notes: Notes::new(format) };
        let definitions =
            names.into_iter().zip(&self.schemas).map(|(name, schema)| (name, writer.schema(schema)));
        (definitions.collect(), writer)
    }
}

impl Writer {
    fn schema(&mut self, schema: &Schema) -> Json {
        let mut tables: FxHashMap<Str, Vec<Table>> = FxHashMap::default();
        let mut joint = Vec::new();
        for check in &schema.checks {
            match check.term.as_ref().map_err(String::clone).and_then(checks::translate) {
                Ok(Translation::Attribute(name, table)) => tables.entry(name).or_default().push(table),
                Ok(Translation::Whole(table)) => joint.push(table.set.holds),
                Err(reason) => self.notes.lacks_check(check, &reason),
            }
        }
        let mut properties = Map::new();
        let mut required = Vec::new();
        for attribute in schema.public_attributes() {
            let tables = tables.remove(&attribute.name).unwrap_or_default();
            if attribute.is_required() || tables.iter().any(|table| table.absent.holds != ALWAYS) {
                required.push(attribute.name.as_str());
            }
            properties.insert(attribute.name.to_string(), self.property(attribute, tables));
        }

        let mut node = json!({"title": schema.name.as_str()});
        describe(&mut node, &schema.doc, schema.deprecation.as_ref());
        node["type"] = "object".into();
        node["properties"] = properties.into();
        if !required.is_empty() {
            node["required"] = required.into();
        }
        node["additionalProperties"] = NEVER;
        if let Some((key, value)) = &schema.others {
            node["additionalProperties"] = self.item(value, schema.span);
            if let Some(mut names) = key.choices() {
                names.extend(schema.public_attributes().map(|attribute| attribute.name.as_str().into()));
                node["propertyNames"] = json!({"enum": names});
            }
        }
        joint.retain(|holds| *holds != ALWAYS);
        if !joint.is_empty() {
            node["allOf"] = joint.into();
        }
        node
    }

    fn property(&mut self, attribute: &Attribute, tables: Vec<Table>) -> Json {
        let may_be_null = attribute.is_optional && tables.iter().all(|table| table.null.holds == ALWAYS);
        let demands = tables.into_iter().map(|table| table.set.holds).fold(ALWAYS, both);
        // Only a value of a known type is empty in just one way.
        let demands = if attribute.ty.base() == Type::Any { demands } else { with_bounds(demands) };
        let mut value = both(self.ty(&attribute.ty, attribute.span), demands);
        if attribute.deprecation.as_ref().is_some_and(|deprecation| deprecation.is_strict) {
            value = NEVER;
        } else if may_be_null {
            value = or_null(value);
        } else if attribute.ty.members().iter().any(|member| matches!(member, Type::Any | Type::Foreign(_))) {
            value = both(value, not_null());
        }

        let mut node = json!({});
        describe(&mut node, &attribute.doc, attribute.deprecation.as_ref());
        node = both(node, if value == NEVER { json!({"not": {}}) } else { value });
        if let Some(default) = attribute.default() {
            node["default"] = default.clone();
        }
        self.notes.note_default(attribute);
        node
    }

    /// `None` fits every type of KCL, so an item may be null.
    fn item(&mut self, ty: &Type, span: Span) -> Json {
        or_null(self.ty(ty, span))
    }

    fn ty(&mut self, ty: &Type, span: Span) -> Json {
        if let Some(choices) = ty.choices() {
            let typed = ty.base().json_name().map_or(ALWAYS, |name| json!({"type": name}));
            return both(typed, json!({"enum": choices}));
        }
        match ty {
            Type::Any => ALWAYS,
            Type::List(item) if **item != Type::Any => {
                json!({"type": "array", "items": self.item(item, span)})
            }
            Type::Dict(key, value) => {
                let mut node = json!({"type": "object", "additionalProperties": self.item(value, span)});
                if let Some(names) = key.choices() {
                    node["propertyNames"] = json!({"enum": names});
                }
                node
            }
            Type::Union(members) => {
                let members: Vec<Json> = members.iter().map(|member| self.ty(member, span)).collect();
                json!({"anyOf": members})
            }
            Type::Schema(id) => json!({"$ref": self.references[id.0]}),
            Type::Foreign(written) => {
                self.notes.lacks(&format!("the type `{written}`"), span, "any value passes there");
                ALWAYS
            }
            plain => json!({"type": plain.json_name()}),
        }
    }
}

fn describe(node: &mut Json, doc: &str, deprecation: Option<&Deprecation>) {
    if let Some(description) = description(doc, deprecation) {
        node["description"] = description.into();
    }
    if deprecation.is_some() {
        node["deprecated"] = true.into();
    }
}

/// The documentation, followed by the note of a deprecation.
pub(crate) fn description(doc: &str, deprecation: Option<&Deprecation>) -> Option<String> {
    let note = deprecation.map_or("", |deprecation| &deprecation.note);
    Some(format!("{doc}\n\n{note}").trim().to_owned()).filter(|text| !text.is_empty())
}

/// A name as a part of a URI. KCL's may have any letter.
pub(crate) fn as_fragment(name: &str) -> String {
    let encoded = |byte: u8| {
        if byte.is_ascii_alphanumeric() || b"._-".contains(&byte) {
            char::from(byte).to_string()
        } else {
            format!("%{byte:02X}")
        }
    };
    name.bytes().map(encoded).collect()
}
