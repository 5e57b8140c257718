//! What is lost when an object is deleted.

use super::cloud::Operator;
use super::texts;
use crate::diff::{Consequence, Effect};
use ken_object::Object;
use ken_object::json::text;

/// The consequence of deleting `object`.
pub fn of(object: &Object) -> Consequence {
    let identity = object.identity();
    let spec = &object.data["spec"];
    let loss = match (identity.group, identity.kind) {
        ("", "Namespace") => Some("everything in the namespace is deleted with it"),
        ("", "PersistentVolumeClaim") => {
            Some("the volume's data is lost, unless its volume is set to Retain")
        }
        ("", "PersistentVolume") if spec["persistentVolumeReclaimPolicy"] == "Delete" => {
            Some("the volume's data is lost")
        }
        ("apps", "StatefulSet")
            if spec["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] == "Delete" =>
        {
            Some("its volume claims are deleted with it")
        }
        ("apiextensions.k8s.io", "CustomResourceDefinition")
        | ("apiextensions.crossplane.io", "CompositeResourceDefinition") => {
            Some("every object of this kind is deleted with it")
        }
        ("helm.toolkit.fluxcd.io", "HelmRelease") | ("helm.cattle.io", "HelmChart") => {
            Some("its chart is uninstalled, with the objects and volume claims that it made")
        }
        _ if prunes(object) => Some("every object that it applied is deleted with it"),
        _ => None,
    };
    let is_orphaned = Operator::of(object).map(|operator| operator.orphans(object));
    let (severe, message) = match (loss, is_orphaned) {
        (Some(loss), _) => (true, loss),
        (_, Some(false)) => (true, "the cloud resource behind it is destroyed"),
        (_, Some(true)) => (false, "it is deleted, and the cloud resource behind it is kept"),
        (_, None) => (false, "it is deleted"),
    };
    Consequence { severe, ..Consequence::new(Effect::Delete, message) }
}

/// Whether deleting `object` also deletes the objects that it applied.
fn prunes(object: &Object) -> bool {
    let identity = object.identity();
    let spec = &object.data["spec"];
    match (identity.group, identity.kind) {
        ("kustomize.toolkit.fluxcd.io", "Kustomization") => match text(&spec["deletionPolicy"]) {
            "Orphan" => false,
            "Delete" | "WaitForTermination" => true,
            _ => spec["prune"] == true,
        },
        ("krm.kcl.dev.fluxcd", "KCLRun") => spec["prune"] == true,
        ("fluxcd.controlplane.io", "ResourceSet") => true,
        ("argoproj.io", "Application") => {
            let finalizers = texts(&object.data["metadata"]["finalizers"]);
            finalizers.iter().any(|name| name.starts_with("resources-finalizer.argocd.argoproj.io"))
        }
        ("argoproj.io", "ApplicationSet") => spec["syncPolicy"]["preserveResourcesOnDeletion"] != true,
        _ => false,
    }
}
