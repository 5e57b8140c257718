use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use ken_source::{SourceFile, Span};
use ken_validate::{FieldPath, Validator};
use serde_json::Value as Json;

/// The objects of one render, or of some YAML files.
#[derive(Default)]
pub struct Objects {
    /// In the order of the output.
    pub items: Vec<Object>,
    /// Knows the release of Kubernetes, and every CRD that was given or found.
    pub schemas: Validator,
    /// The KCL files behind a render, by their virtual paths.
    pub program: BTreeMap<String, Arc<SourceFile>>,
    /// Secrets that went into the objects, and are not among them.
    pub secret_inputs: Vec<Object>,
}

/// One Kubernetes object, and where its fields were set.
pub struct Object {
    /// With secret values in it: show only what [`Secrets::mask`](crate::Secrets::mask) makes of it.
    pub data: Json,
    /// What stands for its name where that does not tell it apart, as `OWNER/KEY`.
    pub alias: Option<String>,
    origins: Box<dyn Fn(&FieldPath) -> Span>,
}

/// What the API server tells objects apart by. Whatever is missing is empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Identity<'a> {
    pub group: &'a str,
    pub kind: &'a str,
    pub namespace: &'a str,
    pub name: &'a str,
}

impl Object {
    /// `origins` answers [`Object::place_of`].
    pub fn new(data: Json, origins: impl Fn(&FieldPath) -> Span + 'static) -> Object {
        Object { data, alias: None, origins: Box::new(origins) }
    }

    pub fn api_version(&self) -> &str {
        text(&self.data["apiVersion"])
    }

    pub fn identity(&self) -> Identity<'_> {
        let metadata = &self.data["metadata"];
        Identity {
            group: self.api_version().rsplit_once('/').map_or("", |(group, _)| group),
            kind: text(&self.data["kind"]),
            namespace: text(&metadata["namespace"]),
            name: self.alias.as_deref().unwrap_or(text(&metadata["name"])),
        }
    }

    /// Where the deepest part of `path` that exists was set. It may be [`Span::NONE`].
    pub fn place_of(&self, path: &FieldPath) -> Span {
        (self.origins)(path)
    }

    /// Where the object got its name.
    pub fn place(&self) -> Span {
        self.place_of(&FieldPath::from_iter(["metadata", "name"]))
    }
}

/// As in `Deployment shop/web`.
impl fmt::Display for Identity<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace {
            "" => write!(formatter, "{} {}", self.kind, self.name),
            namespace => write!(formatter, "{} {namespace}/{}", self.kind, self.name),
        }
    }
}

pub(crate) fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_default()
}

pub(crate) fn list(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}
