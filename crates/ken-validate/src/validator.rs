//! [`Validator`], the crate's entry point. It holds what is known of a cluster, and picks the checks for each object.

use std::sync::Arc;

use ken_object::Scopes;
use ken_object::codes::NOT_AN_OBJECT;
use serde_json::Value;

use crate::admission::{Cluster, Delivery};
use crate::catalog::{Catalog, Kind};
use crate::custom::{self, Definition, Definitions, Outcome};
use crate::findings::Findings;
use crate::node::{Node, lookup};
use crate::shape::Walk;
use crate::{
    Fault, KubeVersion, NewerCluster, Report, ServedApi, Unchecked, builtin, codes, metadata, warnings,
};
use ken_source::{Diagnostic, FieldPath, SourceFile};

/// Judges objects as one release of the API server would. It is cheap to make and to clone, and threads can
/// share it.
#[derive(Clone, Default)]
pub struct Validator {
    version: KubeVersion,
    /// Whether the cluster is known to run `version`, which is otherwise only assumed.
    knows_release: bool,
    allow_unknown_kinds: bool,
    definitions: Arc<Definitions>,
    cluster: Arc<Cluster>,
    delivery: Delivery,
    served_api: Option<Arc<ServedApi>>,
    newer_cluster: Option<Arc<NewerCluster>>,
    lookup: Option<Arc<Lookup>>,
}

/// Gives the CRD for an `apiVersion` and a kind.
type Lookup = dyn Fn(&str, &str) -> Option<Value> + Send + Sync;

impl Validator {
    /// Judges as a server of that release does. The default validator assumes the newest.
    pub fn new(version: KubeVersion) -> Validator {
        Validator { version, knows_release: true, ..Validator::default() }
    }

    /// Says whether the cluster is known to run this release. If not, what only its latest rules refuse is a warning.
    pub fn knowing_release(mut self, is_known: bool) -> Validator {
        self.knows_release = is_known;
        self
    }

    /// Whether the cluster is known to run this release. See [`Validator::knowing_release`].
    pub fn knows_release(&self) -> bool {
        self.knows_release
    }

    /// A validator for the one cluster that serves `api`. The caller must add that cluster's CRDs and all its
    /// Namespaces.
    pub fn for_cluster(api: ServedApi) -> Validator {
        let validator = Validator::new(api.nearest_release());
        Validator { served_api: Some(Arc::new(api)), ..validator }
    }

    /// The API of the cluster, if the validator came from [`Validator::for_cluster`].
    pub fn served_api(&self) -> Option<&ServedApi> {
        self.served_api.as_deref()
    }

    /// Lists the kinds, fields and values that a newer cluster may have gained as not checked, and does not refuse
    /// them. It has no effect after [`Validator::for_cluster`], which says what the cluster has.
    pub fn with_newer_cluster(mut self, cluster: Option<NewerCluster>) -> Validator {
        self.newer_cluster = cluster.map(Arc::new);
        self
    }

    /// The cluster that is newer than any known release, if [`Validator::with_newer_cluster`] named one.
    pub fn newer_cluster(&self) -> Option<&NewerCluster> {
        self.newer_cluster.as_deref()
    }

    /// Lists an object of a kind with no schema as not checked, where it would be a fault. A removed API, or
    /// a built-in kind that is misspelt, stays a fault.
    pub fn allow_unknown_kinds(mut self, allow: bool) -> Validator {
        self.allow_unknown_kinds = allow;
        self
    }

    /// Learns the kinds that a CRD or an XRD defines. Any other object is passed over, and gives false.
    pub fn add_definition(&mut self, definition: &Value) -> bool {
        // Test first, because `make_mut` copies the list of kinds if a clone of this validator shares it.
        custom::is_definition(definition) && Arc::make_mut(&mut self.definitions).add(definition)
    }

    /// Takes the CRDs, the XRDs and the schemas of a kubeconform catalog in `files`, and tells whether there may be any.
    /// Of two for one kind the later counts,
    /// and one from [`Validator::add_definition`] comes before both.
    ///
    /// Only the first hundred kilobytes or so are parsed now. A document after those is parsed when an object of its
    /// kind comes, and if it cannot be, that object has a fault.
    pub fn add_definition_files(&mut self, files: &[Arc<SourceFile>]) -> Result<bool, Vec<Diagnostic>> {
        Arc::make_mut(&mut self.definitions).defer_and_sample(files)
    }

    /// As [`Validator::add_definition_files`], for the [`Validator::definition_files`] of another validator.
    pub fn adopt_definition_files(&mut self, files: &[Arc<SourceFile>]) {
        Arc::make_mut(&mut self.definitions).defer(files);
    }

