//! An object that breaks an invariant, and the line that made it so.

use ken_object::{Excerpts, Identity, Object, Secrets, json};
use ken_source::{Diagnostic, FieldPath, Label, Span};

/// One failed call of an invariant.
pub struct Breach {
    /// The position of the object at fault. An invariant that takes only `objects` may have none.
    pub object: Option<usize>,
    /// The field at fault, if one was found.
    pub field: Option<FieldPath>,
    /// The error, which points at the invariant.
    pub fault: Diagnostic,
}

impl Breach {
    /// The fault without any secret, pointing first at the source of the object.
    pub fn placed(self, objects: &[Object], secrets: &Secrets, excerpts: &Excerpts) -> Diagnostic {
        let Breach { object, field, mut fault } = self;
        if let Some(object) = object.and_then(|position| objects.get(position)) {
            let title = identity(object);
            let (span, message) = match field {
                Some(path) => (object.place_of(&path), format!("`{path}` of {title} is set here")),
                None => (origin(object), format!("{title} is made here")),
            };
            if !span.is_none() {
                fault.labels.insert(0, Label { span, message });
            }
            if object.place() != span && !object.place().is_none() {
                fault.trace.push(Label { span: object.place(), message: "its name".to_owned() });
            }
            fault.hide_excerpts |= object.kind() == "Secret";
        }
        secrets.mask_diagnostic(&mut fault);
        fault.hide_excerpts |= fault.labels.iter().any(|label| excerpts.holds_secret(label.span));
        fault
    }
}

/// Where `object` is made. This is the place of its `kind`, since names often come from one helper for all objects.
pub fn origin(object: &Object) -> Span {
    object.place_of(&["kind"].into())
}

/// What messages and waivers call `object`. A resource that a composition makes has no name yet, but one within
/// the composition.
pub fn identity(object: &Object) -> Identity<'_> {
    let identity = object.identity();
    let names = [
        identity.name,
        json::annotation(&object.data, "crossplane.io/composition-resource-name"),
        json::meta(&object.data, "generateName"),
    ];
    Identity { name: names.into_iter().find(|name| !name.is_empty()).unwrap_or("without a name"), ..identity }
}
