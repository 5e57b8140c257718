//! What the pipelines made, and the forms in which it is given out.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use ken::{Diagnostic, Format, SourceMap, Validator};
use ken_object::Object;
use ken_review::Objects;
use ken_source::{FieldPath, Span};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::origin::Setter;
use crate::part::Part;
use crate::pipeline::{Cluster, Given, Log, Pipeline, Run, Runner};
use crate::read::composite::Composite;
use crate::read::observed::Observed;
use crate::read::revision::Pin;
use crate::trace::PartOrigins;
use crate::{operation, output};
use ken_object::json::{name, namespace, path, remove, set};

/// What the pipelines made of all XRs.
pub struct Composed {
    pub(crate) renderings: Vec<Rc<Rendering>>,
    /// The XRs that are pinned to a revision which was not given.
    pub(crate) held: Vec<Composite>,
    pub(crate) cluster: Cluster,
    pub(crate) validator: Validator,
    pub(crate) sources: Arc<SourceMap>,
    /// The Secrets among the inputs.
    pub(crate) secrets: Vec<Rc<Object>>,
}

/// What the output has beside the XR's status and the composed resources.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Extras {
    pub results: bool,
    pub context: bool,
    /// The XR's `spec` and `metadata`.
    pub full_composite: bool,
}

/// How `ken compose` prints its result.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Form {
    pub format: Format,
    pub extras: Extras,
    /// Adds the source of each field as a comment.
    pub annotate: bool,
}

/// One XR, and what its pipeline made of it.
pub(crate) struct Rendering {
    pub composite: Composite,
    pub pipeline: Rc<Pipeline>,
    pub observed: Observed,
    pub run: Run,
    /// The XR as the output has it.
    pub shown: Json,
    pub resources: BTreeMap<String, Json>,
}

impl Rendering {
    /// Runs the pipeline for one XR, and adds what Crossplane would. Returns `None` if a step fails.
    pub fn new(
        composite: Composite,
        pipeline: Rc<Pipeline>,
        observed: Observed,
        cluster: &Cluster,
        schemas: &Validator,
        log: &mut Log,
    ) -> Option<Rendering> {
        let run = pipeline.run(&given(&composite, &observed, cluster, schemas), usize::MAX, log)?;
        if composite.is_operation() {
            let resources = run.steps.last()?.resources.clone();
            let shown = operation::finished(&composite.data, resources.values());
            return Some(Rendering { composite, pipeline, observed, run, shown, resources });
        }
        let resources = run.steps.last()?.resources.iter().map(|(key, desired)| {
            let observed = observed.get(key).map(|object| &object.data);
            (key.clone(), output::composed_resource(key, desired, observed, &composite))
        });
        let resources = resources.collect();
        let shown = output::composite(&run, &composite);
        Some(Rendering { composite, pipeline, observed, run, shown, resources })
    }

    /// The data of `part` as the output has it. It is null for a resource that was not composed.
    pub fn data_of(&self, part: Part<&str>) -> &Json {
        match part {
            Part::Composite => &self.shown,
            Part::Resource(key) => self.resources.get(key).unwrap_or(&Json::Null),
        }
    }

    /// The XR, then the composed resources. A nested XR is left out, since it is a part of its parent.
    pub fn parts(&self) -> impl Iterator<Item = Part<&str>> {
        let composite = if self.composite.is_nested() { None } else { Some(Part::Composite) };
        composite.into_iter().chain(self.resources.keys().map(|key| Part::Resource(key.as_str())))
    }

    /// `part`, with the origins of its fields.
    pub fn object(self: &Rc<Self>, part: Part<&str>) -> Object {
        let place_of = |rendering: &Rendering, part: Part<&str>, field: &FieldPath| match rendering
            .setter(part, field)
        {
            Setter::Crossplane if *field != path(["metadata", "name"]) => Span::NONE,
            setter => rendering.place(&setter, field),
        };
        let origins = PartOrigins { rendering: Rc::clone(self), part: part.owned(), place_of };
        let mut object = Object::with_origins(self.data_of(part).clone(), origins);
        if let Part::Resource(key) = part {
            object.alias = Some(self.alias_of(key));
        }
        object
    }

    /// The XR, then the composed resources, each with the origins of its fields.
    pub fn objects(self: &Rc<Self>) -> Vec<Object> {
        self.parts().map(|part| self.object(part)).collect()
    }

    /// The observed resources, each with the alias of its composed resource.
    fn live_objects(&self) -> impl Iterator<Item = Object> {
        self.observed.iter().map(|(key, observed)| {
            let mut live = Object::clone(observed);
            live.alias = Some(self.alias_of(key));
            live
        })
    }

    /// Crossplane tells composed resources apart by their keys, whatever their names, and so does a review.
    fn alias_of(&self, key: &str) -> String {
        format!("{}/{key}", self.composite.route())
    }

