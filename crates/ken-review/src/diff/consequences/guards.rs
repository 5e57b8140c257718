//! Finds the changes that weaken a guard: Pod Security labels, admission policies, webhooks, and network policies
//! whose rules ken does not read.

use ken_object::Identity;
use ken_object::json::{label, list, text};
use serde_json::Value as Json;

use super::{gained, texts};

const ENFORCED_LEVEL: &str = "pod-security.kubernetes.io/enforce";

/// The ways in which the change weakens a guard. A side that does not exist is null.
pub fn weakenings(identity: Identity, [old, new]: [&Json; 2]) -> Vec<String> {
    match (identity.group, identity.kind) {
        ("", "Namespace") if !new.is_null() => pod_security([old, new]).into_iter().collect(),
        ("admissionregistration.k8s.io", _) => {
            gained([new, old], admission_checks).iter().map(|check| format!("no longer {check}")).collect()
        }
        _ if is_foreign_policy(identity) && !old.is_null() && new.is_null() => {
            vec!["no longer limits traffic".to_owned()]
        }
        _ if is_foreign_policy(identity) && ["spec", "specs"].iter().any(|key| old[key] != new[key]) => {
            vec!["may allow more traffic: ken does not read the rules of this kind".to_owned()]
        }
        _ => Vec::new(),
    }
}

/// Whether it is a network policy of Cilium, Calico or the cluster's administrator.
pub fn is_foreign_policy(identity: Identity) -> bool {
    let groups = ["cilium.io", "projectcalico.org", "crd.projectcalico.org", "policy.networking.k8s.io"];
    identity.kind.ends_with("NetworkPolicy") && groups.contains(&identity.group)
}

fn pod_security([old, new]: [&Json; 2]) -> Option<String> {
    let [before, after] = [old, new].map(|namespace| label(namespace, ENFORCED_LEVEL));
    let strictness = |level: &str| ["baseline", "restricted"].iter().position(|known| *known == level);
    if strictness(after) >= strictness(before) {
        return None;
    }
    Some(format!("no longer holds pods to the Pod Security level {before}"))
}

/// What a validating policy, binding or webhook has the API server do.
fn admission_checks(object: &Json) -> Vec<String> {
    let spec = &object["spec"];
    let mut checks = Vec::new();
    match text(&object["kind"]) {
        "ValidatingAdmissionPolicy" => {
            let expressions =
                list(&spec["validations"]).iter().map(|validation| text(&validation["expression"]));
            checks.extend(expressions.map(|expression| format!("requires {}", expression.trim())));
            if spec["failurePolicy"] != "Ignore" {
                checks.push("refuses a request that it cannot judge".to_owned());
            }
        }
        "ValidatingAdmissionPolicyBinding" if texts(&spec["validationActions"]).contains(&"Deny") => {
            checks.push(format!("denies what breaks the policy {}", text(&spec["policyName"])));
        }
        "ValidatingWebhookConfiguration" => {
            let enforced =
                list(&object["webhooks"]).iter().filter(|webhook| webhook["failurePolicy"] != "Ignore");
            checks.extend(enforced.map(|webhook| format!("needs the consent of {}", text(&webhook["name"]))));
        }
        _ => {}
    }
    checks
}
