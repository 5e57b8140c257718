//! The CompositionTests and OperationTests of an Upbound project: objects that say what to render, and what the
//! output must hold.

use ken_object::json::{self, entries, list, path, type_of};
use ken_object::{Object, Secrets};
use ken_source::{Diagnostic, FieldPath};
use serde_json::Value as Json;

use crate::codes::{BAD_CASE, CASE_FAILED};
use crate::parts::{RESOURCE_NAME, differences};

/// The kinds of the tests.
pub const KINDS: [&str; 2] = ["CompositionTest", "OperationTest"];

/// What a test gives to its pipeline.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Input {
    /// An XR, or an Operation.
    Subject,
    Composition,
    Definition,
    Observed,
    Required,
    Credentials,
}

/// The fields that hold one object or a list of them.
pub const INLINE_FIELDS: [(&str, Input); 8] = [
    ("xr", Input::Subject),
    ("operation", Input::Subject),
    ("composition", Input::Composition),
    ("xrd", Input::Definition),
    ("observedResources", Input::Observed),
    ("extraResources", Input::Required),
    ("requiredResources", Input::Required),
    ("watchedResource", Input::Required),
];

/// The fields that name a file, from the project's root.
pub const PATH_FIELDS: [(&str, Input); 7] = [
    ("xrPath", Input::Subject),
    ("operationPath", Input::Subject),
    ("compositionPath", Input::Composition),
    ("xrdPath", Input::Definition),
    ("requiredResourcesPath", Input::Required),
    ("watchedResourcePath", Input::Required),
    ("functionCredentialsPath", Input::Credentials),
];

const ASSERTIONS: &str = "assertResources";
const OTHER_FIELDS: [&str; 4] = [ASSERTIONS, "context", "timeoutSeconds", "validate"];
const MOST_DIFFERENCES: usize = 10;

/// Whether `object` is a test of one of the [`KINDS`].
pub fn is_test(object: &Object) -> bool {
    json::group(&object.data) == "meta.dev.upbound.io" && KINDS.contains(&object.kind())
}

/// What is wrong with the test itself. A misspelt field would leave it with nothing to assert.
pub fn faults(test: &Object) -> Vec<Diagnostic> {
    let spec = &test.data["spec"];
    let fault = |key: &str, message: String| {
        Diagnostic::error(BAD_CASE, message).at(test.place_of(&path(["spec", key])), "")
    };
    let known = || INLINE_FIELDS.iter().chain(&PATH_FIELDS).map(|(key, _)| *key).chain(OTHER_FIELDS);
    let mut faults = Vec::new();
    for (key, _) in entries(spec).filter(|(key, _)| !known().any(|known| known == *key)) {
        faults.push(fault(key, format!("a {} has no field `{key}`", test.kind())).suggest(key, known()));
    }
    for key in ["xr", "xrd", "composition", "operation"] {
        if !spec[key].is_null() && !json::text(&spec[format!("{key}Path")]).is_empty() {
            faults.push(fault(key, format!("a test has `{key}` or `{key}Path`, and not both")));
        }
    }
    if !spec[ASSERTIONS].is_null() && !spec[ASSERTIONS].is_array() {
        faults.push(fault(ASSERTIONS, format!("`{ASSERTIONS}` must be a list")));
    }
    faults
}

/// How the `rendered` objects fall short of what `test` asserts.
///
/// An assertion is about the objects that have its type, and its name and annotations if it gives any. One of them
/// must have all its fields. Lists must be of one length, and are compared item by item.
pub fn unmet_assertions(test: &Object, rendered: &[Object]) -> Vec<Diagnostic> {
    let secrets = Secrets::of(rendered.iter().chain([test]));
    let mut errors = Vec::new();
    for (index, expected) in list(&test.data["spec"][ASSERTIONS]).iter().enumerate() {
        let way = path(["spec", ASSERTIONS]).join(index);
        let candidates = rendered.iter().filter(|object| is_about(expected, &object.data));
        let compared = candidates.map(|object| {
            let mut found = Vec::new();
            differences(expected, &object.data, FieldPath::default(), &mut found);
            (object, found)
        });
        let Some((nearest, differences)) = compared.min_by_key(|(_, differences)| differences.len()) else {
            errors.push(not_rendered(expected, rendered).at(test.place_of(&way.join("metadata")), ""));
            continue;
        };
        for field in differences.into_iter().take(MOST_DIFFERENCES) {
            let written: FieldPath = way.steps().iter().chain(field.steps()).cloned().collect();
            let mut error =
                [differs(expected, nearest, &field, &secrets).at(test.place_of(&written), "asserted here")];
            Secrets::protect(nearest, &mut error);
            Secrets::protect(&Object::without_origins(expected.clone()), &mut error);
            errors.extend(error);
        }
    }
    errors.iter_mut().for_each(|error| secrets.mask_diagnostic(error));
    errors
}

fn is_about(expected: &Json, found: &Json) -> bool {
    type_of(expected) == type_of(found)
        && ["", json::name(found)].contains(&json::name(expected))
        && entries(&expected["metadata"]["annotations"])
            .all(|(key, value)| found["metadata"]["annotations"][key] == *value)
}

fn differs(expected: &Json, found: &Object, field: &FieldPath, secrets: &Secrets) -> Diagnostic {
    let show = |data: &Json| match secrets.mask_at(data, field) {
        Json::Null => "nothing".to_owned(),
        Json::Array(items) => format!("a list of {}", items.len()),
        Json::Object(_) => "an object".to_owned(),
        scalar => scalar.to_string(),
    };
    let error =
        Diagnostic::error(CASE_FAILED, format!("{}: `{field}` is not as asserted", subject(&found.data)))
            .with_mismatch(show(expected), show(&found.data))
            .with_path(field.clone());
    if field.to_string().contains('(') {
        error.hint("ken compares values, and runs no JMESPath expressions")
    } else {
        error
    }
}

fn not_rendered(expected: &Json, rendered: &[Object]) -> Diagnostic {
    let error = Diagnostic::error(CASE_FAILED, format!("{} is not rendered", subject(expected)));
    let of_its_kind = rendered.iter().filter(|object| object.data["kind"] == expected["kind"]);
    let others: Vec<_> = of_its_kind.take(MOST_DIFFERENCES).map(|object| subject(&object.data)).collect();
    let error = error.hint("an assertion finds its object by `apiVersion`, `kind`, name and annotations");
    if others.is_empty() { error } else { error.hint(format!("there is {}", others.join(", "))) }
}

/// A composed resource is best known by its key.
fn subject(data: &Json) -> String {
    match json::annotation(data, RESOURCE_NAME) {
        "" => json::title(data),
        key => format!("{} `{key}`", type_of(data).1),
    }
}
