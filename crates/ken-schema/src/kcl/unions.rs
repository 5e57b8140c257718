//! Rewrites the unions in which KCL would refuse a value that a later member allows.
//!
//! KCL gives a dict to the first member whose attributes and types it has. If it then lacks a required attribute or
//! fails a check, no other member is tried. So `Git | Oci`, where both take other keys and `Git` requires `git`,
//! would refuse `{oci = "a"}`. Such a union gains a first member that takes what either does: `Source | Git | Oci`.
//! `Source` has the attributes of both, and checks that `git` or `oci` is set. The others stay for their instances.

use std::rc::Rc;

use indexmap::IndexMap;

use crate::document::At;
use crate::lower::union::union;
use crate::model::{Body, Choice, Claim, Definition, DefinitionId, Field, Kind, Model, Record, Shape};
use crate::naming;
use crate::notes::Notes;

/// Merges of merges can multiply without end. Past this many, such a union takes any object.
const MOST_MERGED: usize = 2_000;

const LOST: &str = "that an object has all the rules of one alternative, and not a mix";

/// Makes each union of the model take all that its members do.
pub fn untangle(model: &mut Model, notes: &mut Notes) {
    let mut untangler = Untangler { model, notes, merged: Vec::new() };
    // Merges are made from the types as the source has them, so the new ones are put in at the end.
    let mut rewritten = Vec::new();
    while let Some(definition) = untangler.model.definitions.get_mut(rewritten.len()) {
        let name = definition.name.clone();
        let owner = DefinitionId(rewritten.len());
        let mut shapes: Vec<_> = shapes_of(&mut definition.body)
            .map(|(shape, property, at)| {
                (shape.clone(), format!("{name}{}AnyOf", naming::pascal(property)), at)
            })
            .collect();
        for (shape, name, at) in &mut shapes {
            untangler.rewrite(shape, &Site { owner, name, at });
        }
        rewritten.push(shapes);
    }
    for (definition, shapes) in model.definitions.iter_mut().zip(rewritten) {
        for ((old, ..), (new, ..)) in shapes_of(&mut definition.body).zip(shapes) {
            *old = new;
        }
    }
}

/// Each type in `body`, with the property that it is for and the place of that.
fn shapes_of(body: &mut Body) -> Box<dyn Iterator<Item = (&mut Shape, &str, At)> + '_> {
    match body {
        Body::Alias(shape) => Box::new([(shape, "", At::default())].into_iter()),
        Body::Record(Record { fields, rest, .. }) => {
            let fields =
                fields.iter_mut().map(|field| (&mut field.shape, field.name.as_str(), field.at.clone()));
            Box::new(fields.chain(rest.iter_mut().map(|rest| (rest, "Anon", At::default()))))
        }
    }
}

struct Untangler<'a> {
    model: &'a mut Model,
    notes: &'a mut Notes,
    /// The record that was made for each list of members.
    merged: Vec<(Vec<Shape>, DefinitionId)>,
}

/// Where a union stands.
struct Site<'a> {
    owner: DefinitionId,
    /// The name for a record that is made for the union.
    name: &'a str,
    at: &'a At,
}

