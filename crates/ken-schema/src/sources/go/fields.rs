//! The properties of a struct: tags, embedding, and which of two fields with one name wins.

use std::collections::HashSet;

use indexmap::IndexMap;
use ken_source::Span;
use serde_json::{Map, Value, json};

use super::syntax::{Field, Type};
use super::{Converter, Resolved, Unit, is_exported, markers};

const DEEPEST_EMBEDDING: usize = 64;
/// The most fields that one import collects, since embedding can multiply them.
pub const MOST_FIELDS: usize = 500_000;

struct Property {
    schema: Value,
    required: bool,
    /// The field's precedence, of which the lowest wins: the depth of embedding, and then whether it has no tag.
    rank: (usize, bool),
}

#[derive(Default)]
struct Found {
    properties: IndexMap<String, Vec<Property>>,
    /// The structs that were embedded, with their depths.
    embedded: HashSet<(String, usize)>,
    depth: usize,
    takes_anything: bool,
}

/// The name and the options of a `json` tag, or else of a `yaml` tag.
fn tag_of(field: &Field) -> Option<&str> {
    let value = |key: &str| {
        let start =
            field.tag.match_indices(key).find(|(at, _)| *at == 0 || field.tag[..*at].ends_with(' '))?.0;
        field.tag[start + key.len()..].split('"').next()
    };
    value("json:\"").or_else(|| value("yaml:\""))
}

impl<'a> Converter<'a, '_> {
    pub(super) fn structure(&mut self, fields: &'a [Field], unit: &'a Unit<'a>) -> Value {
        let mut found = Found::default();
        self.gather(fields, unit, true, &mut found);
        let mut properties = Map::new();
        let mut required = Vec::new();
        for (name, mut rivals) in found.properties {
            rivals.sort_by_key(|property| property.rank);
            match &rivals[..] {
                [first, second, ..] if first.rank == second.rank => {
                    self.warn(
                        format!("two fields of a struct are called {name:?}, so Go leaves out both"),
                        Span::NONE,
                    );
                }
                [first, ..] => {
                    required.extend(first.required.then(|| name.clone()));
                    properties.insert(name, first.schema.clone());
                }
                [] => {}
            }
        }
        let mut schema = json!({"type": "object", "properties": properties, "required": required});
        if found.takes_anything || properties.is_empty() {
            schema["additionalProperties"] = json!(found.takes_anything);
        }
        schema
    }

    /// Collects `fields` into `found`. `is_present` is false under an embedded pointer, which may be nil.
    fn gather(&mut self, fields: &'a [Field], unit: &'a Unit<'a>, is_present: bool, found: &mut Found) {
        for field in fields.iter().filter(|field| tag_of(field) != Some("-")) {
            self.fields_converted += 1;
            if self.fields_converted > MOST_FIELDS {
                return;
            }
            let mut options = tag_of(field).unwrap_or_default().split(',');
            let tagged = options.next().unwrap_or_default();
            let options = options.collect::<Vec<_>>();
            let (target, is_pointer) = match &field.ty {
                Type::Pointer(inner) => (&**inner, true),
                other => (other, false),
            };
            let is_embedded = tagged.is_empty() && (field.names.is_empty() || options.contains(&"inline"));
            if is_embedded && self.embed(target, unit, is_present && !is_pointer, found) {
                continue;
            }
            let names = match target {
                Type::Named { name, .. } if field.names.is_empty() => std::slice::from_ref(name),
                _ => &field.names,
            };
            let marked = &field.comments.markers;
            for name in names
                .iter()
                .filter(|name| is_exported(name) || (field.names.is_empty() && !tagged.is_empty()))
            {
                let mut schema =
                    markers::replacement(marked).unwrap_or_else(|| self.field_schema(&field.ty, unit));
                let is_scalar = matches!(schema["type"].as_str(), Some("integer" | "number" | "boolean"));
                if options.contains(&"string") && is_scalar {
                    schema = json!({"type": "string"});
                }
                let is_omitted = options.iter().any(|option| ["omitempty", "omitzero"].contains(option));
                let by_default =
                    || !is_pointer && !is_omitted && self.package_marker(unit, &["Optional"]).is_none();
                let required = is_present && markers::is_required(marked).unwrap_or_else(by_default);
                let schema = self.annotate(schema, &field.comments);
                let property = Property { schema, required, rank: (found.depth, tagged.is_empty()) };
                let name = if tagged.is_empty() { name } else { tagged };
                found.properties.entry(name.to_owned()).or_default().push(property);
            }
        }
    }

    /// A struct may hold an unnamed one that embeds it again, which would never end.
    fn field_schema(&mut self, ty: &'a Type, unit: &'a Unit<'a>) -> Value {
        let address = std::ptr::from_ref(ty).addr();
        if self.open.contains(&address) || self.open.len() > DEEPEST_EMBEDDING {
            self.warn("an unnamed struct that holds itself is `any` where it repeats".to_owned(), Span::NONE);
            return json!({});
        }
        self.open.push(address);
        let schema = self.schema(ty, unit);
        self.open.pop();
        schema
    }

    /// Brings in the fields of `ty`. False if it has none, and so is a field itself.
    fn embed(&mut self, ty: &'a Type, unit: &'a Unit<'a>, is_present: bool, found: &mut Found) -> bool {
        let (package, name, span) = match ty {
            Type::Named { package, name, span } => (package, name, *span),
            Type::Map(_) => {
                found.takes_anything = true;
                return true;
            }
            Type::Struct(fields) => {
                self.gather(fields, unit, is_present, found);
                return true;
            }
            Type::Unsupported(span) => return self.embed_unknown("a generic type", *span, found),
            _ => return false,
        };
        let depth = found.depth + 1;
        let schema = match self.resolve(package.as_deref(), name, unit) {
            Resolved::Declared(declared) => {
                if depth > DEEPEST_EMBEDDING || !found.embedded.insert((declared.key(), depth)) {
                    return true;
                }
                found.depth += 1;
                let inner = &declared.declaration.ty;
                let has_fields =
                    !matches!(inner, Type::Map(_)) && self.embed(inner, declared.unit, is_present, found);
                found.depth -= 1;
                return has_fields;
            }
            Resolved::Builtin(key) => self.builtins[&key].clone(),
            Resolved::Known(schema) => schema,
            Resolved::Unknown => return self.embed_unknown(name, span, found),
        };
        let Some(properties) = schema["properties"].as_object() else { return false };
        for (name, property) in properties {
            let required = is_present
                && schema["required"].as_array().is_some_and(|required| required.contains(&json!(name)));
            let property = Property { schema: property.clone(), required, rank: (depth, false) };
            found.properties.entry(name.clone()).or_default().push(property);
        }
        true
    }

    fn embed_unknown(&mut self, name: &str, span: Span, found: &mut Found) -> bool {
        self.warn(format!("the fields of {name} are not known, so what embeds it takes any attribute"), span);
        found.takes_anything = true;
        true
    }
}
