//! The defaults that depend on other fields. A struct gets its defaults after all the structs inside it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ken_object::json::{entries, name, set, text};
use serde_json::{Value, json};

use super::edit::{self, fill_each, items_mut, put, take};
use super::{pod, service};
use crate::KubeVersion;
use crate::catalog::Type;
use crate::gates::Gate;

/// Gives a decoded struct the defaults that follow from its fields.
pub(super) fn fill(record: &mut Value, ty: &Type, version: KubeVersion) {
    match ty.short_name() {
        "Pod" => pod::pod(record),
        "PodSpec" => pod::spec(record),
        "Container" | "EphemeralContainer" => pod::pull_policy(record, "image", "imagePullPolicy"),
        "ImageVolumeSource" => pod::pull_policy(record, "reference", "pullPolicy"),
        "Volume" => pod::volume(record),
        "ServiceSpec" => service::spec(record),
        "DeploymentStrategy" => rolling_update(record, &json!({"maxSurge": "25%", "maxUnavailable": "25%"})),
        "DaemonSetUpdateStrategy" => rolling_update(record, &json!({"maxSurge": 0, "maxUnavailable": 1})),
        "StatefulSetUpdateStrategy" => stateful_set_strategy(record, version),
        "StatefulSetSpec" => stateful_set(record),
        "ReplicationController" => replication_controller(record),
        "Job" => job(record),
        "HorizontalPodAutoscalerBehavior" => scaling_behavior(record),
        "Secret" => secret(record),
        "Namespace" => namespace(record),
        "ServiceAccount" => service_account(record),
        "NodeSpec" => {
            take(record, "configSource");
            first_of_list(record, "podCIDR", "podCIDRs");
        }
        "Endpoint" => _ = take(record, "deprecatedTopology"),
        "LimitRangeItem" => limit_range_item(record),
        "NetworkPolicySpec" => policy_types(record),
        "EndpointPort" if ty.name().contains(".discovery.") => edit::fill(record, "name", ""),
        "Subject" if ty.name().contains(".rbac.") && record["kind"] != "ServiceAccount" => {
            edit::fill(record, "apiGroup", "rbac.authorization.k8s.io");
        }
        "ExactDeviceRequest" | "DeviceSubRequest" if record["allocationMode"] == "ExactCount" => {
            edit::fill(record, "count", 1);
        }
        "CSIDriverSpec" if Gate::VolumeLimitScaling.is_on(version) => {
            edit::fill(record, "preventPodSchedulingIfMissing", false);
        }
        "CustomResourceDefinitionNames" => definition_names(record),
        _ => {}
    }
}

fn rolling_update(strategy: &mut Value, defaults: &Value) {
    if strategy["type"] == "RollingUpdate" {
        fill_each(strategy, "rollingUpdate", defaults);
    }
}

/// Unlike the other workloads, a StatefulSet that names its strategy gets no `rollingUpdate`.
fn stateful_set_strategy(strategy: &mut Value, version: KubeVersion) {
    if strategy["type"].is_null() {
        put(strategy, "type", "RollingUpdate");
        edit::fill(strategy, "rollingUpdate", json!({}));
    }
    if strategy["rollingUpdate"].is_object() {
        let most_unavailable = Gate::MaxUnavailableStatefulSet.is_on(version).then_some(1);
        rolling_update(strategy, &json!({"partition": 0, "maxUnavailable": most_unavailable}));
    }
}

fn stateful_set(spec: &mut Value) {
    let retention = json!({"whenDeleted": "Retain", "whenScaled": "Retain"});
    fill_each(spec, "persistentVolumeClaimRetentionPolicy", &retention);
    for claim in items_mut(spec, "/volumeClaimTemplates") {
        put(claim, "apiVersion", "v1");
        put(claim, "kind", "PersistentVolumeClaim");
    }
}

fn replication_controller(controller: &mut Value) {
    let labels = controller["spec"]["template"]["metadata"]["labels"].clone();
    fill_each(controller, "spec", &json!({"selector": labels}));
    fill_each(controller, "metadata", &json!({"labels": labels}));
}

fn job(job: &mut Value) {
    let spec = &job["spec"];
    let labels = json!({"labels": spec["template"]["metadata"]["labels"]});
    let defaults = json!({
        "completions": spec["parallelism"].is_null().then_some(1),
        "parallelism": 1,
        "backoffLimit": if spec["backoffLimitPerIndex"].is_null() { 6 } else { i32::MAX },
        "completionMode": "NonIndexed",
        "suspend": false,
        "manualSelector": false,
        "podReplacementPolicy": if spec["podFailurePolicy"].is_null() { "TerminatingOrFailed" } else { "Failed" },
    });
    fill_each(job, "spec", &defaults);
    fill_each(job, "metadata", &labels);
}

fn scaling_behavior(behavior: &mut Value) {
    let four_pods = json!({"type": "Pods", "value": 4, "periodSeconds": 15});
    let all_pods = json!({"type": "Percent", "value": 100, "periodSeconds": 15});
    let up =
        json!({"stabilizationWindowSeconds": 0, "selectPolicy": "Max", "policies": [four_pods, all_pods]});
    fill_each(behavior, "scaleUp", &up);
    fill_each(behavior, "scaleDown", &json!({"selectPolicy": "Max", "policies": [all_pods]}));
}

/// `stringData` is never stored. It is written over `data`.
fn secret(secret: &mut Value) {
    let is_text = secret["stringData"].as_object().is_some_and(|texts| texts.values().all(Value::is_string));
    if is_text {
        for (key, value) in entries(&take(secret, "stringData")) {
            set(secret, &["data", key], BASE64_STANDARD.encode(text(value)));
        }
    }
}

fn namespace(namespace: &mut Value) {
    let name = name(namespace).to_owned();
    if !name.is_empty() {
        set(namespace, &["metadata", "labels", "kubernetes.io/metadata.name"], name);
    }
}

/// A service account keeps only the names of its Secrets.
fn service_account(account: &mut Value) {
    for secret in items_mut(account, "/secrets").iter_mut().filter_map(Value::as_object_mut) {
        secret.retain(|key, _| key == "name");
    }
}

/// Keeps an older field equal to the first item of the list that replaced it. The older field wins.
fn first_of_list(record: &mut Value, single: &str, list: &str) {
    edit::fill(record, single, record[list][0].clone());
    if record[single] != record[list][0] {
        put(record, list, json!([record[single]]));
    }
}

fn limit_range_item(item: &mut Value) {
    if item["type"] == "Container" {
        for (target, source) in [("default", "max"), ("defaultRequest", "default"), ("defaultRequest", "min")]
        {
            let amounts = item[source].clone();
            fill_each(item, target, &amounts);
        }
    }
}

fn policy_types(spec: &mut Value) {
    let types = if spec["egress"].is_null() { json!(["Ingress"]) } else { json!(["Ingress", "Egress"]) };
    edit::fill(spec, "policyTypes", types);
}

fn definition_names(names: &mut Value) {
    let kind = text(&names["kind"]).to_owned();
    if !kind.is_empty() {
        edit::fill(names, "singular", kind.to_lowercase());
        edit::fill(names, "listKind", format!("{kind}List"));
    }
}
