//! The pods and claims that controllers make of an object.

use ken_object::json::{self, list};
use ken_source::FieldPath;
use serde_json::{Value, json};

use super::request::Request;
use crate::Fault;

/// A Pod, or the template from which a workload's controller makes pods.
pub(super) struct PodSource<'a> {
    /// The part of the object that has the pod's `metadata` and `spec`.
    pub holder: &'a Value,
    /// Where `holder` is in the object.
    pub path: FieldPath,
}

impl<'a> PodSource<'a> {
    /// The Pod or the pod template that the request sends, if any.
    pub fn of(request: &Request<'a>) -> Option<PodSource<'a>> {
        let keys: &[&str] = match request.group_kind() {
            ("", "Pod") => &[],
            ("", "ReplicationController")
            | ("apps", "Deployment" | "ReplicaSet" | "StatefulSet" | "DaemonSet")
            | ("batch", "Job") => &["spec", "template"],
            ("batch", "CronJob") => &["spec", "jobTemplate", "spec", "template"],
            _ => return None,
        };
        let path: FieldPath = keys.iter().copied().collect();
        Some(PodSource { holder: json::at(request.sent()?, path.steps())?, path })
    }

    /// Whether this is a workload's template, and not a Pod.
    pub fn is_template(&self) -> bool {
        !self.path.is_root()
    }

    /// A pod as the controller would send it.
    pub fn pod(&self, namespace: &str) -> Value {
        if !self.is_template() {
            return self.holder.clone();
        }
        let written = &self.holder["metadata"];
        let metadata = json!({
            "generateName": "pod-",
            "namespace": namespace,
            "labels": written["labels"],
            "annotations": written["annotations"],
        });
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": self.holder["spec"]})
    }

    /// Turns a fault of the pod into one of the object that it comes from.
    pub fn adopt(&self, mut fault: Fault) -> Fault {
        if self.is_template() {
            for path in fault.reads.iter_mut().chain([&mut fault.path]) {
                *path = FieldPath([self.path.steps(), path.steps()].concat());
            }
            fault.message = format!("for its pods, {}", fault.message);
        }
        fault
    }
}

/// The paths of the volume claims and claim templates in the request. Each has a `spec`.
pub(super) fn claims(request: &Request<'_>) -> Vec<FieldPath> {
    let Some(object) = request.sent() else { return Vec::new() };
    let mut paths = Vec::new();
    match request.group_kind() {
        ("", "PersistentVolumeClaim") => paths.push(FieldPath::default()),
        ("apps", "StatefulSet") => {
            let positions = 0..list(&object["spec"]["volumeClaimTemplates"]).len();
            paths
                .extend(positions.map(|index| FieldPath::from(["spec", "volumeClaimTemplates"]).join(index)));
        }
        _ => {}
    }
    if let Some(source) = PodSource::of(request) {
        for (index, volume) in list(&source.holder["spec"]["volumes"]).iter().enumerate() {
            if volume["ephemeral"]["volumeClaimTemplate"].is_object() {
                let volume = source.path.clone().join("spec").join("volumes").join(index);
                paths.push(volume.join("ephemeral").join("volumeClaimTemplate"));
            }
        }
    }
    paths
}
