//! HorizontalPodAutoscalers, in both versions.

use crate::gates::Gate;
use crate::node::Node;
use crate::syntax::names::{DNS_LABEL, PATH_SEGMENT, group_and_version};

/// Each type of metric, and the field that describes it.
const SOURCES: [(&str, &str); 5] = [
    ("Resource", "resource"),
    ("ContainerResource", "containerResource"),
    ("Pods", "pods"),
    ("Object", "object"),
    ("External", "external"),
];

pub(super) fn autoscaler(object: Node<'_>) {
    let spec = object.get("spec");
    let least = spec.get("minReplicas");
    if least.int_or(1) == 0 && spec.has(Gate::HPAScaleToZero) {
        scales_to_zero(object);
    } else {
        least.at_least(1);
    }
    spec.get("maxReplicas").required().at_least(least.int().max(1));
    spec.get("targetCPUUtilizationPercentage").at_least(1);
    let target = spec.get("scaleTargetRef");
    reference(target, target.get("kind").text() == "ReplicationController");
    spec.get("metrics").items().for_each(metric);
    spec.get("behavior").fields().for_each(scaling_rules);
}

/// Checks scaling to zero. With no pods left, only an object or external metric can start one again.
fn scales_to_zero(object: Node<'_>) {
    let spec = object.get("spec");
    let is_from_elsewhere = |metric: Node<'_>| matches!(metric.get("type").text(), "Object" | "External");
    // Version 1 has no field for these metrics, and carries them in an annotation.
    let annotated =
        object.get("metadata").get("annotations").entry("autoscaling.alpha.kubernetes.io/metrics");
    if object.get("apiVersion").text() == "autoscaling/v1" && annotated.is_set() {
        annotated.unchecked("the metrics in this annotation are not checked");
    } else if !spec.get("metrics").items().any(is_from_elsewhere) {
        spec.get("minReplicas").invalid("can be 0 only with a metric of type Object or External");
    }
}

fn reference(reference: Node<'_>, may_be_core: bool) {
    reference.get("kind").required().is(&PATH_SEGMENT);
    reference.get("name").required().is(&PATH_SEGMENT);
    let api_version = reference.get("apiVersion");
    match group_and_version(api_version.text()) {
        _ if !reference.since(34) => {}
        None => api_version.invalid("must be VERSION or GROUP/VERSION"),
        Some(("", _)) if !may_be_core => api_version.invalid("must name an API group, as \"apps/v1\" does"),
        Some(_) => {}
    }
}

fn metric(metric: Node<'_>) {
    let ty = metric.get("type").required().one_of(&SOURCES.map(|(ty, _)| ty)).text();
    let Some((_, key)) = SOURCES.iter().find(|(known, _)| *known == ty) else { return };
    for (other, key) in SOURCES.iter().filter(|(other, _)| *other != ty) {
        metric.get(key).forbidden(format_args!("unless `type` is {other}"));
    }
    let Some(source) = metric.get(key).present() else { return };

    let target = source.get("target");
    target.get("type").required().one_of(&["Utilization", "Value", "AverageValue"]);
    target.get("value").positive_quantity();
    target.get("averageValue").positive_quantity();
    target.get("averageUtilization").at_least(1);
    match ty {
        "Resource" | "ContainerResource" => {
            let name = source.get("name").required();
            if ty == "ContainerResource" {
                name.is(&super::resource_list::OF_CONTAINER);
                source.get("container").required().is(&DNS_LABEL);
            }
            target.exactly_one(&["averageUtilization", "averageValue"]);
            return;
        }
        "Pods" => _ = target.get("averageValue").present(),
        "External" => _ = target.exactly_one(&["value", "averageValue"]),
        _ => {
            reference(source.get("describedObject"), true);
            if !target.get("value").is_set() && !target.get("averageValue").is_set() {
                target.needs_one_of(&["value", "averageValue"]);
            }
        }
    }
    source.get("metric").get("name").required().is(&PATH_SEGMENT);
}

fn scaling_rules(rules: Node<'_>) {
    rules.get("stabilizationWindowSeconds").within(0..=3600);
    rules.get("selectPolicy").one_of(&["Max", "Min", "Disabled"]);
    rules.get("tolerance").behind(Gate::HPAConfigurableTolerance).non_negative_quantity();
    for policy in rules.get("policies").not_empty().items() {
        policy.get("type").required().one_of(&["Pods", "Percent"]);
        policy.get("value").required().at_least(1);
        policy.get("periodSeconds").required().within(1..=1800);
    }
}
