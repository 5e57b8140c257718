//! The ports of a network rule, as one set for all protocols.

use ken_object::json::list;
use serde_json::Value as Json;

use super::ranges::Ranges;
use crate::report::html::listed;
use crate::report::model::Workload;

const PROTOCOLS: [&str; 3] = ["TCP", "UDP", "SCTP"];
const LAST_PORT: u128 = 65535;
/// Each protocol has a stretch of numbers. No port is 0, so that stretches never join.
const STRETCH: u128 = LAST_PORT + 1;

/// Every port of every protocol.
pub fn all() -> Ranges {
    (0..PROTOCOLS.len() as u128)
        .map(|protocol| (protocol * STRETCH + 1, protocol * STRETCH + LAST_PORT))
        .collect()
}

/// What a rule's `ports` allow at `target`, which gives meaning to a port's name. An empty list allows all.
pub fn of_rule(ports: &Json, target: &Workload) -> Ranges {
    if list(ports).is_empty() {
        return all();
    }
    let mut ranges = Vec::new();
    for port in list(ports) {
        if !port["port"].is_string() {
            ranges.extend(range(port, "port"));
            continue;
        }
        for path in target.in_containers("ports") {
            let declared = target.item.unmasked(&path);
            if declared["name"] == port["port"] && protocol(declared) == protocol(port) {
                ranges.extend(range(declared, "containerPort"));
            }
        }
    }
    ranges.into_iter().collect()
}

fn range(port: &Json, field: &str) -> Option<(u128, u128)> {
    let start = PROTOCOLS.iter().position(|known| *known == protocol(port))? as u128 * STRETCH;
    let first = port[field].as_u64().map(u128::from);
    let last = port["endPort"].as_u64().map(u128::from).or(first);
    Some((start + first.unwrap_or(1).max(1), start + last.unwrap_or(LAST_PORT).min(LAST_PORT)))
}

fn protocol(port: &Json) -> &str {
    port["protocol"].as_str().unwrap_or("TCP")
}

/// As in `on port 80`, or `on TCP port 53 and UDP port 53`.
pub fn in_words(ports: &Ranges) -> String {
    if *ports == all() {
        return "on any port".to_owned();
    }
    let is_all_tcp = ports.iter().all(|(_, last)| last < STRETCH);
    format!("on {}", listed(ports.iter().map(|range| range_in_words(range, is_all_tcp))))
}

/// As [`in_words`], for a rule's `ports` where it is not known whose they are.
pub fn rule_in_words(ports: &Json) -> String {
    let is_all_tcp = list(ports).iter().all(|port| protocol(port) == "TCP");
    let words = |port: &Json| match port["port"].as_str() {
        Some(name) => Some(format!("the {}port named {name}", prefix(protocol(port)))),
        None => range(port, "port").map(|range| range_in_words(range, is_all_tcp)),
    };
    match list(ports) {
        [] => in_words(&all()),
        ports => format!("on {}", listed(ports.iter().filter_map(words))),
    }
}

fn range_in_words((first, last): (u128, u128), is_all_tcp: bool) -> String {
    let protocol = PROTOCOLS[(first / STRETCH) as usize % PROTOCOLS.len()];
    let prefix = if is_all_tcp { String::new() } else { format!("{protocol} ") };
    match (first % STRETCH, last % STRETCH) {
        (1, LAST_PORT) => format!("any {protocol} port"),
        (first, last) if first == last => format!("{prefix}port {first}"),
        (first, last) => format!("{prefix}ports {first} to {last}"),
    }
}

/// The protocol as a prefix for a port. It is empty for TCP.
pub fn prefix(protocol: &str) -> String {
    if ["TCP", ""].contains(&protocol) { String::new() } else { format!("{protocol} ") }
}
