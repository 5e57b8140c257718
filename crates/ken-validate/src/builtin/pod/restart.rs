//! When a container is restarted: its own policy, its rules for exit codes, and its policy for a resize.

use super::Pod;
use crate::gates::Gate;
use crate::node::Node;

/// Whether an init container is a sidecar, which keeps running beside the other containers.
pub(super) fn is_sidecar(init_container: Node<'_>) -> bool {
    init_container.get("restartPolicy").text() == "Always"
}

pub(super) fn check_container(container: Node<'_>, pod: Pod<'_>) {
    resize_policies(container, pod);
    policy(container);
    rules(container);
}

pub(super) fn check_init_container(container: Node<'_>, pod: Pod<'_>) {
    if !is_sidecar(container) {
        if container.since(36) {
            for resize in container.get("resizePolicy").items() {
                if resize.get("restartPolicy").text() == "RestartContainer" {
                    resize
                        .get("restartPolicy")
                        .invalid("must be NotRequired for an init container, unless it is a sidecar");
                }
            }
        }
        return check_container(container, pod);
    }
    resize_policies(container, pod);
    if container.has(Gate::ContainerRestartRules)
        && !container.has(Gate::RestartAllContainersOnContainerExits)
    {
        container.get("restartPolicyRules").filled().forbidden("for a sidecar before Kubernetes 1.36");
    } else {
        rules(container);
    }
}

/// Checks a container's own `restartPolicy`, other than the `Always` that makes a sidecar.
fn policy(container: Node<'_>) {
    let policy = container.get("restartPolicy");
    if policy.since(34) {
        policy.behind(Gate::ContainerRestartRules).one_of(&["Always", "OnFailure", "Never"]);
    } else {
        policy.forbidden("but to Always in an init container, which makes it a sidecar");
    }
}

fn rules(container: Node<'_>) {
    let Some(rules) =
        container.get("restartPolicyRules").behind(Gate::ContainerRestartRules).filled().if_set()
    else {
        return;
    };
    container.get("restartPolicy").required_when("with `restartPolicyRules`");
    for rule in rules.max_items(20).items() {
        let action = rule.get("action").required().one_of(&["Restart", "RestartAllContainers"]);
        if action.text() == "RestartAllContainers" {
            action.needs(Gate::RestartAllContainersOnContainerExits);
        }
        if let Some(codes) = rule.get("exitCodes").present() {
            codes.get("operator").required().one_of(&["In", "NotIn"]);
            codes.get("values").max_items(255);
        }
    }
}

fn resize_policies(container: Node<'_>, pod: Pod<'_>) {
    let policies = container.get("resizePolicy").behind(Gate::InPlacePodVerticalScaling);
    for policy in policies.distinct_by("resourceName").items() {
        policy.get("resourceName").required().one_of(&["cpu", "memory"]);
        let restart = policy.get("restartPolicy").required().one_of(&["NotRequired", "RestartContainer"]);
        if restart.text() == "RestartContainer" && pod.spec.get("restartPolicy").text() == "Never" {
            restart.invalid("must be NotRequired, as the pod's `restartPolicy` is Never");
        }
    }
}
