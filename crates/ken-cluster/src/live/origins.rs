//! Leads from the fields of an object as the server would store it back to the lines that set them.

use ken_object::Object;
use ken_object::json::{list, type_of};
use ken_review::live::counterpart;
use ken_source::{FieldPath, Step};
use ken_validate::{SchemaCursor, Validator};
use serde_json::Value as Json;

/// `stored`, with the origins of the object `written` that it was made from.
pub fn traced(stored: Json, written: &Object, schemas: &Validator) -> Object {
    let copy = stored.clone();
    let origin = written.clone();
    let schemas = schemas.clone();
    let mut object = Object::new(stored, move |path| {
        let schema = schemas.schema(origin.api_version(), origin.kind());
        origin.place_of(&written_path(path, &copy, &origin.data, schema))
    });
    object.alias.clone_from(&written.alias);
    object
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
