//! Judges objects by what one cluster serves, which may differ from ken's catalog of its release.
//!
//! With a [`ServedApi`], the cluster says which kinds, fields and enum values exist. ken's rules apply to what ken
//! knows, and the rest is only type-checked. Of a [`NewerCluster`] only the release is known, so what ken does not
//! know is listed as not checked.

mod news;
mod walk;

use std::collections::{BTreeMap, BTreeSet};

use ken_object::json::{group_and_version, type_of};
use ken_source::FieldPath;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use self::news::NewerCluster;
use self::walk::OpenApiWalk;
use crate::catalog::Catalog;
use crate::findings::Findings;
use crate::metadata::{self, Conventions};
use crate::node::{Node, quote};
use crate::syntax::names::{PATH_SEGMENT, QUALIFIED};
use crate::unserved::{self, Unserved};
use crate::{Fault, KubeVersion, Report, Unchecked, Validator, codes};

const OBJECT_META: &str = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta";

/// The kinds that one cluster serves without a CRD, with their types. A snapshot stores this as it is.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct ServedApi {
    /// The minor release, such as 34 for Kubernetes 1.34.
    pub minor: u8,
    /// The kinds that can be created, by API version and then by name.
    pub kinds: BTreeMap<String, BTreeMap<String, ServedKind>>,
    /// The API versions that the cluster has and could not describe, as when their own server is down.
    pub unavailable: BTreeSet<String>,
    /// The OpenAPI v3 schemas of those kinds and of all that they refer to, by name.
    pub schemas: Map<String, Value>,
}

/// One kind of a [`ServedApi`].
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct ServedKind {
    /// The name of its resource.
    pub plural: String,
    /// Whether its objects are in namespaces.
    pub namespaced: bool,
    /// The name of its schema, unless the cluster publishes none.
    pub schema: Option<String>,
}

impl ServedApi {
    /// The release whose rules are nearest to the cluster's.
    pub fn nearest_release(&self) -> KubeVersion {
        KubeVersion::nearest(self.minor)
    }

    pub(crate) fn kind(&self, api_version: &str, kind: &str) -> Option<&ServedKind> {
        self.kinds.get(api_version)?.get(kind)
    }

    /// Adds what the cluster's schema says of the fields, types and enums in `object`.
    pub(crate) fn check_types(&self, object: &Value, findings: &Findings) {
        if let Some(schema) = self.schema_of(object) {
            OpenApiWalk::new(&self.schemas, findings, object["kind"] == "Secret").value(object, "", schema);
        }
    }

    fn schema_of(&self, object: &Value) -> Option<&Value> {
        let (api_version, kind) = type_of(object);
        self.schemas.get(self.kind(api_version, kind)?.schema.as_ref()?)
    }

    /// Whether `fault` is about a field or an enum value that ken lacks and the cluster has.
    fn knows_better(&self, object: &Value, fault: &Fault) -> bool {
        let steps = fault.path.steps();
        let (root, below) = match self.schema_of(object) {
            Some(schema) => (Some(schema), steps),
            None if is_in_metadata(fault) => (self.schemas.get(OBJECT_META), &steps[1..]),
            None => return false,
        };
        let Some(schema) = root.and_then(|root| walk::schema_at(&self.schemas, root, below)) else {
            return false;
        };
        let is_listed = || {
            let value = ken_object::json::at(object, steps);
            value.is_some_and(|value| ken_object::json::list(&schema["enum"]).contains(value))
        };
        fault.code == codes::UNKNOWN_FIELD || fault.code == codes::UNSUPPORTED_VALUE && is_listed()
    }

    /// Says why the cluster would refuse an object of a kind that it does not serve.
    fn explain(&self, api_version: &str, kind: &str, release: KubeVersion) -> Unserved {
        let usual = unserved::explain(api_version, kind, release);
        if usual.fault.code == codes::REMOVED_API {
            return usual;
        }
        let (group, _) = group_and_version(api_version);
        let mut namesakes = self.kinds.iter().rev().filter(|(_, kinds)| kinds.contains_key(kind));
        let other_version = namesakes.find(|(served, _)| group_and_version(served).0 == group);
        let message =
            format!("the cluster does not serve the kind {} in {}", quote(kind), quote(api_version));
        let mut fault = Fault { message, hint: None, ..usual.fault };
        if let Some((served, _)) = other_version {
            fault.path = FieldPath::from_iter(["apiVersion"]);
            fault.suggestion = Some(served.clone());
        }
        if fault.suggestion.is_none() {
            fault = fault.with_hint("take a new snapshot once it does, or give its CRD with `--crd PATH`");
        }
        Unserved { fault, ..usual }
    }
}

