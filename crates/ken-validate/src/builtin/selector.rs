//! Selectors of labels and of nodes.

use crate::metadata::check_labels;
use crate::node::{Node, quote};
use crate::syntax::names::{LABEL_KEY, LABEL_VALUE, SUBDOMAIN};
use crate::{Fault, codes};

pub(super) fn check(selector: Node<'_>) {
    check_labels(selector.get("matchLabels"));
    for expression in selector.get("matchExpressions").items() {
        expression.get("operator").required().one_of(&["In", "NotIn", "Exists", "DoesNotExist"]);
        expression.get("key").required().is(&LABEL_KEY);
        operands(expression).each_is(&LABEL_VALUE);
    }
}

/// Checks that an expression has as many `values` as its `operator` takes, and returns them.
pub(super) fn operands(expression: Node<'_>) -> Node<'_> {
    let operator = expression.get("operator").text();
    let values = expression.get("values");
    match operator {
        "In" | "NotIn" => _ = values.required_when(format_args!("with the operator {operator}")),
        "Exists" | "DoesNotExist" => values.filled().forbidden(format_args!("with the operator {operator}")),
        _ => {}
    }
    values
}

pub(super) fn is_empty(selector: Node<'_>) -> bool {
    !selector.get("matchLabels").is_filled() && !selector.get("matchExpressions").is_filled()
}

/// The terms of `selector` that do not hold for the labels that `label` looks up.
pub(super) fn unmet<'a, 'l>(
    selector: Node<'a>,
    label: impl Fn(&'a str) -> Option<&'l str> + Copy,
) -> impl Iterator<Item = Node<'a>> {
    let pairs =
        selector.get("matchLabels").entries().filter(move |pair| label(pair.name()) != Some(pair.text()));
    pairs.chain(selector.get("matchExpressions").items().filter(move |expression| {
        let value = label(expression.get("key").text());
        let is_listed = value.is_some_and(|value| expression.get("values").contains(value));
        match expression.get("operator").text() {
            "In" => !is_listed,
            "NotIn" => is_listed,
            "Exists" => value.is_none(),
            "DoesNotExist" => value.is_some(),
            _ => false,
        }
    }))
}

/// A controller must select the pods that it makes.
pub(super) fn must_match<'a>(selector: Node<'a>, labels: Node<'a>) {
    for term in unmet(selector, |key| labels.entry(key).if_set().map(Node::text)) {
        if term.value().is_object() {
            let key = quote(term.get("key").text());
            term.report(
                term.fault(codes::SELECTOR_MISMATCH, &format!("is false of the template's label {key}")),
            );
        } else {
            pair_mismatch(term, labels);
        }
    }
}

pub(super) fn pair_mismatch<'a>(pair: Node<'a>, labels: Node<'a>) {
    let label = labels.entry(pair.name());
    let message = format!("the selector's label {} does not match the template's labels", quote(pair.name()));
    let fault = Fault { message, ..label.fault(codes::SELECTOR_MISMATCH, "") };
    label.report(fault.with_mismatch(pair.shown(), label.shown()));
}

/// A selector that nodes must meet.
pub(super) fn check_for_nodes(selector: Node<'_>) {
    for term in selector.get("nodeSelectorTerms").required().items() {
        check_node_term(term);
        if term.since(33) {
            for expression in term.get("matchExpressions").items() {
                expression.get("values").each_is(&LABEL_VALUE);
            }
        }
    }
}

pub(super) fn check_node_term(term: Node<'_>) {
    let single_value = |expression: Node<'_>| {
        if expression.get("values").len() != 1 {
            expression.get("values").invalid("must hold exactly one value here");
        }
    };
    for expression in term.get("matchExpressions").items() {
        expression.get("key").required().is(&LABEL_KEY);
        operands(expression);
        if matches!(expression.get("operator").required().text(), "Gt" | "Lt") {
            single_value(expression);
        }
    }
    for expression in term.get("matchFields").items() {
        expression.get("key").required().one_of(&["metadata.name"]);
        expression.get("operator").required().one_of(&["In", "NotIn"]);
        expression.get("values").each_is(&SUBDOMAIN);
        single_value(expression);
    }
}
