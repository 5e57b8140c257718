//! The schemas that composed resources are held to, for fields and types alone.
//!
//! Those are the faults for which a server-side apply fails outright, and Crossplane with it. Anything else,
//! such as a missing field or a null, a later step may mend, or a later call once more is observed.

use ken::{KubeVersion, Validator};
use ken_object::json::type_of;
use serde_json::{Map, Value as Json};

use crate::proto::{Capability, RunFunctionRequest, SchemaSelector};
use crate::{Answer, Struct};

/// Kubernetes' own kinds, and any others that are added.
#[derive(Clone, Default)]
pub struct Schemas {
    validator: Validator,
}

impl Schemas {
    /// The built-in kinds of this Kubernetes release.
    pub fn new(version: KubeVersion) -> Schemas {
        Schemas { validator: Validator::new(version) }
    }

    /// A CRD with only what a check of fields and types reads.
    pub fn cut_down(mut crd: Json) -> Json {
        let versions = crd.pointer_mut("/spec/versions").and_then(Json::as_array_mut).into_iter().flatten();
        for schema in versions.filter_map(|version| version.pointer_mut("/schema/openAPIV3Schema")) {
            *schema = structure(schema);
        }
        crd
    }

    /// Adds the kind that a CRD or an XRD defines.
    pub fn add(&mut self, definition: &Json) {
        self.validator.add_definition(definition);
    }

    /// These schemas, and before them those that `request` has for the kinds in `answer`.
    pub(crate) fn validator_for(&self, request: &RunFunctionRequest, answer: &Answer) -> Validator {
        let mut validator = self.validator.clone();
        for ((api_version, kind), schema) in given_schemas(request) {
            let is_used =
                answer.composed.values().any(|resource| type_of(&resource.data) == (&api_version, &kind));
            if is_used && let Ok(schema) = schema.to_json() {
                validator.add_published_schema(&api_version, &kind, structure(&schema));
            }
        }
        validator
    }

    /// Asks Crossplane for the schemas of the step's kinds, if it can give them. Returns whether any is still to come,
    /// in which case Crossplane will call again.
    pub(crate) fn request_from_cluster(request: &RunFunctionRequest, answer: &mut Answer) -> bool {
        let mut capabilities = request.meta.iter().flat_map(|meta| meta.capabilities());
        if !capabilities.any(|capability| capability == Capability::RequiredSchemas) {
            return false;
        }
        let mut is_waiting = false;
        for (version, kind) in answer.composed.values().map(|composed| type_of(&composed.data)) {
            // Crossplane fails on a version that it cannot parse.
            if version.is_empty() || kind.is_empty() || version.matches('/').count() > 1 {
                continue;
            }
            let key = format!("{version}/{kind}");
            is_waiting |= !request.required_schemas.contains_key(&key);
            let selector = SchemaSelector { api_version: version.to_owned(), kind: kind.to_owned() };
            answer.response.requirements.get_or_insert_default().schemas.insert(key, selector);
        }
        is_waiting
    }
}

/// A schema names its own kind, whatever key it was asked for under.
fn given_schemas(request: &RunFunctionRequest) -> Vec<((String, String), &Struct)> {
    let kind = |schema: &Struct| {
        let kinds = schema.field("x-kubernetes-group-version-kind")?;
        let [group, version, kind] =
            ["group", "version", "kind"].map(|key| kinds[0][key].as_str().unwrap_or_default());
        Some((format!("{group}/{version}").trim_start_matches('/').to_owned(), kind.to_owned()))
    };
    let schemas = request.required_schemas.values().filter_map(|schema| schema.openapi_v3.as_ref());
    schemas.filter_map(|schema| Some((kind(schema)?, schema))).collect()
}

/// A schema without its descriptions, defaults, constraints and rules.
fn structure(schema: &Json) -> Json {
    let Json::Object(keywords) = schema else { return schema.clone() };
    let kept = keywords.iter().filter_map(|(keyword, value)| {
        let value = match (keyword.as_str(), value) {
            ("properties", Json::Object(fields)) => {
                fields.iter().map(|(name, field)| (name, structure(field))).collect()
            }
            ("items" | "additionalProperties", _) => structure(value),
            ("type" | "format" | "x-kubernetes-int-or-string", _)
            | ("x-kubernetes-preserve-unknown-fields" | "x-kubernetes-embedded-resource", _) => value.clone(),
            _ => return None,
        };
        Some((keyword.clone(), value))
    });
    kept.collect::<Map<_, _>>().into()
}
