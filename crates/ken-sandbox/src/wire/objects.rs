//! The objects of a render on their way between a worker and its host.
//!
//! An object's origins are the evaluator's own values, which cannot leave the process. So each field is asked for
//! its place beforehand, and the receiver gets a table of the answers.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use ken::{Delivery, Json, NewerCluster, Object, Origins, SourceMap, Unchecked, Validator};
use ken_review::Objects;
use ken_review::policy::RuleVerdict;
use ken_source::provenance::Traced;
use ken_source::{FieldPath, SourceFile, Span, Step};
use serde::{Deserialize, Serialize};

use super::LaterTraces;
use super::places::{At, FileTable, span_in};

/// What a [`Validator`] knows.
#[derive(Serialize, Deserialize)]
pub struct PackedSchemas {
    kube_version: String,
    knows_release: bool,
    allow_unknown_kinds: bool,
    /// What a snapshot says that the cluster serves, as JSON.
    served_api: Option<String>,
    newer_cluster: Option<NewerCluster>,
    /// The name and the text of each file of CRDs, which the receiver parses as far as it needs them.
    definition_files: Vec<(String, String)>,
    /// The other CRDs, as JSON.
    definitions: Vec<String>,
    /// What admission consults, as JSON.
    cluster_objects: Vec<String>,
    delivery: Delivery,
}

/// [`Objects`] with their origins as tables, and the files that those point into.
#[derive(Serialize, Deserialize)]
pub struct PackedObjects {
    /// The name and the text of each file.
    files: Vec<(String, String)>,
    items: Vec<PackedObject>,
    schemas: PackedSchemas,
    /// Virtual paths, each with an index into `files`.
    program: Vec<(String, usize)>,
    secret_inputs: Vec<PackedObject>,
    observed: Vec<PackedObject>,
    policies: Vec<RuleVerdict>,
}

#[derive(Serialize, Deserialize)]
struct PackedObject {
    /// As JSON.
    data: String,
    alias: Option<String>,
    unchecked: Vec<(FieldPath, String)>,
    /// A field that was set where its parent was is left out.
    places: Vec<(FieldPath, At)>,
}

/// The origins of an object that came from another process.
struct Received {
    places: HashMap<Vec<Step>, Span>,
    /// Those of its render, and its position in that.
    traces: Option<(Rc<LaterTraces>, usize)>,
}

impl Origins for Received {
    fn place_of(&self, path: &FieldPath) -> Span {
        let mut prefixes = (0..=path.steps().len()).rev().map(|length| &path.steps()[..length]);
        prefixes.find_map(|prefix| self.places.get(prefix).copied()).unwrap_or(Span::NONE)
    }

    fn trace(&self, path: &FieldPath) -> Option<Traced> {
        let (traces, position) = self.traces.as_ref()?;
        traces.field(*position, path)
    }
}

impl PackedSchemas {
    pub fn pack(validator: &Validator) -> PackedSchemas {
        let files = validator.definition_files().iter();
        PackedSchemas {
            kube_version: validator.kube_version().to_string(),
            knows_release: validator.knows_release(),
            allow_unknown_kinds: validator.allows_unknown_kinds(),
            served_api: validator.served_api().map(|api| serde_json::to_string(api).unwrap_or_default()),
            newer_cluster: validator.newer_cluster().cloned(),
            definition_files: files.map(|file| (file.name().to_owned(), file.text().to_owned())).collect(),
            definitions: validator.learned_definitions().map(|definition| definition.to_string()).collect(),
            cluster_objects: validator.cluster_objects().map(Json::to_string).collect(),
            delivery: validator.delivery().clone(),
        }
    }

    /// Returns `None` if a CRD cannot be read. Skipping it would leave its objects unchecked.
    pub fn unpack(&self) -> Option<Validator> {
        let validator = match &self.served_api {
            Some(text) => Validator::for_cluster(serde_json::from_str(text).ok()?),
            None => Validator::new(self.kube_version.parse().ok()?),
        };
        let mut validator = validator
            .knowing_release(self.knows_release)
            .with_delivery(self.delivery.clone())
            .allow_unknown_kinds(self.allow_unknown_kinds)
            .with_newer_cluster(self.newer_cluster.clone());
        let sources = SourceMap::new();
        let files = self.definition_files.iter().map(|(name, text)| sources.add_copy(name, text).ok());
        validator.adopt_definition_files(&files.collect::<Option<Vec<_>>>()?);
        for text in &self.definitions {
            validator.add_definition(&serde_json::from_str(text).ok()?);
        }
        for text in &self.cluster_objects {
            validator.add_cluster_object(&serde_json::from_str(text).ok()?);
        }
        Some(validator)
    }
}

