//! An XRD, and the XR that Crossplane makes for a claim.

use std::rc::Rc;

use ken_object::Object;
use ken_source::{FieldPath, Span, Step};
use serde_json::{Map, Value as Json, json};

use crate::names::{CLAIM_NAME, CLAIM_NAMESPACE, COMPOSITE, stand_in_name};
use ken_object::json::{at, entries, group, list, name, namespace, path, set, text};

/// What a claim's `spec` keeps to itself, and what only Crossplane may set in an XR's.
const NOT_PASSED_ON: [&str; 7] = [
    "compositeDeletePolicy",
    "resourceRef",
    "writeConnectionSecretToRef",
    "publishConnectionDetailsTo",
    "claimRef",
    "resourceRefs",
    "crossplane",
];

/// An XRD.
#[derive(Clone)]
pub struct Definition(pub Rc<Object>);

impl Definition {
    pub const KIND: &str = "CompositeResourceDefinition";

    pub fn spec(&self) -> &Json {
        &self.0.data["spec"]
    }

    /// Whether `object` is one of this XRD's XRs or claims.
    pub fn defines(&self, object: &Json) -> bool {
        self.spec()["group"] == group(object) && self.kinds().any(|kind| object["kind"] == kind)
    }

    /// The kind of the XR, then that of the claim.
    pub fn kinds(&self) -> impl Iterator<Item = &str> {
        ["names", "claimNames"].into_iter().filter_map(|names| self.spec()[names]["kind"].as_str())
    }

    pub fn is_claim(&self, object: &Json) -> bool {
        self.spec()["claimNames"]["kind"] == object["kind"]
    }

    /// Whether its XRs are of the kind that Crossplane 1 had, with claims and connection details.
    pub fn is_legacy(&self) -> bool {
        let is_first_version = self.0.data["apiVersion"] == "apiextensions.crossplane.io/v1";
        self.spec()["scope"].as_str().map_or(is_first_version, |scope| scope == "LegacyCluster")
    }

    /// The version in which Crossplane hands XRs to a Composition.
    pub fn referenceable_api_version(&self) -> Option<String> {
        let version =
            list(&self.spec()["versions"]).iter().find(|version| version["referenceable"] == true)?;
        Some(format!("{}/{}", text(&self.spec()["group"]), text(&version["name"])))
    }

    /// The XR that Crossplane makes for `claim`.
    pub fn composite_of(&self, claim: &Json) -> Json {
        let bound = text(&claim["spec"]["resourceRef"]["name"]);
        let made_up =
            || stand_in_name(&format!("{}-", name(claim)), &format!("{}/{}", namespace(claim), name(claim)));
        let own_name = if bound.is_empty() { made_up() } else { bound.to_owned() };
        let is_pinned = claim["spec"]["compositionUpdatePolicy"] == "Manual";
        let is_passed_on =
            |key: &str| !NOT_PASSED_ON.contains(&key) && (is_pinned || key != "compositionRevisionRef");
        let mut composite = json!({
            "apiVersion": claim["apiVersion"],
            "kind": self.spec()["names"]["kind"],
            "metadata": {"name": own_name, "labels": without(&claim["metadata"]["labels"], is_reserved)},
            "spec": without(&claim["spec"], |key| !is_passed_on(key)),
        });
        let annotations = without(&claim["metadata"]["annotations"], is_reserved);
        if !annotations.is_empty() {
            set(&mut composite, &["metadata", "annotations"], annotations);
        }
        for (key, value) in
            [(CLAIM_NAME, name(claim)), (CLAIM_NAMESPACE, namespace(claim)), (COMPOSITE, &own_name)]
        {
            set(&mut composite, &["metadata", "labels", key], value);
        }
        // The XR has a uid of its own, which the claim does not record. A program only needs there to be one.
        if let Some(uid) = claim["metadata"].get("uid") {
            set(&mut composite, &["metadata", "uid"], uid.clone());
        }
        let reference = json!({
            "apiVersion": claim["apiVersion"],
            "kind": claim["kind"],
            "name": name(claim),
            "namespace": namespace(claim),
        });
        set(&mut composite, &["spec", "claimRef"], reference);
        if let Some(status) = claim.get("status") {
            set(
                &mut composite,
                &["status"],
                without(status, |key| ["conditions", "connectionDetails"].contains(&key)),
            );
        }
        composite
    }

    /// Where the schema gives the default that `field` of `object` has or is part of.
    pub fn place_of_default(&self, object: &Json, field: &FieldPath) -> Option<Span> {
        let version = text(&object["apiVersion"]).rsplit('/').next()?;
        let position = list(&self.spec()["versions"]).iter().position(|served| served["name"] == version)?;
        let mut schema = path(["spec", "versions"]).join(position).join("schema").join("openAPIV3Schema");
        let mut found = None;
        for (depth, step) in field.steps().iter().enumerate() {
            schema = match step {
                Step::Index(_) | Step::Each => schema.join("items"),
                Step::Key(key) => {
                    let named = schema.clone().join("properties").join(key.as_str());
                    if at(&self.0.data, named.steps()).is_some() {
                        named
                    } else {
                        schema.join("additionalProperties")
                    }
                }
            };
            let default = schema.clone().join("default");
            if at(&self.0.data, default.steps())
                .and_then(|value| at(value, &field.steps()[depth + 1..]))
                .is_some()
            {
                found = Some(self.0.place_of(&default));
            }
        }
        found
    }
}

fn is_reserved(key: &str) -> bool {
    let domain = key.split('/').next().unwrap_or_default();
    domain.ends_with("kubernetes.io") || domain.ends_with("k8s.io")
}

fn without(map: &Json, is_left_out: impl Fn(&str) -> bool) -> Map<String, Json> {
    entries(map)
        .filter(|(key, _)| !is_left_out(key))
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect()
}