    fn documents(self: &Rc<Self>, extras: Extras) -> Vec<Object> {
        let mut documents = self.objects();
        if extras.full_composite && !self.composite.is_nested() {
            let mut data = self.shown.clone();
            for field in
                ["spec", "metadata"].into_iter().filter(|field| self.composite.data.get(field).is_some())
            {
                set(&mut data, &[field], self.composite.data[field].clone());
            }
            let rendering = Rc::clone(self);
            documents[0] = Object::new(data, move |field| match field.steps().first() {
                Some(first) if *first == "status".into() => rendering.place_of(Part::Composite, field),
                _ => rendering.composite.origin_of(field).map_or(Span::NONE, |origin| origin.span()),
            });
        }
        Object::compose_for(&mut documents, self.composite.data.clone());
        if extras.results {
            for (step, run) in self.pipeline.composition.steps().zip(&self.run.steps) {
                let results = run.results.iter().map(|result| output::result(step.name(), result));
                documents.extend(results.map(Object::without_origins));
            }
        }
        if extras.context {
            documents.push(Object::without_origins(output::context(&self.run)));
        }
        documents
    }
}

pub(crate) fn given<'a>(
    composite: &'a Composite,
    observed: &'a Observed,
    cluster: &'a Cluster,
    schemas: &'a Validator,
) -> Given<'a> {
    Given {
        composite: &composite.data,
        role: &composite.role,
        has_connection_details: composite.has_connection_details(),
        observed: observed.iter().map(|(key, object)| (key.as_str(), &object.data)).collect(),
        required: cluster.required.iter().map(|object| &object.data).collect(),
        context: &cluster.context.data,
        cluster,
        schemas,
    }
}

fn keep_status_and_pin(shown: &mut Json, composite: &Composite) {
    for field in [&["spec"][..], &["metadata", "labels"], &["metadata", "annotations"]] {
        remove(shown, field);
    }
    if let Some(pin) = Pin::of(composite) {
        set(shown, &["spec"], pin.as_spec());
    }
}

impl Composed {
    /// What `ken compose` prints.
    pub fn text(&self, form: Form) -> Result<String, Box<Diagnostic>> {
        match form.format {
            Format::Json => Ok(self.json(form.extras)),
            _ if form.annotate => self.annotated(form.extras),
            _ => Ok(self.yaml(form.extras)),
        }
    }

    /// For each XR in turn, what `crossplane render` prints.
    fn yaml(&self, extras: Extras) -> String {
        let stream = |rendering: &Rc<Rendering>| {
            ken_yaml::write::stream(rendering.documents(extras).iter().map(|document| &document.data))
        };
        self.renderings.iter().map(stream).collect()
    }

    /// As [`Composed::yaml`], with the source of each field as a comment.
    fn annotated(&self, extras: Extras) -> Result<String, Box<Diagnostic>> {
        ken_review::explain::annotate(&self.yaml(extras), &self.documents(extras), &self.sources)
    }

    /// The same documents, as one `List`.
    fn json(&self, extras: Extras) -> String {
        let items: Json = self.documents(extras).into_iter().map(|object| object.data).collect();
        format!("{:#}\n", json!({"apiVersion": "v1", "kind": "List", "items": items}))
    }

    /// The objects for a comparison. An XR keeps only its pin and its status, since nothing else reaches the cluster.
    pub(crate) fn into_objects(self) -> Objects {
        let mut items = Vec::new();
        for rendering in &self.renderings {
            let mut objects = rendering.objects();
            if !rendering.composite.is_nested() {
                keep_status_and_pin(&mut objects[0].data, &rendering.composite);
            }
            items.append(&mut objects);
        }
        for composite in &self.held {
            let written = &composite.data;
            let mut data = json!({"apiVersion": written["apiVersion"], "kind": written["kind"]});
            set(&mut data, &["metadata", "name"], name(written));
            if !namespace(written).is_empty() {
                set(&mut data, &["metadata", "namespace"], namespace(written));
            }
            keep_status_and_pin(&mut data, composite);
            items.push(composite.written.holding(data));
        }
        let observed = self.renderings.iter().flat_map(|rendering| rendering.live_objects()).collect();
        Objects { observed, ..self.with_items(items) }
    }

    /// The objects in [`Composed::yaml`], under their own names.
    pub(crate) fn into_printed_objects(self, extras: Extras) -> Objects {
        let mut items = self.documents(Extras { results: false, context: false, ..extras });
        items.iter_mut().for_each(|object| object.alias = None);
        self.with_items(items)
    }

    fn with_items(self, items: Vec<Object>) -> Objects {
        let mut program = BTreeMap::new();
        for rendering in &self.renderings {
            let Pipeline { composition, runners } = &*rendering.pipeline;
            if program.insert(composition.name().to_owned(), Arc::clone(&composition.file)).is_some() {
                continue;
            }
            let definition = rendering.composite.definition.as_ref().map(|xrd| xrd.0.place().start);
            program.extend(
                definition
                    .and_then(|at| self.sources.file_at(at))
                    .map(|file| (format!("{}:", composition.name()), file)),
            );
            for (step, runner) in composition.steps().zip(runners) {
                let Runner::Kcl(kcl) = runner else { continue };
                let key = |path| format!("{}:{}:{path}", composition.name(), step.name());
                program.extend(kcl.files().map(|(path, file)| (key(path), Arc::clone(file))));
            }
        }
        let secret_inputs =
            self.secrets.iter().map(|secret| Object::without_origins(secret.data.clone())).collect();
        Objects { items, schemas: self.validator, program, secret_inputs, ..Objects::default() }
    }

    fn documents(&self, extras: Extras) -> Vec<Object> {
        self.renderings.iter().flat_map(|rendering| rendering.documents(extras)).collect()
    }
}
