//! The defaults that depend on nothing else in the object.

use std::sync::LazyLock;

use ken_object::json::{entries, field};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::edit;
use super::go_struct::GoStruct;
use crate::catalog::Type;

/// Gives a decoded struct the defaults of its type.
pub(super) fn fill(record: &mut Value, ty: &Type) {
    static BY_TYPE: LazyLock<FxHashMap<&str, Value>> = LazyLock::new(|| {
        let rows = defaults().into_iter();
        rows.flat_map(|(types, fields)| types.split(' ').map(move |name| (name, fields.clone()))).collect()
    });
    let Some(defaults) = BY_TYPE.get(ty.short_name()) else { return };
    // Types of two groups can share a name, and a field can be newer than the release.
    for (key, default) in entries(defaults).filter(|(key, _)| ty.field(key).is_some()) {
        let value = field(record, key);
        let is_zero = (*value == "" || *value == 0) && GoStruct::of(ty).written.contains(&key.as_str());
        if value.is_null() || is_zero {
            edit::put(record, key, default.clone());
        }
    }
}

/// Names of types, each list with the defaults of their fields.
#[rustfmt::skip]
fn defaults() -> Vec<(&'static str, Value)> {
    vec![
        // Pods
        ("PodSpec", json!({
            "dnsPolicy": "ClusterFirst", "restartPolicy": "Always", "schedulerName": "default-scheduler",
            "securityContext": {}, "terminationGracePeriodSeconds": 30,
        })),
        ("Container EphemeralContainer", json!({
            "terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File",
        })),
        ("ContainerPort ServicePort EndpointPort NetworkPolicyPort", json!({"protocol": "TCP"})),
        ("Probe", json!({"timeoutSeconds": 1, "periodSeconds": 10, "successThreshold": 1, "failureThreshold": 3})),
        ("HTTPGetAction", json!({"path": "/", "scheme": "HTTP"})),
        ("GRPCAction", json!({"service": ""})),
        ("ObjectFieldSelector", json!({"apiVersion": "v1"})),
        ("FileKeySelector", json!({"optional": false})),

        // Volumes
        ("SecretVolumeSource ConfigMapVolumeSource DownwardAPIVolumeSource ProjectedVolumeSource", json!({
            "defaultMode": 0o644,
        })),
        ("ServiceAccountTokenProjection", json!({"expirationSeconds": 3600})),
        ("HostPathVolumeSource", json!({"type": ""})),
        ("AzureDiskVolumeSource", json!({
            "cachingMode": "ReadWrite", "fsType": "ext4", "kind": "Shared", "readOnly": false,
        })),
        ("ISCSIVolumeSource ISCSIPersistentVolumeSource", json!({"iscsiInterface": "default"})),
        ("RBDVolumeSource RBDPersistentVolumeSource", json!({
            "keyring": "/etc/ceph/keyring", "pool": "rbd", "user": "admin",
        })),
        ("ScaleIOVolumeSource ScaleIOPersistentVolumeSource", json!({
            "fsType": "xfs", "storageMode": "ThinProvisioned",
        })),
        ("PersistentVolumeSpec", json!({"persistentVolumeReclaimPolicy": "Retain", "volumeMode": "Filesystem"})),
        ("PersistentVolumeClaimSpec", json!({"volumeMode": "Filesystem"})),
        ("PersistentVolumeStatus PersistentVolumeClaimStatus", json!({"phase": "Pending"})),
        ("StorageClass", json!({"reclaimPolicy": "Delete", "volumeBindingMode": "Immediate"})),
        ("CSIDriverSpec", json!({
            "attachRequired": true, "fsGroupPolicy": "ReadWriteOnceWithFSType", "podInfoOnMount": false,
            "requiresRepublish": false, "seLinuxMount": false, "storageCapacity": false,
            "volumeLifecycleModes": ["Persistent"],
        })),

        // Workloads
        ("DeploymentSpec", json!({"replicas": 1, "revisionHistoryLimit": 10, "progressDeadlineSeconds": 600})),
        ("DeploymentStrategy DaemonSetUpdateStrategy", json!({"type": "RollingUpdate"})),
        ("DaemonSetSpec", json!({"revisionHistoryLimit": 10})),
        ("StatefulSetSpec", json!({"replicas": 1, "revisionHistoryLimit": 10, "podManagementPolicy": "OrderedReady"})),
        ("ReplicaSetSpec ReplicationControllerSpec", json!({"replicas": 1})),
        ("CronJobSpec", json!({
            "concurrencyPolicy": "Allow", "suspend": false, "successfulJobsHistoryLimit": 3,
            "failedJobsHistoryLimit": 1,
        })),
        ("PodFailurePolicyOnPodConditionsPattern", json!({"status": "True"})),
        ("HorizontalPodAutoscalerSpec", json!({
            "minReplicas": 1,
            "targetCPUUtilizationPercentage": 80,
            "metrics": [{
                "type": "Resource",
                "resource": {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 80}},
            }],
        })),

        // The cluster
        ("Secret", json!({"type": "Opaque"})),
        ("NamespaceStatus", json!({"phase": "Active"})),
        ("ServiceSpec", json!({"type": "ClusterIP", "sessionAffinity": "None"})),
        ("IngressClassParametersReference", json!({"scope": "Cluster"})),
        ("RoleRef", json!({"apiGroup": "rbac.authorization.k8s.io"})),
        ("PriorityClass", json!({"preemptionPolicy": "PreemptLowerPriority"})),
        ("FlowSchemaSpec", json!({"matchingPrecedence": 1000})),
        ("ExemptPriorityLevelConfiguration", json!({"nominalConcurrencyShares": 0, "lendablePercent": 0})),
        ("LimitedPriorityLevelConfiguration", json!({"nominalConcurrencyShares": 30, "lendablePercent": 0})),
        ("QueuingConfiguration", json!({"handSize": 8, "queues": 64, "queueLengthLimit": 50})),
        ("ExactDeviceRequest DeviceSubRequest", json!({"allocationMode": "ExactCount"})),
        ("DeviceToleration", json!({"operator": "Equal"})),
        ("CustomResourceDefinitionSpec", json!({"conversion": {"strategy": "None"}})),
        ("PodCertificateRequestSpec", json!({"maxExpirationSeconds": 86_400})),
        ("ServiceReference", json!({"port": 443})),

        // Admission
        ("ValidatingWebhook MutatingWebhook", json!({
            "failurePolicy": "Fail", "matchPolicy": "Equivalent", "namespaceSelector": {}, "objectSelector": {},
            "timeoutSeconds": 10, "reinvocationPolicy": "Never",
        })),
        ("RuleWithOperations NamedRuleWithOperations", json!({"scope": "*"})),
        ("ValidatingAdmissionPolicySpec MutatingAdmissionPolicySpec", json!({"failurePolicy": "Fail"})),
        ("MatchResources", json!({"matchPolicy": "Equivalent", "namespaceSelector": {}, "objectSelector": {}})),
    ]
}
