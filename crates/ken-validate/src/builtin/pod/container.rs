//! The rules for one container of a pod.

use super::volumes::Volumes;
use super::{Pod, env, probe, resources, restart, security};
use crate::checks::{Names, distinct};
use crate::gates::Gate;
use crate::node::Node;
use crate::syntax::names::{DNS_LABEL, PORT_NAME};

pub(super) fn check_all(pod: Pod<'_>) {
    let containers = pod.spec.get("containers");
    let init_containers = pod.spec.get("initContainers");
    let volumes = Volumes::check(pod);
    let claims = resources::declared_claims(pod);

    for container in containers.required().items() {
        check(container, pod, &volumes, &claims);
        restart::check_container(container, pod);
        probe::check(container, pod);
    }
    for container in init_containers.items() {
        check(container, pod, &volumes, &claims);
        restart::check_init_container(container, pod);
        if restart::is_sidecar(container) {
            probe::check(container, pod);
        } else {
            let probes = ["livenessProbe", "readinessProbe", "startupProbe"].map(|key| container.get(key));
            for field in probes.into_iter().chain([kept_lifecycle(container)]) {
                field.forbidden("for an init container, unless its `restartPolicy` is Always");
            }
        }
    }
    if init_containers.is_filled() {
        let names = containers.items().chain(init_containers.items()).map(|container| container.get("name"));
        distinct(names.filter(|name| name.is_filled()).map(|name| (name, name.text())));
    }
}

fn check<'a>(container: Node<'a>, pod: Pod<'a>, volumes: &Volumes<'a>, claims: &Names<'a>) {
    container.get("name").required().is(&DNS_LABEL);
    container.get("image").required();
    for field in container.fields() {
        match field.name() {
            "ports" => ports(field),
            "env" => field.items().for_each(|variable| env::variable(variable, &volumes.empty_dirs)),
            "envFrom" => field.items().for_each(env::source),
            "resources" => resources::check_container(field, claims),
            "securityContext" => security::check_container(field, pod),
            "volumeMounts" => volumes.check_mounts(field, container),
            "volumeDevices" => volumes.check_devices(field, container),
            _ => {}
        }
    }
}

/// The server drops a `lifecycle` in which it has dropped the only field.
fn kept_lifecycle(container: Node<'_>) -> Node<'_> {
    let lifecycle = container.get("lifecycle");
    let has_only_a_signal = lifecycle.fields().map(Node::name).eq(["stopSignal"]);
    if has_only_a_signal { lifecycle.behind(Gate::ContainerStopSignals) } else { lifecycle }
}

fn ports(ports: Node<'_>) {
    for port in ports.distinct_by("name").items() {
        port.get("name").filled().is(&PORT_NAME);
        port.get("containerPort").required().port();
        port.get("hostPort").filled().port();
    }
}
