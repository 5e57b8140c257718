//! What a server, its controllers and the tools that deploy add to an object. Defaults are not listed here, since
//! every comparison knows those.

use ken_object::Object;
use ken_object::flux::{KCL, KUSTOMIZE};
use ken_object::json::{self, LAST_APPLIED, entries, list, text};
use serde_json::Value as Json;

/// The fields of `metadata` that only the server writes.
const BOOKKEEPING: [&str; 8] = [
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "generation",
    "managedFields",
    "resourceVersion",
    "selfLink",
    "uid",
];

/// The labels and annotations that a tool adds to each manifest before it applies it.
const DELIVERY_MARKS: [&str; 11] = [
    KCL.name_label,
    KCL.namespace_label,
    KUSTOMIZE.name_label,
    KUSTOMIZE.namespace_label,
    "applyset.kubernetes.io/part-of",
    "argocd.argoproj.io/installation-id",
    "argocd.argoproj.io/tracking-id",
    "helm.toolkit.fluxcd.io/name",
    "helm.toolkit.fluxcd.io/namespace",
    HELM_RELEASE,
    "meta.helm.sh/release-namespace",
];
const HELM_RELEASE: &str = "meta.helm.sh/release-name";
const MANAGED_BY: &str = "app.kubernetes.io/managed-by";

/// How the labels and annotations begin that controllers set, and commands such as `kubectl rollout restart`.
const STAMPS: [&str; 16] = [
    "batch.kubernetes.io/",
    "controller-uid",
    "crossplane.io/composite",
    "crossplane.io/external-create-",
    "deployment.kubernetes.io/",
    "endpoints.kubernetes.io/",
    "job-name",
    "kube-aggregator.kubernetes.io/",
    "kubectl.kubernetes.io/restartedAt",
    "kubernetes.io/legacy-token-",
    "kubernetes.io/metadata.name",
    "kubernetes.io/service-account.uid",
    "pv.kubernetes.io/",
    "reconcile.fluxcd.io/",
    "volume.beta.kubernetes.io/storage-provisioner",
    "volume.kubernetes.io/",
];

/// Parts of the names of the finalizers that the server or a well-known controller adds.
const FINALIZERS: [&str; 6] =
    ["kubernetes.io/", "k8s.io", "fluxcd", "crossplane.io", "foregroundDeletion", "orphan"];

/// The volume with the service account's token, which admission gives each Pod.
const TOKEN_VOLUME: &str = "kube-api-access-";

/// Removes the metadata that the server keeps for itself, and the status unless the manifest `new` has one.
pub fn remove_bookkeeping(object: &mut Json, new: &Json) {
    for key in BOOKKEEPING {
        json::remove(object, &["metadata", key]);
    }
    let annotations = [LAST_APPLIED, "deprecated.daemonset.template.generation"];
    let is_noted = |key: &str| annotations.contains(&key);
    remove_marks(object, new, is_noted);
    if new["status"].is_null() {
        json::remove(object, &["status"]);
    }
}

/// Gives `manifest` the labels and annotations that the tool which applied `live` adds to it.
pub fn copy_delivery_marks(live: &Json, manifest: &mut Json) {
    for place in ["labels", "annotations"] {
        for (key, value) in entries(&live["metadata"][place]).filter(|(key, _)| is_delivery_mark(key, live)) {
            if manifest["metadata"][place].get(key).is_none() {
                json::set(manifest, &["metadata", place, key], value.clone());
            }
        }
    }
}

/// Removes from `old` what no manifest wrote, even if a record says that it was applied.
pub(super) fn remove_additions(old: &mut Json, live: &Json, new: &Json) {
    remove_marks(old, new, |key| is_delivery_mark(key, live));
    if new["kind"] == "ClusterRole" && !new["aggregationRule"].is_null() && list(&new["rules"]).is_empty() {
        json::remove(old, &["rules"]);
    }
}

/// `live` without what a cluster is known to fill in, unless `new` names that. `others` are applied along with `new`.
pub(super) fn without_unnamed(live: &Json, new: &Json, others: &[Object]) -> Json {
    let mut old = live.clone();
    let is_stamp = |key: &str| STAMPS.iter().any(|start| key.starts_with(start));
    remove_marks(&mut old, new, is_stamp);
    if let Some(template) = old.pointer_mut("/spec/template") {
        let written = &new["spec"]["template"];
        remove_marks(template, written, is_stamp);
        if written["metadata"].is_null() && entries(&template["metadata"]).all(|(_, value)| value.is_null()) {
            json::remove(template, &["metadata"]);
        }
        // The server copies `serviceAccountName` into this older field.
        if written["spec"]["serviceAccount"].is_null() {
            json::remove(template, &["spec", "serviceAccount"]);
        }
    }
    let is_added = |finalizer: &Json| {
        FINALIZERS.iter().any(|part| text(finalizer).contains(part))
            && !list(&new["metadata"]["finalizers"]).contains(finalizer)
    };
    remove_items(&mut old, "/metadata/finalizers", is_added);

    for keys in picked_fields(live, others) {
        if is_unset(new, keys) {
            json::remove(&mut old, keys);
        }
    }
    match (json::group(live), text(&live["kind"])) {
        ("", "Service") => remove_in_items(&mut old, new, "/spec/ports", "port", &["nodePort"]),
        ("", "Pod") => remove_token_volume(&mut old),
        ("admissionregistration.k8s.io", _) if has_injected_ca(live) => {
            remove_in_items(&mut old, new, "/webhooks", "name", &["clientConfig", "caBundle"]);
        }
        _ => {}
    }
    old
}

