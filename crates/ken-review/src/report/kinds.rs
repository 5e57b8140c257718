//! The kinds of objects, in plain words.

use super::words::split_name;

/// A short noun for a kind, and what an object of it does.
pub type Meaning = (&'static str, &'static str);

/// A kind in plain words, as in `program (Deployment)`. The kind's own name is left out where it adds nothing.
pub fn in_words(group: &str, kind: &str) -> String {
    match meaning(group, kind) {
        Some((noun, _)) if noun == split_name(kind) => noun.to_owned(),
        Some((noun, _)) => format!("{noun} ({kind})"),
        None if is_built_in(group) => format!("cluster setting ({kind})"),
        None => format!("add-on object ({kind})"),
    }
}

/// Whether a group is one of Kubernetes' own.
pub fn is_built_in(group: &str) -> bool {
    !group.contains('.') || group.ends_with(".k8s.io")
}

/// What a kind means. `None` if the report does not know it.
pub fn meaning(group: &str, kind: &str) -> Option<Meaning> {
    if is_built_in(group) { built_in(kind) } else { add_on(group, kind) }
}

fn built_in(kind: &str) -> Option<Meaning> {
    Some(match kind {
        "Deployment" | "ReplicaSet" | "ReplicationController" => {
            ("program", "Keeps copies of a program running")
        }
        "Pod" => ("program", "Runs one copy of a program"),
        "StatefulSet" => ("program", "Runs a program that keeps data"),
        "DaemonSet" => ("program", "Runs a program on every machine"),
        "Job" => ("task", "Runs a program once"),
        "CronJob" => ("scheduled task", "Runs a program on a schedule"),
        "PodTemplate" => ("template", "Describes a program that something else may start"),
        "Service" => ("address", "Gives a program an address"),
        "Endpoints" | "EndpointSlice" => ("address list", "Says where an address leads"),
        "Ingress" => ("web entrance", "Lets web traffic in"),
        "Gateway" => ("gateway", "Lets traffic in, for routes to pass on"),
        "HTTPRoute" | "GRPCRoute" | "TLSRoute" | "TCPRoute" | "UDPRoute" => {
            ("route", "Passes traffic on to a program")
        }
        "IngressClass" | "GatewayClass" => ("type of entrance", "Says which software serves a way in"),
        "ReferenceGrant" => ("permit", "Lets another namespace refer to things in this one"),
        "NetworkPolicy" => ("network rule", "Says who may connect to a program, and whom it may call"),
        "ConfigMap" => ("settings", "Holds settings for a program"),
        "Secret" => ("secret", "Holds passwords or keys"),
        "ServiceAccount" => ("account", "The name under which a program uses the cluster"),
        "Role" | "ClusterRole" => ("role", "A set of rights"),
        "RoleBinding" | "ClusterRoleBinding" => ("grant", "Gives a role's rights to someone"),
        "Namespace" => ("namespace", "A named area of the cluster"),
        "Node" => ("machine", "A machine of the cluster"),
        "PersistentVolume" | "PersistentVolumeClaim" => ("disk", "Disk space that outlasts a program"),
        "StorageClass" | "VolumeAttributesClass" | "CSIDriver" => ("type of disk", "Says how disks are made"),
        "VolumeSnapshot" | "VolumeSnapshotClass" => ("disk copy", "Copies a disk as it is at one moment"),
        "PodDisruptionBudget" => ("upkeep rule", "Keeps copies running during upkeep"),
        "HorizontalPodAutoscaler" => ("scaling rule", "Fits the number of copies to the load"),
        "VerticalPodAutoscaler" => {
            ("scaling rule", "Fits a program's memory and processor share to the load")
        }
        "ResourceQuota" | "LimitRange" => ("limit", "Limits what a namespace may use"),
        "PriorityClass" => ("priority", "Says which programs give way when room is short"),
        "RuntimeClass" => ("way to run", "Says how programs are walled off from their machine"),
        "CustomResourceDefinition" => ("new kind", "Defines a new kind of object"),
        "APIService" => ("extension", "Hands a part of the cluster's interface to a program"),
        "ValidatingWebhookConfiguration"
        | "ValidatingAdmissionPolicy"
        | "ValidatingAdmissionPolicyBinding" => {
            ("entry check", "Can refuse objects as they enter the cluster")
        }
        "MutatingWebhookConfiguration" | "MutatingAdmissionPolicy" | "MutatingAdmissionPolicyBinding" => {
            ("entry edit", "Can change objects as they enter the cluster")
        }
        "Lease" => ("lock", "Says which copy of a program is in charge"),
        _ => return None,
    })
}

fn add_on(group: &str, kind: &str) -> Option<Meaning> {
    Some(match (group, kind) {
        ("helm.toolkit.fluxcd.io", "HelmRelease")
        | ("helm.cattle.io", "HelmChart")
        | ("helm.crossplane.io" | "helm.m.crossplane.io", "Release") => {
            ("package", "Installs a package of further objects")
        }
        ("kustomize.toolkit.fluxcd.io", "Kustomization")
        | ("krm.kcl.dev.fluxcd", "KCLRun")
        | ("argoproj.io", "Application" | "ApplicationSet")
        | ("fluxcd.controlplane.io", "ResourceSet") => ("installer", "Installs further objects"),
        ("source.toolkit.fluxcd.io" | "source.extensions.fluxcd.io", _) => {
            ("source", "Says where configuration or packages come from")
        }
        ("notification.toolkit.fluxcd.io", _) => ("notification", "Sends or takes news of deployments"),
        ("external-secrets.io", "ExternalSecret") => ("fetched secret", "Fetches a secret from a store"),
        ("external-secrets.io", "SecretStore" | "ClusterSecretStore") => {
            ("secret store", "Says where secrets are fetched from")
        }
        ("bitnami.com", "SealedSecret") => ("encrypted secret", "Holds passwords or keys in encrypted form"),
        ("cert-manager.io", "Certificate") => ("certificate", "Obtains a certificate for encryption"),
        ("cert-manager.io", "Issuer" | "ClusterIssuer") => {
            ("certificate issuer", "Says who signs certificates")
        }
        ("monitoring.coreos.com", "ServiceMonitor" | "PodMonitor" | "Probe" | "ScrapeConfig") => {
            ("monitor", "Has a program's measurements collected")
        }
        ("monitoring.coreos.com", "PrometheusRule") => ("alarm", "Raises an alarm on measurements"),
        ("networking.istio.io", "Gateway") => ("gateway", "Lets traffic in, for routes to pass on"),
        ("networking.istio.io", "VirtualService") | ("route.openshift.io", "Route") => {
            ("route", "Passes traffic on to a program")
        }
        ("networking.istio.io", "DestinationRule" | "ServiceEntry" | "Sidecar") => {
            ("traffic rule", "Says how programs reach an address")
        }
        ("security.istio.io", _) => {
            ("mesh rule", "Says who may send requests, and how they prove who they are")
        }
        ("argoproj.io", "Rollout") => ("program", "Keeps copies of a program running"),
        ("keda.sh", "ScaledObject") => ("scaling rule", "Fits the number of copies to the load"),
        ("apiextensions.crossplane.io", "Composition") => {
            ("recipe", "Says what is made when someone asks for a resource")
        }
        ("apiextensions.crossplane.io", "CompositeResourceDefinition") => {
            ("new kind", "Defines a new kind of object")
        }
        (_, kind) if kind.ends_with("NetworkPolicy") => {
            ("network rule", "Says who may connect, in an add-on's own terms")
        }
        _ => return None,
    })
}
