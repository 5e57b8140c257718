//! API Priority and Fairness.

use crate::node::Node;
use crate::syntax::Form;
use crate::syntax::names::{DNS_LABEL, SUBDOMAIN};

const VERBS: &[&str] =
    &["*", "get", "list", "create", "update", "delete", "deletecollection", "patch", "watch", "proxy"];
const SUBJECTS: [(&str, &str); 3] =
    [("ServiceAccount", "serviceAccount"), ("User", "user"), ("Group", "group")];
const URL_PATH: Form =
    Form::value("a URL path", "\"*\", or a path from '/' that may end in \"/*\"", |path| {
        let fixed = path.strip_suffix("/*").unwrap_or(path);
        path == "*" || (path.starts_with('/') && !path.contains("//") && !fixed.contains([' ', '*']))
    });

pub(super) fn flow_schema(object: Node<'_>) {
    let spec = object.get("spec");
    let least = if object.get("metadata").get("name").text() == "exempt" { 1 } else { 2 };
    spec.get("matchingPrecedence").filled().within(least..=10_000);
    if let Some(method) = spec.get("distinguisherMethod").if_set() {
        method.get("type").required().one_of(&["ByUser", "ByNamespace"]);
    }
    spec.get("priorityLevelConfiguration").get("name").required().is(&SUBDOMAIN);

    for rule in spec.get("rules").items() {
        rule.get("subjects").required().items().for_each(subject);
        let resources = rule.get("resourceRules");
        let paths = rule.get("nonResourceRules");
        if !resources.is_filled() && !paths.is_filled() {
            rule.needs_one_of(&["resourceRules", "nonResourceRules"]);
        }
        for rule in resources.items().chain(paths.items()) {
            rule.get("verbs").required().wildcard_alone().items().for_each(|verb| _ = verb.one_of(VERBS));
        }
        for rule in resources.items() {
            rule.get("apiGroups").required().wildcard_alone();
            rule.get("resources").required().wildcard_alone();
            let namespaces = rule.get("namespaces").wildcard_alone();
            if !rule.get("clusterScope").is_true() {
                namespaces.required_when("unless `clusterScope` is true");
            }
            namespaces.items().filter(|name| name.text() != "*").for_each(|name| _ = name.is(&DNS_LABEL));
        }
        for rule in paths.items() {
            rule.get("nonResourceURLs").required().wildcard_alone().each_is(&URL_PATH);
        }
    }
}

fn subject(subject: Node<'_>) {
    let kind = subject.get("kind").required().one_of(&SUBJECTS.map(|(kind, _)| kind)).text();
    for (other, key) in SUBJECTS {
        let details = subject.get(key);
        if other != kind {
            details.forbidden(format_args!("unless `kind` is {other}"));
            continue;
        }
        let name = details.get("name").required();
        if kind == "ServiceAccount" {
            details.get("namespace").required().is(&DNS_LABEL);
            if name.text() != "*" {
                name.is(&SUBDOMAIN);
            }
        }
    }
}

pub(super) fn priority_level(object: Node<'_>) {
    let spec = object.get("spec");
    let is_exempt = object.get("metadata").get("name").text() == "exempt";
    let ty = spec.get("type").required().one_of(&["Limited", "Exempt"]);
    if ty.is_set() && (ty.text() == "Exempt") != is_exempt {
        ty.invalid("is Exempt for the level named \"exempt\", and for no other");
    }
    let (used, unused) = if is_exempt { ("exempt", "limited") } else { ("limited", "exempt") };
    spec.get(unused).forbidden("for this `type`");
    let level = spec.get(used);
    level.get("nominalConcurrencyShares").at_least(0);
    level.get("lendablePercent").within(0..=100);
    level.get("borrowingLimitPercent").at_least(0);
    if is_exempt {
        return;
    }

    let response = level.get("limitResponse");
    let queuing = response.get("queuing");
    match response.get("type").required().one_of(&["Queue", "Reject"]).text() {
        "Queue" => queuing.present().into_iter().for_each(queues),
        _ => queuing.forbidden("unless `type` is Queue"),
    }
}

fn queues(queuing: Node<'_>) {
    queuing.get("queueLengthLimit").filled().at_least(1);
    let count = queuing.get("queues").filled().within(1..=10_000_000).int_or(64);
    let hand = queuing.get("handSize").filled().at_least(1);
    let size = hand.int_or(8);
    // The server picks a flow's queues from a hash of 60 bits, which limits the hand size.
    if count > 0 && (size > count || ((count as f64).log2() * size as f64).ceil() > 60.0) {
        hand.invalid(format_args!("is {size}, which is too large for {count} queues"));
    }
}
