//! A Composition, a revision of one or an Operation, and the steps of its pipeline.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use ken_object::json::{at, entries, group, group_and_version, label, list, name, path, text, type_of};
use ken_object::{Findings, Object};
use ken_source::{Diagnostic, FieldPath, SourceFile, Span};
use ken_validate::Fault;
use ken_yaml::Node;
use serde_json::Value as Json;

use super::resources_mode;
use crate::codes::BAD_COMPOSITION;
use crate::operation::is_operation;

const SPEC_FIELDS: [&str; 9] = [
    "compositeTypeRef",
    "mode",
    "pipeline",
    "resources",
    "patchSets",
    "writeConnectionSecretsToNamespace",
    "publishConnectionDetailsWithStoreConfigRef",
    "environment",
    "revision",
];
const OPERATION_FIELDS: [&str; 3] = ["mode", "pipeline", "retryLimit"];
const STEP_FIELDS: [&str; 5] = ["step", "functionRef", "input", "credentials", "requirements"];

/// A Composition, a CompositionRevision or an Operation, with its steps.
#[derive(Clone)]
pub struct Composition {
    pub object: Rc<Object>,
    pub file: Arc<SourceFile>,
    /// The folder of its file.
    pub folder: PathBuf,
    steps: Rc<[StoredStep]>,
}

/// The data of one step, which [`Step`] borrows.
pub struct StoredStep {
    pub data: Json,
    pub form: Form,
    /// Where the step is in its Composition.
    pub path: FieldPath,
    /// The whole of the string `input.spec.source`.
    pub source_span: Span,
}

/// How a step is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    InPipeline,
    /// As `spec.environment`, which has the fields of `input.spec`.
    Environment,
    /// As `spec.resources`, so that `spec` has the fields of `input`.
    Resources,
}

/// One step of a Composition.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub composition: &'a Composition,
    pub data: &'a Json,
    pub form: Form,
    index: usize,
}

/// Whether `data` is a Composition or a CompositionRevision.
pub fn is_composition(data: &Json) -> bool {
    matches!(
        type_of(data),
        ("apiextensions.crossplane.io/v1", "Composition" | "CompositionRevision")
            | ("apiextensions.crossplane.io/v1beta1", "CompositionRevision")
    )
}

/// The objects in the file that are wanted. All are Compositions, their revisions or Operations.
pub fn read(
    file: &Arc<SourceFile>,
    folder: &Path,
    is_wanted: fn(&Json) -> bool,
    findings: &mut Findings,
) -> Vec<Composition> {
    let mut found = Vec::new();
    let mut keep = |object: Object, node: &Node| {
        if is_wanted(&object.data) {
            let steps = steps_of(&object.data, node).into();
            found.push(Composition {
                object: Rc::new(object),
                file: Arc::clone(file),
                folder: folder.to_owned(),
                steps,
            });
        }
    };
    for section in ken_yaml::sections(file) {
        let read = ken_object::read::each_object(file, section, ken_yaml::Dialect::KUBERNETES, &mut keep);
        findings.extend(read.err().map(|error| *error));
    }
    found
}

fn steps_of(data: &Json, node: &Node) -> Vec<StoredStep> {
    if resources_mode::is_used(&data["spec"]) && !is_operation(data) {
        return resources_mode::steps(&data["spec"]);
    }
    let pipeline = path_of_spec(data).join("pipeline");
    let step = |(index, step): (usize, &Json)| {
        let path = pipeline.clone().join(index);
        let source_span = node.locate(&path.clone().join("input").join("spec").join("source")).node.span;
        StoredStep { data: step.clone(), form: Form::InPipeline, path, source_span }
    };
    at(data, pipeline.steps()).map(list).unwrap_or_default().iter().enumerate().map(step).collect()
}

/// The `spec` that has the pipeline.
fn path_of_spec(data: &Json) -> FieldPath {
    match text(&data["kind"]) {
        "CronOperation" | "WatchOperation" => path(["spec", "operationTemplate", "spec"]),
        _ => path(["spec"]),
    }
}

impl Composition {
    pub fn name(&self) -> &str {
        name(&self.object.data)
    }

    /// Its number, if it is a CompositionRevision.
    pub fn revision(&self) -> Option<i64> {
        let number = self.object.data["spec"]["revision"].as_i64().unwrap_or_default();
        (self.object.kind() == "CompositionRevision").then_some(number)
    }

