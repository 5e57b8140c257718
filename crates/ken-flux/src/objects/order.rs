//! The order in which objects are applied. They are deleted in its reverse.

use crate::api::Target;

const FIRST: [&str; 16] = [
    "CustomResourceDefinition",
    "Namespace",
    "ResourceQuota",
    "ServiceAccount",
    "Role",
    "ClusterRole",
    "RoleBinding",
    "ClusterRoleBinding",
    "ConfigMap",
    "Secret",
    "Service",
    "LimitRange",
    "Deployment",
    "StatefulSet",
    "CronJob",
    "PodDisruptionBudget",
];
const LAST: [&str; 2] = ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];

/// The objects of one stage must be ready before the next stage begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Definitions,
    Classes,
    Rest,
}

/// The stage in which `target` is applied.
pub fn stage(target: &Target) -> Stage {
    match target {
        _ if target.is_crd() || target.is_namespace() => Stage::Definitions,
        _ if target.kind.ends_with("Class") => Stage::Classes,
        _ => Stage::Rest,
    }
}

/// The sort key that puts objects in the order of applying.
pub fn key(target: &Target) -> impl Ord + '_ {
    let position = |kinds: &[&str]| kinds.iter().position(|kind| *kind == target.kind);
    let rank = match (position(&FIRST), position(&LAST)) {
        (Some(index), _) => index,
        (None, None) => FIRST.len(),
        (None, Some(index)) => FIRST.len() + index + 1,
    };
    (stage(target), rank, &target.group, &target.kind, &target.namespace, &target.name)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::Key;

    #[test]
    fn what_others_need_comes_first_and_webhooks_last() {
        let sorted = [
            ("apiextensions.k8s.io/v1", "CustomResourceDefinition"),
            ("v1", "Namespace"),
            ("storage.k8s.io/v1", "StorageClass"),
            ("v1", "ServiceAccount"),
            ("apps/v1", "Deployment"),
            ("a.test/v1", "Widget"),
            ("batch/v1", "Job"),
            ("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration"),
        ];
        let targets = sorted.map(|(version, kind)| Target::new(version, kind, Key::default()));
        assert!(targets.is_sorted_by(|earlier, later| key(earlier) < key(later)));
    }
}
