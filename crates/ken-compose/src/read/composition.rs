//! A Composition, and the steps of its pipeline.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ken_object::Object;
use ken_source::{Diagnostic, FieldPath, SourceFile, Span, Step as Turn};
use ken_yaml::Node;
use serde_json::Value as Json;

use crate::codes::BAD_COMPOSITION;
use ken_object::Findings;
use ken_object::json::{at, entries, list, name, path, text, type_of};

const SPEC_FIELDS: [&str; 7] = [
    "compositeTypeRef",
    "mode",
    "pipeline",
    "writeConnectionSecretsToNamespace",
    "publishConnectionDetailsWithStoreConfigRef",
    "environment",
    "revision",
];
const STEP_FIELDS: [&str; 5] = ["step", "functionRef", "input", "credentials", "requirements"];

pub struct Composition {
    pub object: Object,
    pub file: Arc<SourceFile>,
    /// Where its file is.
    pub folder: PathBuf,
    /// For each step, the whole of the string `input.spec.source`.
    source_spans: Vec<Span>,
}

#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub composition: &'a Composition,
    pub index: usize,
    pub data: &'a Json,
}

/// Passes over the other objects in the file.
pub fn read(file: &Arc<SourceFile>, folder: &Path, findings: &mut Findings) -> Vec<Composition> {
    let mut found = Vec::new();
    let mut keep = |object: Object, node: &Node| {
        if matches!(type_of(&object.data), ("apiextensions.crossplane.io/v1", "Composition")) {
            let steps = node.get("spec").and_then(|spec| spec.get("pipeline")).and_then(Node::as_list);
            let source = |step: &Node| step.locate(&["input", "spec", "source"].into()).node.span;
            let source_spans = steps.unwrap_or_default().iter().map(source).collect();
            found.push(Composition {
                object,
                file: Arc::clone(file),
                folder: folder.to_owned(),
                source_spans,
            });
        }
    };
    for section in ken_yaml::sections(file) {
        let read = ken_object::read::each_object(file, section, ken_yaml::Dialect::KUBERNETES, &mut keep);
        findings.extend(read.err().map(|error| *error));
    }
    found
}

impl Composition {
    pub fn name(&self) -> &str {
        name(&self.object.data)
    }

    pub fn composite_type(&self) -> (&str, &str) {
        type_of(&self.object.data["spec"]["compositeTypeRef"])
    }

    pub fn steps(&self) -> impl Iterator<Item = Step<'_>> {
        let steps = list(&self.object.data["spec"]["pipeline"]).iter().enumerate();
        steps.map(|(index, data)| Step { composition: self, index, data })
    }

    /// What keeps it from running, or the API server from taking it.
    pub fn faults(&self) -> Vec<Diagnostic> {
        let spec = &self.object.data["spec"];
        if spec["mode"] == "Resources" || !spec["resources"].is_null() && spec["pipeline"].is_null() {
            let error = self.error(path(["spec", "resources"]), "this Composition has no pipeline");
            return vec![error.hint("`crossplane beta convert pipeline-composition` gives it one")];
        }
        let mut faults = self.unknown_fields(path(["spec"]), &SPEC_FIELDS);
        if !spec["mode"].is_null() && spec["mode"] != "Pipeline" {
            let error = self.error(path(["spec", "mode"]), "there is no such mode");
            faults.push(error.with_mismatch("\"Pipeline\"", spec["mode"].to_string()));
        }
        if list(&spec["pipeline"]).is_empty() {
            faults.push(self.error(path(["spec", "pipeline"]), "`spec.pipeline` must be a list of steps"));
        }
        for step in self.steps() {
            faults.extend(step.faults());
        }
        faults
    }

    fn error(&self, field: FieldPath, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(BAD_COMPOSITION, message)
            .at(self.object.place_of(&field), "")
            .with_path(field.clone())
    }

    fn unknown_fields(&self, parent: FieldPath, known: &[&str]) -> Vec<Diagnostic> {
        let fields = at(&self.object.data, parent.steps()).into_iter().flat_map(entries);
        let error = |key: &str| self.error(parent.clone().join(key), format!("there is no field `{key}`"));
        fields
            .filter(|(key, _)| !known.contains(&key.as_str()))
            .map(|(key, _)| error(key).suggest(key, known))
            .collect()
    }
}

impl<'a> Step<'a> {
    pub fn name(self) -> &'a str {
        text(&self.data["step"])
    }

    pub fn function(self) -> &'a str {
        text(&self.data["functionRef"]["name"])
    }

    pub fn place(self) -> Span {
        self.place_of(&path(["step"]))
    }

    pub fn place_of(self, field: &FieldPath) -> Span {
        self.composition.object.place_of(&self.path_to(field))
    }

    pub fn source_span(self) -> Span {
        self.composition.source_spans.get(self.index).copied().unwrap_or_default()
    }

    fn path_to(self, field: &FieldPath) -> FieldPath {
        let own = [Turn::from("spec"), Turn::from("pipeline"), Turn::Index(self.index)];
        own.into_iter().chain(field.steps().iter().cloned()).collect()
    }

    fn faults(self) -> Vec<Diagnostic> {
        let error = |field: FieldPath, message: String| self.composition.error(self.path_to(&field), message);
        let mut faults = self.composition.unknown_fields(self.path_to(&path([])), &STEP_FIELDS);
        let mut texts = vec![path(["step"]), path(["functionRef", "name"])];
        let lists: [(_, &[&str]); 3] = [
            (path(["credentials"]), &["name", "source"]),
            (path(["requirements", "requiredResources"]), &["requirementName", "apiVersion", "kind"]),
            (path(["requirements", "requiredSchemas"]), &["requirementName", "apiVersion", "kind"]),
        ];
        for (field, keys) in lists {
            match at(self.data, field.steps()) {
                None | Some(Json::Null) => {}
                Some(Json::Array(items)) => texts.extend(
                    (0..items.len())
                        .flat_map(|index| keys.iter().map(move |key| (index, *key)))
                        .map(|(index, key)| field.clone().join(index).join(key)),
                ),
                Some(_) => faults.push(error(field.clone(), format!("`{field}` must be a list"))),
            }
        }
        for (index, _) in
            list(&self.data["credentials"]).iter().enumerate().filter(|(_, it)| it["source"] == "Secret")
        {
            texts.extend(
                ["namespace", "name"]
                    .map(|key| path(["credentials"]).join(index).join("secretRef").join(key)),
            );
        }
        for field in
            texts.into_iter().filter(|it| at(self.data, it.steps()).is_none_or(|it| text(it).is_empty()))
        {
            faults.push(error(field.clone(), format!("a step needs `{field}`, as a string")));
        }
        if !self.data["input"].is_null() && !self.data["input"].is_object() {
            faults.push(error(path(["input"]), "a step's `input` must be a map".to_owned()));
        }
        let mut earlier = self.composition.steps().take(self.index);
        if let Some(first) = earlier.find(|other| other.name() == self.name() && !self.name().is_empty()) {
            let error = error(path(["step"]), format!("two steps are called `{}`", self.name()));
            faults.push(error.at(first.place(), "the first").hint("rename one"));
        }
        faults
    }
}
