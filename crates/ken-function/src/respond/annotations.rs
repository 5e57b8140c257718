//! The two annotations that speak to the function, and never reach the cluster.

use ken::{Diagnostic, Object};
use ken_object::json::type_name;
use ken_source::FieldPath;
use serde_json::Value as Json;

use super::Result;
use crate::arguments::readiness;
use crate::codes;
use crate::proto::Ready;

pub const NAME: &str = "krm.kcl.dev/composition-resource-name";
pub const READY: &str = "krm.kcl.dev/ready";

/// The key of a composed resource: its name annotation, or else its name, even an empty one.
pub fn take_key(item: &mut Object) -> Result<String> {
    let annotated = take(item, NAME)?;
    Ok(annotated.unwrap_or_else(|| ken_object::json::name(&item.data).to_owned()))
}

/// Removes the readiness annotation, and returns its value.
pub fn take_ready(item: &mut Object) -> Result<Option<Ready>> {
    let Some(text) = take(item, READY)? else { return Ok(None) };
    let known = [Ready::True, Ready::False, Ready::Unspecified];
    let refuse = || {
        let message =
            format!("invalid {READY:?} annotation value {text:?}: must be True, False, or Unspecified");
        let error = Diagnostic::error(codes::BAD_ANNOTATION, message);
        error.at(item.place_of(&path_to(READY)), "").suggest(&text, known.map(readiness)).into()
    };
    known.into_iter().find(|ready| readiness(*ready) == text).map(Some).ok_or_else(refuse)
}

/// Removes the annotation `key`, and returns its value.
///
/// It is an error if another annotation is not a string. function-kcl then sees no annotations at all, so reading this
/// one could give a resource another key than it has in the cluster, which would delete it.
fn take(item: &mut Object, key: &str) -> Result<Option<String>> {
    let annotations = item.data.get_mut("metadata").and_then(|metadata| metadata.get_mut("annotations"));
    let Some(annotations) = annotations.and_then(Json::as_object_mut) else { return Ok(None) };
    for value in annotations.values_mut().filter(|value| value.is_null()) {
        *value = "".into();
    }
    if annotations.contains_key(key)
        && let Some((name, value)) = annotations.iter().find(|(_, value)| !value.is_string())
    {
        let error =
            Diagnostic::error(codes::BAD_ANNOTATION, format!("the annotation {name:?} is not a string"));
        let error = error.with_mismatch("a string", type_name(value));
        let path = path_to(name);
        return Err(error
            .at(item.place_of(&path), "")
            .hint("put it in quotes, or convert it with `str`")
            .into());
    }
    Ok(annotations.shift_remove(key).and_then(|value| value.as_str().map(str::to_owned)))
}

fn path_to(annotation: &str) -> FieldPath {
    FieldPath::from_iter(["metadata", "annotations", annotation])
}
