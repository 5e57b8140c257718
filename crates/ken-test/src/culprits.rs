//! Names the objects that break an invariant, and the lines that made them so.

use ken_object::{Object, Secrets};
use ken_source::{Diagnostic, FieldPath, Label, SourceMap, Span};
use serde_json::Value as Json;

use crate::{Finding, codes};

/// Objects after these are only named.
pub const MOST_EXPLAINED: usize = 5;
const MOST_NAMED: usize = 100;

pub fn tell(
    mut broken: Vec<(Option<&Object>, Diagnostic)>,
    secrets: &Secrets,
    sources: &SourceMap,
) -> Finding {
    let others = broken.split_off(broken.len().min(MOST_EXPLAINED));
    let mut detail = String::new();
    for object in others.iter().take(MOST_NAMED).filter_map(|(object, _)| *object) {
        let place = sources.locate(origin(object).start);
        let place = place.map(|place| format!(" ({}:{})", place.file, place.line)).unwrap_or_default();
        detail += &format!("also broken by {}{place}\n", title(object));
    }
    if others.len() > MOST_NAMED {
        detail += &format!("and by {} more\n", others.len() - MOST_NAMED);
    }
    let faults = broken.into_iter().map(|(object, fault)| about(object, fault, secrets, sources));
    Finding { detail, ..Finding::failed(faults) }
}

/// Puts the object and its source before the rule that it breaks.
fn about(
    object: Option<&Object>,
    mut fault: Diagnostic,
    secrets: &Secrets,
    sources: &SourceMap,
) -> Diagnostic {
    if fault.code == ken_eval::codes::ASSERT_FAILED {
        fault.code = codes::INVARIANT_BROKEN;
    }
    if let Some(object) = object {
        let (title, made) = (title(object), origin(object));
        let fields = fields_read(&sources.snippet(fault.span())).into_iter();
        let mut fields = fields.filter(|path| object.at(path).is_some());
        let (span, message) = match fields.next() {
            Some(path) => (object.place_of(&path), format!("`{path}` of {title} is set here")),
            None => (made, format!("{title} is made here")),
        };
        if !span.is_none() {
            fault.labels.insert(0, Label { span, message });
        }
        if object.place() != span && !object.place().is_none() {
            fault.trace.push(Label { span: object.place(), message: "its name".to_owned() });
        }
        fault.message = format!("{title}: {}", fault.message);
        fault.hide_excerpts |= object.identity().kind == "Secret";
    }
    fault.hide_excerpts |=
        fault.labels.iter().any(|it| secrets.excerpt(it.span, sources, |_| true).is_none());
    let texts = [&mut fault.message].into_iter().chain(&mut fault.found).chain(&mut fault.expected);
    texts.chain(&mut fault.hints).for_each(|text| *text = secrets.scrub_words(text));
    fault
}

/// The fields that `source` reads of the object, other than those that say which object it is.
fn fields_read(source: &str) -> Vec<FieldPath> {
    let chains = source.split(|it: char| !it.is_alphanumeric() && !"_.?$".contains(it));
    let chains =
        chains.filter_map(|chain| Some(chain.replace(['?', '$'], "").strip_prefix("object.")?.to_owned()));
    let telling =
        chains.filter(|it| !["apiVersion", "kind", "metadata.name", "metadata.namespace"].contains(&&**it));
    telling.map(|chain| chain.split('.').collect()).collect()
}

/// Names often come from one helper for all objects, so the kind is nearer to where an object is made.
fn origin(object: &Object) -> Span {
    object.place_of(&FieldPath::from_iter(["kind"]))
}

/// A resource that a composition makes has no name yet, but one within the composition.
fn title(object: &Object) -> String {
    let (mut identity, metadata) = (object.identity(), &object.data["metadata"]);
    let others =
        [&metadata["annotations"]["crossplane.io/composition-resource-name"], &metadata["generateName"]];
    if identity.name.is_empty() {
        identity.name = others.into_iter().find_map(Json::as_str).unwrap_or("without a name");
    }
    identity.to_string()
}
