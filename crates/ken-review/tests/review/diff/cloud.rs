//! The changes that destroy a cloud resource, or let a later change destroy it.

use super::{diff, filled, object, told};

const MANAGED: &str = "rds.aws.upbound.io/v1beta1";

fn instance(spec: &str) -> String {
    object(MANAGED, "Instance", &format!("spec: {{{spec}}}"))
}

/// The effect of each consequence, with a `!` if it is severe.
fn effects(template: &str, old: &str, new: &str) -> String {
    let diff = filled(template, old, new);
    let consequences = diff.objects.iter().flat_map(|object| &object.consequences);
    let labels =
        consequences.map(|found| format!("{}{}", found.effect.name(), if found.severe { "!" } else { "" }));
    labels.collect::<Vec<_>>().join(" ")
}

/// Each change has `effect`, and the way back has none.
#[track_caller]
fn assert_one_way(template: &str, effect: &str, changes: &[(&str, &str)]) {
    for (old, new) in changes {
        assert_eq!(effects(template, old, new), effect, "from `{old}` to `{new}`");
        assert_eq!(effects(template, new, old), "", "from `{new}` to `{old}`");
    }
}

#[test]
fn a_resource_that_is_no_longer_orphaned_is_unprotected() {
    assert_one_way(
        &instance("forProvider: {}, @@"),
        "unprotect!",
        &[
            ("deletionPolicy: Orphan", "deletionPolicy: Delete"),
            ("deletionPolicy: Orphan", ""),
            ("managementPolicies: [Observe]", "managementPolicies: ['*']"),
            ("managementPolicies: [Observe, Update]", "managementPolicies: [Observe, Update, Delete]"),
            ("managementPolicies: [Observe]", ""),
            ("deletionPolicy: Orphan", "deletionPolicy: Orphan, managementPolicies: [Observe, Delete]"),
        ],
    );
    // The list of policies still keeps it.
    let kept = instance("forProvider: {}, managementPolicies: [Observe], deletionPolicy: @@");
    assert_eq!(effects(&kept, "Orphan", "Delete"), "");
}

#[test]
fn other_operators_and_kubernetes_itself_can_stop_keeping_data() {
    let annotated = |api_version: &str| {
        format!("apiVersion: {api_version}\nkind: Bucket\nmetadata: {{name: a, annotations: {{@@}}}}\n")
    };
    for (template, old, new) in [
        (annotated("s3.services.k8s.aws/v1"), "services.k8s.aws/deletion-policy: retain", ""),
        (annotated("storage.cnrm.cloud.google.com/v1"), "cnrm.cloud.google.com/deletion-policy: abandon", ""),
        (object("v1", "PersistentVolume", "spec: {persistentVolumeReclaimPolicy: @@}"), "Retain", "Delete"),
        (
            object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "spec: {prune: true, @@}"),
            "deletionPolicy: Orphan",
            "",
        ),
    ] {
        assert_one_way(&template, "unprotect!", &[(old, new)]);
    }
    assert_one_way(
        &annotated("example.com/v1"),
        "unprotect",
        &[
            ("kustomize.toolkit.fluxcd.io/prune: disabled", ""),
            ("helm.sh/resource-policy: keep", ""),
            (
                "argocd.argoproj.io/sync-options: 'Prune=false,Delete=false'",
                "argocd.argoproj.io/sync-options: Prune=false",
            ),
        ],
    );
}

