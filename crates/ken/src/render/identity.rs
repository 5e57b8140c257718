//! Each object must have an identity, and one of its own.

use std::collections::hash_map::Entry;

use ken_eval::value::{Dict, Value};
use ken_source::Diagnostic;
use ken_validate::FieldPath;
use rustc_hash::FxHashMap;

use super::object::{Object, text};
use crate::codes;

/// Whether an object has an apiVersion, a kind and a name. Adds a fault for each that it lacks.
pub fn is_complete(object: &Object, faults: &mut Vec<Diagnostic>) -> bool {
    let metadata = object.dict.get("metadata").and_then(Value::as_dict);
    let has_generated_name = metadata.is_some_and(|it| !text(it, "generateName").is_empty());
    let fields: [(&[&str], Option<&Dict>); 3] = [
        (&["apiVersion"], Some(&object.dict)),
        (&["kind"], Some(&object.dict)),
        (&["metadata", "name"], metadata),
    ];
    let before = faults.len();
    for (keys, parent) in fields {
        let key = keys[keys.len() - 1];
        let value = parent.and_then(|parent| parent.get(key)).unwrap_or(&Value::Undefined);
        if value.as_str().is_some_and(|text| !text.is_empty()) || key == "name" && has_generated_name {
            continue;
        }
        let (path, identity) = (FieldPath::from_iter(keys.iter().copied()), object.identity());
        let fault = |message: String| {
            Diagnostic::error(codes::INCOMPLETE_OBJECT, message).with_path(path.to_string())
        };
        let fault = match value {
            Value::Undefined => {
                let siblings = parent.into_iter().flat_map(Dict::iter).map(|(key, _)| key.as_str());
                let fault = fault(format!("{identity} has no `{path}`"));
                match ken_source::nearest(key, siblings) {
                    Some(slip) => {
                        let slip_path = keys[..keys.len() - 1].iter().copied().chain([slip]).collect();
                        fault.at(object.place_of(&slip_path), "").suggest(slip, [key])
                    }
                    None => fault.at(object.place(), "in this object").hint(format!("set `{path}`")),
                }
            }
            _ => fault(format!("{identity} has no usable `{path}`"))
                .at(object.place_of(&path), "")
                .with_mismatch(
                    "a string that is not empty",
                    if value.as_str().is_some() { "an empty string" } else { value.type_name() },
                ),
        };
        faults.push(object.about(fault));
    }
    faults.len() == before
}

/// One error for each identity that several objects have.
pub fn duplicates(objects: &[Object]) -> Vec<Diagnostic> {
    let mut seen = FxHashMap::default();
    let mut faults = Vec::new();
    for object in objects.iter().filter(|object| !object.identity().name.is_empty()) {
        match seen.entry(object.identity()) {
            Entry::Vacant(vacant) => drop(vacant.insert(Some(object))),
            Entry::Occupied(mut first) => {
                faults.extend(first.get_mut().take().map(|first| duplicate(first, object)))
            }
        }
    }
    faults
}

fn duplicate(first: &Object, second: &Object) -> Diagnostic {
    let message = format!("{} is in the output twice", second.identity());
    let error = Diagnostic::error(codes::DUPLICATE_OBJECT, message);
    let (first_route, second_route) = (first.route_text(), second.route_text());
    let error = if first.place() == second.place() {
        error.at(first.place(), format!("both {first_route} and {second_route} are named here"))
    } else {
        error
            .at(second.place(), format!("{second_route} is named here"))
            .at(first.place(), format!("and {first_route} here"))
    };
    let error = error.hint("one would overwrite the other in the cluster: rename one, or leave it out");
    second.about(first.about(error))
}
