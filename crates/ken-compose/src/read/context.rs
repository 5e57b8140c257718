//! The context with which a pipeline starts.

use std::collections::BTreeMap;
use std::rc::Rc;

use ken_object::Object;
use ken_source::{Diagnostic, FieldPath, Span};
use serde_json::Value as Json;

use crate::ContextPart;
use crate::codes::BAD_COMPOSE_INPUT;
use crate::names::RENDER_API;
use ken_object::json::{path, set};

/// The first context of a pipeline, with the place of each key.
#[derive(Default)]
pub struct Context {
    /// Null while it has no key.
    pub data: Json,
    /// For each key, the document with its value, and the way to that.
    origins: BTreeMap<String, (Rc<Object>, FieldPath)>,
}

impl Context {
    /// Adds the keys of `part`. A key that is already there gets the new value.
    pub fn add(&mut self, part: &ContextPart) -> Result<(), Box<Diagnostic>> {
        let documents = ken_object::read::documents(&part.text, ken_yaml::Dialect::KUBERNETES_DATA)?;
        let wrong = |message: &str, place| Diagnostic::error(BAD_COMPOSE_INPUT, message).at(place, "");
        if let (Some(_), [_, second, ..]) = (&part.key, &documents[..]) {
            return Err(
                wrong("a key of the context takes one value, and this is a second", second.span).into()
            );
        }
        if let (Some(key), []) = (&part.key, &documents[..]) {
            set(&mut self.data, &[key], Json::Null);
        }
        for document in &documents {
            let object = Rc::new(ken_object::read::data(document));
            let is_printed = object.data["apiVersion"] == RENDER_API && object.data["kind"] == "Context";
            let (map, way) = if is_printed {
                (&object.data["fields"], path(["fields"]))
            } else {
                (&object.data, path([]))
            };
            let values = match (&part.key, map) {
                (Some(key), _) => vec![(key, &object.data, path([]))],
                (None, Json::Object(map)) => {
                    map.iter().map(|(key, value)| (key, value, way.clone().join(key.as_str()))).collect()
                }
                (None, _) => {
                    let error = wrong("the context is a map of keys to values", document.span);
                    return Err(error
                        .hint("to give one key this value, write --context-files KEY=FILE")
                        .into());
                }
            };
            for (key, value, way) in values {
                set(&mut self.data, &[key], value.clone());
                self.origins.insert(key.clone(), (Rc::clone(&object), way));
            }
        }
        Ok(())
    }

    pub fn place_of(&self, key: &str, field: &[ken_source::Step]) -> Span {
        let Some((object, way)) = self.origins.get(key) else { return Span::NONE };
        object.place_of(&way.steps().iter().chain(field).cloned().collect())
    }
}
