//! Each object must have an identity, and one of its own.

use std::collections::hash_map::Entry;

use ken_eval::value::{Dict, Value};
use ken_source::Diagnostic;
use ken_validate::catalog::Catalog;
use ken_validate::{FieldPath, KubeVersion};
use rustc_hash::FxHashMap;

use super::findings::Findings;
use super::object::{Identity, Object, text};
use crate::codes;

/// Whether an object has an apiVersion, a kind and a name. Adds a fault for each that it lacks.
pub fn is_complete<'a>(object: &'a Object, findings: &mut Findings<'a>) -> bool {
    let metadata = object.dict.get("metadata").and_then(Value::as_dict);
    let has_generated_name = metadata.is_some_and(|it| !text(it, "generateName").is_empty());
    let faults = [
        lack(object, &[], Some(&object.dict), "apiVersion"),
        lack(object, &[], Some(&object.dict), "kind"),
        lack(object, &["metadata"], metadata, "name").filter(|_| !has_generated_name),
    ];
    let is_complete = faults.iter().all(Option::is_none);
    faults.into_iter().flatten().for_each(|fault| findings.add(object, fault));
    is_complete
}

/// The fault, unless `parent`, which lies at `above` in the object, has a text under `key`.
fn lack(object: &Object, above: &[&str], parent: Option<&Dict>, key: &str) -> Option<Diagnostic> {
    let path_to = |last: &str| above.iter().copied().chain([last]).collect::<FieldPath>();
    let found = match parent.and_then(|parent| parent.get(key)) {
        Some(Value::Str(text)) if !text.is_empty() => return None,
        Some(Value::Str(_)) => Some("an empty string"),
        None | Some(Value::Undefined) => None,
        Some(other) => Some(other.type_name()),
    };
    let path = path_to(key);
    let fault = |state: &str| {
        Diagnostic::error(codes::INCOMPLETE_OBJECT, format!("`{path}` is {state}"))
            .with_path(path.to_string())
    };
    let siblings = parent.into_iter().flat_map(Dict::iter).map(|(key, _)| key.as_str());
    Some(match (found, ken_source::nearest(key, siblings)) {
        (Some(found), _) => fault("not usable")
            .at(object.place_of(&path), "")
            .with_mismatch("a string that is not empty", found),
        (None, Some(slip)) => fault("missing").at(object.place_of(&path_to(slip)), "").suggest(slip, [key]),
        (None, None) if key == "apiVersion" && text(&object.dict, "kind").is_empty() => fault("missing")
            .at(object.place(), "this looks like an object")
            .hint("set `apiVersion` and `kind`; or, if it is a helper, start its name with `_`"),
        (None, None) => fault("missing")
            .at(object.place(), "in this object")
            .hint("every object needs `apiVersion`, `kind` and `metadata.name`"),
    })
}

/// One error for each identity that several objects have.
pub fn duplicates(objects: &[&Object]) -> Vec<Diagnostic> {
    let mut seen = FxHashMap::default();
    let mut faults = Vec::new();
    for object in objects.iter().filter(|object| !object.identity().name.is_empty()) {
        match seen.entry(identity_in_cluster(object)) {
            Entry::Vacant(vacant) => drop(vacant.insert(Some(object))),
            Entry::Occupied(mut first) => {
                faults.extend(first.get_mut().take().map(|first| duplicate(first, object)))
            }
        }
    }
    faults
}

/// The API server drops the namespace of a kind that has none.
fn identity_in_cluster(object: &Object) -> Identity<'_> {
    let identity = object.identity();
    let built_in =
        || Catalog::of(KubeVersion::default()).kind(text(&object.dict, "apiVersion"), identity.kind);
    if !identity.namespace.is_empty() && built_in().is_some_and(|kind| !kind.namespaced) {
        return Identity { namespace: "", ..identity };
    }
    identity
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
