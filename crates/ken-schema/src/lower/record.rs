//! Objects: maps, and records with their fields.

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::part::JUNCTIONS;
use super::{Dialect, HAS_TWINS, Lowerer, Name, Part, description};
use crate::model::{Choice, Field, Kind, Limits, Record, Shape};

/// The keywords that speak of properties which are not listed.
const OF_THE_REST: [&str; 4] = [
    "additionalProperties",
    "patternProperties",
    "unevaluatedProperties",
    "x-kubernetes-preserve-unknown-fields",
];

/// The schemas that are given for each property.
type Properties<'a> = IndexMap<&'a str, Vec<Part<'a>>>;

impl<'a> Lowerer<'a, '_> {
    pub(super) fn object(&mut self, parts: &[Part<'a>], name: &Name) -> Kind {
        let takes_nothing = is_closed(parts) && !parts.iter().any(|part| part.has("patternProperties"));
        if takes_nothing || parts.iter().any(Part::has_properties) {
            return Kind::Record(self.record_for(parts, name));
        }
        for part in parts.iter().filter(|part| part.texts("required").next().is_some()) {
            self.note_present(part, &["required"]);
        }
        let is_map = parts.iter().any(|part| {
            part.has("patternProperties") || part.get("additionalProperties").is_some_and(Value::is_object)
        });
        if is_map {
            Kind::Map(Box::new(self.rest(parts, name).unwrap_or(Shape::of(Kind::Nothing))))
        } else {
            Kind::Object
        }
    }

    pub(super) fn record(&mut self, parts: &[Part<'a>], name: &Name) -> Record {
        let mut own = Properties::new();
        for (property, schema) in parts.iter().flat_map(|part| part.map("properties")) {
            own.entry(property).or_default().push(schema);
        }
        let mut required: IndexSet<&str> = parts.iter().flat_map(|part| part.texts("required")).collect();
        // Draft 3 puts it on the property.
        required
            .extend(own.iter().filter(|(_, all)| all.iter().any(|it| it.is_set("required"))).map(|it| *it.0));
        let conditional = self.conditional_properties(parts, &own);
        let rest = self.rest(parts, name);

        let mut fields = Vec::new();
        for (property, schemas) in &own {
            let name = name.of_property(property);
            fields.push(self.field(property, schemas, required.contains(property), &name));
        }
        for (property, schemas) in &conditional {
            let name = name.of_property(property);
            let members = schemas.iter().map(|schema| self.shape(vec![schema.clone()], &name)).collect();
            // A branch that does not mention the property leaves it to `rest`.
            let shape = if rest.is_some() { Shape::default() } else { self.union(members, &schemas[0].at) };
            fields.push(bare_field(
                property,
                shape,
                required.contains(property),
                &schemas[0],
                description(schemas),
            ));
        }
        let is_listed =
            |property: &&&str| own.contains_key(**property) || conditional.contains_key(**property);
        for property in required.iter().filter(|property| !is_listed(property)) {
            fields.push(bare_field(property, rest.clone().unwrap_or_default(), true, &parts[0], None));
        }
        if self.dialect == Dialect::Crd {
            fields.sort_by(|left, right| left.name.cmp(&right.name));
        }
        let choices = self.choices(parts, &fields);
        if rest.as_ref().is_some_and(|rest| rest.contains(&has_limits_beyond_values)) {
            self.out
                .notes
                .unchecked("the limits of `additionalProperties` beside `properties`", &parts[0].at);
        }
        let states_rest = parts.iter().any(|part| OF_THE_REST.iter().any(|keyword| part.has(keyword)));
        Record {
            fields,
            rest,
            states_rest,
            choices,
            has_twins: parts.iter().any(|part| part.is_set(HAS_TWINS)),
        }
    }

    fn field(&mut self, property: &str, schemas: &[Part<'a>], required: bool, name: &Name) -> Field {
        let parts = self.flatten(schemas.to_vec());
        let shape = self.shape_of(&parts, name);
        let mut field = bare_field(property, shape, required, &schemas[0], description(&parts));
        // A request leaves out what only responses hold, and the other way round.
        if self.dialect == Dialect::OpenApi {
            field.required &= !parts.iter().any(|part| part.is_set("readOnly") || part.is_set("writeOnly"));
        }
        if let Some((part, default)) = parts.iter().find_map(|part| Some((part, part.get("default")?))) {
            self.set_default(&mut field, default, part);
        }
        field
    }

    fn set_default(&mut self, field: &mut Field, default: &Value, part: &Part<'a>) {
        let is_record = |shape: &Shape| matches!(shape.kind, Kind::Record(_));
        let is_object = is_record(&field.shape) || matches!(field.shape.kind, Kind::Object | Kind::Any);
        let at = part.at.key("default");
        if self.dialect == Dialect::Crd && is_object && default.is_object() {
            // `kcl import` leaves these to the API server, and so programs do not print them.
            field.required = false;
        } else if !field.shape.admits(default) {
            self.out.notes.left_out("a default that does not fit its own type is left out", &at);
        } else if self.dialect != Dialect::Crd && field.shape.contains(&is_record) && holds_object(default) {
            // It could be an instance of the schema that is being defined, and so never end.
            self.out.notes.left_out("a default that is an instance of a schema is left out", &at);
        } else {
            field.default = Some(default.clone());
        }
    }

    /// The type of the properties that are not listed, or `None` if there can be none.
    fn rest(&mut self, parts: &[Part<'a>], name: &Name) -> Option<Shape> {
        let additional: Vec<_> = parts
            .iter()
            .filter_map(|part| {
                part.child("additionalProperties").or_else(|| part.child("unevaluatedProperties"))
            })
            .collect();
        let patterned: Vec<_> = parts.iter().flat_map(|part| part.map("patternProperties")).collect();
        let keeps_unknown = parts.iter().any(|part| part.is_set("x-kubernetes-preserve-unknown-fields"));
        let holds_more = |part: &Part<'_>| {
            part.has("items") || (part.has("additionalProperties") && !part.has_properties())
        };
        let name = &name.of_values(!additional.iter().any(holds_more));
        let mut members = Vec::new();
        if !additional.is_empty() || keeps_unknown || self.dialect == Dialect::JsonSchema {
            members.push(self.shape(additional, name));
        }
        for (_, schema) in patterned {
            self.out.notes.unchecked("which keys `patternProperties` is for", &schema.at);
            members.push(self.shape(vec![schema], name));
        }
        Some(self.union(members, &parts.first()?.at)).filter(|rest| rest.kind != Kind::Nothing)
    }

    /// The properties that only some branches list.
    fn conditional_properties(&mut self, parts: &[Part<'a>], own: &Properties<'a>) -> Properties<'a> {
        let mut found = Properties::new();
        let mut seen: HashSet<_> = parts.iter().map(Part::identity).collect();
        let mut queue = std::collections::VecDeque::from(parts.to_vec());
        while let Some(part) = queue.pop_front() {
            let mut branches: Vec<_> = part.junctions().flat_map(|it| part.list(JUNCTIONS[it])).collect();
            branches.extend(["then", "else"].into_iter().filter_map(|keyword| part.child(keyword)));
            let dependent = part.map("dependentSchemas").into_iter().chain(part.map("dependencies"));
            branches.extend(dependent.map(|(_, schema)| schema).filter(|schema| schema.value.is_object()));
            for branch in self.flatten(branches).into_iter().filter(|branch| seen.insert(branch.identity())) {
                for (property, schema) in branch.map("properties") {
                    if !own.contains_key(property) {
                        found.entry(property).or_default().push(schema);
                    }
                }
                queue.push_back(branch);
            }
        }
        found
    }

    /// The junctions that say no more than which fields must be given.
    fn choices(&mut self, parts: &[Part<'a>], fields: &[Field]) -> Vec<Choice> {
        // KCL cannot tell a null or a default from what the program gave.
        let is_plain = |name: &str| {
            fields.iter().any(|field| field.name == name && !field.shape.nullable && field.default.is_none())
        };
        let required_set = |branch: &Part<'a>| {
            let says_nothing = |schema: &Value| schema.as_object().is_none_or(|it| it.is_empty());
            let only_requires =
                branch.value.as_object()?.iter().all(|(keyword, value)| match keyword.as_str() {
                    "properties" => value.as_object().is_some_and(|all| all.values().all(says_nothing)),
                    other => ["required", "title", "description"].contains(&other),
                });
            let set: Vec<_> = branch.texts("required").map(str::to_owned).collect();
            (only_requires && !set.is_empty() && set.iter().all(|name| is_plain(name))).then_some(set)
        };
        let mut choices = Vec::new();
        for (part, junction) in parts.iter().flat_map(|part| part.junctions().map(move |it| (part, it))) {
            let keyword = JUNCTIONS[junction];
            match part.list(keyword).iter().map(required_set).collect::<Option<Vec<_>>>() {
                Some(sets) if !sets.is_empty() => {
                    choices.push(Choice { sets, exclusive: keyword == "oneOf", at: part.at.key(keyword) });
                }
                _ => self.unchecked_junction(part, junction),
            }
        }
        choices
    }
}

fn bare_field(name: &str, shape: Shape, required: bool, part: &Part<'_>, doc: Option<String>) -> Field {
    Field { name: name.to_owned(), shape, required, default: None, doc, at: part.at.clone() }
}

fn is_closed(parts: &[Part<'_>]) -> bool {
    parts.iter().any(|part| part.get("additionalProperties") == Some(&Value::Bool(false)))
}

fn has_limits_beyond_values(shape: &Shape) -> bool {
    Limits { values: Vec::new(), ..shape.limits.clone() } != Limits::default()
}

fn holds_object(value: &Value) -> bool {
    value.is_object() || value.as_array().is_some_and(|items| items.iter().any(holds_object))
}
