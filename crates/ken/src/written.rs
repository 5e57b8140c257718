//! The origins of objects that a program made: the values that they were written from.

use std::rc::Rc;

use ken_eval::output::Document;
use ken_eval::value::{Dict, Entry, Value};
use ken_object::{Identity, Object, Origins};
use ken_source::provenance::Traced;
use ken_source::{FieldPath, Label, Span, Step};
use serde_json::Value as Json;

use crate::rerun::Rerun;

/// The values behind an object. They know more than its data does: where each field was set, and what was left
/// out or formatted on the way.
pub struct Written {
    /// Oldest first. An object has several if a later one patched it.
    documents: Vec<Document>,
    /// The way to the object in the program's output, as in `items[2]`.
    route: Option<Rc<FieldPath>>,
    /// Answers for places, where a host knows better than the documents alone.
    places: Option<Box<dyn Origins>>,
    /// The render that made it, and its position in the output.
    run: Option<(Rc<Rerun>, usize)>,
}

impl Written {
    pub fn new(documents: Vec<Document>) -> Written {
        Written { documents, route: None, places: None, run: None }
    }

    pub(crate) fn at_route(self, route: &Rc<FieldPath>) -> Written {
        Written { route: Some(Rc::clone(route)), ..self }
    }

    pub(crate) fn in_run(self, run: &Rc<Rerun>, position: usize) -> Written {
        Written { run: Some((Rc::clone(run), position)), ..self }
    }

    pub fn placed_by(self, places: impl Origins) -> Written {
        Written { places: Some(Box::new(places)), ..self }
    }

    pub fn into_object(self, data: Json) -> Object {
        Object::with_origins(data, self)
    }

    /// The values that `object` was written from. An object from a file has none.
    pub fn documents_of(object: &Object) -> &[Document] {
        object.origins::<Written>().map_or(&[], |written| &written.documents)
    }

    /// The history of the whole of `object`, or why its render could not be traced.
    pub(crate) fn traced(object: &Object) -> ken_eval::Result<Option<Traced>> {
        let run = object.origins::<Written>().and_then(|written| written.run.as_ref());
        run.map_or(Ok(None), |(run, position)| run.object(*position))
    }

    pub(crate) fn route_of(object: &Object) -> Option<&Rc<FieldPath>> {
        object.origins::<Written>()?.route.as_ref()
    }

    /// The variable, key or call that put `object` into the output.
    pub(crate) fn holder_of(object: &Object) -> Option<Label> {
        let route = Written::route_of(object)?;
        let span = Written::documents_of(object).first()?.span;
        if span.is_none() { None } else { Some(Label { span, message: describe_route(route) }) }
    }
}

impl Origins for Written {
    fn place_of(&self, path: &FieldPath) -> Span {
        if let Some(places) = &self.places {
            return places.place_of(path);
        }
        let document = match self.documents.as_slice() {
            [only] => Some(only),
            several => several.iter().rfind(|document| has_field(document, path)).or(several.last()),
        };
        document.map_or(Span::NONE, |document| place_of(document, path))
    }

    fn trace(&self, path: &FieldPath) -> Option<Traced> {
        if let Some(places) = &self.places {
            return places.trace(path);
        }
        let (run, position) = self.run.as_ref()?;
        run.object(*position).ok()??.follow(path.steps())
    }
}

/// What a message calls the part of a program's output that `route` leads to.
pub(crate) fn describe_route(route: &FieldPath) -> String {
    match route.steps() {
        [] => "the output".to_owned(),
        [Step::Index(index)] => format!("item {} of the output", index + 1),
        _ => format!("`{route}`"),
    }
}

/// The values that `path` passes in the written form of `document`, as far as they exist. A field's has its entry.
pub(crate) fn values_along<'d>(
    document: &'d Document,
    path: &FieldPath,
) -> impl Iterator<Item = (&'d Value, Option<&'d Entry>)> {
    let filter = document.filter.inside_dict();
    path.steps().iter().scan(&document.value, move |value, step| {
        let (inner, entry) = match step {
            Step::Key(key) => {
                let entry = value.as_dict()?.entry(key).filter(|entry| filter.shows(entry))?;
                (&entry.value, Some(entry))
            }
            Step::Index(index) => {
                (value.as_list()?.iter().filter(|item| filter.shows_value(item)).nth(*index)?, None)
            }
            Step::Each => return None,
        };
        *value = inner;
        Some((inner, entry))
    })
}

/// Whether `document` has a value at `path`.
pub fn has_field(document: &Document, path: &FieldPath) -> bool {
    values_along(document, path).count() == path.steps().len()
}

/// Where the deepest part of `path` that exists in `document` was set.
pub fn place_of(document: &Document, path: &FieldPath) -> Span {
    let mut place = document.span;
    for (value, entry) in values_along(document, path) {
        // An item has no origin of its own, but its first field is close to it.
        let first_field = || value.as_dict()?.entries().iter().find(|entry| document.filter.shows(entry));
        if let Some(entry) = entry.or_else(first_field) {
            place = origin_or(entry, place);
        }
    }
    place
}

/// Where an entry was set, or else `otherwise`.
pub(crate) fn origin_or(entry: &Entry, otherwise: Span) -> Span {
    let origin = entry.origin.span();
    if origin.is_none() { otherwise } else { origin }
}

/// The text under `key`, or the empty string.
pub(crate) fn text<'a>(dict: &'a Dict, key: &str) -> &'a str {
    dict.get(key).and_then(Value::as_str).unwrap_or("")
}

/// A text in the `metadata` of `dict`, or the empty string.
pub(crate) fn meta<'a>(dict: &'a Dict, key: &str) -> &'a str {
    dict.get("metadata").and_then(Value::as_dict).map_or("", |metadata| text(metadata, key))
}

/// What a value that is not yet an [`Object`] says of itself.
pub(crate) fn identity(dict: &Dict) -> Identity<'_> {
    Identity::new(text(dict, "apiVersion"), text(dict, "kind"), meta(dict, "namespace"), meta(dict, "name"))
}
