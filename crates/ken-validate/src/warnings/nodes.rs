//! Warnings for Nodes, and for the labels by which other objects choose them.

use super::network;
use crate::node::Node;
use crate::{Fault, codes};

/// The deprecated labels of nodes, each with the one that replaced it.
const DEPRECATED_LABELS: [(&str, Option<&str>); 8] = [
    ("app.kubernetes.io/created-by", None),
    ("beta.kubernetes.io/arch", Some("kubernetes.io/arch")),
    ("beta.kubernetes.io/instance-type", Some("node.kubernetes.io/instance-type")),
    ("beta.kubernetes.io/os", Some("kubernetes.io/os")),
    ("failure-domain.beta.kubernetes.io/region", Some("topology.kubernetes.io/region")),
    ("failure-domain.beta.kubernetes.io/zone", Some("topology.kubernetes.io/zone")),
    ("node-role.kubernetes.io/master", Some("node-role.kubernetes.io/control-plane")),
    ("scheduler.alpha.kubernetes.io/preferAvoidPods", None),
];

pub(super) fn node(spec: Node<'_>) {
    spec.get("externalID").filled().deprecated("Kubernetes no longer reads it; remove it");
    let ranges = spec.get("podCIDRs");
    ranges.items().for_each(network::address);
    if !ranges.is_filled() {
        network::address(spec.get("podCIDR"));
    }
}

/// A map from the keys of nodes' labels to values.
pub(super) fn labels(labels: Node<'_>) {
    for label in labels.entries() {
        if let Some(warning) = deprecated_label(label, label.name(), "is a deprecated label of nodes") {
            label.warn(warning.on_key());
        }
    }
}

/// A field whose value is the key of a node's label.
pub(super) fn label_key(key: Node<'_>) {
    if let Some(warning) = deprecated_label(key, key.text(), "names a deprecated label of nodes") {
        key.warn(Fault { found: Some(key.shown()), ..warning });
    }
}

pub(super) fn label_selector(selector: Node<'_>) {
    labels(selector.get("matchLabels"));
    term(selector);
}

pub(super) fn node_selector(selector: Node<'_>) {
    selector.get("nodeSelectorTerms").items().for_each(term);
}

pub(super) fn term(term: Node<'_>) {
    for expression in term.get("matchExpressions").items() {
        label_key(expression.get("key"));
    }
}

fn deprecated_label(field: Node<'_>, key: &str, predicate: &str) -> Option<Fault> {
    let (_, successor) = DEPRECATED_LABELS.iter().find(|(deprecated, _)| *deprecated == key)?;
    Some(Fault {
        suggestion: successor.map(str::to_owned),
        ..field.fault(codes::DEPRECATED_FIELD, predicate)
    })
}
