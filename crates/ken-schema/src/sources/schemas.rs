//! OpenAPI 2 and 3, and JSON Schema.

use std::collections::HashSet;
use std::rc::Rc;
use std::sync::Arc;

use jsonschema::Draft;
use ken_source::{Diagnostic, SourceFile};
use serde_json::Value;

use crate::document::{self, Document};
use crate::exact::Bundle;
use crate::lower::reference::{REFERENCES, files_referred_to, neighbour};
use crate::lower::{self, Declaration, Dialect, Name, Need, Output, Part};
use crate::model::{Body, Claim, DefinitionId, Module, Record};
use crate::naming::{self, Unique};
use crate::{Neighbours, Result, codes};

/// The keywords that say nothing of what a value may be.
const ANNOTATIONS: [&str; 8] =
    ["title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly", "id"];

/// The inputs' documents, and after them those of the files that they refer to.
pub struct Documents {
    pub all: Vec<Document>,
    pub given: usize,
}

impl Documents {
    /// Reads `inputs`, and then the files that they refer to.
    pub fn read(inputs: &[Arc<SourceFile>], neighbours: Neighbours<'_>) -> Result<Documents> {
        let mut all = Vec::new();
        for file in inputs {
            all.extend(document::read(file, ken_yaml::Dialect::CORE)?);
        }
        let given = all.len();
        let mut known: HashSet<_> = inputs.iter().map(|file| neighbour(file.name(), "")).collect();
        let mut next = 0;
        while let Some(document) = all.get(next) {
            let names = files_referred_to(document);
            for file in names
                .into_iter()
                .filter(|name| known.insert(name.clone()))
                .filter_map(|name| neighbours(&name))
            {
                all.extend(document::read(&file, ken_yaml::Dialect::CORE)?);
            }
            next += 1;
        }
        Ok(Documents { all, given })
    }

    fn roots(&self) -> impl Iterator<Item = (Part<'_>, bool)> {
        (0..self.all.len()).map(|index| (Part::root(&self.all, index), index < self.given))
    }
}

fn named_schemas<'a>(root: &Part<'a>) -> Vec<(&'a str, Part<'a>)> {
    let components = root.child("components").map(|section| section.map("schemas")).unwrap_or_default();
    [root.map("definitions"), root.map("$defs"), components].concat()
}

/// The name of a root schema: its title if that reads as a name, or else that of its file.
fn root_name(root: &Part<'_>) -> String {
    let is_name = |title: &&str| {
        title.split(' ').count() <= 4 && title.starts_with(|first: char| first.is_ascii_alphabetic())
    };
    let stem = document::stem_of(root.at.file_name()).trim_end_matches(".schema");
    naming::type_name(root.text("title").filter(is_name).unwrap_or(stem))
}

/// One file for each input.
pub fn read_json_schema(
    inputs: &[Arc<SourceFile>],
    neighbours: Neighbours<'_>,
    out: &mut Output,
) -> Result<()> {
    let documents = Documents::read(inputs, neighbours)?;
    let mut stems = Unique::default();
    let mut first_module = None;
    let mut declarations = Vec::new();
    for (root, is_given) in documents.roots() {
        let stem = naming::importable(document::stem_of(root.at.file_name()));
        let own = Rc::new(Module { folder: Vec::new(), stem: stems.take(&stem) });
        let first = first_module.get_or_insert_with(|| Rc::clone(&own));
        let module = if is_given { own } else { Rc::clone(first) };
        let need = |need| if is_given { need } else { Need::OnDemand };
        let named = named_schemas(&root);
        // A schema that allows everything has no rule, and is still told from data by having no other key.
        let allows_all = named.is_empty()
            && root.value.as_object().is_none_or(|keywords| {
                keywords
                    .keys()
                    .all(|keyword| keyword.starts_with('$') || ANNOTATIONS.contains(&keyword.as_str()))
            });
        if describes_a_value(&root) || allows_all {
            let name = Name::declared(root_name(&root), Rc::clone(&module));
            declarations.push(Declaration { part: root, name, need: need(Need::Root) });
        } else if named.is_empty() && is_given {
            out.notes.left_out("documents that describe no value are passed over", &root.at);
        }
        declarations.extend(named.into_iter().map(|(name, part)| {
            let name = Name::declared(naming::type_name(name), Rc::clone(&module));
            Declaration { part, name, need: need(Need::Listed) }
        }));
    }
    out.bundle = Some(Bundle::new(&documents.all));
    lower_all(&declarations, &documents, Dialect::JsonSchema, inputs, out)
}

