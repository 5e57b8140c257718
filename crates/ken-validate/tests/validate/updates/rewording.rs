//! Changes that may say the same in other words. Each gives the object, and a description unless nothing fits.

use ken_object::json::{entries, list};
use ken_validate::Validator;
use serde_json::Value;

use crate::mutation::mutator::{Mutator, set};

/// Adds the JSON Pointer of `value`, and of each of its parts, to `found`.
fn pointers(value: &Value, pointer: String, found: &mut Vec<String>) {
    for (index, item) in list(value).iter().enumerate() {
        pointers(item, format!("{pointer}/{index}"), found);
    }
    for (key, item) in entries(value) {
        pointers(item, format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1")), found);
    }
    found.push(pointer);
}

fn pick_place(root: &Value, mutator: &mut Mutator, fits: impl Fn(&str, &Value) -> bool) -> Option<String> {
    let mut places = Vec::new();
    pointers(root, String::new(), &mut places);
    places.retain(|pointer| fits(pointer, root.pointer(pointer).unwrap()));
    (!places.is_empty()).then(|| mutator.pick(&places))
}

/// Lets the first two items of a list change places.
pub fn swap_items(object: &Value, mutator: &mut Mutator) -> (Value, Vec<String>) {
    let mut object = object.clone();
    let Some(pointer) = pick_place(&object, mutator, |_, value| list(value).len() > 1) else {
        return (object, Vec::new());
    };
    object.pointer_mut(&pointer).unwrap().as_array_mut().unwrap().swap(0, 1);
    (object, vec![format!("{pointer} reordered")])
}

/// Writes a part of the object as the server would store it.
pub fn write_out_default(
    object: &Value,
    validator: &Validator,
    mutator: &mut Mutator,
) -> (Value, Vec<String>) {
    let stored = validator.stored(object);
    let is_new = |pointer: &str, value: &Value| {
        let parent = pointer.rsplit_once('/').and_then(|(parent, _)| object.pointer(parent));
        parent.is_some_and(Value::is_object) && object.pointer(pointer) != Some(value)
    };
    let Some(pointer) = pick_place(&stored, mutator, is_new) else { return (object.clone(), Vec::new()) };
    let mut object = object.clone();
    set(&mut object, &pointer, stored.pointer(&pointer).cloned());
    (object, vec![format!("{pointer} written out")])
}
