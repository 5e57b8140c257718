//! PersistentVolumes, their classes and their drivers.

use super::volume_source::{self, Owner};
use super::{claim, selector};
use crate::checks::{distinct, only_one};
use crate::gates::Gate;
use crate::node::Node;
use crate::syntax::Form;
use crate::syntax::names::{LABEL_KEY, QUALIFIED, SUBDOMAIN, is_qualified};

const PROVISIONER: Form = Form { accepts: |text| is_qualified(&text.to_lowercase()), ..QUALIFIED };

/// The sources that the server checks before `flexVolume`. It overlooks a `flexVolume` beside one of them.
const BEFORE_FLEX: &[&str] = &[
    "awsElasticBlockStore",
    "cephfs",
    "cinder",
    "fc",
    "flocker",
    "gcePersistentDisk",
    "glusterfs",
    "hostPath",
    "iscsi",
    "nfs",
    "quobyte",
    "rbd",
];

pub(super) fn volume(object: Node<'_>) {
    let spec = object.get("spec");
    claim::access_modes(spec.get("accessModes"));
    let capacity = spec.get("capacity");
    capacity.entry("storage").present().map(Node::positive_quantity);
    for other in capacity.entries().filter(|amount| amount.name() != "storage") {
        other.forbidden("as a capacity; only `storage` can");
    }
    spec.get("storageClassName").filled().is(&SUBDOMAIN);
    spec.get("volumeMode").not_empty();
    let attributes = spec.get("volumeAttributesClassName").behind(Gate::VolumeAttributesClass).is(&SUBDOMAIN);
    if !spec.get("csi").is_set() {
        attributes.forbidden("without `csi`");
    }
    let affinity = spec.get("nodeAffinity");
    if affinity.is_set() || spec.get("local").is_set() {
        affinity.get("required").present().into_iter().for_each(selector::check_for_nodes);
    }

    let is_source = |field: &Node<'_>| {
        field.value().is_object() && !matches!(field.name(), "capacity" | "claimRef" | "nodeAffinity")
    };
    let has_one_before_flex = spec.fields().any(|field| BEFORE_FLEX.contains(&field.name()));
    let flex = if has_one_before_flex { spec.get("flexVolume").if_set() } else { None };
    flex.into_iter().for_each(|flex| volume_source::check(flex, Owner::PersistentVolume));
    let sources =
        spec.fields().filter(is_source).filter(|field| flex.is_none() || field.name() != "flexVolume");
    let Some(source) = only_one(sources) else {
        return spec.missing("needs a source of storage, such as `csi`, `nfs`, `local` or `hostPath`");
    };
    volume_source::check(source, Owner::PersistentVolume);
    if source.name() == "iscsi" {
        volume_source::check_initiator(source, object.get("metadata").get("name").text());
    }
    let policy = spec.get("persistentVolumeReclaimPolicy");
    let path = source.get("path").text();
    let is_root = path.starts_with('/') && path.split('/').all(|step| matches!(step, "" | "."));
    if source.name() == "hostPath" && is_root && policy.text() == "Recycle" {
        policy.invalid("cannot be Recycle for the node's root directory");
    }
}

pub(super) fn class(object: Node<'_>) {
    object.get("provisioner").required().is(&PROVISIONER);
    parameters(object.get("parameters"));
    object.get("reclaimPolicy").filled().one_of(&["Delete", "Retain"]);
    object.get("volumeBindingMode").not_empty();

    distinct(object.get("allowedTopologies").items().map(|term| {
        let expressions = term.get("matchLabelExpressions").required().distinct_by("key");
        let mut meaning = Vec::new();
        for expression in expressions.items() {
            let mut values: Vec<_> =
                expression.get("values").required().distinct().items().map(Node::text).collect();
            values.sort_unstable();
            meaning.push((expression.get("key").required().is(&LABEL_KEY).text(), values));
        }
        meaning.sort_unstable();
        (term, meaning)
    }));
}

pub(super) fn attributes_class(object: Node<'_>) {
    object.get("driverName").required().is(&PROVISIONER);
    parameters(object.get("parameters").required());
}

fn parameters(parameters: Node<'_>) {
    parameters.max_size(parameters.entries().count(), 512, "entries");
    parameters.max_size(
        parameters.entries().map(|parameter| parameter.name().len() + parameter.text().len()).sum(),
        256 << 10,
        "bytes",
    );
    if parameters.entry("").is_set() {
        parameters.invalid("cannot have an empty key");
    }
}

pub(super) fn driver(object: Node<'_>) {
    let spec = object.get("spec");
    spec.get("fsGroupPolicy").one_of(&["ReadWriteOnceWithFSType", "File", "None"]);
    spec.get("nodeAllocatableUpdatePeriodSeconds").behind(Gate::MutableCSINodeAllocatableCount).at_least(10);
    spec.get("preventPodSchedulingIfMissing").behind(Gate::VolumeLimitScaling);
    if !spec.get("tokenRequests").is_filled() {
        spec.get("serviceAccountTokenInSecrets").forbidden("without `tokenRequests`");
    }
    for mode in spec.get("volumeLifecycleModes").items() {
        mode.one_of(&["Persistent", "Ephemeral"]);
    }
    distinct(spec.get("tokenRequests").items().map(|request| {
        request.get("expirationSeconds").within(600..=1 << 32);
        (request.get("audience"), request.get("audience").text())
    }));
}

pub(super) fn capacity(object: Node<'_>) {
    selector::check(object.get("nodeTopology"));
    object.get("storageClassName").required().is(&SUBDOMAIN);
    object.get("capacity").non_negative_quantity();
}
