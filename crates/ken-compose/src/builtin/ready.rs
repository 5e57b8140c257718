//! When function-auto-ready takes an observed resource to be ready.

use serde_json::Value as Json;

use ken_object::json::{list, text};

/// Whether function-auto-ready takes the observed `resource` to be ready.
pub fn is_ready(resource: &Json) -> bool {
    is_healthy(resource) || first_true(resource, &["Ready"]).is_some()
}

/// Kubernetes' own kinds have no `Ready` condition.
fn is_healthy(resource: &Json) -> bool {
    let spec = &resource["spec"];
    let status = &resource["status"];
    let replicas = spec["replicas"].as_i64().unwrap_or(1);
    let are = |count: i64, keys: &[&str]| keys.iter().all(|key| status[key] == count);
    let or_zero = |number: &Json| number.as_i64().unwrap_or_default();
    let has_address = !list(&status["loadBalancer"]["ingress"]).is_empty();
    match (text(&resource["apiVersion"]), text(&resource["kind"])) {
        ("v1", "ConfigMap" | "Namespace" | "Secret" | "ServiceAccount") => true,
        ("v1", "PersistentVolumeClaim") => status["phase"] == "Bound",
        ("v1", "Pod") => status["phase"] == "Succeeded",
        ("v1", "Service") => spec["type"] != "LoadBalancer" || has_address,
        ("networking.k8s.io/v1", "Ingress") => has_address,
        ("apps/v1", "Deployment") => {
            are(replicas, &["updatedReplicas", "availableReplicas"])
                && first_true(resource, &["Available"]).is_some()
        }
        ("apps/v1", "StatefulSet") => {
            are(replicas, &["readyReplicas", "currentReplicas"])
                && status["currentRevision"].is_string()
                && status["currentRevision"] == status["updateRevision"]
        }
        ("apps/v1", "DaemonSet") => status["desiredNumberScheduled"]
            .as_i64()
            .is_some_and(|wanted| are(wanted, &["numberReady", "updatedNumberScheduled", "numberAvailable"])),
        ("apps/v1", "ReplicaSet") => {
            or_zero(&status["observedGeneration"]) >= or_zero(&resource["metadata"]["generation"])
                && first_true(resource, &["ReplicaFailure"]).is_none()
                && or_zero(&status["availableReplicas"]) >= replicas
        }
        ("batch/v1", "Job") => first_true(resource, &["Complete", "Failed", "Suspended"]) == Some("Complete"),
        ("batch/v1", "CronJob") => {
            // The API server writes both times in UTC, so they sort as texts.
            let [scheduled, succeeded] =
                ["lastScheduleTime", "lastSuccessfulTime"].map(|key| text(&status[key]));
            spec["suspend"] == true
                || !scheduled.is_empty() && (!list(&status["active"]).is_empty() || succeeded >= scheduled)
        }
        ("autoscaling/v2", "HorizontalPodAutoscaler") => {
            let failures =
                ["FailedGetScale", "FailedUpdateScale", "FailedGetResourceMetric", "InvalidSelector"];
            let types = [&failures[..], &["ScalingActive", "ScalingLimited"]].concat();
            first_true(resource, &types).is_some_and(|found| !failures.contains(&found))
        }
        _ => false,
    }
}

/// The type of the first condition that is true and among `types`.
fn first_true<'a>(resource: &'a Json, types: &[&str]) -> Option<&'a str> {
    let conditions = list(&resource["status"]["conditions"]).iter();
    let holding = conditions.filter(|condition| condition["status"] == "True");
    holding.map(|condition| text(&condition["type"])).find(|kind| types.contains(kind))
}
