//! Turns JSON Schema, in each of its dialects, into the [`Model`]. Every source of schemas comes this way.
//!
//! Lowering first flattens `$ref` and `allOf` into a list of [`Part`]s that all hold for one value. Their keywords
//! then combine into one [`Shape`]:
//!
//! ```text
//! Port:   {type: integer, maximum: 65535}
//! Server: {properties: {port: {allOf: [{$ref: Port}, {minimum: 1}]}}}
//!
//! parts of `port`   [{allOf: ..}, {$ref: Port}, {type: integer, maximum: 65535}, {minimum: 1}]
//! shape of `port`   Integer, from 1 to 65535
//! ```
//!
//! An object with properties becomes a named record. It gets its name at once and its fields later, so a schema that
//! refers to itself does not loop.

mod limits;
mod part;
mod pattern;
mod record;
pub mod reference;
mod shape;
pub mod union;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use ken_source::Diagnostic;
use serde_json::Value;

pub use part::Part;
use reference::{Library, REFERENCES, is_meta_schema};

use crate::document::{At, Document};
use crate::exact::Bundle;
use crate::model::{
    Body, Claim, Definition, DefinitionId, Kind, Limits, Model, Module, Pattern, Record, Shape,
};
use crate::notes::Notes;
use crate::{codes, kcl, naming};

/// Marks a schema for which programs also pass instances of another package's.
pub const HAS_TWINS: &str = "x-ken-has-twins";

/// How many schemas one import may look at. Combinations can multiply without end.
const MOST_STEPS: usize = 5_000_000;
const DEEPEST_REFERENCE: usize = 256;

/// The flavour of JSON Schema that a source is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    /// Structural schemas: no references, and fields sorted by name, as `kcl import` does.
    Crd,
    OpenApi,
    /// Objects take properties that are not listed, unless they say otherwise.
    JsonSchema,
    Go,
}

/// What the lowering of all inputs shares.
#[derive(Debug)]
pub struct Output {
    pub model: Model,
    pub notes: Notes,
    /// Whether a schema is taken at its word, and not as its author probably meant it. Then `properties` without a
    /// `type` allows a string too, and a draft that ignores a keyword is followed in that.
    pub is_literal: bool,
    /// The source, if it can be kept beside the code.
    pub bundle: Option<Bundle>,
    /// The schema that each definition stands for, where that is a single one.
    pub origins: HashMap<DefinitionId, Origin>,
    /// The names of the inputs from which a file is made, by its path.
    pub made_from: BTreeMap<String, BTreeSet<String>>,
    patterns: HashMap<String, Option<Rc<Pattern>>>,
    steps: usize,
}

/// Where the source spells out a definition.
#[derive(Debug)]
pub struct Origin {
    pub document: usize,
    pub at: At,
    /// Whether the definition is the root of its document.
    pub is_root: bool,
}

impl Output {
    /// An empty output that reports to `notes`.
    pub fn new(notes: Notes) -> Output {
        Output {
            model: Model::default(),
            notes,
            is_literal: false,
            bundle: None,
            origins: HashMap::new(),
            made_from: BTreeMap::new(),
            patterns: HashMap::new(),
            steps: 0,
        }
    }
}

/// What a record would be called, and where it would go.
#[derive(Clone, Debug)]
pub struct Name {
    pub name: String,
    /// What the names of the records inside it start with.
    pub prefix: String,
    pub claim: Claim,
    pub module: Rc<Module>,
}

impl Name {
    /// The name that the source gives a schema.
    pub fn declared(name: String, module: Rc<Module>) -> Name {
        Name { prefix: name.clone(), name, claim: Claim::Declared, module }
    }

    /// The name for a record in the property `property` of this one.
    pub fn of_property(&self, property: &str) -> Name {
        let word = naming::pascal(property);
        let starts_with_digit = word.starts_with(|first: char| first.is_ascii_digit());
        let suffix = if starts_with_digit { format!("Nr{word}") } else { word };
        self.then(&suffix)
    }

    fn of_items(&self) -> Name {
        self.then("Items0")
    }

    /// `Anon` is for a map's own records. Those in a map of lists are named as if there were no map.
    fn of_values(&self, are_records: bool) -> Name {
        self.then(if are_records { "Anon" } else { "" })
    }

    fn then(&self, suffix: &str) -> Name {
        let name = format!("{}{suffix}", self.prefix);
        Name { prefix: name.clone(), name, claim: Claim::Derived, module: Rc::clone(&self.module) }
    }
}

/// A schema that the source gives a name.
pub struct Declaration<'a> {
    pub part: Part<'a>,
    pub name: Name,
    pub need: Need,
}

/// Whether a declaration is generated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// The root of a document. Programs need a schema for it, even one with no fields.
    Root,
    Listed,
    /// The declaration is generated only if something refers to it.
    OnDemand,
}

/// The schemas that make up a record, by [`Part::identity`].
type RecordKey = Vec<usize>;