    /// The name of the Composition that it is, or is a revision of.
    pub fn family(&self) -> &str {
        match label(&self.object.data, "crossplane.io/composition-name") {
            named if !named.is_empty() && self.revision().is_some() => named,
            // A revision is named after its Composition and a hash.
            _ if self.revision().is_some() => {
                self.name().rsplit_once('-').map_or(self.name(), |(named, _)| named)
            }
            _ => self.name(),
        }
    }

    /// Sorts a family from its first revision to the Composition itself.
    pub fn age_order(&self) -> i64 {
        self.revision().unwrap_or(i64::MAX)
    }

    pub fn composite_type(&self) -> (&str, &str) {
        type_of(&self.object.data["spec"]["compositeTypeRef"])
    }

    /// Whether it is for some version of the kind of `object`.
    pub fn is_for_kind_of(&self, object: &Json) -> bool {
        let (api_version, kind) = self.composite_type();
        object["kind"] == kind && group_and_version(api_version).0 == group(object)
    }

    /// Whether it has `spec.resources`, whose patches can change more of an XR than a function can.
    pub fn is_in_resources_mode(&self) -> bool {
        self.steps().any(|step| step.form == Form::Resources)
    }

    pub fn steps(&self) -> impl Iterator<Item = Step<'_>> {
        let steps = self.steps.iter().enumerate();
        steps.map(|(index, step)| Step { composition: self, data: &step.data, form: step.form, index })
    }

    /// What keeps it from running, or the API server from taking it.
    pub fn faults(&self) -> Vec<Diagnostic> {
        let way = path_of_spec(&self.object.data);
        let spec = at(&self.object.data, way.steps()).unwrap_or(&Json::Null);
        let known: &[&str] = if is_operation(&self.object.data) { &OPERATION_FIELDS } else { &SPEC_FIELDS };
        let mut faults = self.unknown_fields(way.clone(), known);
        let (used, unused) =
            if self.is_in_resources_mode() { ("resources", "pipeline") } else { ("pipeline", "resources") };
        if !list(&spec[unused]).is_empty() {
            let message = format!("its `mode` uses `spec.{used}`, and would pass over `spec.{unused}`");
            faults
                .push(self.error(way.clone().join(unused), message).hint("change `mode`, or take this out"));
        }
        if self.is_in_resources_mode() {
            return faults;
        }
        if !spec["mode"].is_null() && spec["mode"] != "Pipeline" {
            let error = self.error(way.clone().join("mode"), "there is no such mode");
            faults.push(error.with_mismatch("\"Pipeline\"", spec["mode"].to_string()));
        }
        if self.steps.is_empty() {
            let pipeline = way.join("pipeline");
            faults.push(self.error(pipeline.clone(), format!("`{pipeline}` must be a list of steps")));
        }
        faults.extend(self.steps().flat_map(Step::faults));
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

    /// Its name after that of its Composition, as in `app/resources`.
    pub fn full_name(self) -> String {
        format!("{}/{}", self.composition.name(), self.name())
    }

    pub fn place_in_input(self, field: &FieldPath) -> Span {
        self.place_of(&field.clone().below("input"))
    }

    /// A fault whose path starts at the step's input, with its place.
    pub fn in_input(self, mut fault: Fault) -> Diagnostic {
        fault.path = self.path_to(&fault.path.below("input"));
        let place = self.composition.object.underline(&fault.path, fault.blame);
        fault.into_diagnostic(place, "")
    }

    pub fn source_span(self) -> Span {
        self.composition.steps[self.index].source_span
    }

    fn path_to(self, field: &FieldPath) -> FieldPath {
        let not_written = match self.form {
            Form::InPipeline => 0,
            Form::Resources => 1,
            Form::Environment => 2,
        };
        let own = self.composition.steps[self.index].path.steps();
        own.iter().chain(field.steps().iter().skip(not_written)).cloned().collect()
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
        for (index, credential) in list(&self.data["credentials"]).iter().enumerate() {
            if credential["source"] == "Secret" {
                let reference = path(["credentials"]).join(index).join("secretRef");
                texts.extend(["namespace", "name"].map(|key| reference.clone().join(key)));
            }
        }
        let is_missing =
            |field: &FieldPath| at(self.data, field.steps()).is_none_or(|value| text(value).is_empty());
        for field in texts.into_iter().filter(is_missing) {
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
