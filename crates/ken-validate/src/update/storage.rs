//! What an update may change in a claim, a volume, and a node's list of drivers.

use ken_object::json::{entries, list, path, text};
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::revision::{RECREATE, Revision};
use crate::gates::Gate;
use crate::quantity_in_billionths;

const NEW_CLAIM: &str = "create a claim with a new name, and copy the data to it";
const NEW_VOLUME: &str = "set its reclaim policy to Retain, then delete the volume and create it again";
const CLASS_ANNOTATION: &str = "volume.beta.kubernetes.io/storage-class";
const SIZE: &str = "spec.resources.requests.storage";
const ATTRIBUTES_CLASS: &str = "spec.volumeAttributesClassName";

/// The fields of a volume's spec that do not say where its data is. Each has its own rule, or none.
#[rustfmt::skip]
const BESIDE_THE_SOURCE: [&str; 9] = [
    "accessModes", "capacity", "claimRef", "mountOptions", "nodeAffinity", "persistentVolumeReclaimPolicy",
    "storageClassName", "volumeAttributesClassName", "volumeMode",
];

/// Labels of nodes, each with the one that replaced it.
const RENAMED_LABELS: [(&str, &str); 5] = [
    ("failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone"),
    ("failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"),
    ("beta.kubernetes.io/instance-type", "node.kubernetes.io/instance-type"),
    ("beta.kubernetes.io/arch", "kubernetes.io/arch"),
    ("beta.kubernetes.io/os", "kubernetes.io/os"),
];

/// A bound claim may grow and change its attributes. It may name its volume and its class once.
pub(super) fn claim(revision: &mut Revision<'_>) {
    let [old, new] = revision.values("spec");
    let mut free = vec!["resources.requests.storage", "volumeAttributesClassName"];
    if old["volumeName"].is_null() {
        free.push("volumeName");
    }
    let [old_annotation, new_annotation] =
        revision.values("metadata.annotations").map(|all| &all[CLASS_ANNOTATION]);
    let gains_class = old["storageClassName"].is_null()
        && (old_annotation.is_null() || *old_annotation == new["storageClassName"]);
    if gains_class {
        free.push("storageClassName");
    }
    let moves_to_field = gains_class && new_annotation.is_null();
    if text(old_annotation) != text(new_annotation) && !moves_to_field {
        let path = path(["metadata", "annotations", CLASS_ANNOTATION]);
        let message = format!("{path} cannot change");
        revision.refuse(path, message, NEW_CLAIM);
    }
    revision.fix_except("spec", &free, NEW_CLAIM);

    let [old_size, new_size] = revision.values(SIZE).map(quantity_in_billionths);
    if new_size < old_size {
        revision.forbid(SIZE, "cannot shrink", NEW_CLAIM);
    } else if new_size > old_size && old["storageClassName"] == "" && old_annotation.is_null() {
        revision.forbid(SIZE, "cannot grow in a claim that has no storage class", NEW_CLAIM);
    }
    keeps_attributes_class(revision);
}

/// The source of a volume is fixed, but for a Secret to expand it with, which it may gain.
pub(super) fn volume(revision: &mut Revision<'_>) {
    let mut free = BESIDE_THE_SOURCE.to_vec();
    if revision.values("spec.csi.controllerExpandSecretRef")[0].is_null() {
        free.push("csi.controllerExpandSecretRef");
    }
    revision.fix_except("spec", &free, NEW_VOLUME);
    revision.fix("spec.volumeMode", NEW_VOLUME);
    let [old, new] = revision.values("spec.nodeAffinity");
    if !is_same_but_for_renamed_labels(old, new) {
        revision.fix_once_set("spec.nodeAffinity", NEW_VOLUME);
    }
    keeps_attributes_class(revision);
}

fn is_same_but_for_renamed_labels(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Array(old), Value::Array(new)) => {
            old.len() == new.len()
                && old.iter().zip(new).all(|(old, new)| is_same_but_for_renamed_labels(old, new))
        }
        (Value::Object(before), Value::Object(after)) => {
            let is_renamed =
                |key: &str| key == "key" && RENAMED_LABELS.contains(&(text(&old[key]), text(&new[key])));
            before.len() == after.len()
                && entries(old)
                    .all(|(key, value)| is_renamed(key) || is_same_but_for_renamed_labels(value, &new[key]))
        }
        _ => old == new,
    }
}

fn keeps_attributes_class(revision: &mut Revision<'_>) {
    let [old, new] = revision.values(ATTRIBUTES_CLASS).map(text);
    if !old.is_empty() && new.is_empty() {
        revision.forbid(ATTRIBUTES_CLASS, "cannot be unset", "name another VolumeAttributesClass");
    }
}

/// A driver may come and go, but not change while it stays.
pub(super) fn node_drivers(revision: &mut Revision<'_>) {
    let counts_may_change = Gate::MutableCSINodeAllocatableCount.is_on(revision.version);
    let [old, new] = revision.values("spec.drivers").map(list);
    let old: FxHashMap<_, _> = old.iter().map(|driver| (&driver["name"], driver)).collect();
    let has_changed = |new: &Value| {
        old.get(&new["name"]).is_some_and(|old| {
            old["nodeID"] != new["nodeID"]
                || list(&old["topologyKeys"]) != list(&new["topologyKeys"])
                || (old["allocatable"] != new["allocatable"] && !counts_may_change)
        })
    };
    if new.iter().any(has_changed) {
        revision.forbid("spec.drivers", "cannot change a driver that it already has", RECREATE);
    }
}