struct Lowerer<'a, 'o> {
    dialect: Dialect,
    library: Library<'a>,
    out: &'o mut Output,
    names: HashMap<RecordKey, (Name, Option<String>)>,
    records: HashMap<RecordKey, DefinitionId>,
    /// Records that have a name and no fields yet. Filling them in later is what ends recursion.
    pending: Vec<(DefinitionId, Vec<Part<'a>>, Name)>,
    /// The shapes being worked out, outermost first.
    open: Vec<Vec<(usize, [bool; 2])>>,
    /// How many shapes the outermost of those holds so far.
    size: usize,
}

/// Adds the types of `declarations` to the model in `out`. References may lead into any of `documents`.
pub fn lower<'a>(
    declarations: &[Declaration<'a>],
    documents: &'a [Document],
    dialect: Dialect,
    out: &mut Output,
) {
    let mut lowerer = Lowerer {
        dialect,
        library: Library::new(documents),
        out,
        names: HashMap::new(),
        records: HashMap::new(),
        pending: Vec::new(),
        open: Vec::new(),
        size: 0,
    };
    // A record belongs to the declaration that spells it out, not to one that only refers to it.
    let (own, borrowed): (Vec<_>, Vec<_>) =
        declarations.iter().partition(|declaration| !declaration.part.has("$ref"));
    for declaration in own.into_iter().chain(borrowed) {
        let parts = lowerer.flatten(vec![declaration.part.clone()]);
        let entry = lowerer.names.entry(record_key(&parts));
        entry.or_insert_with(|| (declaration.name.clone(), description(&parts)));
    }
    for declaration in declarations.iter().filter(|declaration| declaration.need != Need::OnDemand) {
        lowerer.declare(declaration);
    }
}

impl<'a> Lowerer<'a, '_> {
    fn declare(&mut self, Declaration { part, name, need }: &Declaration<'a>) {
        let is_root = *need == Need::Root;
        let parts = self.flatten(vec![part.clone()]);
        let shape = self.shape_of(&parts, name);
        let called_so = [&shape].into_iter().chain(shape.members()).find_map(|member| match member.kind {
            Kind::Record(id) if self.is_called(id, name) => Some(id),
            _ => None,
        });
        let id = called_so.unwrap_or_else(|| {
            let body = if is_root { self.root_body(shape, &parts) } else { Body::Alias(shape) };
            self.define(name, description(&parts), body)
        });
        self.out.origins.insert(id, Origin { document: part.document, at: part.at.clone(), is_root });
        while let Some((id, parts, name)) = self.pending.pop() {
            let waiting = self.pending.len();
            self.out.model.definitions[id.0].body = Body::Record(self.record(&parts, &name));
            self.pending[waiting..].reverse();
        }
    }

