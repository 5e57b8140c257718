use std::rc::Rc;

use ken::Diagnostic;
use ken_source::Span;
use ken_validate::{FieldPath, Step};
use ken_yaml::{Node, Section};
use serde_json::Value as Json;

use super::{Result, read};
use crate::Item;

#[derive(Clone)]
pub struct Resource<'a> {
    /// Always an object.
    pub data: Json,
    /// The part of the input that it descends from.
    pub original: Option<Rc<Original<'a>>>,
    /// What each program that changed it gave, oldest first.
    pub versions: Vec<Rc<Item>>,
    pub sorts_keys: bool,
}

pub struct Original<'a> {
    pub node: Node<'a>,
    /// The text that holds it and nothing else.
    pub section: Option<Section<'a>>,
}

impl<'a> Resource<'a> {
    pub fn given(node: Node<'a>, section: Option<Section<'a>>) -> Resource<'a> {
        let data = node.to_json();
        Resource {
            data,
            original: Some(Rc::new(Original { node, section })),
            versions: Vec::new(),
            sorts_keys: false,
        }
    }

    /// Where the value at `path` was first written as it is now: in the input, or in a program.
    pub fn place_of(&self, path: &FieldPath) -> Span {
        let now = at(&self.data, path);
        if let Some(original) = self.original.as_ref().filter(|it| at(&it.node.to_json(), path) == now) {
            return read::place_of(&original.node, path);
        }
        let version = self.versions.iter().find(|version| at(&version.data, path) == now);
        version.or(self.versions.last()).map_or(Span::NONE, |version| version.place_of(path))
    }
}

fn at<'j>(data: &'j Json, path: &FieldPath) -> Option<&'j Json> {
    path.steps().iter().try_fold(data, |value, step| match step {
        Step::Key(key) => value.get(key),
        Step::Index(index) => value.get(index),
    })
}

/// The `apiVersion`, kind, namespace and name. Whatever is missing is empty.
pub fn identity(data: &Json) -> [&str; 4] {
    let metadata = &data["metadata"];
    [&data["apiVersion"], &data["kind"], &metadata["namespace"], &metadata["name"]]
        .map(|field| field.as_str().unwrap_or_default())
}

/// A program that forgets `items` would otherwise replace all resources with its helper variables.
pub fn require_type(item: &Item) -> Result<()> {
    let [api_version, kind, ..] = identity(&item.data);
    if !api_version.is_empty() && !kind.is_empty() {
        return Ok(());
    }
    let missing = if api_version.is_empty() { "apiVersion" } else { "kind" };
    let error = Diagnostic::error(
        ken::codes::INCOMPLETE_OBJECT,
        format!("a resource in the output has no `{missing}`"),
    );
    Err(error.at(item.place_of(&FieldPath::default()), "").hint("list the resources in `items`").into())
}
