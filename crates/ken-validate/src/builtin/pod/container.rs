use super::volumes::Volumes;
use super::{Pod, env, probe, resources, security};
use crate::checks::{Names, distinct};
use crate::gates::Gate;
use crate::node::Node;
use crate::syntax::names::{DNS_LABEL, PORT_NAME};

pub(super) fn check_all(pod: Pod<'_>) {
    let (containers, init_containers) = (pod.spec.get("containers"), pod.spec.get("initContainers"));
    let volumes = Volumes::check(pod);
    let claims = resources::declared_claims(pod);

    for container in containers.required().items() {
        check(container, pod, &volumes, &claims);
        other_restart_policy(container);
        probe::check(container, pod);
    }
    for container in init_containers.items() {
        check(container, pod, &volumes, &claims);
        if container.get("restartPolicy").text() == "Always" {
            probe::check(container, pod);
        } else {
            other_restart_policy(container);
            for key in ["lifecycle", "livenessProbe", "readinessProbe", "startupProbe"] {
                container.get(key).forbidden("for an init container, unless its `restartPolicy` is Always");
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
            "env" => field.items().for_each(env::variable),
            "envFrom" => field.items().for_each(env::source),
            "resources" => resources::check_container(field, claims),
            "resizePolicy" => resize_policies(field.behind(Gate::InPlacePodVerticalScaling), pod),
            "restartPolicyRules" => _ = field.behind(Gate::ContainerRestartRules),
            "securityContext" => security::check_container(field, pod),
            "volumeMounts" => volumes.check_mounts(field, container),
            "volumeDevices" => volumes.check_devices(field, container),
            _ => {}
        }
    }
}

/// Any but the Always that makes an init container a sidecar.
fn other_restart_policy(container: Node<'_>) {
    let policy = container.get("restartPolicy");
    if policy.since(34) {
        policy.behind(Gate::ContainerRestartRules);
    } else {
        policy.forbidden("but to Always in an init container, which makes it a sidecar");
    }
}

fn ports(ports: Node<'_>) {
    for port in ports.distinct_by("name").items() {
        port.get("name").filled().is(&PORT_NAME);
        port.get("containerPort").required().port();
        port.get("hostPort").filled().port();
    }
}

fn resize_policies(policies: Node<'_>, pod: Pod<'_>) {
    for policy in policies.distinct_by("resourceName").items() {
        policy.get("resourceName").required().one_of(&["cpu", "memory"]);
        let restart = policy.get("restartPolicy").required().one_of(&["NotRequired", "RestartContainer"]);
        if restart.text() == "RestartContainer" && pod.spec.get("restartPolicy").text() == "Never" {
            restart.invalid("must be NotRequired, as the pod's `restartPolicy` is Never");
        }
    }
}
