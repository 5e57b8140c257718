//! Finds the requests that Istio did not let through before. In doubt, a change counts as widening access.

use ken_object::Identity;
use ken_object::json::{annotation, entries, list, text};
use serde_json::Value as Json;

use super::{gained, texts};
use crate::diff::compare::canonical;

/// The ways in which the change widens access. A side that does not exist is null.
pub fn widenings(identity: Identity, sides: [&Json; 2]) -> Vec<String> {
    match (identity.group, identity.kind) {
        ("security.istio.io", "AuthorizationPolicy") => authorization(sides),
        ("security.istio.io", "PeerAuthentication") => mutual_tls(sides),
        ("networking.istio.io", "ServiceEntry") => gained(sides, external_hosts),
        _ => Vec::new(),
    }
}

fn authorization([old, new]: [&Json; 2]) -> Vec<String> {
    let specs = [&old["spec"], &new["spec"]];
    let differs = |field: &str| specs[0][field] != specs[1][field];
    let dropped = |verb: &str| {
        let dropped = gained([specs[1], specs[0]], requests);
        dropped.iter().map(|requests| format!("no longer {verb} {requests}")).collect()
    };
    match (action(old), action(new)) {
        (Some(before), after) if after != Some(before) => {
            vec!["no longer limits requests as it did".to_owned()]
        }
        (Some(_), _) if ["selector", "targetRef", "targetRefs"].into_iter().any(differs) => {
            vec!["applies to other pods".to_owned()]
        }
        (_, Some("ALLOW")) => {
            gained(specs, requests).iter().map(|requests| format!("now allows {requests}")).collect()
        }
        (Some("CUSTOM"), _) if differs("provider") => {
            vec!["leaves the decision to another provider".to_owned()]
        }
        (Some("CUSTOM"), _) => dropped("has its provider check"),
        (Some(_), _) => dropped("denies"),
        (None, _) => Vec::new(),
    }
}

/// What a policy does to requests. One that is absent, audits or is a dry run does nothing.
fn action(policy: &Json) -> Option<&str> {
    let action = policy["spec"]["action"].as_str().unwrap_or("ALLOW");
    if policy.is_null() || action == "AUDIT" || annotation(policy, "istio.io/dry-run") == "true" {
        return None;
    }
    Some(action)
}

fn requests(spec: &Json) -> Vec<String> {
    let mut requests = Vec::new();
    for rule in list(&spec["rules"]) {
        let mut callers = Vec::new();
        for source in list(&rule["from"]).iter().map(|from| &from["source"]) {
            match source
                .as_object()
                .filter(|fields| fields.len() == 1)
                .and_then(|fields| fields.get("principals"))
            {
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

fn mutual_tls([old, new]: [&Json; 2]) -> Vec<String> {
    let [was_strict, is_strict] = [old, new].map(|policy| policy["spec"]["mtls"]["mode"] == "STRICT");
    let mut messages = gained([old, new], plain_text);
    if was_strict && !is_strict && messages.is_empty() {
        messages.push("no longer requires mutual TLS".to_owned());
    } else if was_strict && is_strict && old["spec"]["selector"] != new["spec"]["selector"] {
        messages.push("requires mutual TLS of other pods".to_owned());
    }
    messages
}

fn plain_text(policy: &Json) -> Vec<String> {
    let is_lax = |tls: &Json| matches!(text(&tls["mode"]), "PERMISSIVE" | "DISABLE");
    if is_lax(&policy["spec"]["mtls"]) {
        return vec!["now accepts requests without mutual TLS".to_owned()];
    }
    let ports = entries(&policy["spec"]["portLevelMtls"]).filter(|(_, tls)| is_lax(tls));
    ports.map(|(port, _)| format!("now accepts requests without mutual TLS on port {port}")).collect()
}

fn external_hosts(entry: &Json) -> Vec<String> {
    if entry["spec"]["location"] == "MESH_INTERNAL" {
        return Vec::new();
    }
    texts(&entry["spec"]["hosts"]).iter().map(|host| format!("now allows egress to {host}")).collect()
}
