//! Traffic that could not flow before. Each object is judged alone, and doubt counts as wider.

use rustc_hash::FxHashSet;
use serde_json::Value as Json;

use super::texts;
use crate::diff::compare::canonical;
use crate::diff::{Consequence, Effect};
use ken_object::Identity;
use ken_object::json::{list, text};

/// A side that does not exist is null. `is_isolated` says whether the namespace had a NetworkPolicy.
pub fn widenings(identity: Identity, sides: [&Json; 2], is_isolated: bool) -> Vec<Consequence> {
    let specs = sides.map(|object| &object["spec"]);
    let messages = match (identity.group, identity.kind) {
        // The first policies of a namespace only take away.
        ("networking.k8s.io", "NetworkPolicy") if is_isolated => policy(sides),
        ("security.istio.io", "AuthorizationPolicy") => authorization(sides),
        ("", "Service") => gained(specs, service),
        ("networking.k8s.io", "Ingress") => gained(specs, ingress),
        ("gateway.networking.k8s.io", kind) if kind.ends_with("Route") => gained(specs, route),
        _ => Vec::new(),
    };
    messages.into_iter().map(|message| Consequence::new(Effect::Access, message)).collect()
}

/// The ways in that only the new side has.
fn gained([old, new]: [&Json; 2], ways_in: fn(&Json) -> Vec<String>) -> Vec<String> {
    let mut known: FxHashSet<_> = ways_in(old).into_iter().collect();
    ways_in(new).into_iter().filter(|way| known.insert(way.clone())).collect()
}

fn service(spec: &Json) -> Vec<String> {
    let kind = Some(text(&spec["type"])).filter(|kind| ["NodePort", "LoadBalancer"].contains(kind));
    let mut doors: Vec<_> = texts(&spec["externalIPs"]).iter().map(|ip| format!("at {ip}")).collect();
    doors.extend(kind.map(|kind| match texts(&spec["loadBalancerSourceRanges"]).join(", ").as_str() {
        "" => format!("through a {kind}"),
        ranges => format!("through a {kind}, for {ranges}"),
    }));
    let open = |it| format!("{} is open outside the cluster, {}", port(it), doors.join(" and "));
    list(&spec["ports"]).iter().filter(|_| !doors.is_empty()).map(open).collect()
}

fn ingress(spec: &Json) -> Vec<String> {
    let paths = list(&spec["rules"]).iter().flat_map(|rule| {
        let host = rule["host"].as_str().unwrap_or("*");
        list(&rule["http"]["paths"]).iter().map(move |it| format!("now serves {host}{}", text(&it["path"])))
    });
    paths.chain(spec["defaultBackend"].is_object().then(|| "now serves every host".to_owned())).collect()
}

fn route(spec: &Json) -> Vec<String> {
    let gateways: Vec<_> = list(&spec["parentRefs"]).iter().map(|parent| text(&parent["name"])).collect();
    let hosts = Some(texts(&spec["hostnames"])).filter(|hosts| !hosts.is_empty()).unwrap_or(vec!["*"]);
    let serves = |host| format!("now serves {host} through {}", gateways.join(", "));
    hosts.into_iter().filter(|_| !gateways.is_empty()).map(serves).collect()
}

fn policy([old, new]: [&Json; 2]) -> Vec<String> {
    let mut messages = Vec::new();
    let selectors = [old, new].map(|it| selector(&it["spec"]["podSelector"]));
    let moved = !old.is_null() && !new.is_null() && selectors[0] != selectors[1];
    if moved {
        messages.push("applies to other pods, so some may lose its limits or gain what it allows".to_owned());
    }
    for (direction, key, peers) in [("Ingress", "ingress", "from"), ("Egress", "egress", "to")] {
        let limits = |policy: &Json| match texts(&policy["spec"]["policyTypes"]).as_slice() {
            [] => !policy.is_null() && (key == "ingress" || !list(&policy["spec"][key]).is_empty()),
            types => types.contains(&direction),
        };
        match (limits(old), limits(new)) {
            (true, false) => messages.push(format!("no longer limits {key}")),
            (was_limited, true) if was_limited || old.is_null() => {
                let [before, after] = [old, new].map(|policy| flows(&policy["spec"][key], peers));
                let mut known: FxHashSet<_> = before.into_iter().collect();
                for (peer, port) in after {
                    let wider = [(&*peer, EVERY_PORT), (ANYWHERE, &*port), (ANYWHERE, EVERY_PORT)];
                    let is_covered =
                        wider.iter().any(|it| known.contains(&(it.0.to_owned(), it.1.to_owned())));
                    if !is_covered && known.insert((peer.clone(), port.clone())) {
                        messages.push(format!("now allows {key} {peers} {peer} on {port}"));
                    }
                }
            }
            _ => {}
        }
    }
    messages
}

