//! Where a pod may run: selectors, affinity, spread and tolerations.

use super::Pod;
use crate::builtin::selector;
use crate::checks::Names;
use crate::gates::Gate;
use crate::metadata::check_labels;
use crate::node::Node;
use crate::syntax::names::{DNS_LABEL, LABEL_KEY, LABEL_VALUE, QUALIFIED};

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

pub(super) fn check(pod: Pod<'_>) {
    for field in pod.spec.fields() {
        match field.name() {
            "nodeSelector" => check_labels(field),
            "tolerations" => field.items().for_each(toleration),
            "affinity" => affinity(field, pod),
            "topologySpreadConstraints" => field.items().for_each(|constraint| spread(constraint, pod)),
            "schedulingGates" => {
                field.items().for_each(|gate| _ = gate.get("name").required().is(&QUALIFIED))
            }
            _ => {}
        }
    }
}

pub(in crate::builtin) fn toleration(toleration: Node<'_>) {
    let key = toleration.get("key").filled().is(&LABEL_KEY);
    let value = toleration.get("value");
    match toleration.get("operator").text_or("Equal") {
        "Exists" => value.filled().forbidden("when `operator` is Exists"),
        "Equal" => {
            key.required_when("unless `operator` is Exists");
            value.is(&LABEL_VALUE);
        }
        "Gt" | "Lt" => toleration.get("operator").needs(Gate::TaintTolerationComparisonOperators),
        _ => {}
    }
    if toleration.get("effect").text() != "NoExecute" {
        toleration.get("tolerationSeconds").forbidden("unless `effect` is NoExecute");
    }
}

fn affinity<'a>(affinity: Node<'a>, pod: Pod<'a>) {
    let nodes = affinity.get("nodeAffinity");
    nodes.get(REQUIRED).if_set().into_iter().for_each(selector::check_for_nodes);
    for weighted in nodes.get(PREFERRED).items() {
        weighted.get("weight").required().within(1..=100);
        selector::check_node_term(weighted.get("preference"));
    }
    for pods in [affinity.get("podAffinity"), affinity.get("podAntiAffinity")] {
        pods.get(REQUIRED).items().for_each(|term| pod_term(term, pod));
        for weighted in pods.get(PREFERRED).items() {
            weighted.get("weight").required().within(1..=100);
            pod_term(weighted.get("podAffinityTerm"), pod);
        }
    }
}

fn pod_term<'a>(term: Node<'a>, pod: Pod<'a>) {
    selector::check(term.get("labelSelector"));
    selector::check(term.get("namespaceSelector"));
    term.get("namespaces").each_is(&DNS_LABEL);
    term.get("topologyKey").required().is(&LABEL_KEY);

    let matched = label_keys(term, "matchLabelKeys");
    let mismatched = label_keys(term, "mismatchLabelKeys");
    let opposed: Names<'_> = mismatched.items().map(Node::text).collect();
    for key in matched.items().filter(|key| opposed.contains(key.text())) {
        key.invalid("cannot be in `mismatchLabelKeys` too");
    }
    merged_keys(term, pod);
}

fn spread<'a>(constraint: Node<'a>, pod: Pod<'a>) {
    constraint.get("maxSkew").required().at_least(1);
    constraint.require(&["topologyKey", "whenUnsatisfiable"]);
    constraint.get("nodeAffinityPolicy").not_empty();
    constraint.get("nodeTaintsPolicy").not_empty();
    let domains = constraint.get("minDomains").at_least(1);
    if constraint.get("whenUnsatisfiable").text() == "ScheduleAnyway" {
        domains.forbidden("unless `whenUnsatisfiable` is DoNotSchedule");
    }
    selector::check(constraint.get("labelSelector"));

    let keys = label_keys(constraint, "matchLabelKeys");
    if constraint.since(34) {
        return merged_keys(constraint, pod);
    }
    let selected: Names<'_> = selected_keys(constraint).collect();
    for key in keys.items().filter(|key| selected.contains(key.text())) {
        key.invalid("cannot be in `labelSelector` too");
    }
}

fn label_keys<'a>(term: Node<'a>, list: &'a str) -> Node<'a> {
    let keys = term.get(list).each_is(&LABEL_KEY);
    if !term.get("labelSelector").is_set() {
        keys.filled().forbidden("without `labelSelector`");
    }
    keys
}

fn selected_keys(term: Node<'_>) -> impl Iterator<Item = &str> {
    let selector = term.get("labelSelector");
    let expressions = selector.get("matchExpressions").items().map(|expression| expression.get("key").text());
    selector.get("matchLabels").entries().map(Node::name).chain(expressions)
}

/// The server adds to a Pod's selector each of `matchLabelKeys` that the Pod has as a label, and then
/// refuses those that the selector holds twice.
fn merged_keys<'a>(term: Node<'a>, pod: Pod<'a>) {
    let Some(keys) = term.get("matchLabelKeys").filled().if_set() else { return };
    let labels = pod.metadata.get("labels");
    let added = keys.items().map(Node::text).filter(|key| !pod.is_template && labels.entry(key).is_set());
    let mut once = Names::default();
    let twice: Names<'_> = selected_keys(term).chain(added).filter(|key| !once.insert(key)).collect();
    for key in keys.items().filter(|key| twice.contains(key.text())) {
        key.invalid("cannot be in `labelSelector` too, nor be listed twice");
    }
}
