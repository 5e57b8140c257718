//! Objects: maps, and records with their fields.

use std::collections::HashSet;
use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::part::JUNCTIONS;
use super::{Dialect, HAS_TWINS, Lowerer, Name, Part, description};
use crate::model::{Choice, Field, Kind, Limits, Pattern, Record, Shape};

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
        let takes_nothing =
            parts.iter().any(is_closed) && !parts.iter().any(|part| part.has("patternProperties"));
        if takes_nothing || parts.iter().any(Part::has_properties) {
            return Kind::Record(self.record_for(parts, name));
        }
        for part in parts.iter().filter(|part| part.texts("required").next().is_some()) {
            self.note_present(part, &["required"]);
        }
        let is_map = parts.iter().any(|part| {
            part.has("patternProperties")
                || part.get("additionalProperties").is_some_and(Value::is_object)
                || part.get("unevaluatedProperties").is_some_and(|rest| rest != true)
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
        // Draft 3 puts `required` on the property itself.
        required.extend(
            own.iter()
                .filter(|(_, all)| all.iter().any(|declared| declared.is_set("required")))
                .map(|property| *property.0),
        );
        let conditional = self.conditional_properties(parts, &own);
        let rest = self.rest(parts, name);
        let key_patterns = self.key_patterns(parts);
        self.note_rules_of_listed(parts, &own);

        let mut fields = Vec::new();
        for (property, schemas) in &own {
            let name = name.of_property(property);
            fields.push(self.field(property, schemas, required.contains(property), &name));
        }
        for (property, schemas) in &conditional {
            let name = name.of_property(property);
            let members = schemas.iter().map(|schema| self.shape(vec![schema.clone()], &name)).collect();
            // A branch that does not mention the property leaves it to `rest`.
            let shape = if rest.is_some() { self.anything() } else { self.union(members, &schemas[0].at) };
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
            fields.push(bare_field(
                property,
                rest.clone().unwrap_or_else(|| self.anything()),
                true,
                &parts[0],
                None,
            ));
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
            key_patterns,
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
            // Such a default could be an instance of the schema that is being defined, and so never end.
            self.out.notes.left_out("a default that is an instance of a schema is left out", &at);
        } else if self.out.is_literal && may_conflict(&field.shape, default) {
            self.out
                .notes
                .left_out("a default is left out, as KCL could not merge every valid value into it", &at);
        } else {
            field.default = Some(default.clone());
            if self.out.is_literal && drop_limits_broken_by_merging(&mut field.shape, default) {
                self.out
                    .notes
                    .unchecked("a limit that a value may break once it is merged into its default", &at);
            }
        }
    }

    /// The type of the properties that are not listed, or `None` if there can be none.
    fn rest(&mut self, parts: &[Part<'a>], name: &Name) -> Option<Shape> {
        let additional = self.additional(parts);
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
        members.extend(patterned.iter().map(|(_, schema)| self.shape(vec![schema.clone()], name)));
        members.retain(|member| member.kind != Kind::Nothing || member.nullable);
        let has_false = patterned.iter().any(|(_, schema)| *schema.value == false);
        if let Some((_, first)) = patterned.first()
            && (has_false || members.iter().any(|member| *member != members[0]))
        {
            self.out.notes.unchecked("which keys `patternProperties` gives which type", &first.at);
        }
        Some(self.union(members, &parts.first()?.at))
            .filter(|rest| rest.kind != Kind::Nothing || rest.nullable)
    }

    /// The schemas that hold for each property that none of `parts` lists or has a pattern for.
    fn additional(&mut self, parts: &[Part<'a>]) -> Vec<Part<'a>> {
        let mut additional: Vec<_> =
            parts.iter().filter_map(|part| part.child("additionalProperties")).collect();
        let unevaluated: Vec<_> =
            parts.iter().filter_map(|part| part.child("unevaluatedProperties")).collect();
        let Some(first) = unevaluated.first() else { return additional };
        // A property that any other schema has had a say on is exempt, and only listed ones are known here.
        let takes_unlisted = |branch: &Part<'_>| OF_THE_REST.iter().any(|keyword| branch.has(keyword));
        let is_record = parts.iter().any(Part::has_properties);
        let branches = self.conditional_parts(parts);
        let is_plain = additional.is_empty()
            && unevaluated.len() == 1
            && !parts.iter().any(|part| part.has("$dynamicRef") || part.has("$recursiveRef"))
            && !branches.iter().any(|branch| takes_unlisted(branch) || !is_record && branch.has_properties());
        if is_plain {
            additional = unevaluated;
        } else {
            self.out.notes.unchecked("`unevaluatedProperties`", &first.at);
        }
        additional
    }

    /// The patterns of which a property that is not listed must match one. Empty if any name will do.
    pub(super) fn key_patterns(&mut self, parts: &[Part<'a>]) -> Vec<Rc<Pattern>> {
        let patterned: Vec<_> = parts.iter().flat_map(|part| part.map("patternProperties")).collect();
        if patterned.is_empty() || !self.additional(parts).iter().any(|schema| *schema.value == false) {
            return Vec::new();
        }
        let patterns = patterned.iter().map(|(source, schema)| self.pattern(source, &schema.at));
        patterns.collect::<Option<_>>().unwrap_or_default()
    }

    /// A listed property is held only to the schemas that list it. Notes where the source has more for it.
    fn note_rules_of_listed(&mut self, parts: &[Part<'a>], own: &Properties<'a>) {
        let has_rule =
            |schema: &Value| schema != true && schema.as_object().is_none_or(|keywords| !keywords.is_empty());
        for part in parts {
            let is_foreign =
                |name: &&str| part.get("properties").and_then(|listed| listed.get(name)).is_none();
            if part.get("additionalProperties").is_some_and(has_rule) && own.keys().any(is_foreign) {
                let rule = "`additionalProperties` on what only another part of an `allOf` lists";
                self.out.notes.unchecked(rule, &part.at.key("additionalProperties"));
            }
            if part.get("unevaluatedProperties").is_some_and(has_rule) {
                let inside = self.flatten(vec![part.clone()]);
                let is_inside =
                    |other: &Part<'_>| inside.iter().any(|own| own.identity() == other.identity());
                if parts.iter().any(|other| other.has_properties() && !is_inside(other)) {
                    self.note_present(part, &["unevaluatedProperties"]);
                }
            }
            for (source, schema) in
                part.map("patternProperties").iter().filter(|(_, schema)| has_rule(schema.value))
            {
                let pattern = self.pattern(source, &schema.at);
                if pattern.is_some_and(|pattern| own.keys().any(|name| pattern.regex.is_match(name))) {
                    self.out.notes.unchecked("`patternProperties` on a property that is listed", &schema.at);
                }
            }
        }
    }

    /// The schemas that hold for only some of the objects that `parts` allow.
    fn conditional_parts(&mut self, parts: &[Part<'a>]) -> Vec<Part<'a>> {
        let mut all = parts.to_vec();
        let mut seen: HashSet<_> = parts.iter().map(Part::identity).collect();
        let counts_conditions = parts.iter().any(|part| part.has("unevaluatedProperties"));
        let mut next = 0;
        while let Some(part) = all.get(next) {
            // Under `unevaluatedProperties`, a branch that was not taken may fit too, and so may a condition.
            let junctions = (0..JUNCTIONS.len()).filter(|index| counts_conditions || !part.opened[*index]);
            let mut branches: Vec<_> = junctions.flat_map(|index| part.list(JUNCTIONS[index])).collect();
            if counts_conditions {
                branches.extend(part.child("if"));
            }
            branches.extend(["then", "else"].into_iter().filter_map(|keyword| part.child(keyword)));
            let dependent = part.map("dependentSchemas").into_iter().chain(part.map("dependencies"));
            branches.extend(dependent.map(|(_, schema)| schema).filter(|schema| schema.value.is_object()));
            all.extend(self.flatten(branches).into_iter().filter(|branch| seen.insert(branch.identity())));
            next += 1;
        }
        all.split_off(parts.len())
    }

    /// The properties that only some branches list.
    fn conditional_properties(&mut self, parts: &[Part<'a>], own: &Properties<'a>) -> Properties<'a> {
        let mut found = Properties::new();
        for (property, schema) in
            self.conditional_parts(parts).iter().flat_map(|branch| branch.map("properties"))
        {
            if !own.contains_key(property) {
                found.entry(property).or_default().push(schema);
            }
        }
        found
    }

    /// The junctions that say no more than which fields must be given.
    fn choices(&mut self, parts: &[Part<'a>], fields: &[Field]) -> Vec<Choice> {
        // KCL cannot tell a default from what the program gave, and the API server drops some nulls.
        let is_literal = self.out.is_literal;
        let is_plain = |name: &str| {
            fields.iter().any(|field| {
                field.name == name && (is_literal || !field.shape.nullable) && field.default.is_none()
            })
        };
        let required_set = |branch: &Part<'a>| {
            let says_nothing = |schema: &Value| schema.as_object().is_none_or(|keywords| keywords.is_empty());
            let only_requires =
                branch.value.as_object()?.iter().all(|(keyword, value)| match keyword.as_str() {
                    "properties" => value.as_object().is_some_and(|all| all.values().all(says_nothing)),
                    other => ["required", "title", "description"].contains(&other),
                });
            let set: Vec<_> = branch.texts("required").map(str::to_owned).collect();
            (only_requires && !set.is_empty() && set.iter().all(|name| is_plain(name))).then_some(set)
        };
        let mut choices = Vec::new();
        for (part, junction) in
            parts.iter().flat_map(|part| part.junctions().map(move |junction| (part, junction)))
        {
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

fn is_closed(part: &Part<'_>) -> bool {
    part.get("additionalProperties") == Some(&Value::Bool(false))
}

/// Whether `shape` allows a dict where `default` has a list, or the other way round. KCL refuses to merge those.
fn may_conflict(shape: &Shape, default: &Value) -> bool {
    let inner: Vec<&Value> = match default {
        Value::Array(items) => items.iter().collect(),
        Value::Object(entries) => entries.values().collect(),
        _ => return false,
    };
    match &shape.kind {
        Kind::Any => true,
        Kind::Union(members) => members.iter().any(|member| may_conflict(member, default)),
        Kind::List(item) => default.is_object() || inner.iter().any(|value| may_conflict(item, value)),
        Kind::Map(item) => default.is_array() || inner.iter().any(|value| may_conflict(item, value)),
        Kind::Object | Kind::Record(_) => {
            default.is_array() || inner.iter().any(|value| value.is_array() || value.is_object())
        }
        _ => false,
    }
}

/// With `:` or `**`, KCL merges a value into the default: `[b, c]` into `[a, b, c]` gives `[b, c, c]`. Drops the
/// limits that a valid value could break that way, and tells whether there were any.
fn drop_limits_broken_by_merging(shape: &mut Shape, default: &Value) -> bool {
    let limits = &mut shape.limits;
    match (&mut shape.kind, default) {
        (Kind::Union(members), _) => {
            members.iter_mut().fold(false, |any, member| drop_limits_broken_by_merging(member, default) | any)
        }
        (Kind::List(_), Value::Array(items)) if items.len() > 1 => std::mem::take(&mut limits.unique),
        (Kind::Map(_), Value::Object(entries)) if !entries.is_empty() => limits.max_length.take().is_some(),
        _ => false,
    }
}

fn has_limits_beyond_values(shape: &Shape) -> bool {
    Limits { values: Vec::new(), ..shape.limits.clone() } != Limits::default()
}

fn holds_object(value: &Value) -> bool {
    value.is_object() || value.as_array().is_some_and(|items| items.iter().any(holds_object))
}
