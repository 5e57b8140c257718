//! Works out the type that a set of schemas allows.

use std::sync::LazyLock;

use ken_source::Diagnostic;
use serde_json::{Value, json};

use super::part::JUNCTIONS;
use super::{Dialect, Lowerer, Name, Part};
use crate::codes;
use crate::model::{Kind, Shape};

/// Beyond these a type is no use to a reader, and KCL's own limits on nesting are near.
const DEEPEST_TYPE: usize = 32;
const LARGEST_TYPE: usize = 2_000;

const TYPES: [&str; 7] = ["integer", "number", "string", "boolean", "array", "object", "null"];

/// Stands among the parts while the branches of a junction are searched for the types beside a record.
static NO_OBJECT: LazyLock<Value> = LazyLock::new(|| json!({}));

/// Rules that have no counterpart in the model.
const UNCHECKED: [&str; 10] = [
    "x-kubernetes-validations",
    "x-kubernetes-list-map-keys",
    "not",
    "if",
    "contains",
    "propertyNames",
    "dependencies",
    "dependentRequired",
    "dependentSchemas",
    "unevaluatedItems",
];

impl<'a> Lowerer<'a, '_> {
    pub(super) fn shape(&mut self, parts: Vec<Part<'a>>, name: &Name) -> Shape {
        let parts = self.flatten(parts);
        self.shape_of(&parts, name)
    }

    /// The shape that all of `parts` allow. They must be flattened already.
    pub(super) fn shape_of(&mut self, parts: &[Part<'a>], name: &Name) -> Shape {
        let Some(first) = parts.first() else { return self.anything() };
        let telling = parts.iter().filter(|part| !part.has("$ref") || part.has("type"));
        let key: Vec<_> = telling.map(|part| (part.identity(), part.opened)).collect();
        self.size = if self.open.is_empty() { 0 } else { self.size + 1 };
        let is_cycle = self.open.contains(&key);
        if is_cycle || self.open.len() >= DEEPEST_TYPE || self.size > LARGEST_TYPE {
            let message = if is_cycle {
                "a type that holds itself with no object in between is `any` where it repeats"
            } else {
                "a type that is too large to spell out is `any` in part"
            };
            self.out.notes.left_out(message, &first.at);
            return self.anything();
        }
        self.open.push(key);
        let mut shape = self.by_type(parts, name);
        self.open.pop();
        shape.nullable |= self.out.is_literal && shape.kind == Kind::Any;
        shape.nullable |= parts.iter().any(|part| part.is_set("nullable") || part.is_set("x-nullable"));
        shape
    }

    /// The shape of a schema that has no rule.
    pub(super) fn anything(&self) -> Shape {
        Shape { nullable: self.out.is_literal, ..Shape::default() }
    }

    fn by_type(&mut self, parts: &[Part<'a>], name: &Name) -> Shape {
        if parts.iter().any(|part| *part.value == Value::Bool(false)) {
            return Shape::of(Kind::Nothing);
        }
        let stated = self.stated_types(parts);
        let skips_objects = parts.iter().any(|part| std::ptr::eq(part.value, &*NO_OBJECT));
        let may_be_object = !skips_objects && stated.as_ref().is_none_or(|types| types.contains(&"object"));
        let has_fields = may_be_object && parts.iter().any(Part::has_properties);
        // In a CRD, a junction only adds rules to the type that stands beside it.
        let is_settled = has_fields || (self.dialect == Dialect::Crd && stated.is_some());
        let junction = parts.iter().enumerate().find_map(|(at, part)| Some((at, part.junctions().next()?)));
        if !is_settled && let Some((position, junction)) = junction {
            return self.branches(parts, position, junction, name);
        }
        for part in parts {
            for rule in UNCHECKED.iter().filter(|rule| part.has(rule)) {
                self.out.notes.unchecked(&format!("`{rule}`"), &part.at.key(rule));
            }
            if part.get("enum").and_then(Value::as_array).is_some_and(Vec::is_empty) {
                self.out.notes.unchecked("an empty `enum`", &part.at.key("enum"));
            }
            if !has_fields && !is_int_or_string(part) {
                part.junctions().for_each(|junction| self.unchecked_junction(part, junction));
            }
        }
        let values = allowed_values(parts);
        let values = values.as_deref();
        let allows_others = self.out.is_literal && stated.is_none() && values.is_none();
        let Some(mut types) = stated.or_else(|| implied_types(parts, values)) else {
            return self.untyped(parts);
        };
        let implies_object = types.contains(&"object");
        if allows_others {
            let others = TYPES.into_iter().filter(|ty| *ty != "integer" && !types.contains(ty));
            types.extend(others.collect::<Vec<_>>());
        }
        types.retain(|ty| may_be_object || *ty != "object");
        // Beside `properties`, the branches of a junction still say which other types there are.
        let has_other_branches = junction.is_some() && has_fields && self.dialect != Dialect::Crd;
        if has_other_branches {
            types.retain(|ty| *ty == "object");
        }
        let mut members: Vec<_> = types.iter().map(|ty| self.member(ty, parts, values, name)).collect();
        if allows_others && !implies_object {
            // An object of any kind would make the whole type `any`, and the items of its list with it.
            let any_object = members.iter_mut().filter(|member| member.kind == Kind::Object);
            any_object.for_each(|member| member.kind = Kind::Map(Box::default()));
        }
        if has_other_branches && self.stated_types(parts).is_none_or(|types| types != ["object"]) {
            let marker = Part::new(&NO_OBJECT, parts[0].at.clone(), parts[0].document);
            members.push(self.shape_of(&[parts, &[marker]].concat(), name));
        }
        self.union(members, &parts[0].at)
    }

    pub(super) fn unchecked_junction(&mut self, part: &Part<'a>, junction: usize) {
        let keyword = JUNCTIONS[junction];
        self.out.notes.unchecked(&format!("`{keyword}`"), &part.at.key(keyword));
    }

    fn branches(&mut self, parts: &[Part<'a>], position: usize, junction: usize, name: &Name) -> Shape {
        let mut shared = parts.to_vec();
        shared[position].opened[junction] = true;
        let keyword = JUNCTIONS[junction];
        let mut members = Vec::new();
        for (index, branch) in parts[position].list(keyword).into_iter().enumerate() {
            let parts = self.flatten_onto(shared.clone(), vec![branch]);
            members
                .push(self.shape_of(&parts, &name.then(&format!("{}{index}", ["OneOf", "AnyOf"][junction]))));
        }
        let at = parts[position].at.key(keyword);
        if keyword == "oneOf" && super::union::may_overlap(&members) {
            self.out.notes.unchecked("that only one branch of a `oneOf` fits", &at);
        }
        self.union(members, &at)
    }

    /// The types that every part allows, or `None` if no part says.
    fn stated_types(&mut self, parts: &[Part<'a>]) -> Option<Vec<&'static str>> {
        let mut allowed: Option<Vec<&str>> = None;
        for part in parts {
            let mut own: Vec<&str> = part.text("type").into_iter().chain(part.texts("type")).collect();
            if is_int_or_string(part) {
                own = vec!["integer", "string"];
            } else if own == ["file"] {
                own = vec!["string"];
            } else if own == ["int32"] || own == ["int64"] {
                let message = format!("{:?} is a format and not a type, and is taken for an integer", own[0]);
                self.out.notes.add(Diagnostic::warning(codes::INVALID_SCHEMA, message), &part.at.key("type"));
                own = vec!["integer"];
            }
            if let Some(unknown) = own.iter().find(|ty| !TYPES.contains(ty)) {
                let fault = Diagnostic::error(codes::INVALID_SCHEMA, format!("{unknown:?} is not a type"))
                    .with_mismatch(format!("one of {}", TYPES.join(", ")), format!("{unknown:?}"))
                    .suggest(unknown, TYPES);
                self.out.notes.malformed(fault, &part.at.key("type"));
            } else if !own.is_empty() {
                let allowed = allowed.get_or_insert_with(|| TYPES.to_vec());
                allowed.retain(|ty| own.contains(ty) || (*ty == "integer" && own.contains(&"number")));
            }
        }
        allowed.map(without_integer_beside_number)
    }

    fn member(&mut self, ty: &str, parts: &[Part<'a>], values: Option<&[&Value]>, name: &Name) -> Shape {
        let values: Option<Vec<Value>> =
            values.map(|values| values.iter().filter_map(|value| value_as(ty, value)).collect());
        if values.as_ref().is_some_and(Vec::is_empty) {
            return Shape::of(Kind::Nothing);
        }
        let kind = match ty {
            "null" => return Shape { nullable: true, ..Shape::of(Kind::Nothing) },
            "boolean" => Kind::Bool,
            "integer" => Kind::Integer,
            "number" => Kind::Number,
            "string" => Kind::String,
            "array" => Kind::List(Box::new(self.items(parts, name))),
            _ => self.object(parts, name),
        };
        let mut limits = self.limits(&kind, parts);
        match values {
            Some(_) if matches!(ty, "array" | "object") => {
                self.out.notes.unchecked("an `enum` of lists or objects", &parts[0].at);
            }
            values => limits.values = values.unwrap_or_default(),
        }
        Shape { kind, nullable: false, limits }
    }

    fn items(&mut self, parts: &[Part<'a>], name: &Name) -> Shape {
        let name = name.of_items();
        let tuple = parts.iter().find_map(|part| match part.get("items") {
            Some(Value::Array(_)) => Some((part, part.list("items"), "additionalItems")),
            _ => part.has("prefixItems").then(|| (part, part.list("prefixItems"), "items")),
        });
        let Some((part, positions, rest)) = tuple else {
            return self.shape(parts.iter().filter_map(|part| part.child("items")).collect(), &name);
        };
        self.out.notes.unchecked("the order of a tuple's items", &part.at);
        let is_full =
            part.get("maxItems").and_then(Value::as_u64).is_some_and(|most| most <= positions.len() as u64);
        let mut members: Vec<_> = positions.into_iter().map(|item| self.shape(vec![item], &name)).collect();
        if !is_full {
            members.push(self.shape(part.child(rest).into_iter().collect(), &name));
        }
        self.union(members, &part.at)
    }
}

fn is_int_or_string(part: &Part<'_>) -> bool {
    part.is_set("x-kubernetes-int-or-string") || part.text("format") == Some("int-or-string")
}

fn without_integer_beside_number(mut types: Vec<&'static str>) -> Vec<&'static str> {
    if types.contains(&"number") {
        types.retain(|ty| *ty != "integer");
    }
    types
}

/// What the other keywords suggest when there is no `type`.
fn implied_types(parts: &[Part<'_>], values: Option<&[&Value]>) -> Option<Vec<&'static str>> {
    if let Some(values) = values {
        let is_used = |ty: &&str| {
            values.iter().any(|value| value_as(ty, value).is_some() && (*ty != "number" || value.is_f64()))
        };
        return Some(without_integer_beside_number(TYPES.into_iter().filter(is_used).collect()));
    }
    let has = |keywords: &[&str]| parts.iter().any(|part| keywords.iter().any(|keyword| part.has(keyword)));
    let object = has(&["properties", "additionalProperties", "patternProperties"]).then_some("object");
    let array = has(&["items", "prefixItems"]).then_some("array");
    Some(array.into_iter().chain(object).collect::<Vec<_>>()).filter(|types| !types.is_empty())
}

/// The values that every `enum` and `const` allows, or `None` if there are none of those.
fn allowed_values<'a>(parts: &[Part<'a>]) -> Option<Vec<&'a Value>> {
    let lists = parts.iter().flat_map(|part| {
        let listed = part.get("enum").and_then(Value::as_array).filter(|values| !values.is_empty());
        listed.map(Vec::as_slice).into_iter().chain(part.get("const").map(std::slice::from_ref))
    });
    let sets = lists.map(|values| values.iter().collect::<indexmap::IndexSet<_>>());
    sets.reduce(|left, right| &left & &right).map(|values| values.into_iter().collect())
}

/// `value`, if it is of the type. JSON Schema takes `2.0` for an integer.
fn value_as(ty: &str, value: &Value) -> Option<Value> {
    let fits = match value {
        Value::Number(number) if ty == "integer" => return super::limits::whole(number).map(Value::from),
        Value::Number(_) => "number",
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    (fits == ty).then(|| value.clone())
}
