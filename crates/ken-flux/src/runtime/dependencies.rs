//! The kinds that `dependsOn` can name.

use ken_object::flux::KUSTOMIZE;
use serde::Deserialize;
use serde_json::{Value as Json, json};
use tokio::sync::Notify;

use crate::api::{self, Run};

/// Where the API server has one such kind.
#[derive(PartialEq, Eq)]
pub struct Dependency {
    pub kind: &'static str,
    pub group: &'static str,
    pub version: &'static str,
    pub plural: &'static str,
}

/// KCLRun, and then Flux's own.
pub static DEPENDENCIES: [Dependency; 3] = [
    Dependency { kind: api::KIND, group: api::GROUP, version: api::VERSION, plural: "kclruns" },
    Dependency { kind: KUSTOMIZE.kind, group: KUSTOMIZE.group, version: "v1", plural: "kustomizations" },
    Dependency {
        kind: "HelmRelease",
        group: "helm.toolkit.fluxcd.io",
        version: "v2",
        plural: "helmreleases",
    },
];

/// Starts the watch of a Flux kind only once a run depends on one: a cluster may lack the kind, or have thousands.
#[derive(Default)]
pub struct Dependencies([Notify; 3]);

impl Dependencies {
    /// Starts the watch of `kind`, unless it runs already.
    pub fn watch(&self, kind: &Dependency) {
        self.signal_of(kind).into_iter().for_each(Notify::notify_one);
    }

    /// Returns once a run depends on an object of `kind`.
    pub async fn wanted(&self, kind: &Dependency) {
        if let Some(signal) = self.signal_of(kind) {
            signal.notified().await;
        }
    }

    fn signal_of(&self, kind: &Dependency) -> Option<&Notify> {
        DEPENDENCIES.iter().zip(&self.0).find(|(known, _)| *known == kind).map(|(_, signal)| signal)
    }
}

/// Reads the fields that show a dependency's progress. All three kinds use the same names for them.
pub fn as_dependency(object: &Json) -> Run {
    let status = &object["status"];
    let mut common = json!({"metadata": object["metadata"], "status": {}, "spec": {}});
    for field in ["conditions", "observedGeneration", "lastAppliedRevision"] {
        if !status[field].is_null() {
            common["status"][field] = status[field].clone();
        }
    }
    if object["spec"]["sourceRef"].is_object() {
        common["spec"]["sourceRef"] = object["spec"]["sourceRef"].clone();
    }
    Run::deserialize(common).unwrap_or_default()
}
