//! The defaults of a Service, and which fields each type of Service needs.

use ken_object::json::{field, list, set, text};
use serde_json::{Value, json};

use super::edit::{fill, items_mut, put, take};

const THREE_HOURS: i64 = 10_800;

pub(crate) fn needs_cluster_ip(spec: &Value) -> bool {
    spec["type"] != "ExternalName"
}

pub(crate) fn is_load_balancer(spec: &Value) -> bool {
    spec["type"] == "LoadBalancer"
}

pub(crate) fn needs_node_ports(spec: &Value) -> bool {
    spec["type"] == "NodePort" || is_load_balancer(spec)
}

pub(crate) fn needs_health_check(spec: &Value) -> bool {
    is_load_balancer(spec) && spec["externalTrafficPolicy"] == "Local"
}

pub(crate) fn is_reached_from_outside(spec: &Value) -> bool {
    needs_node_ports(spec) || (spec["type"] == "ClusterIP" && !spec["externalIPs"].is_null())
}

/// Gives the spec of a Service the defaults that follow from its type.
pub(super) fn spec(spec: &mut Value) {
    if *field(spec, "sessionAffinity") == "None" {
        take(spec, "sessionAffinityConfig");
    } else if spec.pointer("/sessionAffinityConfig/clientIP/timeoutSeconds").is_none() {
        set(spec, &["sessionAffinityConfig", "clientIP", "timeoutSeconds"], THREE_HOURS);
    }
    for port in items_mut(spec, "/ports") {
        let target = field(port, "targetPort");
        if *target == 0 || *target == "" {
            put(port, "targetPort", field(port, "port").clone());
        }
    }
    if is_reached_from_outside(spec) {
        fill(spec, "externalTrafficPolicy", "Cluster");
    }
    if needs_cluster_ip(spec) {
        fill(spec, "internalTrafficPolicy", "Cluster");
    } else {
        take(spec, "internalTrafficPolicy");
    }
    if is_load_balancer(spec) {
        fill(spec, "allocateLoadBalancerNodePorts", true);
    }
}

/// Gives a Service the IP families that it has on a cluster with IPv4 alone, unless it names its own.
pub(crate) fn ip_families(spec: &mut Value) {
    if !needs_cluster_ip(spec) {
        return;
    }
    if let Some(address) = field(spec, "clusterIP").as_str() {
        fill(spec, "clusterIPs", json!([address]));
    }
    // Such a Service is only a name for endpoints that are written by hand, which can be of either family.
    let is_only_a_name = *field(spec, "clusterIP") == "None" && field(spec, "selector").is_null();
    fill(spec, "ipFamilyPolicy", if is_only_a_name { "RequireDualStack" } else { "SingleStack" });

    let family = |address: &Value| json!(if text(address).contains(':') { "IPv6" } else { "IPv4" });
    let mut families = list(field(spec, "ipFamilies")).to_vec();
    families.extend(list(field(spec, "clusterIPs")).iter().skip(families.len()).map(family));
    if families.is_empty() {
        families.push(json!("IPv4"));
    }
    if is_only_a_name && families.len() == 1 && *field(spec, "ipFamilyPolicy") != "SingleStack" {
        families.push(json!(if families[0] == "IPv4" { "IPv6" } else { "IPv4" }));
    }
    put(spec, "ipFamilies", families);
}