impl Validator {
    /// Whether a kind of ken's catalog exists on the cluster. Without a [`ServedApi`] each one does.
    pub(crate) fn serves(&self, api_version: &str, kind: &str) -> bool {
        self.served_api().is_none_or(|api| api.kind(api_version, kind).is_some())
    }

    /// What the cluster says of a kind that no CRD defines.
    pub(crate) fn served_kind(&self, api_version: &str, kind: &str) -> Option<&ServedKind> {
        self.served_api()?.kind(api_version, kind)
    }

    /// Judges an object whose kind is neither in the catalog nor defined by a CRD, if the cluster may serve it.
    pub(crate) fn check_novel_kind(&self, object: &Value) -> Option<Report> {
        let (api_version, kind) = type_of(object);
        let not_checked = |reason| {
            let unchecked = vec![Unchecked { path: FieldPath::default(), reason }];
            Some(Report { unchecked, ..Report::default() })
        };
        let Some(api) = self.served_api() else {
            let cluster = self.newer_cluster().filter(|cluster| cluster.may_serve(api_version, kind))?;
            return not_checked(format!(
                "{cluster} is newer than ken, which has no schema for {kind} in {api_version}"
            ));
        };
        if api.unavailable.contains(api_version) {
            return not_checked(format!("the cluster could not describe {api_version} for the snapshot"));
        }
        let served = api.kind(api_version, kind)?;
        let findings = Findings::new(self.kube_version());
        let root = Node::root(object, kind, &findings);
        api.check_types(object, &findings);
        let conventions = Conventions {
            name: &PATH_SEGMENT,
            finalizer: &QUALIFIED,
            counts_generations: true,
            generates_names: true,
        };
        metadata::check(root.get("metadata"), served.namespaced, conventions);
        root.get("status").ignore();
        let checked = if api.schema_of(object).is_some() { "field types and metadata" } else { "metadata" };
        root.get("kind").unchecked(format!(
            "ken has no rules for {kind} in {api_version}, and checks only its {checked}"
        ));
        let mut report = Report::default();
        findings.finish(object, &FieldPath::default(), &mut report);
        Some(report)
    }

    /// Says why there is no such kind.
    pub(crate) fn explain_unserved(&self, api_version: &str, kind: &str) -> Unserved {
        match self.served_api() {
            Some(api) => api.explain(api_version, kind, self.kube_version()),
            None => unserved::explain(api_version, kind, self.kube_version()),
        }
    }

    /// Removes from `report` the faults that arise only because the cluster knows fields or values that ken does not.
    pub(crate) fn excuse_news(&self, object: &Value, report: &mut Report) {
        if report.faults.is_empty() {
            return;
        }
        let (api_version, kind) = type_of(object);
        let built_in = Catalog::of(self.kube_version()).kind(api_version, kind);
        // A rule may refuse a value that ken knows well, as it does `restartPolicy: Never` in a Deployment.
        let is_unknown =
            |fault: &Fault| built_in.is_none_or(|kind| !news::is_in_enum(kind, object, &fault.path));
        if let Some(api) = self.served_api() {
            let reason = |_: &Fault| "the cluster has this, but ken has no rules for it".to_owned();
            news::excuse(report, |fault| api.knows_better(object, fault) && is_unknown(fault), reason);
        } else if let Some(cluster) = self.newer_cluster() {
            let may_be_new = |fault: &Fault| {
                (built_in.is_some() || is_in_metadata(fault))
                    && news::may_be_new(object, fault)
                    && is_unknown(fault)
            };
            news::excuse(report, may_be_new, |fault| cluster.reason(fault));
        }
    }
}

/// A custom resource's `metadata` is Kubernetes' own, and may gain fields.
fn is_in_metadata(fault: &Fault) -> bool {
    fault.path.steps().first() == Some(&"metadata".into())
}
