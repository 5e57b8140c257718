use super::{check, deployment, diff, object, told};

const FLUX: &str = "kustomize.toolkit.fluxcd.io/v1";

#[test]
fn deletions_that_lose_data_are_severe() {
    for (api_version, kind, rest, start) in [
        ("v1", "ConfigMap", "", "delete "),
        ("v1", "Namespace", "", "delete!"),
        ("v1", "PersistentVolumeClaim", "", "delete!"),
        ("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "delete!"),
        ("s3.aws.upbound.io/v1", "Bucket", "spec: {forProvider: {}}", "delete!"),
        ("s3.aws.upbound.io/v1", "Bucket", "spec: {forProvider: {}, deletionPolicy: Orphan}", "delete "),
        (
            "s3.aws.upbound.io/v1",
            "Bucket",
            "spec: {forProvider: {}, managementPolicies: [Observe]}",
            "delete ",
        ),
        ("s3.services.k8s.aws/v1", "Bucket", "", "delete!"),
        ("helm.toolkit.fluxcd.io/v2", "HelmRelease", "", "delete!"),
        (FLUX, "Kustomization", "spec: {prune: true}", "delete!"),
        (FLUX, "Kustomization", "spec: {prune: false}", "delete "),
        (FLUX, "Kustomization", "spec: {prune: true, deletionPolicy: Orphan}", "delete "),
        (FLUX, "Kustomization", "spec: {prune: false, deletionPolicy: Delete}", "delete!"),
        ("krm.kcl.dev.fluxcd/v1alpha1", "KCLRun", "spec: {prune: true}", "delete!"),
        ("argoproj.io/v1alpha1", "Application", "", "delete "),
        ("argoproj.io/v1alpha1", "ApplicationSet", "", "delete!"),
    ] {
        assert!(told(&diff(&object(api_version, kind, rest), "")).starts_with(start), "{kind} {rest}");
    }
}

#[test]
fn only_a_new_template_restarts_pods() {
    let restart = "restart pods are replaced, as their template changes";
    check(
        &deployment("containers: [{name: a, image: '@@'}]"),
        &[("a:1", "a:2", &format!("{restart}; image a:1 becomes a:2"))],
    );
    check(
        &object("apps/v1", "StatefulSet", "spec: {@@}"),
        &[
            ("replicas: 1", "replicas: 2", ""),
            (
                "updateStrategy: {type: OnDelete}",
                "updateStrategy: {type: OnDelete}, template: {spec: {}}",
                "",
            ),
        ],
    );
}