/// The record that a chart's `values.schema.json` describes. It has no fields unless that lists some properties.
/// It is the first of `files`, and may refer to the others by their `$id`.
pub fn read_chart_schema(
    files: &[Arc<SourceFile>],
    name: &Name,
    neighbours: Neighbours<'_>,
    out: &mut Output,
) -> Result<Option<DefinitionId>> {
    let documents = Documents { given: 1, ..Documents::read(files, neighbours)? };
    let mut declarations = Vec::new();
    for (root, is_given) in documents.roots() {
        let named = named_schemas(&root).into_iter();
        if is_given {
            declarations.push(Declaration { part: root, name: name.clone(), need: Need::Root });
        }
        declarations.extend(named.map(|(own, part)| Declaration {
            part,
            name: Name { claim: Claim::Derived, ..name.of_property(own) },
            need: Need::OnDemand,
        }));
    }
    let first = out.model.definitions.len();
    lower::lower(&declarations, &documents.all, Dialect::JsonSchema, out);
    let Some(position) = out.model.definitions[first..].iter().position(|found| found.name == name.name)
    else {
        return Ok(None);
    };
    let root = DefinitionId(first + position);
    let body = &mut out.model.definitions[root.0].body;
    if !matches!(body, Body::Record(record) if !record.fields.is_empty()) {
        *body = Body::Record(Record::default());
    }
    Ok(Some(root))
}

fn describes_a_value(root: &Part<'_>) -> bool {
    let is_rule = |keyword: &str| {
        let is_known =
            [Draft::Draft7, Draft::Draft202012].iter().any(|draft| draft.is_known_keyword(keyword));
        REFERENCES.contains(&keyword) || is_known && !keyword.starts_with('$') && keyword != "definitions"
    };
    root.value.as_object().is_some_and(|keywords| keywords.keys().any(|keyword| is_rule(keyword)))
}

/// One file for each named schema.
pub fn read_openapi(inputs: &[Arc<SourceFile>], neighbours: Neighbours<'_>, out: &mut Output) -> Result<()> {
    let mut documents = Documents::read(inputs, neighbours)?;
    for document in &mut documents.all {
        for pointer in ["/definitions", "/components/schemas"] {
            let schemas = document.value.pointer_mut(pointer).and_then(Value::as_object_mut);
            schemas.into_iter().flatten().for_each(|(name, schema)| adapt_kubernetes_type(name, schema));
        }
    }
    let mut stems = Unique::default();
    let mut declare = |part, name: &str, need| {
        let module = Rc::new(Module { folder: Vec::new(), stem: stems.take(&naming::file_stem(name)) });
        Declaration { part, name: Name::declared(naming::type_name(name), module), need }
    };
    let mut declarations = Vec::new();
    for (root, is_given) in documents.roots() {
        let need = if is_given { Need::Listed } else { Need::OnDemand };
        declarations.extend(named_schemas(&root).into_iter().map(|(name, part)| declare(part, name, need)));
        if !is_given && describes_a_value(&root) {
            declarations.push(declare(root.clone(), &root_name(&root), need));
        }
        for holder in [Some(root.clone()), root.child("components")].into_iter().flatten() {
            let sections = ["paths", "webhooks", "requestBodies", "responses", "parameters"];
            sections
                .iter()
                .filter_map(|section| holder.child(section))
                .for_each(|section| note_unnamed_schemas(&section, out));
        }
    }
    out.bundle = Some(Bundle::of_openapi(&documents.all));
    lower_all(&declarations, &documents, Dialect::OpenApi, inputs, out)
}

/// Makes up for what the API server's own OpenAPI leaves unsaid, or says of Go's zero values.
fn adapt_kubernetes_type(name: &str, schema: &mut Value) {
    if name.starts_with("io.k8s.")
        && let Some(Value::Object(properties)) = schema.get_mut("properties")
    {
        for property in properties.values_mut().filter_map(Value::as_object_mut) {
            property.shift_remove("default");
        }
    }
    let Some(keywords) = schema.as_object() else { return };
    let identities = keywords.get("x-kubernetes-group-version-kind").cloned().unwrap_or_default();
    let properties = keywords.get("properties").unwrap_or(&Value::Null);
    let has_identity = ["apiVersion", "kind"].iter().all(|field| properties[field].is_object());
    if has_identity && let Some([identity]) = identities.as_array().map(Vec::as_slice) {
        let [group, version, kind] =
            ["group", "version", "kind"].map(|key| identity[key].as_str().unwrap_or(""));
        super::crd::pin_identity(schema, format!("{group}/{version}").trim_start_matches('/'), kind);
    }
}

fn note_unnamed_schemas(part: &Part<'_>, out: &mut Output) {
    let is_record = |schema: &Part<'_>| {
        schema.has_properties() || schema.child("items").is_some_and(|items| items.has_properties())
    };
    if let Some(schema) = part.child("schema").filter(is_record) {
        let warning = Diagnostic::warning(codes::NOT_IMPORTED, "schemas that have no name are passed over")
            .hint("move them to `components.schemas`, or to `definitions` in OpenAPI 2");
        return out.notes.add(warning, &schema.at);
    }
    let keys = part.value.as_object().into_iter().flat_map(|map| map.keys());
    for child in keys.filter_map(|key| part.child(key)).chain(part.items()) {
        note_unnamed_schemas(&child, out);
    }
}

fn lower_all<'a>(
    declarations: &[Declaration<'a>],
    documents: &'a Documents,
    dialect: Dialect,
    inputs: &[Arc<SourceFile>],
    out: &mut Output,
) -> Result<()> {
    if declarations.iter().all(|declaration| declaration.need == Need::OnDemand) {
        return Err(super::nothing_to_import("schema", inputs));
    }
    lower::lower(declarations, &documents.all, dialect, out);
    Ok(())
}
