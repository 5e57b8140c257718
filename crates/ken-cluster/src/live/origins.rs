//! Leads from the fields of an object as the server would store it back to the lines that set them.

use ken_object::json::{list, type_of};
use ken_object::{Object, Origins};
use ken_review::live::counterpart;
use ken_source::provenance::Traced;
use ken_source::{FieldPath, Span, Step};
use ken_validate::{SchemaCursor, Validator};
use serde_json::Value as Json;

/// `stored`, with the origins of the object `written` that it was made from.
pub fn traced(stored: Json, written: &Object, schemas: &Validator) -> Object {
    let origins = AsWritten { stored: stored.clone(), written: written.clone(), schemas: schemas.clone() };
    let mut object = Object::with_origins(stored, origins);
    object.alias.clone_from(&written.alias);
    object
}

struct AsWritten {
    stored: Json,
    written: Object,
    schemas: Validator,
}

impl AsWritten {
    fn path(&self, stored_path: &FieldPath) -> FieldPath {
        let schema = self.schemas.schema(self.written.api_version(), self.written.kind());
        written_path(stored_path, &self.stored, &self.written.data, schema)
    }
}

impl Origins for AsWritten {
    fn place_of(&self, path: &FieldPath) -> Span {
        self.written.place_of(&self.path(path))
    }

    fn trace(&self, path: &FieldPath) -> Option<Traced> {
        let written = self.path(path);
        // An item that only the server has came from no line.
        if written.steps().len() == path.steps().len() { self.written.trace(&written) } else { None }
    }
}

/// As much of `path`, which leads into `stored`, as `written` has. Others may have added items to a list.
fn written_path(
    path: &FieldPath,
    mut stored: &Json,
    mut written: &Json,
    mut schema: SchemaCursor,
) -> FieldPath {
    if let [Step::Key(first), Step::Key(key)] = path.steps()
        && first == "data"
        && type_of(written) == ("v1", "Secret")
        && written["stringData"].get(key).is_some()
    {
        return ["stringData", key].into();
    }
    let mut steps = Vec::new();
    for step in path.steps() {
        match step {
            Step::Key(key) => {
                (stored, written, schema) = (&stored[key], &written[key], schema.field(key));
                steps.push(step.clone());
            }
            Step::Index(position) => {
                let Some(found) = counterpart(&stored[position], *position, list(written), schema) else {
                    break;
                };
                (stored, written, schema) = (&stored[position], &written[found], schema.item());
                steps.push(Step::Index(found));
            }
            Step::Each => break,
        }
    }
    FieldPath(steps)
}
