//! What an update may change in a Pod.

use ken_object::json::{entries, list, path};
use rustc_hash::FxHashSet;
use serde_json::Value;

use super::revision::Revision;
use crate::defaults::creation::APP_ARMOR;
use crate::defaults::edit;

const NEW_POD: &str = "delete the pod and create it again, or let a Deployment or a Job own it";
const MIRROR: &str = "kubernetes.io/config.mirror";
const REQUIRED_NODES: &str = "spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution";

/// Nearly all of a pod's spec is fixed, and what is not may change in one direction only.
pub(super) fn check(revision: &mut Revision<'_>) {
    let mut free = vec![
        "containers.image",
        "initContainers.image",
        "activeDeadlineSeconds",
        "tolerations",
        "schedulingGates",
    ];
    let [old_gates, new_gates] = revision.values("spec.schedulingGates").map(list);
    if !old_gates.is_empty() {
        free.extend(["nodeSelector", "affinity.nodeAffinity"]);
        narrower_choice_of_nodes(revision);
    }
    revision.fix_except("spec", &free, NEW_POD);

    let old_gates: FxHashSet<_> = old_gates.iter().collect();
    if !new_gates.iter().all(|gate| old_gates.contains(gate)) {
        revision.forbid("spec.schedulingGates", "can only lose gates", NEW_POD);
    }
    let [old_deadline, new_deadline] = revision.values("spec.activeDeadlineSeconds").map(Value::as_i64);
    if old_deadline.is_some_and(|old| new_deadline.is_none_or(|new| new > old)) {
        revision.forbid("spec.activeDeadlineSeconds", "can only get shorter", NEW_POD);
    }
    tolerations(revision);
    annotations(revision);
}

/// Checks the tolerations. An update may add one, or change its `tolerationSeconds`.
fn tolerations(revision: &mut Revision<'_>) {
    let timeless = |toleration: &Value| {
        let mut toleration = toleration.clone();
        edit::take(&mut toleration, "tolerationSeconds");
        toleration
    };
    let [old, new] = revision
        .values("spec.tolerations")
        .map(|all| list(all).iter().map(timeless).collect::<FxHashSet<_>>());
    if !old.is_subset(&new) {
        let predicate = "must keep each toleration, even the two that the server added for failing nodes";
        revision.forbid("spec.tolerations", predicate, NEW_POD);
    }
}

/// While a scheduling gate holds a pod back, an update may narrow its choice of nodes.
fn narrower_choice_of_nodes(revision: &mut Revision<'_>) {
    let [old, new] = revision.values("spec.nodeSelector");
    if entries(old).any(|(key, value)| new[key] != *value) {
        revision.forbid("spec.nodeSelector", "can only gain labels", NEW_POD);
    }
    let [old, new] = revision.values(REQUIRED_NODES).map(|selector| list(&selector["nodeSelectorTerms"]));
    let only_gains = |(old, new): (&Value, &Value)| {
        // An empty term matches no node, so any requirement in it would widen the choice.
        let is_empty = entries(old).next().is_none();
        let keeps = |key: &&str| list(&new[key]).starts_with(list(&old[key]));
        if is_empty { old == new } else { ["matchExpressions", "matchFields"].iter().all(keeps) }
    };
    if !old.is_empty() && (old.len() != new.len() || !old.iter().zip(new).all(only_gains)) {
        revision.forbid(REQUIRED_NODES, "can only gain requirements, at the end of each term", NEW_POD);
    }
}

fn annotations(revision: &mut Revision<'_>) {
    let [old, new] = revision.values("metadata.annotations");
    let mut keys = entries(new).chain(entries(old)).map(|(key, _)| key.as_str());
    if let Some(key) = keys.find(|key| (key.starts_with(APP_ARMOR) || *key == MIRROR) && old[key] != new[key])
    {
        let path = path(["metadata", "annotations", key]);
        let message = format!("{path} cannot change");
        revision.refuse(path, message, NEW_POD);
    }
}
