//! Makes and widens the types of a chart's values, so that they take all that the chart itself holds or reads.

use std::collections::HashSet;

use ken_source::{SourceFile, Span};
use ken_yaml::{Data, Entry, Node};

use super::uses::Use;
use crate::document::At;
use crate::kcl::literal;
use crate::lower::Name;
use crate::model::{Body, Definition, DefinitionId, Field, Kind, Limits, Model, Record, Shape};

/// A map whose name ends in one of these takes keys that no chart lists. Most are Kubernetes' own.
const FREE_FORM: [&str; 18] = [
    "affinity",
    "annotations",
    "config",
    "configuration",
    "data",
    "env",
    "envvars",
    "files",
    "global",
    "labels",
    "lifecycle",
    "limits",
    "requests",
    "resources",
    "securitycontext",
    "selector",
    "spec",
    "strategy",
];
/// Kubernetes takes a number or a text in a field whose name ends in one of these.
const NUMBER_OR_TEXT: [&str; 6] = ["available", "cpu", "maxsurge", "memory", "size", "targetport"];

/// Where some values come from.
#[derive(Clone, Copy)]
pub enum Sample<'a> {
    /// The chart's `values.yaml`, from which new fields get their types and descriptions.
    Defaults(&'a SourceFile),
    /// Any other values. They show that a field exists, and not what else it takes.
    Example,
}

/// The types of one chart's values.
pub struct Types<'a> {
    pub model: &'a mut Model,
}

impl Types<'_> {
    /// Adds a record without fields.
    pub fn add_record(&mut self, name: &Name) -> DefinitionId {
        let Name { name, claim, module, .. } = name.clone();
        self.model.add(Definition { name, claim, module, doc: None, body: Body::Record(Record::default()) })
    }

    /// The record with this id. None if `id` is an alias.
    pub fn record(&mut self, id: DefinitionId) -> Option<&mut Record> {
        match &mut self.model.definitions[id.0].body {
            Body::Record(record) => Some(record),
            Body::Alias(_) => None,
        }
    }

    /// The field `key` of a record. It takes any value if it has to be added.
    pub fn field(&mut self, id: DefinitionId, key: &str) -> Option<&mut Field> {
        let fields = &mut self.record(id)?.fields;
        if fields.iter().all(|field| field.name != key) {
            let name = key.to_owned();
            fields.push(Field {
                name,
                shape: Shape::default(),
                required: false,
                default: None,
                doc: None,
                at: At::default(),
            });
        }
        fields.iter_mut().find(|field| field.name == key)
    }

    /// Widens the record `id` so that it accepts `entries`.
    pub fn admit_entries(
        &mut self,
        id: DefinitionId,
        entries: &[Entry<'_>],
        name: &Name,
        sample: Sample<'_>,
    ) {
        for entry in entries {
            let Some(record) = self.record(id) else { return };
            let name = name.of_property(&entry.key);
            let known =
                record.fields.iter().find(|field| field.name == entry.key).map(|field| field.shape.clone());
            let shape = match (known, record.rest.clone(), sample) {
                (Some(shape), ..) => self.widened(shape, &entry.value, &name, sample),
                (None, Some(rest), _) => {
                    if !record.key_patterns.iter().any(|pattern| pattern.regex.is_match(&entry.key)) {
                        record.key_patterns.clear();
                    }
                    let rest = self.widened(rest, &entry.value, &name, Sample::Example);
                    self.record(id).into_iter().for_each(|record| record.rest = Some(rest.clone()));
                    continue;
                }
                (None, None, Sample::Defaults(_)) => self.inferred(entry, &name, sample),
                (None, None, Sample::Example) => Shape::default(),
            };
            let Some(field) = self.field(id, &entry.key) else { return };
            field.shape = shape;
            if let (None, Sample::Defaults(file)) = (&field.doc, sample) {
                field.doc = comment_above(file, entry.key_span);
            }
        }
    }

    /// The type that a default suggests. One that is null or an empty text is only a place to fill.
    fn inferred(&mut self, entry: &Entry<'_>, name: &Name, sample: Sample<'_>) -> Shape {
        Shape::of(match &entry.value.data {
            Data::Null => Kind::Any,
            Data::Text(text) if text.is_empty() => Kind::Any,
            Data::Bool(_) => Kind::Bool,
            Data::Int(_) | Data::Float(_) | Data::Text(_) if ends_in(&entry.key, &NUMBER_OR_TEXT) => {
                Kind::Union(vec![Shape::of(Kind::Number), Shape::of(Kind::String)])
            }
            Data::Int(_) => Kind::Integer,
            Data::Float(_) => Kind::Number,
            Data::Text(_) => Kind::String,
            Data::List(_) => Kind::List(Box::default()),
            Data::Map(entries) if is_free_form(&entry.key, entries) => {
                // That a value is a map takes a check, which cannot name a quoted attribute.
                if literal::identifier(&entry.key).is_some() { Kind::Object } else { Kind::Any }
            }
            Data::Map(entries) => {
                let id = self.add_record(name);
                self.admit_entries(id, entries, name, sample);
                Kind::Record(id)
            }
        })
    }

    /// `shape`, with the rules removed that would refuse `value`.
    fn widened(&mut self, mut shape: Shape, value: &Node<'_>, name: &Name, sample: Sample<'_>) -> Shape {
        match (&mut shape.kind, &value.data) {
            (Kind::Any | Kind::Nothing, _) => return Shape::default(),
            (_, Data::Null) => return Shape { nullable: true, ..shape },
            (Kind::Record(id), Data::Map(entries)) => self.admit_entries(*id, entries, name, sample),
            (Kind::Map(inner), Data::Map(entries)) => {
                self.widen_to_all(inner, entries.iter().map(|entry| &entry.value), name)
            }
            (Kind::List(inner), Data::List(items)) => self.widen_to_all(inner, items.iter(), name),
            (Kind::Union(members), Data::Map(_) | Data::List(_)) => {
                let is_alike = |member: &&mut Shape| match member.kind {
                    Kind::List(_) => value.as_list().is_some(),
                    Kind::Map(_) | Kind::Record(_) => value.as_map().is_some(),
                    _ => false,
                };
                if let Some(member) = members.iter_mut().find(is_alike) {
                    *member = self.widened(member.clone(), value, name, Sample::Example);
                }
            }
            _ => {}
        }
        let value = value.to_json();
        if !shape.admits(&value) {
            shape.limits = Limits::default();
        }
        if shape.admits(&value) { shape } else { Shape::default() }
    }

    fn widen_to_all<'n, 't: 'n>(
        &mut self,
        shape: &mut Shape,
        values: impl Iterator<Item = &'n Node<'t>>,
        name: &Name,
    ) {
        for value in values {
            *shape = self.widened(std::mem::take(shape), value, name, Sample::Example);
        }
    }

    /// Widens the record `root` so that it accepts what a template reads. With `opens`, a map that is used whole
    /// accepts any key.
    pub fn admit_use(&mut self, root: DefinitionId, used: &Use<'_>, opens: bool) {
        let mut id = root;
        for key in &used.path {
            match self.field(id, key).map(|field| &field.shape.kind) {
                Some(Kind::Record(inner)) => id = *inner,
                _ => return,
            }
        }
        if opens && used.is_whole && id != root {
            self.set_open(id, true);
        }
    }

    /// Says whether a record and those inside it take other keys, wherever the chart's schema leaves that unsaid.
    /// Free-form maps always do.
    pub fn set_open(&mut self, id: DefinitionId, is_open: bool) {
        let mut seen = HashSet::new();
        let mut pending = vec![id];
        while let Some(id) = pending.pop() {
            let Some(record) = self.record(id) else { continue };
            if !seen.insert(id) {
                continue;
            }
            if !record.states_rest {
                record.rest = is_open.then(Shape::default);
            }
            let fields = record.fields.iter().filter(|field| is_open || !ends_in(&field.name, &FREE_FORM));
            pending.extend(fields.filter_map(record_of));
        }
    }

    /// Turns the rules for all of a chart's values, from the definition `first` on, into rules for the few that a user
    /// sets. Helm adds the others.
    pub fn make_partial(&mut self, first: usize) {
        for definition in &mut self.model.definitions[first..] {
            let Body::Record(record) = &mut definition.body else { continue };
            record.choices.clear();
            for field in &mut record.fields {
                field.required = false;
                field.default = None;
                if matches!(field.shape.kind, Kind::Map(_) | Kind::Object) {
                    field.shape.limits.min_length = 0;
                }
            }
        }
    }
}

