//! Rights that a role or a binding did not give before.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use serde_json::Value as Json;

use crate::diff::{Consequence, Effect};
use crate::rbac::{RBAC, Rule};
use ken_object::json::{entries, list, name, text};
use ken_object::{Identity, Object, selector};

/// The most comparisons of rights for one role. Past that, a new rule is reported whole.
const MOST_WORK: usize = 200_000;

/// By convention, a label with this in its key adds a role's rules to the role that is named after it.
const AGGREGATE_TO: &str = "aggregate-to-";

/// The ClusterRoles that take in the rules of others.
pub struct Aggregations<'a>(Vec<&'a Json>);

impl<'a> Aggregations<'a> {
    /// Collects the ClusterRoles among `objects` that have an `aggregationRule`.
    pub fn of(objects: &'a [Object]) -> Aggregations<'a> {
        let roles = objects.iter().filter(|object| object.kind() == "ClusterRole").map(|role| &role.data);
        Aggregations(roles.filter(|role| role["aggregationRule"].is_object()).collect())
    }

    /// The names of the roles that aggregate the rules of `role`. Those of Kubernetes and of operators are not among
    /// the objects, so they are known only by the `aggregate-to-` labels.
    fn fed_by(&self, role: &'a Json) -> BTreeSet<&'a str> {
        let labels = &role["metadata"]["labels"];
        let selects = |other: &&&Json| {
            let selectors = list(&other["aggregationRule"]["clusterRoleSelectors"]);
            name(other) != name(role) && selectors.iter().any(|selector| selector::matches(selector, labels))
        };
        let mut fed = BTreeSet::new();
        if !role.is_null() {
            fed.extend(self.0.iter().filter(selects).map(|other| name(other)));
        }
        let switched_on = entries(labels).filter(|(_, value)| *value == "true");
        fed.extend(switched_on.filter_map(|(key, _)| Some(key.split_once(AGGREGATE_TO)?.1)));
        fed
    }
}

/// The rights that a role or a binding gains. A side that does not exist is null.
pub fn widenings(
    identity: Identity,
    [old, new]: [&Json; 2],
    aggregations: &Aggregations,
) -> Vec<Consequence> {
    if identity.group != RBAC {
        return Vec::new();
    }
    let access =
        |severe, message: String| Consequence { severe, ..Consequence::new(Effect::Access, message) };
    let mut found = Vec::new();

    let known: FxHashSet<_> = list(&old["rules"]).iter().collect();
    let before: Vec<_> = list(&old["rules"]).iter().map(Rule::read).collect();
    let mut work = MOST_WORK;
    for rule in list(&new["rules"]).iter().filter(|rule| !known.contains(rule)).map(Rule::read) {
        let (verbs, targets) = rule.beyond(&before, &mut work);
        if !verbs.is_empty() {
            let severe = verbs.iter().chain(&targets).any(is_boundless);
            let groups = rule.groups.iter().map(|group| if group.is_empty() { "core" } else { group });
            let groups = groups.collect::<Vec<_>>().join(", ");
            let mut message = format!("now allows {} on {}", verbs.join(", "), targets.join(", "));
            if !rule.names.is_empty() {
                message += &format!(" named {}", rule.names.join(", "));
            }
            if !["", "core"].contains(&groups.as_str()) {
                message += &format!(" (API groups: {groups})");
            }
            found.push(access(severe, message));
        }
    }

    let [gathered, gathers] = [old, new].map(|role| list(&role["aggregationRule"]["clusterRoleSelectors"]));
    let gathered: FxHashSet<_> = gathered.iter().collect();
    if gathers.iter().any(|selector| !gathered.contains(selector)) {
        found.push(access(false, "now takes in the rules of more roles".to_owned()));
    }

    let rules: Vec<_> = list(&new["rules"]).iter().map(Rule::read).collect();
    if identity.kind == "ClusterRole" && !(rules.is_empty() && gathers.is_empty()) {
        let severe = rules.iter().flat_map(|rule| rule.verbs.iter().chain(&rule.targets)).any(is_boundless);
        for role in aggregations.fed_by(new).difference(&aggregations.fed_by(old)) {
            found.push(access(severe, format!("its rights now go to all who have the ClusterRole {role}")));
        }
    }

    let [old_role, role] =
        [old, new].map(|binding| (text(&binding["roleRef"]["kind"]), text(&binding["roleRef"]["name"])));
    let old_subjects = if old_role == role { list(&old["subjects"]) } else { &[] };
    let bound: FxHashSet<_> = old_subjects.iter().map(subject).collect();
    for added in list(&new["subjects"]).iter().map(subject).filter(|subject| !bound.contains(subject)) {
        let severe = role.1 == "cluster-admin" || EVERYONE.contains(&added.name);
        found.push(access(severe, format!("{added} gets the {} {}", role.0, role.1)));
    }
    found
}

/// The subjects that stand for all users, or all programs, of a cluster.
const EVERYONE: [&str; 4] =
    ["system:authenticated", "system:unauthenticated", "system:anonymous", "system:serviceaccounts"];

fn is_boundless(word: &&str) -> bool {
    ["*", "escalate", "bind", "impersonate", "secrets"].contains(word)
}

fn subject(json: &Json) -> Identity<'_> {
    let [kind, namespace, name] = ["kind", "namespace", "name"].map(|key| text(&json[key]));
    Identity { group: "", kind, namespace, name }
}

impl<'a> Rule<'a> {
    /// The verbs and the targets of this rule's rights that none of `others` gives.
    ///
    /// ```text
    /// others  get, list    on pods
    /// self    get, delete  on pods, secrets
    /// result  get, delete  on pods, secrets   (delete on pods, and both verbs on secrets, are new)
    /// ```
    ///
    /// If the comparison would use up `work`, the whole rule counts as new.
    fn beyond(&self, others: &[Rule], work: &mut usize) -> (Vec<&'a str>, Vec<&'a str>) {
        let each = |words: &[&'a str]| match words {
            [] => vec![None],
            _ => words.iter().copied().map(Some).collect(),
        };
        let groups = each(&self.groups);
        let names = each(&self.names);
        let sizes = [self.verbs.len(), self.targets.len(), groups.len(), names.len(), others.len().max(1)];
        let Some(left) = work.checked_sub(sizes.into_iter().fold(1, usize::saturating_mul)) else {
            return (self.verbs.clone(), self.targets.clone());
        };
        *work = left;
        let is_new = |verb: &str, target: &str| {
            let is_given = |group, name| others.iter().any(|rule| rule.allows(verb, group, target, name));
            groups.iter().any(|group| names.iter().any(|name| !is_given(*group, *name)))
        };
        let verbs = self.verbs.iter().filter(|verb| self.targets.iter().any(|target| is_new(verb, target)));
        let targets = self.targets.iter().filter(|target| self.verbs.iter().any(|verb| is_new(verb, target)));
        (verbs.copied().collect(), targets.copied().collect())
    }
}
