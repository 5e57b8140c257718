//! Who may do what: role bindings, in words.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::html::{Html, ToHtml, alert, aside, html, lines, listed};
use super::model::{Item, Model, Workload, texts, within};
use ken_object::json::text;

pub const RBAC: &str = "rbac.authorization.k8s.io";
pub const HEADINGS: [&str; 4] = ["Who", "May", "Where", "Granted by"];

pub fn is_binding(item: &Item) -> bool {
    item.is(RBAC, "RoleBinding") || item.is(RBAC, "ClusterRoleBinding")
}

pub fn rows(model: &Model, workloads: &[Workload]) -> Vec<Vec<Html>> {
    let mut users: BTreeMap<(&str, &str), Vec<&Item>> = BTreeMap::new();
    for workload @ Workload { item, .. } in workloads {
        let names = ["serviceAccountName", "serviceAccount"].map(|field| text(item.at(&workload.pod(field))));
        let account = names.into_iter().find(|name| !name.is_empty()).unwrap_or("default");
        users.entry((item.namespace(), account)).or_default().push(item);
    }
    let row = |binding: &Item| {
        let subject = |path: String| {
            let subject = binding.at(&path);
            let (name, namespace) = (text(&subject["name"]), subject["namespace"].as_str());
            let namespace = namespace.unwrap_or(binding.namespace());
            let what = match (text(&subject["kind"]), public_group(name)) {
                ("ServiceAccount", _) => {
                    let account = within("a program's account", namespace);
                    let programs = users.get(&(namespace, name)).into_iter().flatten();
                    let programs = lines(programs.map(|item| html!("used by {}", item.named())));
                    html!("{} <div class=\"nested\">{}</div>", aside(account), programs)
                }
                (_, Some(everyone)) => alert(everyone),
                ("Group", None) => aside("a group of users"),
                _ => aside("a user"),
            };
            html!("{} {}", binding.link(&path, name), what)
        };
        let subjects = binding.each("subjects");
        let place = match (binding.kind(), binding.namespace()) {
            ("ClusterRoleBinding", _) => "The whole cluster".to_html(),
            (_, "") => "The namespace that it is deployed to".to_html(),
            (_, namespace) => html!("Namespace {}", namespace),
        };
        let who =
            if subjects.is_empty() { aside("Nobody") } else { lines(subjects.into_iter().map(subject)) };
        vec![who, rights(model, binding), place, binding.link("roleRef.name", binding.name())]
    };
    model.items.iter().filter(|item| is_binding(item)).map(row).collect()
}

/// Who is meant, if a subject's name stands for a crowd.
pub fn public_group(name: &str) -> Option<&'static str> {
    match name {
        "system:anonymous" | "system:unauthenticated" => Some("anyone, without signing in"),
        "system:authenticated" => Some("everyone who can sign in"),
        "system:serviceaccounts" => Some("every program in the cluster"),
        _ => None,
    }
}

fn rights(model: &Model, binding: &Item) -> Html {
    let (kind, name) = (text(binding.unmasked("roleRef.kind")), text(binding.unmasked("roleRef.name")));
    let namespace = if kind == "Role" { binding.object.identity().namespace } else { "" };
    let Some(role) = model.find(kind, namespace, name) else {
        let meaning = match (kind, name) {
            ("ClusterRole", "cluster-admin") => "Do anything, without limit",
            ("ClusterRole", "admin") => "Read and change almost everything, secrets and permissions too",
            ("ClusterRole", "edit") => "Read and change most things, secrets too, but not permissions",
            ("ClusterRole", "view") => "Read most things, but not secrets",
            _ => "Not known, as the role is defined elsewhere",
        };
        let role = aside(format!("role {}", text(binding.at("roleRef.name"))));
        return html!("{} {}", binding.link("roleRef.name", meaning), role);
    };
    let mut rules: Vec<_> =
        role.each("rules").iter().map(|path| role.link(path, sentence(role.at(path)))).collect();
    if role.at("aggregationRule").is_object() {
        rules.push(role.link("aggregationRule", "Whatever other roles add to this one in the cluster"));
    }
    if rules.is_empty() { role.link("", "Nothing") } else { lines(rules) }
}

fn sentence(rule: &Json) -> String {
    let mut verbs = Vec::new();
    for verb in texts(&rule["verbs"]) {
        let word = match verb {
            "*" => "do anything with",
            "get" | "list" | "watch" => "read",
            "update" | "patch" => "change",
            "deletecollection" => "delete",
            "impersonate" => "act as",
            "bind" => "hand out",
            "escalate" => "widen",
            other => other,
        };
        if !verbs.contains(&word) {
            verbs.push(word);
        }
    }
    let groups = texts(&rule["apiGroups"]);
    let resource = |name: &str| match name {
        "*" if groups.contains(&"*") => "everything".to_owned(),
        "*" => format!(
            "everything of {}",
            listed(groups.iter().map(|it| if it.is_empty() { "core Kubernetes" } else { it }))
        ),
        "pods/exec" => "command sessions inside running programs".to_owned(),
        "pods/log" => "programs' logs".to_owned(),
        other => other.to_owned(),
    };
    let addresses = texts(&rule["nonResourceURLs"]).into_iter().map(|url| format!("the address {url}"));
    let things = listed(texts(&rule["resources"]).into_iter().map(resource).chain(addresses));
    let mut sentence = match listed(texts(&rule["resourceNames"])).as_str() {
        "" => format!("{} {things}", listed(verbs)),
        names => format!("{} {things}, but only {names}", listed(verbs)),
    };
    if let Some(first) = sentence.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    sentence
}