fn record_of(field: &Field) -> Option<DefinitionId> {
    match field.shape.kind {
        Kind::Record(id) => Some(id),
        _ => None,
    }
}

fn ends_in(key: &str, endings: &[&str]) -> bool {
    let key = key.to_ascii_lowercase();
    endings.iter().any(|ending| key.ends_with(ending))
}

/// Keys such as `example.com/team` or `app.ini` are data, and not the names of settings.
fn is_free_form(key: &str, entries: &[Entry<'_>]) -> bool {
    let is_data = |entry: &Entry<'_>| entry.key.contains(['.', '/', ' ']) || entry.key.starts_with('_');
    let is_switch = entries.iter().any(|entry| entry.key == "enabled");
    entries.is_empty()
        || entries.iter().any(is_data)
        || ends_in(key, &FREE_FORM) && (!is_switch || key == "global")
}

/// The comment that stands right above a key, without the marks of helm-docs and its like.
fn comment_above(file: &SourceFile, key: Span) -> Option<String> {
    let mut lines = file.slice(Span::new(file.base(), key.start)).rsplit('\n');
    let indent = lines.next().filter(|start| start.trim().is_empty())?;
    let comments = lines.map_while(|line| line.strip_prefix(indent)?.strip_prefix('#'));
    let mut told: Vec<&str> = comments.map(without_marks).filter(|line| !line.is_empty()).collect();
    told.reverse();
    (!told.is_empty()).then(|| told.join("\n"))
}

fn without_marks(comment: &str) -> &str {
    let line = comment.trim_start_matches('#').trim();
    match line.strip_prefix("@param ") {
        Some(named) => named.split_once(' ').map_or("", |(_, text)| text),
        None if line.starts_with('@') => "",
        None => line.trim_start_matches("--").trim_start(),
    }
}