const ANYWHERE: &str = "anywhere";
const EVERY_PORT: &str = "every port";

/// Each peer with each port. Very many ports count as one.
fn flows(rules: &Json, peers: &str) -> Vec<(String, String)> {
    const MOST_PORTS: usize = 32;
    let each = |items: &Json, describe: fn(&Json) -> String, all: &str| match list(items) {
        [] => vec![all.to_owned()],
        items => items.iter().map(describe).collect(),
    };
    let mut flows = Vec::new();
    for rule in list(rules) {
        let mut ports = each(&rule["ports"], port, EVERY_PORT);
        if ports.len() > MOST_PORTS {
            ports = vec![ports.join(", ")];
        }
        for peer in each(&rule[peers], peer, ANYWHERE) {
            flows.extend(ports.iter().map(|port| (peer.clone(), port.clone())));
        }
    }
    flows
}

fn port(json: &Json) -> String {
    let protocol = json["protocol"].as_str().unwrap_or("TCP");
    match (&json["port"], &json["endPort"]) {
        (Json::Null, _) => format!("every {protocol} port"),
        (first, Json::Null) => format!("{protocol} port {first}"),
        (first, last) => format!("{protocol} ports {first} to {last}"),
    }
}

fn peer(json: &Json) -> String {
    if let Some(range) = json["ipBlock"]["cidr"].as_str() {
        return match texts(&json["ipBlock"]["except"]).join(", ").as_str() {
            "" => range.to_owned(),
            except => format!("{range} except {except}"),
        };
    }
    let some = |things: &str, key: &str| match selector(&json[key]).as_str() {
        "" => format!("all {things}"),
        labels => format!("{things} with {labels}"),
    };
    match json["namespaceSelector"] {
        Json::Null => some("pods", "podSelector"),
        _ => format!("{} in {}", some("pods", "podSelector"), some("namespaces", "namespaceSelector")),
    }
}

fn selector(json: &Json) -> String {
    let labels = json["matchLabels"].as_object().into_iter().flatten();
    let expressions = list(&json["matchExpressions"]).iter().map(|it| {
        format!("{} {} ({})", text(&it["key"]), text(&it["operator"]), texts(&it["values"]).join(", "))
    });
    let mut terms: Vec<_> =
        labels.map(|(key, it)| format!("{key}={}", text(it))).chain(expressions).collect();
    terms.sort();
    terms.join(", ")
}

fn authorization([old, new]: [&Json; 2]) -> Vec<String> {
    let action = |policy: &Json| match policy {
        Json::Null => None,
        _ => Some(policy["spec"]["action"].as_str().unwrap_or("ALLOW").to_owned()),
    };
    let specs = [&old["spec"], &new["spec"]];
    match (action(old).as_deref(), action(new).as_deref()) {
        (Some(before @ ("ALLOW" | "DENY")), after) if after != Some(before) => {
            vec!["no longer limits requests as it did".to_owned()]
        }
        (Some(_), Some(_)) if specs[0]["selector"] != specs[1]["selector"] => {
            vec!["applies to other pods".to_owned()]
        }
        (_, Some("ALLOW")) => gained(specs, requests).iter().map(|it| format!("now allows {it}")).collect(),
        (Some("DENY"), _) => {
            gained([specs[1], specs[0]], requests).iter().map(|it| format!("no longer denies {it}")).collect()
        }
        _ => Vec::new(),
    }
}

fn requests(spec: &Json) -> Vec<String> {
    let mut requests = Vec::new();
    for rule in list(&spec["rules"]) {
        let mut callers = Vec::new();
        for source in list(&rule["from"]).iter().map(|from| &from["source"]) {
            match source.as_object().filter(|it| it.len() == 1).and_then(|it| it.get("principals")) {
                Some(principals) => callers.extend(texts(principals).into_iter().map(str::to_owned)),
                None => callers.push(canonical(source)),
            }
        }
        if callers.is_empty() {
            callers.push("anyone".to_owned());
        }
        let terms = ["to", "when"].into_iter().filter(|key| !list(&rule[key]).is_empty());
        let terms: String = terms.map(|key| format!(" {key} {}", canonical(&rule[key]))).collect();
        requests.extend(callers.iter().map(|caller| format!("requests from {caller}{terms}")));
    }
    requests
}
