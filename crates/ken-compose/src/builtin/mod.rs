//! The functions that ken runs itself, so that a pipeline needs no server for them.
//!
//! Each reads its step's input once, and then answers requests as the function does. The path of a [`Fault`] starts
//! at that input.

pub mod environment;
mod field;
pub mod patches;
pub mod ready;

use ken_function::Struct;
use ken_krm::Fields;
use ken_source::FieldPath;
use ken_validate::Fault;
use ken_validate::codes::{MISSING_FIELD, WRONG_FIELD_TYPE};
use serde_json::{Value as Json, json};

use crate::codes::STEP_RESULT;

type Result<T> = std::result::Result<T, Box<Fault>>;

/// The key of the context under which steps share the environment.
const ENVIRONMENT: &str = "apiextensions.crossplane.io/environment";

/// Which implementation interprets a step's input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// A function. It gets every number as a float, and nothing gives its input defaults.
    Function,
    /// Crossplane 1 itself, from a Composition's `spec.resources` and `spec.environment`.
    Native,
}

/// A fault that only a run can find, since it depends on the XR.
fn failure(at: &FieldPath, message: impl Into<String>) -> Box<Fault> {
    Fault::new(STEP_RESULT, at.clone(), message).into()
}

/// `value`, which was read from `key` and must be there.
fn needed<T>(fields: &Fields, key: &str, value: Option<T>) -> Result<T> {
    value.ok_or_else(|| Fault::new(MISSING_FIELD, fields.path_to(key), format!("`{key}` is missing")).into())
}

/// A text that must be there, though it may be empty.
fn needed_text(fields: &Fields, key: &str) -> Result<String> {
    needed(fields, key, fields.optional_text(key)?).map(str::to_owned)
}

/// An object that must be there, and has no fields but the `known` ones.
fn needed_object<'a>(fields: &Fields<'a>, key: &str, known: &[&str]) -> Result<Fields<'a>> {
    needed(fields, key, fields.get(key))?;
    optional_object(fields, key, known)
}

/// An object that has no fields but the `known` ones.
fn optional_object<'a>(fields: &Fields<'a>, key: &str, known: &[&str]) -> Result<Fields<'a>> {
    let object = fields.object(key)?;
    object.only(&[known])?;
    Ok(object)
}

fn integer(fields: &Fields, key: &str) -> Result<Option<i64>> {
    let wrong = || Fault::new(WRONG_FIELD_TYPE, fields.path_to(key), format!("`{key}` must be an integer"));
    fields.get(key).map(|value| value.as_i64().ok_or_else(|| wrong().into())).transpose()
}

/// Whether the policy at `key` is `Required`.
fn is_required(fields: &Fields, key: &str, by_default: bool) -> Result<bool> {
    Ok(fields.choice(key, &[("Required", true), ("Optional", false)])?.unwrap_or(by_default))
}

/// A part of a request. One that is absent is an empty object.
fn json_of(part: Option<&Struct>) -> Result<Json> {
    let json = part.map_or_else(|| Ok(json!({})), Struct::to_json);
    json.map_err(|error| Fault::new(error.code, FieldPath::default(), error.message).into())
}

/// The environment in a `context`, or an empty one.
fn environment_in(context: &Json) -> Json {
    Some(&context[ENVIRONMENT]).filter(|found| found.is_object()).cloned().unwrap_or_else(|| json!({}))
}

/// `context` with this `environment`, which gets a type if its data gives it none.
fn with_environment(mut context: Json, mut environment: Json) -> Struct {
    if environment["apiVersion"].is_null() && environment["kind"].is_null() {
        environment["apiVersion"] = "internal.crossplane.io/v1alpha1".into();
        environment["kind"] = "Environment".into();
    }
    context[ENVIRONMENT] = environment;
    Struct::from_json(&context)
}