impl PackedObjects {
    pub fn pack(objects: &Objects, sources: &SourceMap) -> PackedObjects {
        let mut table = FileTable::new(sources);
        let mut pack_all =
            |all: &[Object]| all.iter().map(|object| PackedObject::pack(object, &mut table)).collect();
        let items = pack_all(&objects.items);
        let secret_inputs = pack_all(&objects.secret_inputs);
        let observed = pack_all(&objects.observed);
        let program =
            objects.program.iter().map(|(path, file)| (path.clone(), table.index_of(file))).collect();
        let files = table.files.iter().map(|file| (file.name().to_owned(), file.text().to_owned())).collect();
        PackedObjects {
            files,
            items,
            schemas: PackedSchemas::pack(&objects.schemas),
            program,
            secret_inputs,
            observed,
            policies: objects.policies.clone(),
        }
    }

    /// Adds the files to `sources`, and gives objects that point into them. Nothing if any is malformed.
    pub fn unpack(self, sources: &SourceMap) -> Option<Objects> {
        self.unpack_with(sources, None)
    }

    /// As [`PackedObjects::unpack`]. The objects ask `traces` where their values came from.
    pub fn unpack_with(self, sources: &SourceMap, traces: Option<&Rc<LaterTraces>>) -> Option<Objects> {
        let copies = self.files.iter().map(|(name, text)| sources.add_copy(name, text).ok());
        let files: Vec<_> = copies.collect::<Option<_>>()?;
        if let Some(traces) = traces {
            traces.files.replace(files.clone());
        }
        let unpack_all = |all: Vec<PackedObject>, traces: Option<&Rc<LaterTraces>>| {
            let unpack = |(position, object): (usize, PackedObject)| {
                object.unpack(&files, traces.map(|traces| (Rc::clone(traces), position)))
            };
            all.into_iter().enumerate().map(unpack).collect::<Option<_>>()
        };
        let program =
            self.program.into_iter().map(|(path, index)| Some((path, Arc::clone(files.get(index)?))));
        Some(Objects {
            items: unpack_all(self.items, traces)?,
            schemas: self.schemas.unpack()?,
            program: program.collect::<Option<_>>()?,
            secret_inputs: unpack_all(self.secret_inputs, None)?,
            observed: unpack_all(self.observed, None)?,
            policies: self.policies,
        })
    }
}

impl PackedObject {
    fn pack(object: &Object, table: &mut FileTable) -> PackedObject {
        let mut places = Vec::new();
        let mut waiting = vec![(FieldPath::default(), &object.data, Span::NONE)];
        while let Some((path, value, parent)) = waiting.pop() {
            let place = object.place_of(&path);
            let child = |step: Step, value| (path.clone().join(step), value, place);
            match value {
                Json::Object(fields) => {
                    waiting.extend(fields.iter().map(|(key, field)| child(Step::Key(key.clone()), field)))
                }
                Json::Array(items) => waiting
                    .extend(items.iter().enumerate().map(|(index, item)| child(Step::Index(index), item))),
                _ => {}
            }
            if place != parent {
                places.push((path, table.at(place)));
            }
        }
        let unchecked =
            object.unchecked.iter().map(|part| (part.path.clone(), part.reason.clone())).collect();
        PackedObject { data: object.data.to_string(), alias: object.alias.clone(), unchecked, places }
    }

    fn unpack(self, files: &[Arc<SourceFile>], traces: Option<(Rc<LaterTraces>, usize)>) -> Option<Object> {
        let places =
            self.places.into_iter().map(|(path, at)| Some((path.steps().to_vec(), span_in(files, at)?)));
        let origins = Received { places: places.collect::<Option<_>>()?, traces };
        let mut object = Object::with_origins(serde_json::from_str(&self.data).ok()?, origins);
        object.alias = self.alias;
        object.unchecked =
            self.unchecked.into_iter().map(|(path, reason)| Unchecked { path, reason }).collect();
        Some(object)
    }
}