#[test]
fn a_safeguard_that_is_turned_off_is_found_in_each_spelling() {
    assert_one_way(
        &instance("forProvider: {region: eu, @@}"),
        "unprotect!",
        &[
            ("deletionProtection: true", "deletionProtection: false"),
            ("deletionProtection: true", ""),
            ("", "deletionProtection: false"),
            ("deletionProtection: ACTIVE", "deletionProtection: INACTIVE"),
            ("enableDeletionProtection: true", "enableDeletionProtection: false"),
            (
                "deleteProtectionState: DELETE_PROTECTION_ENABLED",
                "deleteProtectionState: DELETE_PROTECTION_DISABLED",
            ),
            (
                "settings: [{tier: a, deletionProtectionEnabled: true}]",
                "settings: [{tier: a, deletionProtectionEnabled: false}]",
            ),
            ("settings: {deletion_protection: 'true'}", ""),
            ("purgeProtectionEnabled: true", "purgeProtectionEnabled: false"),
            ("storageEncrypted: true", "storageEncrypted: false"),
            ("encryptAtRest: [{enabled: true}]", "encryptAtRest: [{enabled: false}]"),
            ("encryptionType: KMS", "encryptionType: NONE"),
            ("encryptionConfig: [{resources: [secrets]}]", ""),
            ("skipFinalSnapshot: false", "skipFinalSnapshot: true"),
            ("", "skipFinalSnapshot: true"),
            ("finalSnapshotIdentifier: last", ""),
            ("", "forceDestroy: true"),
            ("backupRetentionPeriod: 7", "backupRetentionPeriod: 0"),
        ],
    );
    let claim = object("example.com/v1", "Database", "spec: {parameters: {size: 1, @@}}");
    assert_one_way(&claim, "unprotect", &[("deletionPolicy: Orphan", "deletionPolicy: Delete")]);
}

#[test]
fn changes_near_a_safeguard_lift_none() {
    let template = instance("forProvider: {region: eu, @@}");
    for (old, new) in [
        ("allocatedStorage: 20", "allocatedStorage: 40"),
        ("skipFinalSnapshot: false", ""),
        ("backupRetentionPeriod: 7", "backupRetentionPeriod: 14"),
        ("finalSnapshotIdentifier: a", "finalSnapshotIdentifier: b"),
        (
            "disks: [{name: a, encrypted: true}, {name: b, encrypted: true}]",
            "disks: [{name: a, encrypted: true}]",
        ),
        ("letsEncrypt: {email: a}", ""),
    ] {
        assert_eq!(effects(&template, old, new), "", "from `{old}` to `{new}`");
    }
}

#[test]
fn deleting_a_safeguard_unprotects() {
    for (api_version, kind) in [
        ("protection.crossplane.io/v1beta1", "Usage"),
        ("s3.aws.upbound.io/v1beta1", "BucketServerSideEncryptionConfiguration"),
    ] {
        let gone = told(&diff(&object(api_version, kind, "spec: {forProvider: {}}"), ""));
        assert!(gone.contains("unprotect!"), "{gone}");
    }
}

#[test]
fn another_address_is_a_severe_recreate() {
    let named = "apiVersion: rds.aws.upbound.io/v1beta1\nkind: Instance\n\
                 metadata: {name: web, annotations: {@@}}\nspec: {forProvider: {}, deletionPolicy: Orphan}\n";
    let spec = instance("@@");
    for (template, old, new, effect) in [
        (named, "crossplane.io/external-name: a", "crossplane.io/external-name: b", "recreate!"),
        (named, "crossplane.io/external-name: a", "", "recreate!"),
        (named, "", "crossplane.io/external-name: web", ""),
        (&spec, "forProvider: {region: eu}", "forProvider: {region: us}", "recreate!"),
        (&spec, "forProvider: {location: eu}", "forProvider: {location: us}", "recreate!"),
        (&spec, "forProvider: {}", "forProvider: {}, providerConfigRef: {name: other}", "recreate!"),
        (&spec, "forProvider: {}", "forProvider: {}, providerConfigRef: {name: default}", ""),
        (
            &spec,
            "forProvider: {}",
            "forProvider: {}, providerConfigRef: {name: default, kind: ProviderConfig}",
            "recreate!",
        ),
        (
            &spec,
            "forProvider: {region: eu}, managementPolicies: [Observe]",
            "forProvider: {region: us}, managementPolicies: [Observe]",
            "",
        ),
    ] {
        assert_eq!(effects(template, old, new), effect, "from `{old}` to `{new}`");
    }
}

#[test]
fn another_kind_in_the_same_place_is_a_recreate_and_still_a_deletion() {
    let cloud = object(MANAGED, "@@", "spec: {forProvider: {}}");
    assert_eq!(effects(&cloud, "Instance", "Cluster"), "delete! recreate!");
    let regrouped = object("@@.upbound.io/v1beta1", "Instance", "spec: {forProvider: {}}");
    assert!(told(&filled(&regrouped, "rds.aws", "rds.aws.m")).contains("to Instance.rds.aws.m.upbound.io"));
    assert_eq!(effects(&object("v1", "@@", ""), "ConfigMap", "ServiceAccount"), "delete");
}