    /// The files with definitions that [`Validator::add_definition_files`] was given.
    pub fn definition_files(&self) -> &[Arc<SourceFile>] {
        self.definitions.files()
    }

    /// Learns an object that admission consults: a Namespace, an admission policy, a binding, a LimitRange or a
    /// possible parameter of a policy. It replaces any earlier object of its identity.
    pub fn add_cluster_object(&mut self, object: &Value) {
        let namespace = self.namespace_of(object).to_owned();
        Arc::make_mut(&mut self.cluster).add(object, &namespace);
    }

    /// The objects that [`Validator::add_cluster_object`] added, so that another validator can learn them.
    pub fn cluster_objects(&self) -> impl Iterator<Item = &Value> {
        self.cluster.objects()
    }

    /// A validator with the same release and kinds, and none of [`Validator::cluster_objects`].
    pub fn without_cluster_objects(&self) -> Validator {
        Validator { cluster: Arc::default(), ..self.clone() }
    }

    /// Says how the objects reach the cluster.
    pub fn with_delivery(mut self, delivery: Delivery) -> Validator {
        self.delivery = delivery;
        self
    }

    /// How the objects reach the cluster.
    pub fn delivery(&self) -> &Delivery {
        &self.delivery
    }

    pub(crate) fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    pub(crate) fn definition(&self, group: &str, kind: &str) -> Option<&Definition> {
        self.definitions.get(group, kind).map(Arc::as_ref)
    }

    /// Learns one kind from `other`, without reading its definition again. False if `other` does not know it.
    pub fn adopt(&mut self, other: &Validator, group: &str, kind: &str) -> bool {
        let Some(definition) = other.definitions.get(group, kind) else { return false };
        Arc::make_mut(&mut self.definitions).insert(group, kind, Arc::clone(definition));
        true
    }

    /// Learns the OpenAPI schema that a cluster publishes for a kind. It comes before any other, even a built-in one.
    pub fn add_published_schema(&mut self, api_version: &str, kind: &str, schema: Value) {
        let is_namespaced = self.is_namespaced(api_version, kind).unwrap_or(true);
        Arc::make_mut(&mut self.definitions).publish(api_version, kind, schema, is_namespaced);
    }

    /// Says where a render finds the CRD of an `apiVersion` and a kind for which it has no schema.
    pub fn with_lookup(
        mut self,
        lookup: impl Fn(&str, &str) -> Option<Value> + Send + Sync + 'static,
    ) -> Validator {
        self.lookup = Some(Arc::new(lookup));
        self
    }

    /// The CRD that the lookup has for the kind of `object`.
    pub fn look_up(&self, object: &Value) -> Option<Value> {
        self.lookup.as_ref()?(object["apiVersion"].as_str()?, object["kind"].as_str()?)
    }

    /// CRDs from which another validator learns all the kinds that this one has. It parses all the files.
    pub fn definitions(&self) -> impl Iterator<Item = Value> {
        self.definitions.as_crds()
    }

    /// Those of [`Validator::definitions`] that are not from [`Validator::definition_files`].
    pub fn learned_definitions(&self) -> impl Iterator<Item = Value> {
        self.definitions.learned_crds()
    }

    /// Whether an object of a kind with no schema is listed as not checked, and not refused.
    pub fn allows_unknown_kinds(&self) -> bool {
        self.allow_unknown_kinds
    }

    /// The release of Kubernetes whose rules apply.
    pub fn kube_version(&self) -> KubeVersion {
        self.version
    }

    /// The `openAPIV3Schema` of a kind that a CRD or an XRD defines.
    pub fn custom_schema(&self, api_version: &str, kind: &str) -> Option<&Value> {
        self.definitions.written_schema(api_version, kind)
    }

    /// `object` with the defaults of its CRD or XRD. None if it has neither, or if they make it too large.
    pub fn with_defaults(&self, object: &Value) -> Option<Value> {
        self.definitions.with_defaults(object)
    }

    /// Whether objects of a kind live in namespaces. None if the kind is unknown.
    pub fn is_namespaced(&self, api_version: &str, kind: &str) -> Option<bool> {
        let built_in = Catalog::of(self.version).kind(api_version, kind);
        let served = || self.served_kind(api_version, kind).map(|kind| kind.namespaced);
        let defined = || self.definitions.is_namespaced(api_version, kind);
        built_in.map(|kind| kind.namespaced).or_else(served).or_else(defined)
    }

    /// Whether objects of this type can be checked, because it is built in or has a schema.
    pub fn has_schema(&self, api_version: &str, kind: &str) -> bool {
        Catalog::of(self.version).kind(api_version, kind).is_some()
            || self.served_kind(api_version, kind).is_some()
            || self.custom_schema(api_version, kind).is_some_and(Value::is_object)
            || self.definitions.schema_file(api_version, kind).is_some()
    }

