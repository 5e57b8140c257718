//! Names fields of objects as a user writes them: `spec.replicas`, `Deployment:**.image`, `spec.ports[name=http]`.

use std::str::FromStr;

use ken_object::Object;
use ken_source::{FieldPath, Step};
use serde_json::Value as Json;

/// Some fields, of all objects or of one kind. `*` is any one key or item, and `**` any number of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldPattern {
    /// The kind to which the pattern is limited, if any.
    kind: Option<String>,
    /// The path, split at its dots and brackets.
    steps: Vec<String>,
}

impl FromStr for FieldPattern {
    type Err = String;

    fn from_str(text: &str) -> Result<FieldPattern, String> {
        let (kind, path) = match text.split_once(':') {
            _ if !text.starts_with(char::is_uppercase) => (None, text),
            Some((kind, path)) => (Some(kind.to_owned()), path),
            None => (None, ""),
        };
        let steps = path.split(['.', '[', ']', '"']).filter(|step| !step.is_empty());
        let steps: Vec<_> = steps.map(str::to_owned).collect();
        if steps.iter().all(|step| step.starts_with('*')) {
            return Err("name a field, such as spec.replicas or Deployment:spec.replicas".to_owned());
        }
        Ok(FieldPattern { kind, steps })
    }
}

impl FieldPattern {
    /// The paths of the fields of `object` that match.
    pub(super) fn fields_of(&self, object: &Object) -> Vec<FieldPath> {
        let mut found = Vec::new();
        if self.kind.as_ref().is_none_or(|kind| object.identity().has_kind(kind)) {
            find(&object.data, &self.steps, &mut FieldPath::default(), &mut found);
        }
        found
    }
}

/// Adds the paths below `here` that `steps` match.
fn find(value: &Json, steps: &[String], here: &mut FieldPath, found: &mut Vec<FieldPath>) {
    let Some((first, rest)) = steps.split_first() else { return found.push(here.clone()) };
    if first == "**" {
        find(value, rest, here, found);
    }
    let mut descend = |step: Step, inner: &Json, matched: Option<usize>| {
        let matched = match first.as_str() {
            "**" => Some(0),
            "*" => Some(1),
            _ => matched,
        };
        if let Some(matched) = matched {
            here.0.push(step);
            find(inner, &steps[matched..], here, found);
            here.0.pop();
        }
    };
    match value {
        Json::Object(fields) => {
            for (key, inner) in fields {
                // A key such as `helm.sh/chart` takes as many steps as it has parts.
                let parts = key.split('.').count();
                let is_same = steps
                    .get(..parts)
                    .is_some_and(|taken| key.split('.').eq(taken.iter().map(String::as_str)));
                descend(key.as_str().into(), inner, is_same.then_some(parts));
            }
        }
        Json::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                let is_same = match first.split_once('=') {
                    Some((key, wanted)) => wanted == "*" || item[key] == wanted,
                    None => first.parse() == Ok(index),
                };
                descend(index.into(), item, is_same.then_some(1));
            }
        }
        _ => {}
    }
}
