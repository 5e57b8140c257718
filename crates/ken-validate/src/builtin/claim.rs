//! The spec of a PersistentVolumeClaim, alone or as a template.

use super::selector;
use crate::gates::Gate;
use crate::node::Node;
use crate::syntax::names::{DNS_LABEL, SUBDOMAIN};

pub(super) fn spec(spec: Node<'_>) {
    let source = spec.get("dataSource");
    let reference = spec.get("dataSourceRef");
    // The server drops a reference to another namespace, and a lone `dataSource` of a kind that this older field does
    // not support.
    let is_foreign = reference.get("namespace").is_filled();
    let reference =
        if is_foreign { reference.behind(Gate::CrossNamespaceVolumeDataSource) } else { reference };
    let kind = (source.get("apiGroup").text(), source.get("kind").text());
    let is_known =
        matches!(kind, ("", "PersistentVolumeClaim") | ("snapshot.storage.k8s.io", "VolumeSnapshot"));
    if source.is_set() && !is_known && !reference.is_set() {
        source.unchecked("the server drops a `dataSource` of this kind; use `dataSourceRef`");
        data_sources(source.unset(), reference);
    } else {
        data_sources(source, reference);
    }
    common(spec);
}

pub(super) fn template_spec(spec: Node<'_>) {
    data_sources(spec.get("dataSource"), spec.get("dataSourceRef"));
    common(spec);
}

fn common(spec: Node<'_>) {
    access_modes(spec.get("accessModes"));
    selector::check(spec.get("selector"));
    let storage = spec.get("resources").get("requests").entry("storage");
    storage.present().map(Node::positive_quantity);
    spec.get("storageClassName").filled().is(&SUBDOMAIN);
    spec.get("volumeAttributesClassName").behind(Gate::VolumeAttributesClass).filled().is(&SUBDOMAIN);
    spec.get("volumeMode").not_empty();
}

pub(super) fn access_modes(modes: Node<'_>) {
    let is_single_pod = |mode: Node<'_>| mode.text() == "ReadWriteOncePod";
    modes.required().items().for_each(|mode| _ = mode.required());
    if modes.items().any(is_single_pod) && !modes.items().all(is_single_pod) {
        modes.invalid("cannot hold other modes beside ReadWriteOncePod");
    }
}

fn data_sources(source: Node<'_>, reference: Node<'_>) {
    for origin in [source, reference].into_iter().filter_map(Node::if_set) {
        origin.require(&["name", "kind"]);
        if !origin.get("apiGroup").filled().is(&SUBDOMAIN).is_set() {
            origin.get("kind").filled().one_of(&["PersistentVolumeClaim"]);
        }
    }
    if reference.get("namespace").filled().is(&DNS_LABEL).is_set() {
        source.forbidden("when `dataSourceRef` has a namespace");
    } else if source.is_set()
        && reference.is_set()
        && ["apiGroup", "kind", "name"]
            .iter()
            .any(|key| source.get(key).value() != reference.get(key).value())
    {
        source.invalid("must be the same as `dataSourceRef`");
    }
}
