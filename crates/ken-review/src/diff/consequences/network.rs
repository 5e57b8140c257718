//! Finds the traffic that could not flow before. In doubt, a change counts as widening access.

use ken_object::json::{list, text};
use ken_object::{Identity, Object};
use rustc_hash::FxHashSet;
use serde_json::Value as Json;

use super::{gained, guards, texts};

/// Ingress or egress, with the field names that a NetworkPolicy has for it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Direction {
    policy_type: &'static str,
    rules: &'static str,
    peers: &'static str,
}

const INGRESS: Direction = Direction { policy_type: "Ingress", rules: "ingress", peers: "from" };
const EGRESS: Direction = Direction { policy_type: "Egress", rules: "egress", peers: "to" };

impl Direction {
    /// Whether `policy` isolates its pods in this direction, so that only what some policy allows gets through.
    fn is_limited_by(self, policy: &Json) -> bool {
        match texts(&policy["spec"]["policyTypes"]).as_slice() {
            [] => !policy.is_null() && (self == INGRESS || !list(&policy["spec"][self.rules]).is_empty()),
            types => types.contains(&self.policy_type),
        }
    }
}

/// The namespaces in which some pods were shut off before the change. The empty one stands for any.
///
/// Policies add up. So the first one to limit a direction only takes away, and each further one may open it.
pub struct Isolation<'a>(FxHashSet<(&'a str, Direction)>);

impl<'a> Isolation<'a> {
    /// Finds the namespaces that the NetworkPolicies among `objects` isolate.
    pub fn by(objects: &'a [Object]) -> Isolation<'a> {
        let mut isolated = FxHashSet::default();
        for object in objects {
            let identity = object.identity();
            let is_policy = (identity.group, identity.kind) == ("networking.k8s.io", "NetworkPolicy");
            for direction in [INGRESS, EGRESS] {
                if guards::is_foreign_policy(identity) || is_policy && direction.is_limited_by(&object.data) {
                    isolated.insert((identity.namespace, direction));
                }
            }
        }
        Isolation(isolated)
    }

    fn holds(&self, namespace: &str, direction: Direction) -> bool {
        if namespace.is_empty() {
            return self.0.iter().any(|(_, limited)| *limited == direction);
        }
        [namespace, ""].iter().any(|namespace| self.0.contains(&(*namespace, direction)))
    }
}

/// The ways in which the change lets more traffic flow. A side that does not exist is null.
pub fn widenings(identity: Identity, sides: [&Json; 2], isolation: &Isolation) -> Vec<String> {
    let specs = sides.map(|object| &object["spec"]);
    match (identity.group, identity.kind) {
        ("networking.k8s.io", "NetworkPolicy") => {
            policy(sides, |direction| isolation.holds(identity.namespace, direction))
        }
        ("", "Service") => gained(specs, service),
        ("networking.k8s.io", "Ingress") => gained(specs, ingress),
        ("gateway.networking.k8s.io", kind) if kind.ends_with("Route") => gained(specs, route),
        _ => Vec::new(),
    }
}

fn service(spec: &Json) -> Vec<String> {
    let kind = Some(text(&spec["type"])).filter(|kind| ["NodePort", "LoadBalancer"].contains(kind));
    let mut doors: Vec<_> = texts(&spec["externalIPs"]).iter().map(|ip| format!("at {ip}")).collect();
    doors.extend(kind.map(|kind| match texts(&spec["loadBalancerSourceRanges"]).join(", ").as_str() {
        "" => format!("through a {kind}"),
        ranges => format!("through a {kind}, for {ranges}"),
    }));
    if doors.is_empty() {
        return Vec::new();
    }
    let open = |entry| format!("{} is open outside the cluster, {}", port(entry), doors.join(" and "));
    list(&spec["ports"]).iter().map(open).collect()
}

fn ingress(spec: &Json) -> Vec<String> {
    let paths = list(&spec["rules"]).iter().flat_map(|rule| {
        let host = rule["host"].as_str().unwrap_or("*");
        list(&rule["http"]["paths"])
            .iter()
            .map(move |route| format!("now serves {host}{}", text(&route["path"])))
    });
    paths.chain(spec["defaultBackend"].is_object().then(|| "now serves every host".to_owned())).collect()
}

fn route(spec: &Json) -> Vec<String> {
    let gateways: Vec<_> = list(&spec["parentRefs"]).iter().map(|parent| text(&parent["name"])).collect();
    if gateways.is_empty() {
        return Vec::new();
    }
    let mut hosts = texts(&spec["hostnames"]);
    if hosts.is_empty() {
        hosts.push("*");
    }
    let serves = |host| format!("now serves {host} through {}", gateways.join(", "));
    hosts.into_iter().map(serves).collect()
}

fn policy([old, new]: [&Json; 2], was_isolated: impl Fn(Direction) -> bool) -> Vec<String> {
    let mut messages = Vec::new();
    let selectors = [old, new].map(|policy| selector(&policy["spec"]["podSelector"]));
    if !old.is_null() && !new.is_null() && selectors[0] != selectors[1] {
        messages.push("applies to other pods, so some may lose its limits or gain what it allows".to_owned());
    }
    for direction in [INGRESS, EGRESS] {
        let Direction { rules, peers, .. } = direction;
        let was_limited = direction.is_limited_by(old);
        if !direction.is_limited_by(new) {
            if was_limited {
                messages.push(format!("no longer limits {rules}"));
            }
            continue;
        }
        if !was_isolated(direction) {
            continue;
        }
        // The rules of a direction that the policy did not list had no effect.
        let mut known = FxHashSet::default();
        if was_limited {
            known.extend(flows(&old["spec"][rules], peers));
        }
        for (peer, port) in flows(&new["spec"][rules], peers) {
            let wider = [(&*peer, EVERY_PORT), (ANYWHERE, &*port), (ANYWHERE, EVERY_PORT)];
            let is_covered =
                wider.iter().any(|(peer, port)| known.contains(&((*peer).to_owned(), (*port).to_owned())));
            if !is_covered && known.insert((peer.clone(), port.clone())) {
                messages.push(format!("now allows {rules} {peers} {peer} on {port}"));
            }
        }
    }
    messages
}

const ANYWHERE: &str = "anywhere";
const EVERY_PORT: &str = "every port";

/// Pairs each peer with each port. A very long list of ports counts as one.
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
    let expressions = list(&json["matchExpressions"]).iter().map(|expression| {
        format!(
            "{} {} ({})",
            text(&expression["key"]),
            text(&expression["operator"]),
            texts(&expression["values"]).join(", ")
        )
    });
    let mut terms: Vec<_> =
        labels.map(|(key, value)| format!("{key}={}", text(value))).chain(expressions).collect();
    terms.sort();
    terms.join(", ")
}
