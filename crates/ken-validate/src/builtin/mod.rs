//! The rules that the API server applies to its own kinds and that OpenAPI does not hold.
//!
//! A rule reads the object as written and reckons with the server's defaults where it stands, so nothing is
//! copied. An unknown value of an enum is found by the types; rules only say whether it may be empty.

pub(crate) mod addresses;
mod admission_policy;
mod autoscaling;
mod certificates;
mod claim;
mod cluster;
mod config;
mod devices;
mod endpoints;
mod expression;
mod flow_control;
mod ingress;
mod job;
mod network_policy;
mod pod;
mod quota;
mod rbac;
mod resource_list;
mod selector;
mod service;
mod storage;
mod volume_source;
pub(crate) mod webhook;
mod workload;

pub(crate) use self::certificates::CERTIFICATE_FILES;
pub(crate) use self::pod::{names_profile, projection_gate};
use crate::catalog::Kind;
use crate::gates::Gate;
use crate::metadata::{self, Conventions, OWNED_FINALIZER};
use crate::node::Node;
use crate::syntax::names::{DNS_LABEL, PATH_SEGMENT, QUALIFIED, SUBDOMAIN};
use crate::syntax::net::CANONICAL_IP;

const USUAL: Conventions = Conventions {
    name: &SUBDOMAIN,
    finalizer: &OWNED_FINALIZER,
    counts_generations: false,
    generates_names: true,
};
const COUNTED: Conventions = Conventions { counts_generations: true, ..USUAL };
const ANY_NAME: Conventions = Conventions { name: &PATH_SEGMENT, ..USUAL };
/// Kinds that take a finalizer without a domain.
const LENIENT: Conventions = Conventions { finalizer: &QUALIFIED, ..USUAL };
const LENIENT_COUNTED: Conventions = Conventions { counts_generations: true, ..LENIENT };

pub(crate) fn check(object: Node<'_>, kind: &Kind) {
    let (conventions, rules) = rules_for(object, kind);
    metadata::check(object.get("metadata"), kind.namespaced, conventions);
    // The server discards the status of a new object.
    object.get("status").ignore();
    rules(object);
}

fn rules_for(object: Node<'_>, kind: &Kind) -> (Conventions, fn(Node<'_>)) {
    match kind.kind {
        "Pod" => (COUNTED, pod::pod),
        "PodTemplate" => (COUNTED, |object| pod::template(object.get("template"))),
        "Deployment" => (COUNTED, workload::deployment),
        "StatefulSet" => (Conventions { name: &DNS_LABEL, ..COUNTED }, workload::stateful_set),
        "DaemonSet" => (COUNTED, workload::daemon_set),
        "ReplicaSet" => (COUNTED, workload::replica_set),
        "ReplicationController" => (COUNTED, workload::replication_controller),
        "ControllerRevision" => (USUAL, workload::controller_revision),
        "PodDisruptionBudget" => {
            (Conventions { name: &PATH_SEGMENT, ..LENIENT_COUNTED }, workload::disruption_budget)
        }
        "Job" => (COUNTED, job::job),
        "CronJob" => (COUNTED, job::cron_job),
        "HorizontalPodAutoscaler" if object.has(Gate::HPAGeneration) => (COUNTED, autoscaling::autoscaler),
        "HorizontalPodAutoscaler" => (USUAL, autoscaling::autoscaler),

        "Service" => (Conventions { name: service::name_form(object), ..USUAL }, service::service),
        "Endpoints" => (USUAL, endpoints::endpoints),
        "EndpointSlice" => (COUNTED, endpoints::slice),
        "Ingress" => (COUNTED, ingress::ingress),
        "IngressClass" => (COUNTED, ingress::class),
        "NetworkPolicy" => (COUNTED, network_policy::policy),
        "ServiceCIDR" => (USUAL, service::address_ranges),
        "IPAddress" => {
            (Conventions { name: &CANONICAL_IP, generates_names: false, ..USUAL }, service::address)
        }

        "ConfigMap" => (USUAL, config::config_map),
        "Secret" => (USUAL, config::secret),
        "ServiceAccount" => (USUAL, |_| {}),
        "Role" => (ANY_NAME, rbac::role),
        "ClusterRole" => (ANY_NAME, rbac::cluster_role),
        "RoleBinding" => (ANY_NAME, rbac::role_binding),
        "ClusterRoleBinding" => (ANY_NAME, rbac::cluster_role_binding),

        "PersistentVolumeClaim" => (USUAL, |object| claim::spec(object.get("spec"))),
        "PersistentVolume" => (USUAL, storage::volume),
        "StorageClass" => (USUAL, storage::class),
        "VolumeAttributesClass" => (USUAL, storage::attributes_class),
        "CSIDriver" => (USUAL, storage::driver),
        "CSIStorageCapacity" => (USUAL, storage::capacity),

        "Namespace" => (Conventions { name: &DNS_LABEL, ..USUAL }, cluster::namespace),
        "ResourceQuota" => (USUAL, quota::quota),
        "LimitRange" => (USUAL, quota::limit_range),
        "PriorityClass" => (COUNTED, cluster::priority_class),
        "RuntimeClass" => (LENIENT, cluster::runtime_class),
        "Lease" => (LENIENT, cluster::lease),
        "Node" => (USUAL, cluster::node),
        "APIService" => (Conventions { name: &PATH_SEGMENT, ..LENIENT }, cluster::api_service),
        "CertificateSigningRequest" => (ANY_NAME, certificates::signing_request),
        "ClusterTrustBundle" => {
            (Conventions { name: &certificates::BUNDLE_NAME, ..USUAL }, certificates::trust_bundle)
        }
        "StorageVersionMigration" => (USUAL, cluster::storage_migration),
        "FlowSchema" => (COUNTED, flow_control::flow_schema),
        "PriorityLevelConfiguration" => (COUNTED, flow_control::priority_level),

        "ValidatingWebhookConfiguration" | "MutatingWebhookConfiguration" => {
            (LENIENT_COUNTED, webhook::configuration)
        }
        "ValidatingAdmissionPolicy" => (LENIENT_COUNTED, admission_policy::policy),
        "ValidatingAdmissionPolicyBinding" => (LENIENT_COUNTED, admission_policy::binding),
        "MutatingAdmissionPolicy" => (LENIENT_COUNTED, admission_policy::mutating_policy),
        "MutatingAdmissionPolicyBinding" => (LENIENT_COUNTED, admission_policy::mutating_binding),
        // The rules for a CRD are in `custom::definition`.
        "CustomResourceDefinition" => (LENIENT_COUNTED, |_| {}),

        "DeviceClass" => (COUNTED, devices::class),
        "ResourceClaim" => (USUAL, |object| devices::claim(object.get("spec"))),
        "ResourceClaimTemplate" => (USUAL, devices::claim_template),
        "DeviceTaintRule" => (COUNTED, devices::taint_rule),

        _ => (Conventions { name: &PATH_SEGMENT, ..LENIENT_COUNTED }, types_only),
    }
}

/// Checks only the field types. It serves the kinds that only Kubernetes' own programs write.
fn types_only(object: Node<'_>) {
    object.ignore();
    object.unchecked(format!("only the field types and metadata of {} are checked", object.name()));
}
