//! Whether a policy, a binding or a webhook applies to a request.

use ken_object::json::{entries, field, list, text};
use ken_object::selector;
use serde_json::Value;

use super::cluster::NAMESPACE;
use super::request::Request;

/// The label that the server gives every Namespace.
const NAME_LABEL: &str = "kubernetes.io/metadata.name";
const UNKNOWN_LABELS: &str =
    "it selects by the labels of a Namespace that is neither in the output nor in a snapshot";

/// A successful match of a request.
pub(super) struct Match<'a> {
    /// The group and version in which the policy wants to see the objects.
    pub api: (&'a str, &'a str),
    /// Why the match is uncertain, if it is.
    pub doubt: Option<&'static str>,
}

/// Matches a policy together with one of its bindings, which can only narrow it.
pub(super) fn bound_policy<'a>(request: &Request<'a>, policy: &Value, binding: &Value) -> Option<Match<'a>> {
    let constraints = &policy["spec"]["matchConstraints"];
    let api = by_rules(request, constraints, "resourceRules")?;
    let narrowing = &binding["spec"]["matchResources"];
    if !list(&narrowing["resourceRules"]).is_empty() {
        by_rules(request, narrowing, "resourceRules")?;
    }
    let mut doubt = None;
    for criteria in [constraints, narrowing] {
        if by_rules(request, criteria, "excludeResourceRules").is_some() {
            return None;
        }
        doubt = doubt.or(by_selectors(request, criteria)?);
    }
    Some(Match { api, doubt })
}

/// Whether the server may call a webhook. Its `matchConditions` are not looked at.
pub(super) fn webhook(request: &Request<'_>, webhook: &Value) -> bool {
    by_rules(request, webhook, "rules").is_some() && by_selectors(request, webhook).is_some()
}

/// Whether a label selector holds for an object. An empty or missing one holds for all.
pub(super) fn selects(selector: &Value, object: &Value) -> bool {
    selector::matches(selector, &object["metadata"]["labels"])
}

/// The group and version for which one of the rules under `key` matches. The request's own come first.
fn by_rules<'a>(request: &Request<'a>, criteria: &Value, key: &str) -> Option<(&'a str, &'a str)> {
    let rules: Vec<_> = list(field(criteria, key)).iter().filter(|rule| covers(request, rule)).collect();
    let is_for = |rule: &Value, (group, version): (&str, &str)| {
        allows(&rule["apiGroups"], group) && allows(&rule["apiVersions"], version)
    };
    let own = (request.group, request.version);
    if rules.iter().any(|rule| is_for(rule, own)) {
        return Some(own);
    }
    if rules.is_empty() || criteria["matchPolicy"] == "Exact" {
        return None;
    }
    let equivalents = request.equivalents();
    rules.iter().find_map(|rule| equivalents.iter().copied().find(|api| is_for(rule, *api)))
}

/// Whether all of a rule but its groups and versions fits the request.
fn covers(request: &Request<'_>, rule: &Value) -> bool {
    let names_resource = |written: &Value| {
        let (resource, subresource) = text(written).split_once('/').unwrap_or((text(written), ""));
        (resource == "*" || resource == request.resource()) && matches!(subresource, "" | "*")
    };
    let is_in_scope = match text(field(rule, "scope")) {
        "Cluster" => request.namespace.is_empty(),
        "Namespaced" => !request.namespace.is_empty(),
        _ => true,
    };
    let names = list(field(rule, "resourceNames"));
    list(field(rule, "resources")).iter().any(names_resource)
        && allows(field(rule, "operations"), request.verb())
        && is_in_scope
        && (names.is_empty() || names.iter().any(|name| name == request.name()))
}

fn allows(choices: &Value, wanted: &str) -> bool {
    list(choices).iter().any(|choice| choice == "*" || choice == wanted)
}

/// Applies the selectors. None if they exclude the request, and otherwise the reason why the match is uncertain, if
/// any.
fn by_selectors(request: &Request<'_>, criteria: &Value) -> Option<Option<&'static str>> {
    let of_objects = field(criteria, "objectSelector");
    if entries(of_objects).next().is_some() {
        let view = request.view();
        let is_selected = |object: &Value| !object.is_null() && selects(of_objects, object);
        if !is_selected(&view.object) && !is_selected(&view.old_object) {
            return None;
        }
    }

    let name = request.namespace_in_path();
    let namespace = match request.cluster().namespace(name) {
        _ if request.group_kind() == NAMESPACE => Some(request.operation.object()),
        _ if name.is_empty() => return Some(None),
        known => known.map(|entry| &entry.data),
    };
    let label = |key: &str| match key {
        NAME_LABEL => Some(Some(name)),
        _ => Some(namespace?["metadata"]["labels"].get(key).map(text)),
    };
    match selector::matches_if_known(field(criteria, "namespaceSelector"), label) {
        Some(is_selected) => is_selected.then_some(None),
        None => Some(Some(UNKNOWN_LABELS)),
    }
}
