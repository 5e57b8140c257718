use std::fmt;
use std::rc::Rc;

use ken_eval::output::{Document, Filter};
use ken_eval::value::{Dict, Entry, Value};
use ken_source::{Diagnostic, Span};
use ken_validate::{FieldPath, Step};

/// A dict in the output that is meant as a Kubernetes object.
#[derive(Clone)]
pub struct Object {
    pub dict: Rc<Dict>,
    pub filter: Filter,
    /// The way to it in the output, as in `items[2]`.
    pub route: FieldPath,
    /// Where the nearest variable, key or call that holds it was written.
    pub holder: Span,
}

/// What the API server tells objects apart by. The version is no part of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Identity<'a> {
    pub group: &'a str,
    pub kind: &'a str,
    pub namespace: &'a str,
    pub name: &'a str,
}

impl<'a> Identity<'a> {
    /// Whatever is missing is empty.
    pub fn of(dict: &'a Dict) -> Identity<'a> {
        let metadata = |key| dict.get("metadata").and_then(Value::as_dict).map_or("", |it| text(it, key));
        Identity {
            group: text(dict, "apiVersion").rsplit_once('/').map_or("", |(group, _)| group),
            kind: text(dict, "kind"),
            namespace: metadata("namespace"),
            name: metadata("name"),
        }
    }
}

impl fmt::Display for Identity<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(if self.kind.is_empty() { "the object" } else { self.kind })?;
        match (self.namespace, self.name) {
            (_, "") => Ok(()),
            ("", name) => write!(formatter, " `{name}`"),
            (namespace, name) => write!(formatter, " `{namespace}/{name}`"),
        }
    }
}

pub fn text<'a>(dict: &'a Dict, key: &str) -> &'a str {
    dict.get(key).and_then(Value::as_str).unwrap_or("")
}

/// Where an entry was set, or else `otherwise`.
pub fn origin_or(entry: &Entry, otherwise: Span) -> Span {
    Some(entry.origin.span()).filter(|span| !span.is_none()).unwrap_or(otherwise)
}

/// Where the deepest part of `path` that exists in `document` was set.
pub fn place_of(document: &Document, path: &FieldPath) -> Span {
    let (mut value, mut place) = (&document.value, document.span);
    for step in path.steps() {
        match (step, value) {
            (Step::Key(key), Value::Dict(dict)) => {
                match dict.entry(key).filter(|it| document.filter.shows(it)) {
                    Some(entry) => (value, place) = (&entry.value, origin_or(entry, place)),
                    None => break,
                }
            }
            (Step::Index(index), Value::List(list)) => {
                let mut shown = list.iter().filter(|item| document.filter.shows_value(item));
                let Some(item) = shown.nth(*index) else { break };
                // An item has no origin of its own, but its first field is close to it.
                let first =
                    item.as_dict().and_then(|it| it.entries().iter().find(|it| document.filter.shows(it)));
                (value, place) = (item, first.map_or(place, |entry| origin_or(entry, place)));
            }
            _ => break,
        }
    }
    place
}

impl Object {
    pub fn identity(&self) -> Identity<'_> {
        Identity::of(&self.dict)
    }

    pub fn document(&self) -> Document {
        Document { value: Value::Dict(Rc::clone(&self.dict)), filter: self.filter, span: self.holder }
    }

    /// Where the object got its name, or as near to that as is known.
    pub fn place(&self) -> Span {
        self.place_of(&FieldPath::from_iter(["metadata", "name"]))
    }

    /// Where the deepest part of `path` that exists was set.
    pub fn place_of(&self, path: &FieldPath) -> Span {
        place_of(&self.document(), path)
    }

    /// Says which object `diagnostic` is about, and how that came into the output.
    pub fn about(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        diagnostic.hide_excerpts |= self.identity().kind == "Secret";
        if !self.holder.is_none()
            && diagnostic.labels.iter().chain(&diagnostic.trace).all(|label| label.span != self.holder)
        {
            diagnostic.trace.push(ken_source::Label { span: self.holder, message: self.route_text() });
        }
        diagnostic
    }

    pub fn route_text(&self) -> String {
        match self.route.steps() {
            [] => "the output".to_owned(),
            [Step::Index(index)] => format!("item {} of the output", index + 1),
            _ => format!("`{}`", self.route),
        }
    }
}
