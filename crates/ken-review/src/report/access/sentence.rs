//! One rule of a role, in words.

use crate::rbac::Rule;
use crate::report::html::{capitalised, listed};

/// The rule as a sentence, as in `Read and change deployments of the API apps, but only web`.
pub fn of(rule: &Rule) -> String {
    let mut verbs = Vec::new();
    for word in rule.verbs.iter().map(|name| verb(name)) {
        if !verbs.contains(&word) {
            verbs.push(word);
        }
    }
    let verbs = capitalised(&listed(verbs));
    if rule.groups.is_empty() {
        return format!("{verbs} the cluster's own pages {}", listed(&rule.targets));
    }
    let mut sentence = format!("{verbs} {}", listed(rule.targets.iter().map(|name| resource(name))));
    let has_wildcard = rule.targets.iter().any(|name| name.starts_with('*'));
    let groups = listed(rule.groups.iter().map(|group| if group.is_empty() { "core" } else { group }));
    match rule.groups[..] {
        _ if rule.groups.contains(&"*") => sentence += " of any API",
        [""] if !has_wildcard => {}
        [_] => sentence += &format!(" of the API {groups}"),
        _ => sentence += &format!(" of the APIs {groups}"),
    }
    if !rule.names.is_empty() {
        sentence += &format!(", but only {}", listed(&rule.names));
    }
    sentence
}

/// A verb in plain words. Listing or watching objects also gives their content.
fn verb(name: &str) -> &str {
    match name {
        "*" => "do anything with",
        "get" | "list" | "watch" => "read",
        "update" | "patch" => "change",
        "deletecollection" => "delete",
        "impersonate" => "act as",
        "bind" => "hand out",
        "escalate" => "widen",
        other => other,
    }
}

fn resource(name: &str) -> String {
    let words = match name {
        "*" => return "everything".to_owned(),
        "pods" => "running programs",
        "pods/exec" | "pods/attach" => "command sessions inside programs",
        "pods/portforward" => "tunnels to programs",
        "pods/log" => "programs' logs",
        "configmaps" => "settings",
        "nodes" => "machines",
        "nodes/proxy" => "direct access to machines",
        "serviceaccounts" => "programs' accounts",
        "serviceaccounts/token" => "sign-in keys of accounts",
        "persistentvolumes" | "persistentvolumeclaims" => "disks",
        "rolebindings" | "clusterrolebindings" => "grants",
        _ if name.starts_with("*/") => "a part of everything",
        other => return other.to_owned(),
    };
    format!("{words} ({name})")
}
