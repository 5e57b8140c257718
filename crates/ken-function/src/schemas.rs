//! Holds composed resources against the schemas that are known, for fields and types alone.
//!
//! Those are the faults for which a server-side apply fails outright, and Crossplane with it. Anything else,
//! such as a missing field or a null, a later step may mend, or a later call once more is observed.

use std::collections::BTreeMap;

use ken::{Diagnostic, KubeVersion, Validator};
use ken_krm::type_name;
use ken_validate::codes::{UNKNOWN_FIELD, WRONG_FIELD_TYPE};
use ken_validate::{Fault, Step};
use serde_json::{Map, Value as Json, json};

use crate::proto::{Capability, RunFunctionRequest, SchemaSelector};
use crate::{Answer, Composed, Struct};

/// Under this name a cluster's own schema of a built-in kind is not passed over for ken's.
const STAND_IN_GROUP: &str = "cluster.invalid";

/// Kubernetes' own kinds, and any others that are added.
#[derive(Default)]
pub struct Schemas {
    validator: Validator,
}

impl Schemas {
    pub fn new(version: KubeVersion) -> Schemas {
        Schemas { validator: Validator::new(version) }
    }

    /// A CRD with only what [`Schemas::check`] reads.
    pub fn cut_down(mut crd: Json) -> Json {
        let versions = crd.pointer_mut("/spec/versions").and_then(Json::as_array_mut).into_iter().flatten();
        for schema in versions.filter_map(|version| version.pointer_mut("/schema/openAPIV3Schema")) {
            *schema = structure(schema);
        }
        crd
    }

    pub fn add(&mut self, definition: &Json) {
        self.validator.add_definition(definition);
    }

    /// The faults of the resources that the step made or changed. The request's own schemas come first.
    pub fn check(&self, request: &RunFunctionRequest, answer: &Answer) -> Vec<Diagnostic> {
        let (given, mut read) = (given_schemas(request), BTreeMap::new());
        let mut errors = Vec::new();
        for (key, composed) in &answer.composed {
            let kind = kind_of(&composed.data);
            let from_cluster = given.iter().find(|(known, _)| (&*known.0, &*known.1) == kind);
            let from_cluster = from_cluster.and_then(|(known, schema)| {
                read.entry(known).or_insert_with(|| self.validator_for(kind.1, schema)).as_ref()
            });
            let report = match from_cluster {
                Some(validator) => {
                    let mut renamed = composed.data.clone();
                    renamed["apiVersion"] = format!("{STAND_IN_GROUP}/v1").into();
                    validator.validate(&renamed)
                }
                None if self.knows(kind) => self.validator.validate(&composed.data),
                None => continue,
            };
            errors.extend(report.faults.into_iter().filter_map(|fault| error(fault, key, composed)));
        }
        errors
    }

    /// Asks Crossplane for the schemas of the step's kinds, if it can give them. Tells whether any is still to
    /// come, in which case Crossplane will call again.
    pub fn request_from_cluster(request: &RunFunctionRequest, answer: &mut Answer) -> bool {
        let mut capabilities = request.meta.iter().flat_map(|meta| meta.capabilities());
        if !capabilities.any(|it| it == Capability::RequiredSchemas) {
            return false;
        }
        let mut is_waiting = false;
        for (version, kind) in answer.composed.values().map(|composed| kind_of(&composed.data)) {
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

    fn knows(&self, (api_version, kind): (&str, &str)) -> bool {
        ken_validate::catalog::Catalog::of(self.validator.kube_version()).kind(api_version, kind).is_some()
            || self.validator.custom_schema(api_version, kind).is_some()
    }

    fn validator_for(&self, kind: &str, schema: &Struct) -> Option<Validator> {
        let version = json!({"name": "v1", "served": true, "schema": {"openAPIV3Schema": structure(&schema.to_json().ok()?)}});
        let mut validator = Validator::new(self.validator.kube_version());
        validator.add_definition(&json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "spec": {"group": STAND_IN_GROUP, "names": {"kind": kind}, "versions": [version]},
        }));
        Some(validator)
    }
}

fn kind_of(data: &Json) -> (&str, &str) {
    (data["apiVersion"].as_str().unwrap_or_default(), data["kind"].as_str().unwrap_or_default())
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
                fields.iter().map(|(name, it)| (name, structure(it))).collect()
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

fn error(mut fault: Fault, key: &str, composed: &Composed) -> Option<Diagnostic> {
    // Crossplane ignores a composed resource's status.
    let counts = [UNKNOWN_FIELD, WRONG_FIELD_TYPE].contains(&fault.code)
        && fault.path.steps().first() != Some(&Step::from("status"));
    if !counts {
        return None;
    }
    let found = fault.path.steps().iter().try_fold(&composed.data, |value, step| match step {
        Step::Key(key) => value.get(key),
        Step::Index(index) => value.get(index),
    });
    let found = found.filter(|found| !found.is_null() || fault.code == UNKNOWN_FIELD)?;
    // Any value may be a copy of a secret, and a shortened one would escape the mask.
    fault.found = fault.found.map(|_| type_name(found).to_owned());
    fault.message = format!("{} {key:?}: {}", kind_of(&composed.data).1, fault.message);
    let place = composed.place_of(&fault.path);
    Some(fault.into_diagnostic(place, ""))
}
