//! Warnings for Services, their endpoints, Ingresses and NetworkPolicies.

use super::annotation;
use crate::builtin::addresses::ambiguity;
use crate::node::Node;
use crate::syntax::net::{self, Cidr};
use crate::{Fault, codes};

/// Warns of an IP address or range that is ambiguous, or not in its shortest form.
pub(super) fn address(field: Node<'_>) {
    let text = field.text();
    if let Some(warning) = ambiguity(field, text, codes::DOUBTFUL_VALUE) {
        return field.warn(warning);
    }
    let range = || Cidr::parse(text).map(|range| range.to_string());
    let shortest = net::ip(text).map(|address| address.to_string()).or_else(range);
    if shortest.as_ref().is_some_and(|shortest| shortest != text) {
        let warning = field.fault(codes::DOUBTFUL_VALUE, "is not in its shortest form, in lower case");
        field.warn(Fault { suggestion: shortest, ..warning });
    }
}

pub(super) fn service(object: Node<'_>) {
    annotation(object, "service.kubernetes.io/topology-aware-hints")
        .deprecated("use the annotation `service.kubernetes.io/topology-mode`");
    let spec = object.get("spec");
    for field in spec.fields() {
        match field.name() {
            "clusterIP" | "loadBalancerIP" => address(field),
            "clusterIPs" => field.items().skip(1).for_each(address),
            "externalIPs" | "loadBalancerSourceRanges" => field.items().for_each(address),
            "trafficDistribution" if field.text() == "PreferClose" && field.since(35) => {
                let warning = field.fault(codes::DEPRECATED_FIELD, "has the deprecated value PreferClose");
                field.warn(Fault { suggestion: Some("PreferSameZone".to_owned()), ..warning });
            }
            _ => {}
        }
    }
    unused_in_service(spec);
}

fn unused_in_service(spec: Node<'_>) {
    let external_addresses = spec.get("externalIPs").filled();
    if spec.get("type").text() == "ExternalName" {
        return external_addresses.doubtful("has no effect when `type` is ExternalName", "remove it");
    }
    spec.get("externalName").filled().doubtful("has no effect unless `type` is ExternalName", "remove it");
    if spec.get("clusterIP").text() == "None" && spec.since(34) {
        let affinity = spec.get("sessionAffinity");
        let affinity = if affinity.text_or("None") == "None" { affinity.unset() } else { affinity };
        for field in [spec.get("loadBalancerIP").filled(), external_addresses, affinity] {
            field.doubtful("has no effect in a headless Service", "remove it");
        }
    } else if spec.since(36) {
        external_addresses
            .deprecated("some clusters no longer route these; use a load balancer or a Gateway");
    }
}

pub(super) fn endpoints(object: Node<'_>) {
    if object.since(33) {
        let warning = Fault::new(
            codes::DEPRECATED_API,
            ["apiVersion"].into_iter().collect(),
            "v1 Endpoints is deprecated",
        );
        object.warn(warning.with_hint("use an EndpointSlice of discovery.k8s.io/v1"));
    }
    for subset in object.get("subsets").items() {
        for endpoint in subset.get("addresses").items().chain(subset.get("notReadyAddresses").items()) {
            address(endpoint.get("ip"));
        }
    }
}

pub(super) fn slice(object: Node<'_>) {
    let ty = object.get("addressType");
    if ty.text() == "FQDN" {
        let warning = ty.fault(codes::DEPRECATED_FIELD, "has the deprecated value FQDN");
        return ty.warn(warning.with_hint("list IP addresses, or use a Service of type ExternalName"));
    }
    for endpoint in object.get("endpoints").items() {
        endpoint.get("addresses").items().for_each(address);
    }
}

pub(super) fn ingress(object: Node<'_>) {
    if !object.get("spec").get("ingressClassName").is_set() {
        annotation(object, "kubernetes.io/ingress.class").deprecated("use `spec.ingressClassName`");
    }
}

pub(super) fn policy(spec: Node<'_>) {
    for (direction, peers) in [("ingress", "from"), ("egress", "to")] {
        for peer in spec.get(direction).items().flat_map(|rule| rule.get(peers).items()) {
            let block = peer.get("ipBlock");
            address(block.get("cidr"));
            block.get("except").items().for_each(address);
        }
    }
}