    /// Programs need a schema for a root that is an object, even one with no fields.
    fn root_body(&mut self, mut shape: Shape, parts: &[Part<'a>]) -> Body {
        let is_map_unless_other =
            parts.iter().all(|part| !part.has("type") && part.junctions().next().is_none());
        if let Some(map @ Shape { kind: Kind::Map(_), .. }) = shape.members().first()
            && is_map_unless_other
        {
            shape = map.clone();
        }
        let key_patterns = std::mem::take(&mut shape.limits.key_patterns);
        // Checks belong to attributes, and so here only what a type can say is left.
        let needs_check = |shape: &Shape| {
            let values = if kcl::is_literal_type(shape) { shape.limits.values.clone() } else { Vec::new() };
            shape.kind == Kind::Nothing
                || shape.limits != Limits { values, ..Limits::default() }
                || shape.children().iter().any(|inner| inner.kind == Kind::Object)
        };
        if let Some(first) = parts.first()
            && shape.contains(&needs_check)
        {
            self.out
                .notes
                .unchecked("the rules of a root that has no `properties`, beyond its type", &first.at);
        }
        match shape.kind {
            Kind::Map(rest) => Body::Record(Record { rest: Some(*rest), key_patterns, ..Record::default() }),
            Kind::Object => Body::Record(Record { rest: Some(Shape::default()), ..Record::default() }),
            _ => Body::Alias(shape),
        }
    }

    fn is_called(&self, id: DefinitionId, name: &Name) -> bool {
        let definition = self.out.model.get(id);
        definition.name == name.name && definition.module == name.module
    }

    fn define(&mut self, name: &Name, doc: Option<String>, body: Body) -> DefinitionId {
        let module = Rc::clone(&name.module);
        self.out.model.add(Definition { name: name.name.clone(), claim: name.claim, module, doc, body })
    }

    /// The record that `parts` describe. It is filled in later.
    fn record_for(&mut self, parts: &[Part<'a>], name: &Name) -> DefinitionId {
        let key = record_key(parts);
        if let Some(id) = self.records.get(&key) {
            return *id;
        }
        let (name, doc) = self.names.get(&key).cloned().unwrap_or_else(|| (name.clone(), description(parts)));
        let id = self.define(&name, doc, Body::Record(Record::default()));
        if let [only] = parts.iter().filter(|part| key.contains(&part.identity())).collect::<Vec<_>>()[..] {
            self.out
                .origins
                .insert(id, Origin { document: only.document, at: only.at.clone(), is_root: false });
        }
        self.records.insert(key, id);
        self.pending.push((id, parts.to_vec(), name));
        id
    }

    /// `parts` and all that they bring in by `$ref` and `allOf`, each once, outermost first.
    fn flatten(&mut self, parts: Vec<Part<'a>>) -> Vec<Part<'a>> {
        self.flatten_onto(Vec::new(), parts)
    }

    fn flatten_onto(&mut self, mut flat: Vec<Part<'a>>, parts: Vec<Part<'a>>) -> Vec<Part<'a>> {
        let mut seen: HashSet<usize> = flat.iter().map(Part::identity).collect();
        let mut stack: Vec<_> = parts.into_iter().rev().map(|part| (part, 0)).collect();
        while let Some((mut part, depth)) = stack.pop() {
            if self.out.is_literal {
                part.draft = self.library.indexes().get(part.document).and_then(|index| index.draft);
            }
            if !seen.insert(part.identity()) || !self.spend(depth, &part.at) || !self.is_schema(&part) {
                continue;
            }
            stack.extend(part.list("allOf").into_iter().rev().map(|member| (member, depth + 1)));
            let targets = REFERENCES.iter().filter_map(|keyword| self.follow(&part, keyword));
            stack.extend(targets.map(|target| (target, depth + 1)));
            flat.push(part);
        }
        flat
    }

    fn follow(&mut self, part: &Part<'a>, keyword: &str) -> Option<Part<'a>> {
        let reference = part.text(keyword)?;
        let target = self.library.resolve(reference, part);
        if keyword != "$ref" && target.as_ref().is_some_and(|target| self.library.has_rivals(target)) {
            self.note_present(part, &[keyword]);
            return None;
        }
        if target.is_none() && is_meta_schema(reference) {
            self.out.notes.unchecked("that a value is itself a JSON Schema", &part.at.key(keyword));
        } else if target.is_none() {
            let mut fault =
                Diagnostic::error(codes::UNRESOLVED_REFERENCE, format!("{reference:?} leads to no schema"));
            if reference.contains("://") {
                fault = fault.hint("ken fetches nothing: download that schema and name it as an input too");
            }
            self.out.notes.malformed(fault, &part.at.key(keyword));
        }
        target
    }

    fn spend(&mut self, depth: usize, at: &At) -> bool {
        self.out.steps += 1;
        let within = self.out.steps <= MOST_STEPS && depth <= DEEPEST_REFERENCE;
        if !within {
            let fault = Diagnostic::error(codes::IMPORT_LIMIT, "the schemas combine into too many types")
                .hint("import fewer at once, or simplify their `allOf`, `oneOf` and `$ref`");
            self.out.notes.add(fault, at);
        }
        within
    }

    /// Whether `part` can be read as a schema. Keywords with a value of the wrong type are reported here, and skipped
    /// by their readers.
    fn is_schema(&mut self, part: &Part<'a>) -> bool {
        let Some(keywords) = part.value.as_object() else {
            if !part.value.is_boolean() && !part.value.is_null() {
                let fault = Diagnostic::error(codes::INVALID_SCHEMA, "a schema must be a map");
                self.out.notes.malformed(fault, &part.at);
            }
            return part.value.is_boolean();
        };
        for (keyword, value) in keywords.iter().filter(|(_, value)| !value.is_null()) {
            let (fits, expected) = match keyword.as_str() {
                "properties" | "patternProperties" => (value.is_object(), "a map"),
                "allOf" | "anyOf" | "oneOf" | "enum" | "prefixItems" => (value.is_array(), "a list"),
                "required" => (value.is_boolean() || is_list_of_text(value), "a list of names"),
                "type" => (value.is_string() || is_list_of_text(value), "a name or a list of names"),
                "pattern" | "$ref" => (value.is_string(), "a string"),
                "minimum" | "maximum" | "multipleOf" | "minLength" | "maxLength" | "minItems"
                | "maxItems" | "minProperties" | "maxProperties" => (value.is_number(), "a number"),
                _ => continue,
            };
            if !fits {
                let fault =
                    Diagnostic::error(codes::INVALID_SCHEMA, format!("`{keyword}` must be {expected}"));
                self.out.notes.malformed(fault, &part.at.key(keyword));
            }
        }
        true
    }
}

fn is_list_of_text(value: &Value) -> bool {
    value.as_array().is_some_and(|items| items.iter().all(Value::is_string))
}

fn record_key(parts: &[Part<'_>]) -> RecordKey {
    let mut key: Vec<_> = parts.iter().filter(|part| part.shapes_records()).map(Part::identity).collect();
    key.sort_unstable();
    key
}

fn description(parts: &[Part<'_>]) -> Option<String> {
    let first =
        |keyword| parts.iter().find_map(|part| part.text(keyword).filter(|text| !text.trim().is_empty()));
    first("description").or_else(|| first("title")).map(str::to_owned)
}
