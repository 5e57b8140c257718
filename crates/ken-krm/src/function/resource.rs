//! A resource on its way through the programs.

use std::rc::Rc;

use ken::Diagnostic;
use ken::gate::Written;
use ken_object::{Object, read};
use ken_source::{FieldPath, Span};
use ken_yaml::{Node, Section};
use serde_json::Value as Json;

use super::Result;

/// One resource, with its place in the input and the versions that programs made of it.
#[derive(Clone)]
pub struct Resource<'a> {
    /// The current data, which is always an object.
    pub data: Json,
    /// The part of the input that it descends from, whose layout and comments it keeps.
    pub original: Option<Rc<Original<'a>>>,
    /// What each program that changed it gave, oldest first.
    pub versions: Vec<Rc<Object>>,
    pub sorts_keys: bool,
}

/// A resource as the input has it.
pub struct Original<'a> {
    pub node: Node<'a>,
    /// The text that holds it and nothing else.
    pub section: Option<Section<'a>>,
    object: Rc<Object>,
}

impl<'a> Resource<'a> {
    pub fn given(node: Node<'a>, section: Option<Section<'a>>) -> Resource<'a> {
        let object = Rc::new(read::data(&node));
        Resource {
            data: object.data.clone(),
            original: Some(Rc::new(Original { node, section, object })),
            versions: Vec::new(),
            sorts_keys: false,
        }
    }

    /// This resource as an object that holds `data`. A field's origin is where it was first written as it is now:
    /// in the input, or in a program.
    pub fn object(&self, data: Json) -> Object {
        let given = self.original.iter().map(|original| &original.object);
        let history: Vec<Rc<Object>> = given.chain(&self.versions).cloned().collect();
        let place_of = move |path: &FieldPath| {
            let now = history.last().and_then(|latest| latest.at(path));
            history
                .iter()
                .find(|version| version.at(path) == now)
                .map_or(Span::NONE, |version| version.place_of(path))
        };
        let documents = self.versions.iter().flat_map(|version| Written::documents_of(version)).cloned();
        Written::new(documents.collect()).placed_by(place_of).into_object(data)
    }
}

/// Fails if `item` lacks `apiVersion` or `kind`. A program that forgets `items` would otherwise replace all resources
/// with its helper variables.
pub fn require_type(item: &Object) -> Result<()> {
    let missing = match (item.api_version(), item.kind()) {
        ("", _) => "apiVersion",
        (_, "") => "kind",
        _ => return Ok(()),
    };
    let error = Diagnostic::error(
        ken::codes::INCOMPLETE_OBJECT,
        format!("a resource in the output has no `{missing}`"),
    );
    Err(error.at(item.place_of(&FieldPath::default()), "").hint("list the resources in `items`").into())
}
