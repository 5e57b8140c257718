//! Probes and lifecycle hooks.

use super::Pod;
use crate::gates::Gate;
use crate::node::Node;
use crate::syntax::names::PORT_NAME;
use crate::syntax::{Form, is_digits};

const HEADER: Form = Form::name("a header's name", "letters, digits and '-'", |text| {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
});

pub(super) fn check(container: Node<'_>, pod: Pod<'_>) {
    for field in container.fields() {
        match field.name() {
            "livenessProbe" | "readinessProbe" | "startupProbe" => probe(field),
            "lifecycle" => lifecycle(field, pod),
            _ => {}
        }
    }
}

fn probe(probe: Node<'_>) {
    probe.exactly_one(&["httpGet", "tcpSocket", "exec", "grpc"]).into_iter().for_each(action);
    let is_readiness = probe.name() == "readinessProbe";
    for field in probe.fields() {
        match field.name() {
            "successThreshold" if !is_readiness && field.int() > 1 => {
                field.invalid("must be 1, but for a readiness probe");
            }
            "terminationGracePeriodSeconds" if is_readiness => field.forbidden("for a readiness probe"),
            "terminationGracePeriodSeconds" => _ = field.at_least(1),
            _ if field.value().is_number() => _ = field.at_least(0),
            _ => {}
        }
    }
}

fn lifecycle(lifecycle: Node<'_>, pod: Pod<'_>) {
    lifecycle.get("stopSignal").behind(Gate::ContainerStopSignals);
    for hook in [lifecycle.get("postStart"), lifecycle.get("preStop")].into_iter().filter_map(Node::if_set) {
        match hook.exactly_one(&["exec", "httpGet", "sleep", "tcpSocket"]) {
            Some(sleep) if sleep.name() == "sleep" => {
                let grace = pod.spec.get("terminationGracePeriodSeconds").int_or(30);
                let grace = if grace < 0 && !pod.is_template { 1 } else { grace };
                let seconds = sleep.get("seconds");
                let least = i64::from(!sleep.since(33));
                if !(least..=grace).contains(&seconds.int()) {
                    seconds
                        .out_of_range(format!("{least} to the pod's terminationGracePeriodSeconds, {grace}"));
                }
            }
            other => other.into_iter().for_each(action),
        }
    }
}

fn action(action: Node<'_>) {
    match action.name() {
        "exec" => _ = action.get("command").required(),
        "grpc" => _ = action.get("port").required().port(),
        _ => port_number_or_name(action.get("port").required()),
    }
    action.get("mode").behind(Gate::GRPCContainerProbeTLS);
    action.get("protocol").behind(Gate::H2CContainerProbe);
    for header in action.get("httpHeaders").items() {
        header.get("name").required().is(&HEADER);
    }
}

pub(in crate::builtin) fn port_number_or_name(port: Node<'_>) {
    if is_digits(port.text()) {
        port.report(
            port.malformed(&PORT_NAME, port.text(), "is not").with_hint("remove the quotes from a number"),
        );
    } else if port.value().is_string() {
        port.is(&PORT_NAME);
    } else {
        port.port();
    }
}
