//! Pods, and the templates from which controllers make them.

mod annotations;
mod container;
mod env;
mod network;
pub(super) mod probe;
pub(super) mod resources;
mod restart;
pub(super) mod scheduling;
mod security;
mod volumes;

pub(crate) use self::annotations::names_profile;
pub(crate) use self::volumes::projection_gate;
use crate::gates::Gate;
use crate::metadata;
use crate::node::Node;
use crate::syntax::names::{DNS_LABEL, QUALIFIED, SUBDOMAIN};

#[derive(Clone, Copy)]
pub(super) struct Pod<'a> {
    metadata: Node<'a>,
    spec: Node<'a>,
    /// Whether this is a template. A real Pod gets more defaults and more checks.
    is_template: bool,
    /// The spec of the StatefulSet that makes the pod, which gives it volumes and a host name.
    stateful_set: Node<'a>,
}

impl<'a> Pod<'a> {
    fn new(holder: Node<'a>, is_template: bool) -> Pod<'a> {
        Pod {
            metadata: holder.get("metadata"),
            spec: holder.get("spec"),
            is_template,
            stateful_set: holder.unset(),
        }
    }

    /// The init containers, then the regular ones.
    fn all_containers(self) -> impl Iterator<Item = Node<'a>> + Clone {
        self.spec.get("initContainers").items().chain(self.spec.get("containers").items())
    }
}

pub(super) fn pod(object: Node<'_>) {
    let pod = Pod::new(object, false);
    annotations::check(pod);
    check_spec(pod);
    let spec = pod.spec;
    if spec.get("schedulingGates").is_filled() {
        spec.get("nodeName").filled().forbidden("while the pod has `schedulingGates`");
    }
    for image in pod.all_containers().map(|container| container.get("image")) {
        if image.text().trim() != image.text() {
            image.invalid("cannot start or end with white space");
        }
    }

    // Admission copies these fields from the pod's classes, and refuses a pod that sets other values.
    if !spec.get("priorityClassName").is_filled() {
        spec.get("priority").filled().forbidden("directly; name a class in `priorityClassName`");
        if spec.get("preemptionPolicy").text() == "Never" {
            spec.get("preemptionPolicy").forbidden("directly; name a class in `priorityClassName`");
        }
    }
    if !spec.get("runtimeClassName").is_set() {
        spec.get("overhead").forbidden("directly; name a class in `runtimeClassName`");
    }
}

pub(super) fn template(template: Node<'_>) {
    template_of(template.unset(), template);
}

pub(super) fn template_of<'a>(stateful_set: Node<'a>, template: Node<'a>) {
    template_metadata(template);
    check_spec(Pod { stateful_set, ..Pod::new(template, true) });
}

pub(super) fn template_metadata(template: Node<'_>) {
    let pod = Pod::new(template, true);
    metadata::check_labels(pod.metadata.get("labels"));
    metadata::check_annotations(pod.metadata.get("annotations"));
    annotations::check(pod);
}

fn check_spec(pod: Pod<'_>) {
    container::check_all(pod);
    network::check(pod);
    resources::check_pod(pod);
    scheduling::check(pod);
    security::check_pod(pod);

    for field in pod.spec.fields() {
        match field.name() {
            "activeDeadlineSeconds" => _ = field.within(1..=i32::MAX.into()),
            "serviceAccountName" | "priorityClassName" | "nodeName" => _ = field.filled().is(&SUBDOMAIN),
            "serviceAccount" if !pod.spec.get("serviceAccountName").is_filled() => {
                _ = field.filled().is(&SUBDOMAIN)
            }
            "runtimeClassName" => _ = field.is(&SUBDOMAIN),
            "hostname" | "subdomain" if !pod.stateful_set.is_set() => _ = field.filled().is(&DNS_LABEL),
            "workloadRef" | "schedulingGroup" => _ = field.behind(Gate::GenericWorkload),
            "evictionResponders" => _ = field.behind(Gate::EvictionRequestAPI),
            "preemptionPolicy" => _ = field.not_empty(),
            "ephemeralContainers" => field.filled().forbidden("in a manifest; `kubectl debug` adds them"),
            "readinessGates" => {
                field.items().for_each(|gate| _ = gate.get("conditionType").required().is(&QUALIFIED))
            }
            _ => {}
        }
    }
}
