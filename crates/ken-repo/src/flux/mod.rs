//! The objects that stand for other objects: Flux's Kustomizations and HelmReleases, KCLRuns, and their like.

pub mod envsubst;
mod index;
pub mod kustomization;
pub mod run;
mod sources;
pub mod variables;

use ken_object::Object;

pub use self::index::{Index, Key};
pub use self::sources::{Elsewhere, Sources};

/// An object that has a controller apply more objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deployer {
    /// A Flux Kustomization.
    Kustomization,
    /// A run of ken's own controller.
    KclRun,
    /// A render of ken's controller, which a Kustomization applies.
    KclArtifact,
    /// A Flux HelmRelease.
    HelmRelease,
    /// One that ken never looks into, such as an Argo CD Application.
    Other,
}

impl Deployer {
    /// What `object` is, if it is a deployer.
    pub fn of(object: &Object) -> Option<Deployer> {
        let identity = object.identity();
        match (identity.group, identity.kind) {
            ("kustomize.toolkit.fluxcd.io", "Kustomization") => Some(Deployer::Kustomization),
            ("krm.kcl.dev.fluxcd", "KCLRun") => Some(Deployer::KclRun),
            ("krm.kcl.dev.fluxcd", "KCLArtifact") => Some(Deployer::KclArtifact),
            ("helm.toolkit.fluxcd.io", "HelmRelease") => Some(Deployer::HelmRelease),
            ("argoproj.io", "Application" | "ApplicationSet")
            | ("helm.cattle.io", "HelmChart")
            | ("helm.crossplane.io" | "helm.m.crossplane.io", "Release")
            | ("fluxcd.controlplane.io", "ResourceSet") => Some(Deployer::Other),
            _ => None,
        }
    }

    /// Whether `object` applies a folder of its source.
    pub fn has_path(object: &Object) -> bool {
        matches!(
            Deployer::of(object),
            Some(Deployer::Kustomization | Deployer::KclRun | Deployer::KclArtifact)
        )
    }

    /// Whether a text may hold a deployer of Flux or ken. It spares parsing the texts that cannot.
    pub fn may_be_in(text: &str) -> bool {
        ["kustomize.toolkit.fluxcd.io/v", "krm.kcl.dev.fluxcd/v", "helm.toolkit.fluxcd.io/v"]
            .iter()
            .any(|group| text.contains(group))
    }
}

/// The source of a deployer that has a path.
pub fn source_of(deployer: &Object) -> Key {
    Key::referred(&deployer.data["spec"]["sourceRef"], &deployer.data)
}

/// The ConfigMaps and Secrets that such a deployer reads.
pub fn inputs_of(deployer: &Object) -> Vec<Key> {
    variables::sources_of(&deployer.data).chain(run::sources_of(&deployer.data)).map(|(key, _)| key).collect()
}
