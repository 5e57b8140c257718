//! Updates that the API server refuses, so that the object has to be deleted and created again.

use ken_validate::{Validator, quantity_in_billionths};
use serde_json::Value as Json;

use crate::diff::compare::Difference;
use ken_object::Object;
use ken_object::json::list;

/// Group, kinds and fields. `=` gives the server's default, and `?` marks a field that may be set later.
const FIXED: [(&str, &str, &str); 17] = [
    ("apps", "Deployment ReplicaSet DaemonSet StatefulSet", "spec.selector"),
    (
        "apps",
        "StatefulSet",
        "spec.serviceName spec.volumeClaimTemplates spec.podManagementPolicy=OrderedReady",
    ),
    ("batch", "Job", "spec.selector spec.template spec.completionMode=NonIndexed spec.podFailurePolicy"),
    ("batch", "Job", "spec.backoffLimitPerIndex spec.successPolicy spec.managedBy"),
    ("", "Secret", "type=Opaque"),
    ("", "ResourceQuota", "spec.scopes"),
    ("", "PersistentVolumeClaim", "spec.accessModes spec.storageClassName? spec.volumeName? spec.selector"),
    ("", "PersistentVolumeClaim", "spec.volumeMode=Filesystem spec.dataSource spec.dataSourceRef"),
    ("", "PersistentVolume", "spec.volumeMode=Filesystem spec.nodeAffinity? spec.csi spec.hostPath spec.nfs"),
    ("", "PersistentVolume", "spec.local spec.iscsi spec.fc"),
    ("rbac.authorization.k8s.io", "RoleBinding ClusterRoleBinding", "roleRef.kind roleRef.name"),
    (
        "storage.k8s.io",
        "StorageClass",
        "provisioner parameters reclaimPolicy=Delete volumeBindingMode=Immediate",
    ),
    ("scheduling.k8s.io", "PriorityClass", "value preemptionPolicy=PreemptLowerPriority"),
    ("networking.k8s.io", "IngressClass", "spec.controller"),
    ("node.k8s.io", "RuntimeClass", "handler"),
    ("discovery.k8s.io", "EndpointSlice", "addressType"),
    ("apiextensions.k8s.io", "CustomResourceDefinition", "spec.scope spec.names.kind"),
];

/// Why the server would refuse the update.
pub fn refusals(old: &Object, new: &Object, differences: &[Difference], schemas: &Validator) -> Vec<String> {
    let identity = new.identity();
    let update = Update { old: &old.data, new: &new.data, differences };
    let rows = FIXED.iter().filter(|(group, ..)| *group == identity.group);
    let rows = rows.filter(|(_, kinds, _)| kinds.split(' ').any(|kind| kind == identity.kind));
    let fields = rows.flat_map(|(.., fields)| fields.split(' '));
    let fields = fields.chain(update.fixed_this_time(identity.group, identity.kind).iter().copied());
    let mut refusals: Vec<_> = fields
        .filter_map(|field| update.changed(field))
        .map(|path| format!("{path} cannot change"))
        .collect();
    match (identity.group, identity.kind) {
        ("", "Pod") => refusals.extend(update.fixed_in_pod().map(|it| format!("{} cannot change", it.path))),
        ("", "PersistentVolumeClaim") => {
            let size =
                |claim: &Json| quantity_in_billionths(&claim["spec"]["resources"]["requests"]["storage"]);
            if size(update.new) < size(update.old) {
                refusals.push("a claim cannot shrink".to_owned());
            }
        }
        _ => {}
    }
    let transition = schemas.check_transition(update.old, update.new);
    let subject =
        |path: &ken_source::FieldPath| if path.is_root() { "the object".into() } else { path.to_string() };
    let broken = transition.faults.iter();
    refusals
        .extend(broken.map(|it| format!("{} breaks a rule of its CRD: {}", subject(&it.path), it.message)));
    let unchecked = transition.unchecked.iter();
    refusals.extend(unchecked.map(|it| format!("{} has a rule that ken cannot run", subject(&it.path))));
    refusals
}

struct Update<'a> {
    old: &'a Json,
    new: &'a Json,
    differences: &'a [Difference<'a>],
}

impl Update<'_> {
    /// The path of a field as [`FIXED`] writes it, if it changes.
    fn changed<'f>(&self, field: &'f str) -> Option<&'f str> {
        let (path, default) = field.split_once('=').unwrap_or((field, ""));
        let (path, may_be_set) = path.strip_suffix('?').map_or((path, false), |path| (path, true));
        let [old, new] =
            [self.old, self.new].map(|root| path.split('.').fold(root, |value, key| &value[key]));
        let is_default = |value: &Json| match value {
            Json::Array(items) => items.is_empty(),
            Json::Object(fields) => fields.is_empty(),
            _ => value.is_null() || value == default,
        };
        let is_allowed = (may_be_set && old.is_null()) || (is_default(old) && is_default(new));
        let is_touched = self.differences.iter().any(|it| it.touches(path.split('.')));
        (old != new && is_touched && !is_allowed).then_some(path)
    }

    /// Fields that are fixed only in some states.
    fn fixed_this_time(&self, group: &str, kind: &str) -> &'static [&'static str] {
        let (old, new) = (&self.old["spec"], &self.new["spec"]);
        let types = [old, new].map(|spec| spec["type"].as_str().unwrap_or("ClusterIP"));
        // The server keeps an address that an update leaves out.
        let names_address = new["clusterIP"].as_str().is_some_and(|address| !address.is_empty());
        match (group, kind) {
            ("", "ConfigMap" | "Secret") if self.old["immutable"] == true => {
                &["immutable", "data", "binaryData", "stringData"]
            }
            ("", "Service") if types.contains(&"ExternalName") => &[],
            ("", "Service") => match (names_address, types == ["LoadBalancer"; 2]) {
                (true, true) => &["spec.clusterIP", "spec.loadBalancerClass"],
                (true, false) => &["spec.clusterIP"],
                (false, true) => &["spec.loadBalancerClass"],
                (false, false) => &[],
            },
            ("batch", "Job")
                if new["completionMode"] != "Indexed" || new["completions"] != new["parallelism"] =>
            {
                &["spec.completions"]
            }
            _ => &[],
        }
    }

    /// Nearly all of a pod's `spec` is fixed.
    fn fixed_in_pod(&self) -> impl Iterator<Item = &Difference<'_>> {
        let tolerations = [self.old, self.new].map(|pod| list(&pod["spec"]["tolerations"]));
        let only_gains = tolerations[0].iter().all(|old| tolerations[1].contains(old));
        self.differences.iter().filter(move |difference| match difference.keys[..] {
            ["spec", "containers" | "initContainers", "image"] | ["spec", "activeDeadlineSeconds"] => false,
            ["spec", "tolerations", ..] => !only_gains,
            ["spec", "schedulingGates"] => difference.sides[1].is_some(),
            _ => difference.keys.first() == Some(&"spec"),
        })
    }
}
