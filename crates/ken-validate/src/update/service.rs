//! A Service holds addresses and ports that the server gave it. An update keeps them, or gives them back when the
//! new type has no use for them.

use ken_object::json::{field, list, text};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::revision::{RECREATE, Revision};
use crate::defaults::edit::{fill, items_mut, put, take};
use crate::defaults::service::{
    ip_families, is_load_balancer, is_reached_from_outside, needs_cluster_ip, needs_health_check,
    needs_node_ports,
};

const LEAVE_OUT: &str = "leave the field out, or delete the Service and create it again";

/// Says whether a Service with this spec has use for a field.
type Needs = fn(&Value) -> bool;

/// The fields that only some types of Service have.
const BY_TYPE: [(&str, Needs); 8] = [
    ("clusterIP", needs_cluster_ip),
    ("clusterIPs", needs_cluster_ip),
    ("ipFamilies", needs_cluster_ip),
    ("ipFamilyPolicy", needs_cluster_ip),
    ("healthCheckNodePort", needs_health_check),
    ("allocateLoadBalancerNodePorts", is_load_balancer),
    ("loadBalancerClass", is_load_balancer),
    ("externalTrafficPolicy", is_reached_from_outside),
];

/// Gives a stored Service stand-ins for what the server allocated. None is a port that `other` names.
pub(super) fn allocate(service: &mut Value, other: &Value) {
    let Some(spec) = service.get_mut("spec") else { return };
    if needs_cluster_ip(spec) && field(spec, "clusterIP").is_null() {
        // These ranges are set aside for documentation.
        let address = if field(spec, "ipFamilies")[0] == "IPv6" { "2001:db8:ffff::1" } else { "192.0.2.255" };
        put(spec, "clusterIP", address);
        put(spec, "clusterIPs", json!([address]));
    }
    let mut taken = node_ports(spec);
    taken.extend(node_ports(&other["spec"]));
    taken.extend([&*spec, &other["spec"]].iter().filter_map(|spec| spec["healthCheckNodePort"].as_i64()));
    let mut free = (30_000..).filter(|port| !taken.contains(port));
    if needs_health_check(spec) {
        fill(spec, "healthCheckNodePort", free.next());
    }
    if needs_node_ports(spec) && *field(spec, "allocateLoadBalancerNodePorts") != false {
        items_mut(spec, "/ports").iter_mut().for_each(|port| fill(port, "nodePort", free.next()));
    }
}

fn node_ports(spec: &Value) -> FxHashSet<i64> {
    list(&spec["ports"]).iter().filter_map(|port| port["nodePort"].as_i64()).collect()
}

/// Copies the old spec's allocated values into the new spec, and clears those that the new type does not need.
pub(super) fn carry_over(old: &Value, new: &mut Value) {
    if needs_cluster_ip(old) && needs_cluster_ip(new) {
        for key in ["clusterIP", "clusterIPs", "ipFamilyPolicy"] {
            fill(new, key, old[key].clone());
        }
        if *field(new, "clusterIP") != old["clusterIP"] && *field(new, "clusterIPs") == old["clusterIPs"] {
            put(new, "clusterIPs", json!([field(new, "clusterIP")]));
        }
        drop_second_family(old, new);
    }
    if needs_health_check(old) && needs_health_check(new) {
        fill(new, "healthCheckNodePort", old["healthCheckNodePort"].clone());
    }
    if needs_node_ports(old) {
        carry_node_ports(old, new);
    }
    for (key, needs) in BY_TYPE {
        if needs(old) && !needs(new) && old[key] == *field(new, key) {
            take(new, key);
        }
    }
    if field(new, "ipFamilies").is_null() {
        ip_families(new);
    }
}

/// Asking for a single stack is enough to give up the second address.
fn drop_second_family(old: &Value, new: &mut Value) {
    if *field(new, "ipFamilyPolicy") != "SingleStack" {
        return;
    }
    for key in ["clusterIPs", "ipFamilies"] {
        if let Some(Value::Array(items)) = new.get_mut(key).filter(|items| **items == old[key]) {
            items.truncate(1);
        }
    }
}

fn carry_node_ports(old: &Value, new: &mut Value) {
    let used = node_ports(new);
    if !needs_node_ports(new) {
        if used.is_subset(&node_ports(old)) {
            items_mut(new, "/ports").iter_mut().for_each(|port| _ = take(port, "nodePort"));
        }
        return;
    }
    let numbers =
        list(&old["ports"]).iter().filter_map(|port| Some((text(&port["name"]), port["nodePort"].as_i64()?)));
    let by_name: FxHashMap<_, _> = numbers.filter(|(_, number)| !used.contains(number)).collect();
    for port in items_mut(new, "/ports") {
        fill(port, "nodePort", by_name.get(text(field(port, "name"))).copied());
    }
}

pub(super) fn check(revision: &mut Revision<'_>) {
    let specs = revision.values("spec");
    if specs.into_iter().all(needs_cluster_ip) {
        addresses(revision);
    }
    if specs.into_iter().all(is_load_balancer) {
        revision.fix("spec.loadBalancerClass", RECREATE);
    }
    if specs.into_iter().all(needs_health_check) {
        revision.fix("spec.healthCheckNodePort", LEAVE_OUT);
    }
}

/// A Service may gain a second address, or give it up by asking for a single stack. It cannot swap one.
fn addresses(revision: &mut Revision<'_>) {
    if revision.changes("spec.clusterIP") {
        return revision.fix("spec.clusterIP", LEAVE_OUT);
    }
    let spec = &revision.new["spec"];
    for name in ["spec.clusterIPs", "spec.ipFamilies"] {
        let [old, new] = revision.values(name).map(list);
        if new.len() < old.len() && spec["ipFamilyPolicy"] != "SingleStack" {
            revision.forbid(name, "cannot lose its second item", "also set `ipFamilyPolicy: SingleStack`");
        } else if spec["clusterIP"] != "None" && old.iter().zip(new).any(|(old, new)| old != new) {
            revision.fix(name, RECREATE);
        }
    }
}
