//! The fields of built-in kinds that an update cannot change.

use ken_object::json::{list, path, text};
use rustc_hash::FxHashSet;

use super::revision::{RECREATE, Revision};
use super::{job, pod, service, storage};

const KEEP_PODS: &str = "delete it with `--cascade=orphan`, which keeps its pods, and create it again";

/// Holds an update of a built-in kind to that kind's rules.
pub(super) fn check(revision: &mut Revision<'_>, kind: &str) {
    let way_out = if kind == "StatefulSet" { KEEP_PODS } else { RECREATE };
    for name in always_fixed(kind) {
        revision.fix(name, way_out);
    }
    match kind {
        "Pod" => pod::check(revision),
        "Job" => job::check(revision),
        "Service" => service::check(revision),
        "PersistentVolumeClaim" => storage::claim(revision),
        "PersistentVolume" => storage::volume(revision),
        "CSINode" => storage::node_drivers(revision),
        "ConfigMap" | "Secret" => frozen_data(revision),
        "StatefulSet" if revision.version.minor() < 33 => revision.fix("spec.revisionHistoryLimit", way_out),
        "ResourceQuota" => quota_scopes(revision),
        "ServiceCIDR" => address_ranges(revision),
        "CustomResourceDefinition" => stored_version(revision),
        "Node" => {
            ["spec.podCIDRs", "spec.providerID"].iter().for_each(|name| revision.fix_once_set(name, RECREATE))
        }
        "Event" if revision.new["apiVersion"] != "v1" => {
            EVENT_FIELDS.iter().for_each(|name| revision.fix(name, RECREATE));
        }
        _ => {}
    }
}

fn always_fixed(kind: &str) -> &'static [&'static str] {
    match kind {
        "Deployment" | "DaemonSet" | "ReplicaSet" => &["spec.selector"],
        "StatefulSet" => {
            &["spec.selector", "spec.serviceName", "spec.volumeClaimTemplates", "spec.podManagementPolicy"]
        }
        "ControllerRevision" => &["data"],
        "Job" => &[
            "spec.selector",
            "spec.completionMode",
            "spec.podFailurePolicy",
            "spec.backoffLimitPerIndex",
            "spec.successPolicy",
            "spec.managedBy",
        ],
        "Secret" => &["type"],
        "RoleBinding" | "ClusterRoleBinding" => &["roleRef"],
        "EndpointSlice" => &["addressType"],
        "IngressClass" => &["spec.controller"],
        "IPAddress" => &["spec.parentRef"],
        "StorageClass" => &["provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"],
        "VolumeAttributesClass" => &["driverName", "parameters"],
        "CSIDriver" => &["spec.attachRequired", "spec.volumeLifecycleModes"],
        "CSIStorageCapacity" => &["nodeTopology", "storageClassName"],
        "PriorityClass" => &["value", "preemptionPolicy"],
        "RuntimeClass" => &["handler"],
        "Node" => &["spec.externalID"],
        "ResourceSlice" => &["spec.driver", "spec.nodeName", "spec.pool.name"],
        "ClusterTrustBundle" => &["spec.signerName"],
        "CustomResourceDefinition" => &["spec.group", "spec.scope", "spec.names.kind", "spec.names.plural"],
        "VolumeAttachment"
        | "ResourceClaim"
        | "ResourceClaimTemplate"
        | "PodCertificateRequest"
        | "StorageVersionMigration" => &["spec"],
        _ => &[],
    }
}

/// All of an event of `events.k8s.io` but its series.
#[rustfmt::skip]
const EVENT_FIELDS: [&str; 13] = [
    "action", "deprecatedCount", "deprecatedFirstTimestamp", "deprecatedLastTimestamp", "deprecatedSource",
    "eventTime", "note", "reason", "regarding", "related", "reportingController", "reportingInstance", "type",
];

/// The rules that hold for every kind. Only a delete can set these fields.
pub(super) fn check_metadata(revision: &mut Revision<'_>) {
    for name in ["metadata.deletionTimestamp", "metadata.deletionGracePeriodSeconds"] {
        let [old, new] = revision.values(name);
        let is_overwritten = name.ends_with("Timestamp") && !old.is_null();
        if !new.is_null() && new != "" && !is_overwritten {
            revision.fix(name, "leave the field out");
        }
    }
}

fn frozen_data(revision: &mut Revision<'_>) {
    if revision.old["immutable"] == true {
        for name in ["immutable", "data", "binaryData"] {
            revision.fix(
                name,
                "it is marked `immutable`: give the new content a new name, or delete the object first",
            );
        }
    }
}

fn quota_scopes(revision: &mut Revision<'_>) {
    let [old, new] =
        revision.values("spec.scopes").map(|scopes| list(scopes).iter().map(text).collect::<FxHashSet<_>>());
    if old != new {
        revision.fix("spec.scopes", RECREATE);
    }
}

/// A range of the other IP family may be added.
fn address_ranges(revision: &mut Revision<'_>) {
    let [old, new] = revision.values("spec.cidrs").map(list);
    if !new.starts_with(old) {
        revision.fix("spec.cidrs", RECREATE);
    }
}

/// The server lists each version that was ever stored in `status.storedVersions`, and those must stay.
fn stored_version(revision: &mut Revision<'_>) {
    let [old, new] = revision.values("spec.versions").map(list);
    let Some(stored) = old.iter().find(|version| version["storage"] == true) else { return };
    if new.iter().all(|version| version["name"] != stored["name"]) {
        let message =
            format!("spec.versions cannot drop {}, in which objects are stored", text(&stored["name"]));
        let way_out = "keep it with `storage: false`, rewrite every object, and take it out of \
                       `status.storedVersions` before you drop it";
        revision.refuse(path(["spec", "versions"]), message, way_out);
    }
}
