//! Warnings for volumes, claims, classes and drivers.

use super::{annotation, nodes, whole_bytes};
use crate::codes;
use crate::node::Node;

const CLASS_ANNOTATION: &str = "volume.beta.kubernetes.io/storage-class";

/// The sources of volumes whose drivers Kubernetes has removed or switched off, with the minor release that did.
const RETIRED_SOURCES: [(&str, u8); 9] = [
    ("cephfs", 31),
    ("flocker", 25),
    ("gitRepo", 33),
    ("glusterfs", 26),
    ("photonPersistentDisk", 16),
    ("quobyte", 25),
    ("rbd", 31),
    ("scaleIO", 22),
    ("storageos", 25),
];

/// Warns of `field` if it is a source of volumes that no longer works.
pub(super) fn source(field: Node<'_>) {
    if let Some((name, minor)) = RETIRED_SOURCES.iter().find(|(name, _)| *name == field.name()) {
        let instead = if *name == "gitRepo" { "clone in an init container" } else { "use a CSI driver" };
        field.deprecated(format_args!("such volumes do not work from Kubernetes 1.{minor} on; {instead}"));
    }
}

pub(super) fn claim(object: Node<'_>) {
    annotation(object, CLASS_ANNOTATION).deprecated("use `spec.storageClassName`");
    claim_spec(object.get("spec"));
}

pub(super) fn claim_spec(spec: Node<'_>) {
    for amounts in spec.get("resources").fields() {
        whole_bytes(amounts.entry("storage"));
    }
}

pub(super) fn volume(object: Node<'_>) {
    annotation(object, CLASS_ANNOTATION).deprecated("use `spec.storageClassName`");
    annotation(object, "volume.beta.kubernetes.io/mount-options").deprecated("use `spec.mountOptions`");
    let spec = object.get("spec");
    let policy = spec.get("persistentVolumeReclaimPolicy");
    if policy.text() == "Recycle" {
        let warning = policy.fault(codes::DEPRECATED_FIELD, "has the deprecated value Recycle");
        policy.warn(warning.with_hint("let a StorageClass provision a new volume for each claim"));
    }
    nodes::node_selector(spec.get("nodeAffinity").get("required"));
    // The server warns of these two only in a pod.
    spec.fields().filter(|field| !matches!(field.name(), "flocker" | "quobyte")).for_each(source);
}

pub(super) fn class(object: Node<'_>) {
    for term in object.get("allowedTopologies").items() {
        for expression in term.get("matchLabelExpressions").items() {
            nodes::label_key(expression.get("key"));
        }
    }
}

pub(super) fn driver(spec: Node<'_>) {
    if spec.since(35) && !spec.get("serviceAccountTokenInSecrets").is_set() {
        spec.get("tokenRequests").filled().doubtful(
            "puts tokens among a volume's attributes, which may be logged",
            "set `serviceAccountTokenInSecrets` to true if the driver supports it",
        );
    }
}
