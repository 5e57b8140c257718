//! The controllers that keep pods running, and the budgets for disrupting them.

use super::{claim, pod, selector};
use crate::gates::Gate;
use crate::metadata::check_labels;
use crate::node::Node;
use crate::syntax::names::DNS_LABEL;
use crate::syntax::{Form, is_digits};

const PERCENT: Form = Form::value("a count or a percentage", "a number, or text such as \"25%\"", |text| {
    text.strip_suffix('%').is_some_and(is_digits)
});

pub(super) fn deployment(object: Node<'_>) {
    let spec = object.get("spec");
    controller(spec);
    spec.get("revisionHistoryLimit").at_least(0);

    let ready = spec.get("minReadySeconds");
    let deadline = spec.get("progressDeadlineSeconds");
    if deadline.is_set() {
        deadline.at_least(ready.int().max(0).saturating_add(1));
    } else if ready.int() >= 600 {
        ready.out_of_range("less than `progressDeadlineSeconds`, which is 600 by default");
    }

    let strategy = spec.get("strategy");
    let rolling = strategy.get("rollingUpdate");
    if strategy.get("type").text() == "Recreate" {
        rolling.forbidden("when `type` is Recreate");
    } else if share(rolling.get("maxUnavailable")).zip(count_or_percent(rolling.get("maxSurge")))
        == Some((0, 0))
    {
        rolling.get("maxUnavailable").invalid("cannot be 0 when `maxSurge` is 0");
    }
}

pub(super) fn replica_set(object: Node<'_>) {
    controller(object.get("spec"));
}

pub(super) fn daemon_set(object: Node<'_>) {
    let spec = object.get("spec");
    controller(spec);
    spec.get("revisionHistoryLimit").at_least(0);

    let generation =
        object.get("metadata").get("annotations").entry("deprecated.daemonset.template.generation");
    if generation.is_set() && generation.text().parse::<i64>().is_err() {
        generation.invalid("must be a whole number");
    }

    let strategy = spec.get("updateStrategy");
    if strategy.get("type").text() != "OnDelete" {
        let rolling = strategy.get("rollingUpdate");
        let unavailable = rolling.get("maxUnavailable");
        let surge = rolling.get("maxSurge");
        match (share(unavailable).unwrap_or(1), share(surge).unwrap_or(0)) {
            (0, 0) => unavailable.invalid("cannot be 0 when `maxSurge` is 0"),
            (1.., 1..) => surge.invalid("must be 0 unless `maxUnavailable`, which is 1 by default, is 0"),
            _ => {}
        }
    }
}

pub(super) fn stateful_set(object: Node<'_>) {
    let spec = object.get("spec");
    let template = spec.get("template");
    let claims = spec.get("volumeClaimTemplates");
    selection(spec);
    keeps_running(spec);
    if spec.since(33) {
        spec.get("serviceName").filled().is(&DNS_LABEL);
    }
    if spec.since(34) {
        pod::template_of(spec, template);
        for claim in claims.items() {
            claim.get("status").ignore();
            claim::template_spec(claim.get("spec"));
        }
    } else {
        template.ignore();
        claims.ignore();
        template.unchecked(
            "before 1.34, Kubernetes checks a StatefulSet's pods and claims only when it makes them",
        );
        pod::template_metadata(template);
    }

    spec.get("ordinals").get("start").at_least(0);
    for when in spec.get("persistentVolumeClaimRetentionPolicy").fields() {
        when.filled().one_of(&["Retain", "Delete"]);
    }
    let strategy = spec.get("updateStrategy");
    let rolling = strategy.get("rollingUpdate");
    match strategy.get("type").text() {
        "OnDelete" => rolling.forbidden("when `type` is OnDelete"),
        "Recreate" => strategy.get("type").needs(Gate::StatefulSetRecreateStrategy),
        _ => {}
    }
    rolling.get("partition").at_least(0);
    let unavailable = rolling.get("maxUnavailable").behind(Gate::MaxUnavailableStatefulSet);
    if share(unavailable) == Some(0) {
        unavailable.invalid("cannot be 0");
    }
}

pub(super) fn replication_controller(object: Node<'_>) {
    let spec = object.get("spec");
    let Some(template) = spec.get("template").present() else { return };
    pod::template(template);
    keeps_running(spec);
    let selector = spec.get("selector");
    let labels = template.get("metadata").get("labels");
    if !labels.is_filled() {
        selector.required_when("when the template has no labels");
    }
    check_labels(selector);
    for pair in selector.entries().filter(|pair| labels.entry(pair.name()).value() != pair.value()) {
        selector::pair_mismatch(pair, labels);
    }
}

pub(super) fn controller_revision(object: Node<'_>) {
    object.get("data").present();
    object.get("revision").at_least(0);
}

pub(super) fn disruption_budget(object: Node<'_>) {
    let spec = object.get("spec");
    spec.at_most_one(&["minAvailable", "maxUnavailable"]).map(share);
    selector::check(spec.get("selector"));
    spec.get("unhealthyPodEvictionPolicy").not_empty();
}

fn controller(spec: Node<'_>) {
    selection(spec);
    keeps_running(spec);
    pod::template(spec.get("template"));
}

fn selection(spec: Node<'_>) {
    let Some(selector) = spec.get("selector").present() else { return };
    selector::check(selector);
    if selector::is_empty(selector) {
        selector.needs_one_of(&["matchLabels", "matchExpressions"]);
    }
    selector::must_match(selector, spec.get("template").get("metadata").get("labels"));
}

fn keeps_running(spec: Node<'_>) {
    spec.get("replicas").at_least(0);
    spec.get("minReadySeconds").at_least(0);
    let pod = spec.get("template").get("spec");
    pod.get("restartPolicy").filled().one_of(&["Always"]);
    pod.get("activeDeadlineSeconds").forbidden("for pods that are meant to keep running");
}

/// The number in a count or a percentage, if the field is set and well formed.
fn count_or_percent(amount: Node<'_>) -> Option<i64> {
    if amount.value().is_string() {
        amount.is(&PERCENT).text().strip_suffix('%')?.parse().ok()
    } else {
        amount.at_least(0).if_set().map(Node::int)
    }
}

/// As [`count_or_percent`], and refuses a percentage above 100.
fn share(amount: Node<'_>) -> Option<i64> {
    let number = count_or_percent(amount)?;
    if amount.value().is_string() && number > 100 {
        amount.out_of_range("at most 100%");
    }
    Some(number)
}
