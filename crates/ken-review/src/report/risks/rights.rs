//! Risks in roles and bindings. A role is judged by what it allows, and never by its name.

use ken_object::json::{list, text};
use rustc_hash::FxHashSet;

use super::Risks;
use super::catalogue::{
    ADMIN, CROWD, ESCALATES, PASSES_RIGHTS, READS_EVERY_SECRET, READS_SECRETS, RUNS_COMMANDS, Risk,
    STARTS_PROGRAMS, UNKNOWN_ROLE, WILDCARD,
};
use crate::rbac::{RBAC, Rule};
use crate::report::access::{Holder, Roles, holder_name, is_binding};
use crate::report::html::listed;
use crate::report::model::{Item, Model};

const WRITE: &[&str] = &["create", "update", "patch"];

/// A rule has the risk if it allows one of the verbs on one of the resources of the group, even on a single object.
const POWERS: [(Risk, &[&str], &str, &[&str]); 12] = [
    (ESCALATES, &["escalate", "bind"], RBAC, &["roles", "clusterroles"]),
    (ESCALATES, &["impersonate"], "", &["users", "groups", "serviceaccounts"]),
    (ESCALATES, &["create"], "", &["serviceaccounts/token"]),
    (ESCALATES, &["update", "patch"], "certificates.k8s.io", &["certificatesigningrequests/approval"]),
    (
        ESCALATES,
        WRITE,
        "admissionregistration.k8s.io",
        &["mutatingwebhookconfigurations", "mutatingadmissionpolicies"],
    ),
    (RUNS_COMMANDS, &["create", "get"], "", &["pods/exec", "pods/attach", "nodes/proxy"]),
    (RUNS_COMMANDS, &["update", "patch"], "", &["pods/ephemeralcontainers"]),
    (STARTS_PROGRAMS, WRITE, "", &["pods", "replicationcontrollers"]),
    (STARTS_PROGRAMS, WRITE, "apps", &["deployments", "daemonsets", "statefulsets", "replicasets"]),
    (STARTS_PROGRAMS, WRITE, "batch", &["jobs", "cronjobs"]),
    (PASSES_RIGHTS, WRITE, RBAC, &["rolebindings", "clusterrolebindings"]),
    (PASSES_RIGHTS, WRITE, RBAC, &["roles", "clusterroles"]),
];

impl<'a> Risks<'a> {
    /// Finds the risks of roles. Each is reported on every binding that grants the role, or on the role itself if
    /// none here does.
    pub(super) fn in_rights(&mut self, model: &'a Model, roles: &Roles) {
        let mut granted = FxHashSet::default();
        for binding in model.items.iter().filter(|item| is_binding(item)) {
            let subjects = binding.each("subjects");
            let holders = listed(subjects.iter().map(|path| holder_name(binding, path)));
            let is_cluster_wide = binding.kind() == "ClusterRoleBinding";
            let detail = format!(
                "gives the role {} to {}{}",
                text(binding.at("roleRef.name")),
                if holders.is_empty() { "nobody yet" } else { &holders },
                if is_cluster_wide { ", in the whole cluster" } else { "" }
            );
            for path in subjects.iter().filter(|path| matches!(Holder::at(binding, path), Holder::Crowd(_))) {
                self.add(CROWD, binding, path, &detail);
            }
            let Some(rights) = roles.of_binding(binding) else {
                self.add(UNKNOWN_ROLE, binding, "roleRef.name", &detail);
                continue;
            };
            granted.extend(rights.parts.iter().filter_map(|role| Some(role.item?.index)));
            let rules = rights.parts.iter().flat_map(|role| list(&role.data["rules"])).map(Rule::read);
            let mut found: Vec<_> = rules.flat_map(|rule| risks_of(&rule, is_cluster_wide)).collect();
            if found.contains(&ADMIN) {
                found = vec![ADMIN];
            }
            found.into_iter().for_each(|risk| self.add(risk, binding, "roleRef.name", &detail));
        }
        let is_role = |item: &&Item| item.is(RBAC, "Role") || item.is(RBAC, "ClusterRole");
        for role in model.items.iter().filter(is_role).filter(|role| !granted.contains(&role.index)) {
            for path in role.each("rules") {
                let found = risks_of(&Rule::read(role.unmasked(&path)), false);
                found.into_iter().for_each(|risk| self.add(risk, role, &path, ""));
            }
        }
    }
}

fn risks_of(rule: &Rule, is_cluster_wide: bool) -> Vec<Risk> {
    if rule.allows("*", Some("*"), "*", None) {
        return vec![ADMIN];
    }
    let allows = |verbs: &[&str], group: &str, resources: &[&str], name: Option<&str>| {
        verbs
            .iter()
            .any(|verb| resources.iter().any(|resource| rule.allows(verb, Some(group), resource, name)))
    };
    let powers = POWERS
        .iter()
        .filter(|(_, verbs, group, resources)| allows(verbs, group, resources, rule.names.first().copied()));
    let mut found: Vec<_> = powers.map(|(risk, ..)| *risk).collect();
    if allows(&["get", "list", "watch"], "", &["secrets"], None) {
        found.push(if is_cluster_wide { READS_EVERY_SECRET } else { READS_SECRETS });
    }
    if rule.verbs.contains(&"*") || rule.targets.contains(&"*") {
        found.push(WILDCARD);
    }
    found
}
