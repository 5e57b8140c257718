//! What the server, and the admission plugins that are on by default, add to an object when it is created.

use ken_object::json::{entries, field, list, name, text};
use serde_json::{Value, json};

use super::edit::{fill, fill_each, include, items_mut, put, take};
use super::service;
use crate::KubeVersion;

/// What the annotation for a container's AppArmor profile starts with.
pub(crate) const APP_ARMOR: &str = "container.apparmor.security.beta.kubernetes.io/";

/// Completes a decoded object of a built-in kind.
pub(super) fn prepare(object: &mut Value, kind: &str, version: KubeVersion) {
    let protection = match kind {
        "PersistentVolume" => Some("kubernetes.io/pv-protection"),
        "PersistentVolumeClaim" => Some("kubernetes.io/pvc-protection"),
        "VolumeAttributesClass" => Some("kubernetes.io/vac-protection"),
        _ => None,
    };
    if let Some(finalizer) = protection
        && let Some(metadata) = object.get_mut("metadata")
    {
        include(metadata, "finalizers", json!(finalizer));
    }
    let metadata = if kind == "Pod" { field(object, "metadata").clone() } else { Value::Null };
    let Some(spec) = object.get_mut("spec") else { return };
    match kind {
        "Pod" => {
            admit_pod(spec);
            merge_label_keys(spec, &metadata["labels"], version);
            copy_app_armor_profiles(spec, &metadata["annotations"]);
        }
        "Service" => service::ip_families(spec),
        "Namespace" => include(spec, "finalizers", json!("kubernetes")),
        "Node" => {
            include(spec, "taints", json!({"key": "node.kubernetes.io/not-ready", "effect": "NoSchedule"}))
        }
        "PersistentVolumeClaim" => mirror_data_source(spec),
        "Job" => label_with_job_name(object),
        _ => {}
    }
}

/// Gives a Pod its priority, and five minutes on a node that fails. An update gets these too.
pub(crate) fn admit_pod(spec: &mut Value) {
    if field(spec, "priorityClassName").is_null() {
        fill(spec, "priority", 0);
        fill(spec, "preemptionPolicy", "PreemptLowerPriority");
    }
    for taint in ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"] {
        let covers = |toleration: &Value| {
            [taint, ""].contains(&text(&toleration["key"]))
                && ["NoExecute", ""].contains(&text(&toleration["effect"]))
        };
        if !list(field(spec, "tolerations")).iter().any(covers) {
            let toleration =
                json!({"key": taint, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300});
            include(spec, "tolerations", toleration);
        }
    }
}

/// Writes the pod's own values for `matchLabelKeys` and `mismatchLabelKeys` into the selectors beside them.
fn merge_label_keys(spec: &mut Value, labels: &Value, version: KubeVersion) {
    let merge = |term: &mut Value| {
        for (keys, operator) in [("matchLabelKeys", "In"), ("mismatchLabelKeys", "NotIn")] {
            let keys = field(term, keys).clone();
            let Some(selector) = term.get_mut("labelSelector") else { return };
            for (key, value) in list(&keys).iter().filter_map(|key| Some((key, labels.get(text(key))?))) {
                include(
                    selector,
                    "matchExpressions",
                    json!({"key": key, "operator": operator, "values": [value]}),
                );
            }
        }
    };
    for affinity in ["/affinity/podAffinity", "/affinity/podAntiAffinity"] {
        let Some(affinity) = spec.pointer_mut(affinity) else { continue };
        items_mut(affinity, "/requiredDuringSchedulingIgnoredDuringExecution").iter_mut().for_each(merge);
        let preferred = items_mut(affinity, "/preferredDuringSchedulingIgnoredDuringExecution");
        preferred.iter_mut().filter_map(|weighted| weighted.get_mut("podAffinityTerm")).for_each(merge);
    }
    if version.minor() >= 34 {
        items_mut(spec, "/topologySpreadConstraints").iter_mut().for_each(merge);
    }
}

/// Gives each container the field that replaced its AppArmor annotation.
fn copy_app_armor_profiles(spec: &mut Value, annotations: &Value) {
    if !entries(annotations).any(|(key, _)| key.starts_with(APP_ARMOR))
        || field(spec, "os")["name"] == "windows"
    {
        return;
    }
    let inherited = field(spec, "securityContext")["appArmorProfile"].clone();
    for containers in ["/containers", "/initContainers"] {
        for container in items_mut(spec, containers) {
            let annotation = text(&annotations[format!("{APP_ARMOR}{}", text(field(container, "name")))]);
            let profile = match (annotation, annotation.strip_prefix("localhost/")) {
                ("runtime/default", _) => json!({"type": "RuntimeDefault"}),
                ("unconfined", _) => json!({"type": "Unconfined"}),
                (_, Some(profile)) => json!({"type": "Localhost", "localhostProfile": profile}),
                _ => continue,
            };
            if profile != inherited {
                fill_each(container, "securityContext", &json!({"appArmorProfile": profile}));
            }
        }
    }
}

/// Keeps a claim's `dataSource` and `dataSourceRef` equal, after dropping a lone source of a kind that the older
/// field predates. An update gets this too.
pub(crate) fn mirror_data_source(spec: &mut Value) {
    let source = field(spec, "dataSource").clone();
    let reference = field(spec, "dataSourceRef").clone();
    let is_known = matches!(
        (text(&source["apiGroup"]), text(&source["kind"])),
        ("", "PersistentVolumeClaim") | ("snapshot.storage.k8s.io", "VolumeSnapshot")
    );
    if reference.is_null() && !is_known {
        take(spec, "dataSource");
    } else if reference.is_null() {
        put(spec, "dataSourceRef", source);
    } else if text(&reference["namespace"]).is_empty() {
        let mut local = reference;
        take(&mut local, "namespace");
        fill(spec, "dataSource", local);
    }
}

/// A Job's pods also get its uid as a label, which its selector matches. That cannot be known here.
fn label_with_job_name(job: &mut Value) {
    let name = name(job).to_owned();
    if name.is_empty() || field(job, "spec")["manualSelector"] == true {
        return;
    }
    let labels = json!({"batch.kubernetes.io/job-name": name, "job-name": name});
    let shares_labels = job.pointer("/metadata/labels") == job.pointer("/spec/template/metadata/labels");
    if let Some(metadata) = job.pointer_mut("/spec/template/metadata") {
        fill_each(metadata, "labels", &labels);
    }
    if shares_labels && let Some(metadata) = job.get_mut("metadata") {
        fill_each(metadata, "labels", &labels);
    }
}
