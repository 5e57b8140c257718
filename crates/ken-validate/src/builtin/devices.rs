//! Dynamic resource allocation: classes of devices, and claims on them.

use super::{expression, resource_list};
use crate::checks::{Names, only_one};
use crate::custom::Scope;
use crate::gates::Gate;
use crate::metadata;
use crate::node::Node;
use crate::syntax::Form;
use crate::syntax::names::{DNS_LABEL, DRIVER, IDENTIFIER, LABEL_KEY, LABEL_VALUE, SUBDOMAIN};

const ATTRIBUTE: Form =
    Form::name("an attribute's full name", "DOMAIN/IDENTIFIER, such as \"example.com/model\"", |text| {
        match text.split('/').collect::<Vec<_>>()[..] {
            [domain, name] => (DRIVER.accepts)(domain) && name.len() <= 32 && (IDENTIFIER.accepts)(name),
            // The server lets through a name with more parts.
            ref parts => parts.len() > 2,
        }
    });
const POOL: Form = Form::name("a pool's name", "lower-case DNS names joined by '/'", |text| {
    text.len() <= 253 && text.split('/').all(SUBDOMAIN.accepts)
});
const EXTENDED_RESOURCE: Form = Form::name(
    "an extended resource",
    "a name under a domain other than kubernetes.io, such as \"example.com/gpu\"",
    resource_list::is_extended,
);

pub(super) fn class(object: Node<'_>) {
    let spec = object.get("spec");
    selectors(spec);
    spec.get("config").max_items(32).items().for_each(configuration);
    spec.get("extendedResourceName").behind(Gate::DRAExtendedResource).is(&EXTENDED_RESOURCE);
}

pub(super) fn taint_rule(object: Node<'_>) {
    let spec = object.get("spec");
    let selector = spec.get("deviceSelector");
    selector.get("driver").is(&DRIVER);
    selector.get("pool").is(&POOL);
    selector.get("device").is(&DNS_LABEL);
    let taint = spec.get("taint");
    taint.get("key").required().is(&LABEL_KEY);
    taint.get("value").is(&LABEL_VALUE);
    taint.get("effect").required();
}

pub(super) fn claim_template(object: Node<'_>) {
    let template = object.get("spec");
    metadata::check_template(template.get("metadata"));
    claim(template.get("spec"));
}

pub(super) fn claim(spec: Node<'_>) {
    let devices = spec.get("devices");
    let mut names = Vec::new();
    for request in devices.get("requests").max_items(32).distinct_by("name").items() {
        let name = request.get("name").required().is(&DNS_LABEL).text();
        names.push(name.to_owned());
        let exact = request.get("exactly");
        let choices = request.get("firstAvailable").filled();
        if only_one([exact, choices].into_iter().filter_map(Node::if_set)).is_none() {
            request.needs_one_of(&["exactly", "firstAvailable"]);
        }
        exact.if_set().into_iter().for_each(demand);
        for choice in choices.max_items(8).distinct_by("name").items() {
            names.push(format!("{name}/{}", choice.get("name").required().is(&DNS_LABEL).text()));
            demand(choice);
        }
    }

    let names: Names<'_> = names.iter().map(String::as_str).collect();
    let constraints = devices.get("constraints").max_items(32);
    let configs = devices.get("config").max_items(32);
    for user in constraints.items().chain(configs.items()) {
        for request in user.get("requests").max_items(32).distinct().items() {
            request.among(&names, "request of this claim");
        }
    }
    for constraint in constraints.items() {
        let matched = constraint.get("matchAttribute");
        let distinct = constraint.get("distinctAttribute").behind(Gate::DRAConsumableCapacity);
        // If `matchAttribute` is set, the server ignores `distinctAttribute`.
        let attribute = if distinct.is_set() && !matched.is_set() { distinct } else { matched };
        attribute.required().is(&ATTRIBUTE);
    }
    configs.items().for_each(configuration);
}

fn demand(demand: Node<'_>) {
    demand.get("deviceClassName").required().is(&SUBDOMAIN);
    selectors(demand);
    demand.get("tolerations").max_items(16).items().for_each(toleration);
    demand.get("capacity").behind(Gate::DRAConsumableCapacity);
    demand.get("derivedAttributes").behind(Gate::DRADerivedAttributes);
    let count = demand.get("count").filled().at_least(1);
    if demand.get("allocationMode").filled().one_of(&["ExactCount", "All"]).text() == "All" {
        count.forbidden("when `allocationMode` is All");
    }
}

fn toleration(toleration: Node<'_>) {
    toleration.get("key").filled().is(&LABEL_KEY);
    let value = toleration.get("value").is(&LABEL_VALUE);
    if toleration.get("operator").text() == "Exists" {
        value.filled().forbidden("when `operator` is Exists");
    }
}

fn selectors(holder: Node<'_>) {
    let scope = Scope { variables: &["device"], has_variable: &|_| false, results: expression::CONDITION };
    for selector in holder.get("selectors").max_items(32).items() {
        expression::check(selector.get("cel").get("expression").required().max_bytes(10 << 10), &scope);
    }
}

fn configuration(configuration: Node<'_>) {
    let opaque = configuration.get("opaque");
    opaque.get("driver").required().is(&DRIVER);
    if let Some(parameters) = opaque.get("parameters").present() {
        parameters.max_size(parameters.value().to_string().len(), 10 << 10, "bytes");
    }
}
