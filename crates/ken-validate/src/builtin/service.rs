//! Services, and the addresses that they are given.

use super::addresses;
use super::pod::probe::port_number_or_name;
use crate::checks::distinct;
use crate::gates::Gate;
use crate::metadata::check_labels;
use crate::node::Node;
use crate::syntax::Form;
use crate::syntax::names::{
    DNS_LABEL, DNS_LABEL_FROM_LETTER, PATH_SEGMENT, QUALIFIED, ROOTED_SUBDOMAIN, SUBDOMAIN,
};
use crate::syntax::net::{self, CANONICAL_CIDR, CIDR, Cidr};

const PADDED_CIDR: Form = Form { accepts: |text| Cidr::parse(text.trim()).is_some(), ..CIDR };
const CIDR_LIST: Form = Form {
    what: "a list of IP ranges",
    accepts: |text| text.trim().is_empty() || text.split(',').all(PADDED_CIDR.accepts),
    ..CIDR
};

/// The form of a Service's name in the release that judges `node`.
pub(super) fn name_form(node: Node<'_>) -> &'static Form {
    if node.has(Gate::RelaxedServiceNameValidation) { &DNS_LABEL } else { &DNS_LABEL_FROM_LETTER }
}

pub(super) fn service(object: Node<'_>) {
    let spec = object.get("spec");
    let ty = spec.get("type").text_or("ClusterIP");
    let is_headless = spec.get("clusterIP").text() == "None";

    if ty == "ExternalName" {
        spec.get("externalName").required_when("when `type` is ExternalName").is(&ROOTED_SUBDOMAIN);
        for key in ["clusterIP", "clusterIPs", "ipFamilies"] {
            spec.get(key).filled().forbidden("when `type` is ExternalName");
        }
        spec.get("ipFamilyPolicy").forbidden("when `type` is ExternalName");
    } else {
        cluster_addresses(spec, is_headless);
        if !is_headless {
            spec.get("ports").required();
        } else if ty != "ClusterIP" {
            spec.get("clusterIP").invalid(format_args!("cannot be None when `type` is {ty}"));
        }
    }
    ports(spec.get("ports"), ty);
    check_labels(spec.get("selector"));
    traffic(spec, ty);

    let annotations = object.get("metadata").get("annotations");
    load_balancer(spec, annotations, ty);
    let mode = annotations.entry("service.kubernetes.io/topology-mode");
    let hints = annotations.entry("service.kubernetes.io/topology-aware-hints");
    if mode.is_set() && hints.is_set() && mode.text() != hints.text() {
        hints.invalid("must be the same as `service.kubernetes.io/topology-mode`");
    }
}

fn ports(ports: Node<'_>, ty: &str) {
    for port in ports.distinct_by("name").items() {
        let name = port.get("name");
        if ports.len() > 1 {
            name.required_when("when there is more than one port");
        }
        name.filled().is(&DNS_LABEL);
        port.get("port").required().port();
        port_number_or_name(port.get("targetPort").filled());
        port.get("appProtocol").is(&QUALIFIED);
        if ty == "ClusterIP" {
            port.get("nodePort").filled().forbidden("unless `type` is NodePort or LoadBalancer");
        } else {
            node_port(port.get("nodePort"));
        }
    }
    if ports.len() > 1 {
        for key in ["port", "nodePort"] {
            let numbered = ports.items().filter(|port| port.get(key).is_filled());
            distinct(
                numbered
                    .map(|port| (port.get(key), (port.get(key).int(), port.get("protocol").text_or("TCP")))),
            );
        }
    }
}

fn node_port(port: Node<'_>) {
    if matches!(port.filled().port().int(), 1..30000 | 32768..=65535) {
        port.unchecked("only a cluster with its own range of node ports takes one outside 30000 to 32767");
    }
}

fn cluster_addresses(spec: Node<'_>, is_headless: bool) {
    let first = spec.get("clusterIP").filled();
    let all = spec.get("clusterIPs").filled().max_items(2);
    if let Some(listed) = all.items().next()
        && first.required_when("with `clusterIPs`").is_set()
        && listed.text() != first.text()
    {
        listed.invalid("must be the same as `clusterIP`");
    }
    if is_headless {
        all.max_items(1);
    } else {
        addresses::ip(first);
        all.items().for_each(addresses::ip);
    }

    let family_of =
        |address: Node<'_>| net::ip(address.text()).map(|ip| if ip.is_ipv4() { "IPv4" } else { "IPv6" });
    let addresses = || first.if_set().into_iter().chain(all.items().skip(1));
    if let Some(second) = all.items().nth(1).filter(|second| family_of(*second) == family_of(first)) {
        second.invalid("must be of the other IP family");
    }
    let families = spec.get("ipFamilies").distinct();
    families.items().for_each(|family| _ = family.required());
    for (family, address) in families.items().zip(addresses()) {
        if family_of(address).is_some_and(|actual| actual != family.text()) {
            family.invalid(format_args!("is not the family of {}", address.shown()));
        }
    }
    let default =
        if is_headless && !spec.get("selector").is_filled() { "RequireDualStack" } else { "SingleStack" };
    let policy = spec.get("ipFamilyPolicy");
    if policy.not_empty().text_or(default) == "SingleStack" && (families.len() > 1 || all.len() > 1) {
        policy.invalid("must be PreferDualStack or RequireDualStack for two IP families");
    }
}

fn traffic(spec: Node<'_>, ty: &str) {
    let external_addresses = spec.get("externalIPs");
    external_addresses.items().for_each(addresses::reachable_ip);
    let external = spec.get("externalTrafficPolicy").filled();
    if ty == "ExternalName" || (ty == "ClusterIP" && !external_addresses.is_filled()) {
        external.forbidden("unless `type` is NodePort or LoadBalancer, or there are `externalIPs`");
    }
    let health_port = spec.get("healthCheckNodePort").filled();
    if ty == "LoadBalancer" && external.text() == "Local" {
        node_port(health_port);
    } else {
        health_port.forbidden("unless `type` is LoadBalancer and `externalTrafficPolicy` is Local");
    }
    spec.get("internalTrafficPolicy").not_empty();
    let distributions = ["PreferClose", "PreferSameZone", "PreferSameNode"];
    let known = if spec.has(Gate::PreferSameTrafficDistribution) { distributions.len() } else { 1 };
    spec.get("trafficDistribution").one_of(&distributions[..known]);
    if spec.get("sessionAffinity").text() == "ClientIP" {
        spec.get("sessionAffinityConfig").get("clientIP").get("timeoutSeconds").within(1..=86400);
    }
}

fn load_balancer(spec: Node<'_>, annotations: Node<'_>, ty: &str) {
    let ranges = spec.get("loadBalancerSourceRanges").filled().each_is(&PADDED_CIDR);
    let annotated = annotations.entry("service.beta.kubernetes.io/load-balancer-source-ranges");
    let ranges = if ranges.is_set() { ranges } else { annotated.is(&CIDR_LIST) };
    for field in ranges.items().chain([ranges]) {
        field.text().split(',').for_each(|range| addresses::unambiguous(field, range.trim()));
    }
    let class = spec.get("loadBalancerClass").is(&QUALIFIED);
    if ty != "LoadBalancer" {
        for field in [ranges, class, spec.get("allocateLoadBalancerNodePorts")] {
            field.forbidden("unless `type` is LoadBalancer");
        }
    }
}

pub(super) fn address_ranges(object: Node<'_>) {
    one_range_per_family(object.get("spec").get("cidrs").required().each_is(&CANONICAL_CIDR));
}

pub(super) fn one_range_per_family(ranges: Node<'_>) {
    let families =
        ranges.items().filter_map(|range| Some((range, Cidr::parse(range.text())?.address.is_ipv4())));
    distinct(families);
}

pub(super) fn address(object: Node<'_>) {
    let Some(parent) = object.get("spec").get("parentRef").present() else { return };
    parent.get("group").filled().is(&SUBDOMAIN);
    parent.get("resource").required().is(&PATH_SEGMENT);
    parent.get("name").required().is(&PATH_SEGMENT);
    parent.get("namespace").is(&PATH_SEGMENT);
}
