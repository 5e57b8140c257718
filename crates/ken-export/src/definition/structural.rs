//! The structural schema that Kubernetes asks of a CRD: no references, and one type for each field.

use ken::Json;
use ken_source::{Diagnostic, Span};
use rustc_hash::FxHashSet;
use serde_json::{Map, json};

use super::cel;
use crate::json_schema::checks::{Translation, translate};
use crate::json_schema::description;
use crate::json_schema::logic::{ALWAYS, both, not_null, with_bounds};
use crate::model::{Attribute, Check, Info, Model, Schema, SchemaId, Type};
use crate::notes::Notes;
use crate::{Result, codes};

const RULES: &str = "x-kubernetes-validations";
const PRESERVE: &str = "x-kubernetes-preserve-unknown-fields";
/// The most fields in a definition, which is about what etcd can hold. A schema is written out wherever it is used.
const MOST_FIELDS: usize = 50_000;

/// The arguments of `@info` that go into a rule, with Kubernetes' names for them.
const RULE_FIELDS: [&str; 6] =
    ["rule", "message", "messageExpression", "reason", "fieldPath", "optionalOldSelf"];
/// The arguments of `@info` that become a keyword of the field.
const FIELD_KEYWORDS: [(&str, &str); 4] = [
    ("format", "format"),
    ("listType", "x-kubernetes-list-type"),
    ("listMapKeys", "x-kubernetes-list-map-keys"),
    ("mapType", "x-kubernetes-map-type"),
];

/// How a check is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// As keywords of one field, such as `minimum`. Editors and `kubectl explain` show these.
    Keywords,
    Rule,
}

/// One form of one check, wherever its schema is used.
pub type Part = (Span, Form);

/// Writes the structural schema of one version.
pub struct Writer<'a> {
    model: &'a Model,
    /// The parts to write. `None` means all.
    chosen: Option<&'a FxHashSet<Part>>,
    /// Every part that there is, with its check.
    pub parts: Vec<(Part, &'a Check)>,
    pub notes: Notes,
    /// The schemas around the field that is being written.
    path: Vec<SchemaId>,
    fields: usize,
}

