//! Names the objects that break an invariant, and the lines that made them so.

mod reads;

use ken_object::{Excerpts, Object, Secrets};
use ken_source::{Diagnostic, FieldPath, Label, SourceMap, Span};
use serde_json::Value as Json;

use self::reads::fields_read;
use crate::{Finding, codes};

/// Objects after these are only named.
pub const MOST_EXPLAINED: usize = 5;
const MOST_NAMED: usize = 100;

/// The finding for an invariant whose faults are `broken`, each with the object that it was called with.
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
    let excerpts = Excerpts::new(secrets, sources);
    let faults = broken.into_iter().map(|(object, fault)| {
        let mut fault = about(object, fault, sources);
        secrets.mask_diagnostic(&mut fault);
        fault.hide_excerpts |= object.is_some_and(|object| object.kind() == "Secret");
        fault.hide_excerpts |= fault.labels.iter().any(|label| excerpts.holds_secret(label.span));
        fault
    });
    Finding { detail, ..Finding::failed(faults) }
}

/// Puts the object and its source before the rule that it breaks.
fn about(object: Option<&Object>, mut fault: Diagnostic, sources: &SourceMap) -> Diagnostic {
    if fault.code == ken_eval::codes::ASSERT_FAILED {
        fault.code = codes::INVARIANT_BROKEN;
    }
    if let Some(object) = object {
        let title = title(object);
        let fields = fields_read(fault.span(), sources).into_iter();
        let mut fields = fields.filter(|path| object.at(path).is_some());
        let (span, message) = match fields.next() {
            Some(path) => (object.place_of(&path), format!("`{path}` of {title} is set here")),
            None => (origin(object), format!("{title} is made here")),
        };
        if !span.is_none() {
            fault.labels.insert(0, Label { span, message });
        }
        if object.place() != span && !object.place().is_none() {
            fault.trace.push(Label { span: object.place(), message: "its name".to_owned() });
        }
        fault.message = format!("{title}: {}", fault.message);
    }
    fault
}

/// Names often come from one helper for all objects, so the kind is nearer to where an object is made.
fn origin(object: &Object) -> Span {
    object.place_of(&FieldPath::from_iter(["kind"]))
}

/// A resource that a composition makes has no name yet, but one within the composition.
fn title(object: &Object) -> String {
    let mut identity = object.identity();
    let metadata = &object.data["metadata"];
    let others =
        [&metadata["annotations"]["crossplane.io/composition-resource-name"], &metadata["generateName"]];
    if identity.name.is_empty() {
        identity.name = others.into_iter().find_map(Json::as_str).unwrap_or("without a name");
    }
    identity.to_string()
}
