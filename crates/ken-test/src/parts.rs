//! A case's `contains` and `lacks`: parts of objects that its output must have, or must not.

use ken_object::{Object, Secrets, json, read};
use ken_source::{Diagnostic, FieldPath, SourceFile};
use ken_yaml::Dialect;
use serde_json::Value as Json;

use crate::{Result, codes};

/// The annotation that has a composed resource's key.
pub(crate) const RESOURCE_NAME: &str = "crossplane.io/composition-resource-name";
const LONGEST_VALUE: usize = 200;

/// Some fields of one object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    pub fields: Json,
    /// False for `lacks`.
    pub is_wanted: bool,
    /// Where it is written, as `FILE:LINE`. A case runs with a source map of its own, so a span would not do.
    pub place: String,
}

impl Part {
    /// For a case that composes: `resource: KEY` stands for the annotation with that key.
    pub fn with_resource_as_annotation(mut self) -> Part {
        if let Some(key) = json::remove(&mut self.fields, &["resource"]) {
            json::set(&mut self.fields, &["metadata", "annotations", RESOURCE_NAME], key);
        }
        self
    }

    /// Whether `object` is the one that this is about, as far as it says.
    fn selects(&self, object: &Json) -> bool {
        let names: [fn(&Json) -> &str; 3] =
            [|data| json::text(&data["kind"]), json::name, |data| json::annotation(data, RESOURCE_NAME)];
        names.iter().all(|name| name(&self.fields).is_empty() || name(&self.fields) == name(object))
    }

    fn fault(&self, objects: &[Object], secrets: &Secrets) -> Option<Diagnostic> {
        let compared = objects.iter().filter(|object| self.selects(&object.data)).map(|object| {
            let mut found = Vec::new();
            differences(&self.fields, &object.data, FieldPath::default(), &mut found);
            (object, found)
        });
        let nearest = compared.min_by_key(|(_, differences)| differences.len());
        let error = |message: String| Diagnostic::error(codes::CASE_FAILED, message);
        let Some((object, differences)) = nearest else {
            return self
                .is_wanted
                .then(|| error(format!("the output has no object of the kind and name at {}", self.place)));
        };
        let name = match json::annotation(&object.data, RESOURCE_NAME) {
            "" if object.kind().is_empty() => "the output".to_owned(),
            "" => json::title(&object.data),
            key => format!("the resource `{key}`"),
        };
        let mut fault = match (differences.first(), self.is_wanted) {
            (None, true) | (Some(_), false) => return None,
            (None, false) => {
                error(format!("{name} is what {} rules out", self.place)).at(object.place(), "made here")
            }
            (Some(path), true) => {
                let shown = |data: &Json| match secrets.mask_at(data, path) {
                    Json::Null => "nothing".to_owned(),
                    value => value.to_string().chars().take(LONGEST_VALUE).collect(),
                };
                // A part alone may not say that it is of a Secret.
                let mut expected = self.fields.clone();
                for key in ["apiVersion", "kind"].into_iter().filter(|key| self.fields.get(key).is_none()) {
                    expected[key] = object.data[key].clone();
                }
                error(format!("{name} differs from {}", self.place))
                    .at(object.place_of(path), "set here")
                    .with_path(path.clone())
                    .with_mismatch(shown(&expected), shown(&object.data))
            }
        };
        secrets.mask_diagnostic(&mut fault);
        Secrets::protect(object, std::slice::from_mut(&mut fault));
        Some(fault)
    }
}

/// An error for each wanted part that `objects` lack, and for each unwanted part that they have.
pub fn faults(parts: &[Part], objects: &[Object]) -> Vec<Diagnostic> {
    let secrets = Secrets::of(objects);
    parts.iter().filter_map(|part| part.fault(objects, &secrets)).collect()
}

/// The documents that `ken run` printed.
pub fn documents(output: &SourceFile) -> Result<Vec<Object>> {
    Ok(read::documents(output, Dialect::CORE)?.iter().map(read::data).collect())
}

/// Adds each field of `part` that `whole` does not have. Null stands for a field that is not set. A list must have
/// the same length, and each of its items is a part again.
pub(crate) fn differences(part: &Json, whole: &Json, path: FieldPath, found: &mut Vec<FieldPath>) {
    match (part, whole) {
        (Json::Object(fields), Json::Object(_) | Json::Null) if !fields.is_empty() || whole.is_object() => {
            fields.iter().for_each(|(key, field)| {
                differences(field, &whole[key], path.clone().join(key.as_str()), found)
            });
        }
        (Json::Array(parts), Json::Array(items)) if parts.len() == items.len() => {
            for (index, (part, item)) in parts.iter().zip(items).enumerate() {
                differences(part, item, path.clone().join(index), found);
            }
        }
        (Json::Number(left), Json::Number(right))
            if (left.is_f64() || right.is_f64()) && left.as_f64() == right.as_f64() => {}
        _ if part == whole => {}
        _ => found.push(path),
    }
}