impl Untangler<'_> {
    fn rewrite(&mut self, shape: &mut Shape, site: &Site<'_>) {
        if let Kind::Union(members) = &mut shape.kind {
            // A union with an object of any kind is written as `any`.
            if members.iter().any(|member| member.kind == Kind::Object) {
                return;
            }
            self.merge_lists(members, site);
            self.merge_objects(members, site);
            if let [only] = &mut members[..] {
                *shape = Shape { nullable: shape.nullable, ..std::mem::take(only) };
            }
        }
        match &mut shape.kind {
            Kind::List(inner) | Kind::Map(inner) => self.rewrite(inner, site),
            Kind::Union(members) => members.iter_mut().for_each(|member| self.rewrite(member, site)),
            _ => {}
        }
    }

    /// Rewrites `[A] | [B]` as `[A | B]`, since KCL would not try the second list either.
    fn merge_lists(&mut self, members: &mut Vec<Shape>, site: &Site<'_>) {
        let holds_objects = |member: &Shape| {
            let takes_object =
                |inner: &Shape| is_object(inner) || matches!(inner.kind, Kind::Any | Kind::Object);
            matches!(member.kind, Kind::List(_)) && member.contains(&takes_object)
        };
        let lists = || members.iter().filter(|member| holds_objects(member));
        if lists().count() < 2 || !lists().any(holds_record) {
            return;
        }
        let items = lists().flat_map(Shape::children).cloned().collect();
        members.retain(|member| !holds_objects(member));
        members.push(Shape::of(Kind::List(Box::new(either(items)))));
        self.notes.unchecked("that the items of a list all fit the same alternative", site.at);
    }

    fn merge_objects(&mut self, members: &mut Vec<Shape>, site: &Site<'_>) {
        let is_in_the_way = |position: &usize| {
            let earlier = &members[*position];
            let mut later = members[position + 1..].iter().filter(|member| is_object(member));
            is_object(earlier) && later.any(|later| !self.lets_pass(earlier, later))
        };
        let Some(first) = (0..members.len()).find(is_in_the_way) else { return };
        let tangled: Vec<_> = members[first..].iter().filter(|member| is_object(member)).cloned().collect();
        self.notes.unchecked(LOST, site.at);
        let known = self.merged.iter().find(|(members, _)| *members == tangled).map(|(_, id)| *id);
        let kind = match known {
            Some(id) => Kind::Record(id),
            None if self.merged.len() >= MOST_MERGED => Kind::Object,
            None => {
                let id = self.model.add(Definition {
                    name: site.name.to_owned(),
                    claim: Claim::Derived,
                    module: Rc::clone(&self.model.get(site.owner).module),
                    doc: None,
                    body: Body::Record(self.merge(&tangled, site.at)),
                });
                self.merged.push((tangled, id));
                Kind::Record(id)
            }
        };
        members.insert(first, Shape::of(kind));
    }

    fn record(&self, shape: &Shape) -> Option<&Record> {
        let Kind::Record(id) = shape.kind else { return None };
        let Body::Record(record) = &self.model.get(id).body else { return None };
        Some(record)
    }

    /// Whether each value of `later` either fits `earlier`, or is turned down by it in a way that lets KCL go on.
    fn lets_pass(&self, earlier: &Shape, later: &Shape) -> bool {
        let (Some(earlier), Some(later)) = (self.record(earlier), self.record(later)) else {
            return !holds_record(earlier);
        };
        let is_closed = |record: &Record| super::rest_of(record).is_none();
        let tells_apart = |needed: &Field| match field_of(earlier, &needed.name) {
            None => is_closed(earlier),
            Some(tag) => {
                let values = &needed.shape.limits.values;
                super::is_literal_type(&tag.shape)
                    && matches!(&tag.shape.limits.values[..], [only] if !values.is_empty() && !values.contains(only))
                    && !needed.shape.nullable
            }
        };
        let asks_no_more = |own: &Field| match field_of(later, &own.name) {
            Some(other) => own.shape == other.shape && (other.required || !own.required),
            None => !own.required && is_closed(later),
        };
        later.fields.iter().filter(|field| field.required).any(tells_apart)
            || is_closed(earlier) && earlier.choices.is_empty() && earlier.fields.iter().all(asks_no_more)
    }

    /// A record that takes what any of `members` does. It has no defaults, as those differ among them.
    fn merge(&self, members: &[Shape], at: &At) -> Record {
        let records: Vec<_> = members.iter().map(|member| self.record(member)).collect();
        let rests: Vec<_> = members
            .iter()
            .zip(&records)
            .map(|(member, record)| record.map_or(member.children().first(), |record| record.rest.as_ref()))
            .collect();
        let mut firsts = IndexMap::new();
        for field in records.iter().flatten().flat_map(|record| &record.fields) {
            firsts.entry(field.name.as_str()).or_insert(field);
        }
        let needs = |record: &Option<&Record>| -> Vec<String> {
            let fields = record.iter().flat_map(|record| &record.fields);
            fields
                .filter(|field| field.required && field.default.is_none())
                .map(|field| field.name.clone())
                .collect()
        };
        let mut sets: Vec<_> = records.iter().map(needs).collect();
        let merge_field = |first: &Field| {
            let shapes = records.iter().zip(&rests).filter_map(|(record, rest)| {
                record.and_then(|record| field_of(record, &first.name)).map(|field| &field.shape).or(*rest)
            });
            Field {
                name: first.name.clone(),
                shape: either(shapes.cloned().collect()),
                required: sets.iter().all(|set| set.contains(&first.name)),
                default: None,
                doc: first.doc.clone(),
                at: first.at.clone(),
            }
        };
        let fields: Vec<_> = firsts.into_values().map(merge_field).collect();
        for field in fields.iter().filter(|field| field.required) {
            sets.iter_mut().for_each(|set| set.retain(|name| *name != field.name));
        }
        sets.dedup();
        let has_choice = sets.iter().all(|set| !set.is_empty());
        let rest = either(rests.iter().flatten().copied().cloned().collect());
        let mut open = records.iter().zip(&rests).filter(|(_, rest)| rest.is_some());
        let key_patterns = open.try_fold(Vec::new(), |mut all, (record, _)| {
            all.extend_from_slice(record.map(|record| &record.key_patterns).filter(|own| !own.is_empty())?);
            Some(all)
        });
        Record {
            fields,
            rest: Some(rest).filter(|rest| rest.kind != Kind::Nothing || rest.nullable),
            key_patterns: key_patterns.unwrap_or_default(),
            choices: has_choice
                .then(|| Choice { sets, exclusive: false, at: at.clone() })
                .into_iter()
                .collect(),
            ..Record::default()
        }
    }
}

/// What is lost here is part of [`LOST`], so it needs no note of its own.
fn either(shapes: Vec<Shape>) -> Shape {
    union(shapes, &At::default(), &mut Notes::default())
}

fn field_of<'a>(record: &'a Record, name: &str) -> Option<&'a Field> {
    record.fields.iter().find(|field| field.name == name)
}

fn is_object(shape: &Shape) -> bool {
    matches!(shape.kind, Kind::Record(_) | Kind::Map(_))
}

fn holds_record(shape: &Shape) -> bool {
    shape.contains(&|inner| matches!(inner.kind, Kind::Record(_)))
}