/// The fields of `live` whose values the cluster picks if a manifest has none.
fn picked_fields(live: &Json, others: &[Object]) -> Vec<&'static [&'static str]> {
    let spec = &live["spec"];
    let mut fields: Vec<&[&str]> = vec![&["metadata", "ownerReferences"]];
    match (json::group(live), text(&live["kind"])) {
        ("", "Service") => {
            fields.extend([
                &["spec", "clusterIPs"][..],
                &["spec", "ipFamilies"],
                &["spec", "healthCheckNodePort"],
            ]);
            // Only a manifest makes a Service headless.
            if spec["clusterIP"] != "None" {
                fields.push(&["spec", "clusterIP"]);
            }
        }
        ("", "Pod") => {
            fields.extend([&["spec", "nodeName"][..], &["spec", "priority"], &["spec", "preemptionPolicy"]]);
            if spec["serviceAccountName"] == "default" {
                fields.extend([&["spec", "serviceAccountName"][..], &["spec", "serviceAccount"]]);
            }
        }
        ("", "PersistentVolumeClaim") => {
            fields.extend([&["spec", "volumeName"][..], &["spec", "storageClassName"]])
        }
        ("", "PersistentVolume") => fields.push(&["spec", "claimRef"]),
        ("", "Secret") if live["type"] == "kubernetes.io/service-account-token" => fields.push(&["data"]),
        ("batch", "Job") if spec["manualSelector"] != true => fields.push(&["spec", "selector"]),
        _ if has_injected_ca(live) => {
            fields.extend([
                &["spec", "caBundle"][..],
                &["spec", "conversion", "webhook", "clientConfig", "caBundle"],
            ]);
        }
        _ => {}
    }
    let scales = |scaler: &Object| {
        let target = &scaler.data["spec"]["scaleTargetRef"];
        ["", json::namespace(live)].contains(&json::namespace(&scaler.data))
            && target["name"] == json::name(live)
    };
    if !spec["replicas"].is_null() && others.iter().any(scales) {
        fields.push(&["spec", "replicas"]);
    }
    fields
}

fn is_delivery_mark(key: &str, live: &Json) -> bool {
    DELIVERY_MARKS.contains(&key) || (key == MANAGED_BY && !json::annotation(live, HELM_RELEASE).is_empty())
}

fn has_injected_ca(live: &Json) -> bool {
    entries(&live["metadata"]["annotations"]).any(|(key, _)| key.starts_with("cert-manager.io/inject-"))
}

/// Takes out the labels and annotations that are `unwanted` and that `new` lacks, and a map that this empties.
fn remove_marks(old: &mut Json, new: &Json, unwanted: impl Fn(&str) -> bool) {
    for place in ["labels", "annotations"] {
        let Some(Json::Object(marks)) = old.pointer_mut(&format!("/metadata/{place}")) else { continue };
        marks.retain(|key, _| !unwanted(key) || new["metadata"][place].get(key).is_some());
        if marks.is_empty() {
            json::remove(old, &["metadata", place]);
        }
    }
}

fn remove_items(object: &mut Json, pointer: &str, unwanted: impl Fn(&Json) -> bool) {
    if let Some(Json::Array(items)) = object.pointer_mut(pointer) {
        items.retain(|item| !unwanted(item));
    }
}

/// Takes a field out of each item of a list, unless an item of `new` with the same `key` has a value for it.
fn remove_in_items(old: &mut Json, new: &Json, pointer: &str, key: &str, field: &[&str]) {
    let written = new.pointer(pointer).map(list).unwrap_or_default();
    let Some(Json::Array(items)) = old.pointer_mut(pointer) else { return };
    for item in items {
        if written.iter().filter(|other| other[key] == item[key]).all(|other| is_unset(other, field)) {
            json::remove(item, field);
        }
    }
}

fn remove_token_volume(pod: &mut Json) {
    let is_token = |item: &Json| text(&item["name"]).starts_with(TOKEN_VOLUME);
    remove_items(pod, "/spec/volumes", is_token);
    for pointer in ["/spec/containers", "/spec/initContainers"] {
        let containers = pod.pointer_mut(pointer).and_then(Json::as_array_mut).into_iter().flatten();
        containers.for_each(|container| remove_items(container, "/volumeMounts", is_token));
    }
}

/// Whether a manifest leaves a field to the cluster. Some fields have a meaning when they are empty.
fn is_unset(manifest: &Json, keys: &[&str]) -> bool {
    let value = keys.iter().fold(manifest, |value, key| &value[key]);
    let may_be_empty = matches!(keys.last(), Some(&("replicas" | "storageClassName")));
    value.is_null() || (!may_be_empty && (*value == 0 || *value == ""))
}
