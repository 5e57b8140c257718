//! Roles and their bindings.

use super::selector;
use crate::node::Node;
use crate::syntax::names::{PATH_SEGMENT, SUBDOMAIN};

const GROUP: &str = "rbac.authorization.k8s.io";

pub(super) fn role(object: Node<'_>) {
    for rule in object.get("rules").items() {
        rule.get("nonResourceURLs").filled().forbidden("in a Role, only in a ClusterRole");
        check_rule(rule);
    }
}

pub(super) fn cluster_role(object: Node<'_>) {
    object.get("rules").items().for_each(check_rule);
    if let Some(aggregation) = object.get("aggregationRule").if_set() {
        aggregation.get("clusterRoleSelectors").required().items().for_each(selector::check);
    }
}

fn check_rule(rule: Node<'_>) {
    rule.get("verbs").required();
    if rule.get("nonResourceURLs").is_filled() {
        for key in ["apiGroups", "resources", "resourceNames"] {
            rule.get(key).filled().forbidden("together with `nonResourceURLs`");
        }
    } else {
        rule.get("apiGroups").required_when("in a rule for resources; the core group is \"\"");
        rule.get("resources").required();
    }
}

pub(super) fn role_binding(object: Node<'_>) {
    binding(object, &["Role", "ClusterRole"]);
}

pub(super) fn cluster_role_binding(object: Node<'_>) {
    binding(object, &["ClusterRole"]);
    for subject in
        object.get("subjects").items().filter(|subject| subject.get("kind").text() == "ServiceAccount")
    {
        subject.get("namespace").required_when("for a ServiceAccount in a ClusterRoleBinding");
    }
}

fn binding(object: Node<'_>, role_kinds: &[&str]) {
    let role = object.get("roleRef");
    role.get("apiGroup").filled().one_of(&[GROUP]);
    role.get("kind").required().one_of(role_kinds);
    role.get("name").required().is(&PATH_SEGMENT);

    for subject in object.get("subjects").items() {
        let name = subject.get("name").required();
        let group = subject.get("apiGroup").filled();
        match subject.get("kind").required().one_of(&["ServiceAccount", "User", "Group"]).text() {
            "ServiceAccount" => {
                name.is(&SUBDOMAIN);
                group.forbidden("for a ServiceAccount, which is in the core group");
            }
            "User" | "Group" => _ = group.one_of(&[GROUP]),
            _ => {}
        }
    }
}