impl<'a> Writer<'a> {
    /// A writer for the `chosen` parts. `format` names the definition in warnings.
    pub fn new(model: &'a Model, chosen: Option<&'a FxHashSet<Part>>, format: &'static str) -> Writer<'a> {
        Writer { model, chosen, parts: Vec::new(), notes: Notes::new(format), path: Vec::new(), fields: 0 }
    }

    /// The schema of a whole object. The server has its own for `apiVersion`, `kind` and `metadata`.
    pub fn resource(&mut self, id: SchemaId) -> Result<Json> {
        self.object(id, true)
    }

    /// The schema `id` as an object, with its checks.
    pub fn object(&mut self, id: SchemaId, is_resource: bool) -> Result<Json> {
        let schema = self.model.schema(id);
        self.path.push(id);
        let mut properties = Map::new();
        let mut required = Vec::new();
        for attribute in schema.public_attributes() {
            let name = attribute.name.as_str();
            let property = match name {
                "apiVersion" | "kind" if is_resource => json!({"type": "string"}),
                "metadata" if is_resource => json!({"type": "object"}),
                _ => {
                    required.extend(attribute.is_required().then_some(name));
                    self.property(attribute)?
                }
            };
            properties.insert(name.to_owned(), property);
        }

        let mut node = json!({"type": "object"});
        if let Some(text) = description(&schema.doc, schema.deprecation.as_ref()) {
            node["description"] = text.into();
        }
        match &schema.others {
            Some((key, value)) if properties.is_empty() => {
                node = both(node, self.map(key, value, schema.span)?)
            }
            Some((key, value)) => {
                if *value != Type::Any || key.choices().is_some() {
                    let what = format!("the index signature of `{}`", schema.name);
                    self.notes.lacks(
                        &what,
                        schema.span,
                        "beside attributes, other fields can only be of any type",
                    );
                }
                node[PRESERVE] = true.into();
            }
            None => {}
        }
        if !required.is_empty() {
            node["required"] = required.into();
        }
        if !properties.is_empty() {
            node["properties"] = properties.into();
        }
        self.path.pop();
        let node =
            schema.checks.iter().fold(node, |node, check| self.with_check(node, schema, check, is_resource));
        Ok(with_info(node, &schema.info))
    }

    fn property(&mut self, attribute: &Attribute) -> Result<Json> {
        self.fields += 1;
        if self.fields > MOST_FIELDS {
            let message =
                format!("with its schemas written out, the definition has over {MOST_FIELDS} fields");
            let error =
                Diagnostic::error(codes::CANNOT_EXPORT, message).at(attribute.span, "this is one too many");
            return Err(vec![error.hint("give the largest parts the type `{str:any}`")]);
        }
        let mut node = self.ty(&attribute.ty, attribute.span)?;
        if let Some(text) = description(&attribute.doc, attribute.deprecation.as_ref()) {
            node["description"] = text.into();
        }
        if let Some(default) = attribute.default() {
            node["default"] = without_nulls(default);
        }
        self.notes.note_default(attribute);
        if attribute.deprecation.as_ref().is_some_and(|deprecation| deprecation.is_strict) {
            let what = format!("the ban on `{}`", attribute.name);
            self.notes.lacks(&what, attribute.span, "a cluster takes a deprecated field");
        }
        Ok(with_info(node, &attribute.info))
    }

    fn ty(&mut self, ty: &Type, span: Span) -> Result<Json> {
        let base = ty.base();
        let mut open = |node: Json, reason: &str| {
            self.notes.lacks("a type", span, reason);
            Ok(both(node, json!({PRESERVE: true})))
        };
        match (&base, ty.choices()) {
            (Type::Bool | Type::Int | Type::Float | Type::Str, None) => Ok(json!({"type": base.json_name()})),
            (Type::Bool | Type::Int | Type::Float | Type::Str, Some(choices)) => {
                Ok(json!({"type": base.json_name(), "enum": choices}))
            }
            (Type::List(item), _) => Ok(json!({"type": "array", "items": self.ty(item, span)?})),
            (Type::Dict(key, value), _) => self.map(key, value, span),
            (Type::Schema(id), _) if self.path.contains(id) => {
                open(json!({"type": "object"}), "this schema holds itself, so from here on any object passes")
            }
            (Type::Schema(id), _) => self.object(*id, false),
            (_, Some(choices)) if is_int_or_string(ty) => {
                Ok(json!({"x-kubernetes-int-or-string": true, "enum": choices}))
            }
            _ if *ty == Type::Any => Ok(json!({PRESERVE: true})),
            _ if is_int_or_string(ty) => {
                if ty.members().iter().any(|member| matches!(member, Type::Literal(_))) {
                    self.notes.lacks("a type", span, "any integer or string passes here");
                }
                Ok(json!({"x-kubernetes-int-or-string": true}))
            }
            _ if ty.members().iter().all(|member| member.json_name() == Some("object")) => {
                open(json!({"type": "object"}), "a field has one schema there, so any object passes")
            }
            _ => open(json!({}), "a field has one type of JSON there, so any value passes"),
        }
    }

    fn map(&mut self, key: &Type, value: &Type, span: Span) -> Result<Json> {
        if key.choices().is_some() {
            self.notes.lacks("the type of some keys", span, "any key passes there");
        }
        if *value == Type::Any {
            return Ok(json!({"type": "object", PRESERVE: true}));
        }
        Ok(json!({"type": "object", "additionalProperties": self.ty(value, span)?}))
    }

    /// Adds a check as keywords if those say all of it. It is a rule otherwise, and also if it has a message to give.
    fn with_check(&mut self, mut node: Json, schema: &Schema, check: &'a Check, is_resource: bool) -> Json {
        let term = match &check.term {
            Ok(term) => term,
            Err(reason) => {
                self.notes.lacks_check(check, reason);
                return node;
            }
        };
        let mut field = None;
        let mut has_keywords = false;
        if let Ok(Translation::Attribute(name, table)) = translate(term) {
            let is_the_servers = is_resource && ["apiVersion", "kind", "metadata"].contains(&name.as_str());
            let narrowed = with_keywords(node["properties"][name.as_str()].clone(), table.set.holds);
            if let Some(narrowed) = narrowed
                && !is_the_servers
            {
                has_keywords = true;
                if self.is_chosen(check, Form::Keywords) {
                    node["properties"][name.as_str()] = narrowed;
                    if table.absent.holds != ALWAYS {
                        node = require(node, &schema.attributes[&name]);
                    }
                }
            }
            field = Some(name).filter(|name| name.chars().all(|letter| letter.is_ascii_alphanumeric()));
        }
        if has_keywords && check.message.is_none() {
            return node;
        }
        match cel::rule(term) {
            Ok(rule) if self.is_chosen(check, Form::Rule) => {
                // The server refuses a message that is empty or has a line break.
                let message = check
                    .message
                    .as_deref()
                    .unwrap_or_default()
                    .split_whitespace()
                    .collect::<Vec<_>>()
                    .join(" ");
                let message =
                    if message.is_empty() { format!("check failed: {}", check.written) } else { message };
                let mut rule = json!({"rule": rule, "message": message});
                if let Some(name) = field {
                    rule["fieldPath"] = format!(".{name}").into();
                }
                add_rule(&mut node, rule);
            }
            Err(reason) if !has_keywords => self.notes.lacks_check(check, &reason),
            _ => {}
        }
        node
    }

    fn is_chosen(&mut self, check: &'a Check, form: Form) -> bool {
        let part = (check.span, form);
        self.parts.push((part, check));
        self.chosen.is_none_or(|chosen| chosen.contains(&part))
    }
}

/// Makes an attribute required, for a check that fails without it. A default that fails the check is then of no use.
fn require(mut node: Json, attribute: &Attribute) -> Json {
    let name = attribute.name.as_str();
    if let Some(property) = node["properties"][name].as_object_mut() {
        property.shift_remove("default");
    }
    both(node, json!({"required": [name]}))
}

fn is_int_or_string(ty: &Type) -> bool {
    ty.members().iter().all(|member| matches!(member.base(), Type::Int | Type::Str))
}

/// `field` with the keywords of `demands`. `None` if a structural schema has no room for one of them.
fn with_keywords(mut field: Json, demands: Json) -> Option<Json> {
    if demands == ALWAYS {
        return Some(field);
    }
    field.get("type")?;
    let Json::Object(demands) = with_bounds(demands) else { return None };
    for (keyword, argument) in demands {
        // The server rounds a fraction before it compares it with a whole number in these.
        if field["type"] == "number" && ["enum", "multipleOf"].contains(&keyword.as_str()) {
            return None;
        }
        let mut set = |keyword: &str, argument: Json| {
            field.as_object_mut()?.insert(keyword.to_owned(), argument).is_none().then_some(())
        };
        match keyword.as_str() {
            "minimum" | "maximum" | "multipleOf" | "enum" | "pattern" | "minLength" | "maxLength"
            | "minItems" | "maxItems" | "minProperties" | "maxProperties" => set(&keyword, argument)?,
            "exclusiveMinimum" => set("minimum", argument).and(set(&keyword, true.into()))?,
            "exclusiveMaximum" => set("maximum", argument).and(set(&keyword, true.into()))?,
            "items" | "additionalProperties" => {
                field[&keyword] = with_keywords(field.get(&keyword)?.clone(), argument)?
            }
            "uniqueItems" if matches!(field["items"]["type"].as_str()?, "string" | "integer" | "boolean") => {
                field["x-kubernetes-list-type"] = "set".into();
            }
            // The server lets no null through anyway.
            "not" if argument == not_null()["not"] => {}
            _ => return None,
        }
    }
    Some(field)
}

fn add_rule(node: &mut Json, rule: Json) {
    match &mut node[RULES] {
        Json::Array(rules) => rules.push(rule),
        absent => *absent = json!([rule]),
    }
}

/// Adds what `@info` says that KCL cannot, such as a rule about `oldSelf`.
fn with_info(mut node: Json, info: &[Info]) -> Json {
    for Info { arguments, .. } in info {
        if arguments.contains_key("rule") {
            let fields = arguments.iter().filter(|(name, _)| RULE_FIELDS.contains(&name.as_str()));
            add_rule(&mut node, fields.map(|(name, value)| (name.clone(), value.clone())).collect());
        }
        for (name, keyword) in FIELD_KEYWORDS {
            if let Some(value) = arguments.get(name) {
                node[keyword] = value.clone();
            }
        }
    }
    node
}

/// The arguments of `@info` that a field may have.
pub fn field_settings() -> impl Iterator<Item = &'static str> + Clone {
    RULE_FIELDS.into_iter().chain(FIELD_KEYWORDS.map(|(name, _)| name))
}

/// The server refuses a default that has null for a field.
fn without_nulls(value: &Json) -> Json {
    match value {
        Json::Array(items) => items.iter().map(without_nulls).collect(),
        Json::Object(fields) => {
            let set = fields.iter().filter(|(_, field)| !field.is_null());
            set.map(|(name, field)| (name.clone(), without_nulls(field))).collect()
        }
        other => other.clone(),
    }
}
