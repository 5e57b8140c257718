//! Requests, limits and claims, of a container and of a whole pod.

use super::Pod;
use crate::builtin::resource_list::{self, OF_CONTAINER, can_overcommit, is_huge_pages};
use crate::checks::{Names, distinct};
use crate::gates::Gate;
use crate::node::Node;
use crate::syntax::Form;
use crate::syntax::names::{DNS_LABEL, SUBDOMAIN, is_qualified};
use crate::syntax::quantity::Quantity;

const OF_POD: Form = Form::name("a resource of whole pods", "cpu, memory or hugepages-SIZE", |name| {
    matches!(name, "cpu" | "memory") || (is_huge_pages(name) && is_qualified(name))
});

/// The most resources that are summed. It bounds the work on a pod with an absurd number of huge page sizes.
const MOST_SUMMED: usize = 32;

pub(super) fn declared_claims(pod: Pod<'_>) -> Names<'_> {
    let claims = pod.spec.get("resourceClaims").behind(Gate::DynamicResourceAllocation);
    for claim in claims.items() {
        claim.get("name").required().is(&DNS_LABEL);
        if let Some(source) = claim.exactly_one(&["resourceClaimName", "resourceClaimTemplateName"]) {
            source.is(&SUBDOMAIN);
        }
    }
    claims.names("name")
}

pub(super) fn check_container(resources: Node<'_>, declared: &Names<'_>) {
    requirements(resources.get("requests"), resources.get("limits"), &OF_CONTAINER);
    let claims = resources.get("claims").behind(Gate::DynamicResourceAllocation);
    let used_whole = claims.items().filter(|claim| !claim.get("request").is_filled());
    let used_whole: Names<'_> = used_whole.map(|claim| claim.get("name").text()).collect();
    distinct(claims.items().map(|claim| {
        let name = claim.get("name").required();
        name.among(declared, "entry of the pod's `resourceClaims`");
        let request = claim.get("request").filled().is(&DNS_LABEL);
        // A claim that is used whole includes each of its requests.
        (name, (name.text(), if used_whole.contains(name.text()) { "" } else { request.text() }))
    }));
}

/// What a runtime class adds to each pod.
pub(in crate::builtin) fn check_overhead(overhead: Node<'_>) {
    requirements(overhead.unset(), overhead, &OF_CONTAINER);
}

fn requirements<'a>(requests: Node<'a>, limits: Node<'a>, names: &Form) {
    resource_list::check(requests, names);
    resource_list::check(limits, names);
    for request in requests.entries() {
        let limit = limits.entry(request.name());
        let asked = request.quantity();
        let most = limit.quantity();
        if can_overcommit(request.name()) {
            if limit.is_set() && asked.exceeds(most) {
                request.out_of_range(format!("at most its limit, {}", limit.shown()));
            }
        } else if !limit.is_set() {
            limit.missing("is required as a limit, equal to the request, since it cannot be overcommitted");
        } else if asked.thousandths() != most.thousandths() {
            request
                .out_of_range(format!("exactly its limit, {}, as it cannot be overcommitted", limit.shown()));
        }
    }

    let amounts = || limits.entries().chain(requests.entries());
    let mut pages = amounts().filter(|amount| is_huge_pages(amount.name())).peekable();
    if let Some(first) = pages.peek()
        && !amounts().any(|amount| matches!(amount.name(), "cpu" | "memory"))
    {
        first.forbidden("without cpu or memory");
    }
    for amount in pages {
        let size = amount.name().strip_prefix("hugepages-").and_then(Quantity::parse);
        match size.filter(|size| size.is_positive() && size.is_whole()) {
            Some(size) if amount.quantity().units() % size.units() == 0 => {}
            Some(_) => amount.invalid("must be a whole number of pages"),
            None => amount.invalid("does not end in the size of a page, as \"hugepages-2Mi\" does"),
        }
    }
}

pub(super) fn check_pod(pod: Pod<'_>) {
    if let Some(overhead) = pod.spec.get("overhead").if_set() {
        check_overhead(overhead);
    }
    let Some(resources) = pod.spec.get("resources").behind(Gate::PodLevelResources).if_set() else { return };
    let requests = resources.get("requests");
    let limits = resources.get("limits");
    requirements(requests, limits, &OF_POD);
    resources.get("claims").forbidden("for a whole pod");
    if pod.spec.get("os").get("name").text() == "windows" {
        resources.forbidden("for a Windows pod");
    }

    // A Pod's requests default to its limits, and a template's do not.
    let request_of = |container: Node<'_>, name: &str| {
        let resources = container.get("resources");
        let implied = if pod.is_template { None } else { resources.get("limits").entry(name).if_set() };
        resources.get("requests").entry(name).if_set().or(implied).map(Node::quantity).unwrap_or_default()
    };
    let limit_of =
        |container: Node<'_>, name: &str| container.get("resources").get("limits").entry(name).quantity();
    let implied = limits.entries().filter(|limit| !pod.is_template && !requests.entry(limit.name()).is_set());
    for request in requests.entries().chain(implied).filter(is_for_pods).take(MOST_SUMMED) {
        if peak(pod, |container| request_of(container, request.name())).exceeds(request.quantity()) {
            request.out_of_range("at least what the containers request together");
        }
    }
    for limit in limits.entries().filter(is_for_pods).take(MOST_SUMMED) {
        let name = limit.name();
        if is_huge_pages(name) && peak(pod, |container| limit_of(container, name)).exceeds(limit.quantity()) {
            limit.out_of_range("at least the containers' limits together");
        }
        if pod
            .spec
            .get("containers")
            .items()
            .any(|container| limit_of(container, name).exceeds(limit.quantity()))
        {
            limit.out_of_range("at least each container's limit");
        }
    }
}

fn is_for_pods(amount: &Node<'_>) -> bool {
    (OF_POD.accepts)(amount.name())
}

fn peak<'a>(pod: Pod<'a>, amount: impl Fn(Node<'a>) -> Quantity) -> Quantity {
    let init_containers = pod.spec.get("initContainers").items();
    let init_amounts = init_containers.map(|container| (container.value(), amount(container)));
    crate::defaults::pod::peak(init_amounts, pod.spec.get("containers").items().map(&amount))
}
