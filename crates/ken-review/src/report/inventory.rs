//! The list of all objects.

use super::html::{Html, ToHtml, aside, table};
use super::model::{Item, Model, namespace_cell};

/// A row for each object, in order: the page's search relies on that.
pub fn section(model: &Model) -> Html {
    let row = |item: &Item| {
        vec![
            item.named(),
            item.kind().to_html(),
            aside(meaning(item.kind())),
            namespace_cell(item.namespace()),
        ]
    };
    table(&["Name", "Kind", "What that is", "Namespace"], model.items.iter().map(row), "There are none.")
}

fn meaning(kind: &str) -> &'static str {
    match kind {
        "Deployment" | "ReplicaSet" | "Pod" => "A program",
        "StatefulSet" => "A program that keeps data",
        "DaemonSet" => "A program on every machine",
        "Job" | "CronJob" => "A task that runs and ends",
        "Service" => "An address for a program",
        "Ingress" | "Gateway" | "HTTPRoute" => "A way in for web traffic",
        "NetworkPolicy" | "AuthorizationPolicy" => "A rule on who may connect",
        "ConfigMap" => "Settings for a program",
        "Secret" | "SealedSecret" => "Passwords or keys",
        "ExternalSecret" => "Fetches a secret from a store",
        "ServiceAccount" => "A program's account",
        "Role" | "ClusterRole" => "A set of rights",
        "RoleBinding" | "ClusterRoleBinding" => "Gives rights to someone",
        "Namespace" => "A named area of the cluster",
        "PersistentVolume" | "PersistentVolumeClaim" => "Disk space",
        "PodDisruptionBudget" => "Keeps copies running during upkeep",
        "HorizontalPodAutoscaler" => "Fits the number of copies to the load",
        "ResourceQuota" | "LimitRange" => "Limits what a namespace may use",
        "CustomResourceDefinition" => "Defines a new kind of object",
        "HelmRelease" => "Installs a package of further objects",
        _ => "",
    }
}