    /// The transition rules of a custom kind that refuse an update from `old` to `new`.
    pub fn check_transition(&self, old: &Value, new: &Value) -> Report {
        self.definitions.check_transition(old, new)
    }

    /// All the faults of one object by itself, and what could not be checked. [`Validator::admit`] adds what the
    /// cluster's other objects say of it.
    pub fn validate(&self, object: &Value) -> Report {
        let mut report = self.check(object);
        custom::check_xrd(object, self.version, &mut report);
        self.excuse_news(object, &mut report);
        if !report.is_valid() && !self.knows_release {
            self.soften_latest_rules(object, &mut report);
        }
        report
    }

    /// Turns faults into warnings if the last confirmed release accepts the object, since most clusters then accept
    /// it too.
    fn soften_latest_rules(&self, object: &Value, report: &mut Report) {
        let confirmed = KubeVersion::LAST_CONFIRMED;
        if self.version <= confirmed {
            return;
        }
        let earlier = Validator { version: confirmed, knows_release: true, ..self.clone() }.validate(object);
        if !earlier.is_valid() || earlier.unchecked.len() > report.unchecked.len() {
            return;
        }
        for mut fault in std::mem::take(&mut report.faults) {
            fault.code = codes::STRICTER_RELEASE;
            fault.message = format!(
                "Kubernetes {} refuses this, and {confirmed} does not: {}",
                self.version, fault.message
            );
            fault.hint.get_or_insert_with(|| {
                "mend it before you upgrade; --kube-version says which release counts".to_owned()
            });
            report.warnings.push(fault);
        }
    }

    fn check(&self, object: &Value) -> Report {
        let mut report = Report::default();
        let text = |key| lookup(object, key).and_then(Value::as_str).filter(|text| !text.is_empty());
        let (Some(api_version), Some(kind)) = (text("apiVersion"), text("kind")) else {
            let key = if text("apiVersion").is_none() { "apiVersion" } else { "kind" };
            let message = format!("this is not a Kubernetes object: it needs `{key}`, as a string");
            report.faults.push(Fault::new(NOT_AN_OBJECT, FieldPath::from_iter([key]), message));
            return report;
        };
        if !self.definitions.is_published(api_version, kind)
            && self.serves(api_version, kind)
            && let Some(kind) = Catalog::of(self.version).kind(api_version, kind)
        {
            self.check_built_in(object, kind, &mut report);
            return report;
        }
        match self.definitions.validate(api_version, kind, object, self.version, &mut report) {
            Outcome::Checked { namespaced } => {
                metadata::check_custom(object, namespaced, self.version, &mut report);
            }
            Outcome::Unknown => {
                if let Some(report) = self.check_novel_kind(object) {
                    return report;
                }
                let mut unserved = self.explain_unserved(api_version, kind);
                // A kubeconform catalog says what a kind looks like, and not that a cluster serves it.
                if !unserved.is_hopeless
                    && self.served_api.is_none()
                    && let Some(schema_file) = self.definitions.schema_file(api_version, kind)
                {
                    schema_file.validate(object, self.version, &mut report);
                    let has_namespace = !ken_object::json::namespace(object).is_empty();
                    metadata::check_custom(object, has_namespace, self.version, &mut report);
                    return report;
                }
                unserved.fault.suggestion =
                    self.definitions.nearest_kind(api_version, kind).or(unserved.fault.suggestion);
                if self.allow_unknown_kinds && !unserved.is_hopeless {
                    report
                        .unchecked
                        .push(Unchecked { path: FieldPath::default(), reason: unserved.fault.message });
                } else {
                    report.faults.push(unserved.fault);
                }
            }
        }
        report
    }

    fn check_built_in(&self, object: &Value, kind: &Kind, report: &mut Report) {
        let findings = Findings::new(self.version);
        if let Value::Object(map) = object {
            Walk::new(&findings, kind.kind == "Secret").record(map, &kind.ty);
        }
        if let Some(api) = &self.served_api {
            api.check_types(object, &findings);
        }
        let root = Node::root(object, kind.kind, &findings);
        builtin::check(root, kind);
        warnings::check(root, kind);
        findings.finish(object, &FieldPath::default(), report);
        if kind.kind == "CustomResourceDefinition" {
            custom::check_definition(object, self.version, report);
        }
    }
}

impl Scopes for Validator {
    fn is_namespaced(&self, api_version: &str, kind: &str) -> Option<bool> {
        Validator::is_namespaced(self, api_version, kind)
    }
}
