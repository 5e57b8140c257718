//! An old side that came from a server, with what only a cluster's controllers add. `ken-cli` tests the rest against
//! a real API server.

use super::diff;

/// An object with `metadata` and more, which is from a server if `metadata` has a uid.
fn object(kind: &str, metadata: &str, rest: &str) -> String {
    let api_version = if kind == "ClusterRole" { "rbac.authorization.k8s.io/v1" } else { "v1" };
    format!("{{apiVersion: {api_version}, kind: {kind}, metadata: {{{metadata}}}, {rest}}}\n---\n")
}

fn changed(old: &str, new: &str) -> Vec<String> {
    let mut told = Vec::new();
    for object in diff(old, new).objects {
        told.extend(object.changes.iter().map(|change| change.path.clone()));
        if object.changes.is_empty() {
            told.push(format!("{} {}", object.action.name(), object.id));
        }
    }
    told
}

#[test]
fn what_controllers_fill_in_is_no_change() {
    let aggregated = "aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b}}]}";
    for (kind, metadata, live, written) in [
        (
            "PersistentVolumeClaim",
            "annotations: {pv.kubernetes.io/bind-completed: 'yes'}, finalizers: [kubernetes.io/pvc-protection]",
            "spec: {volumeName: pvc-1, storageClassName: standard}, status: {phase: Bound}",
            "spec: {}",
        ),
        (
            "ConfigMap",
            "labels: {kustomize.toolkit.fluxcd.io/name: apps}, finalizers: [finalizers.fluxcd.io]",
            "",
            "",
        ),
        (
            "ConfigMap",
            "labels: {app.kubernetes.io/managed-by: Helm}, annotations: {meta.helm.sh/release-name: a}",
            "",
            "",
        ),
        (
            "ClusterRole",
            "",
            &format!("{aggregated}, rules: [{{verbs: [get]}}]"),
            &format!("{aggregated}, rules: []"),
        ),
    ] {
        let old = object(kind, &format!("name: a, uid: u, {metadata}"), live);
        assert_eq!(changed(&old, &object(kind, "name: a", written)), [""; 0], "{metadata}");
    }
}

#[test]
fn what_only_a_manifest_sets_still_shows() {
    for (kind, metadata, live, written, path) in [
        ("Service", "", "spec: {clusterIP: None}", "spec: {}", "spec.clusterIP"),
        ("Service", "", "spec: {clusterIP: 10.0.0.1}", "spec: {clusterIP: 10.0.0.2}", "spec.clusterIP"),
        ("ConfigMap", "finalizers: [example.com/keep]", "", "", "metadata.finalizers"),
        ("ConfigMap", "labels: {app.kubernetes.io/managed-by: me}", "", "", "metadata.labels"),
        (
            "PersistentVolumeClaim",
            "",
            "spec: {storageClassName: a}",
            "spec: {storageClassName: ''}",
            "spec.storageClassName",
        ),
    ] {
        let old = object(kind, &format!("name: a, uid: u, {metadata}"), live);
        assert_eq!(changed(&old, &object(kind, "name: a", written)), [path]);
    }
}

#[test]
fn two_objects_from_servers_are_compared_as_written() {
    let with_port =
        |port: &str| object("Service", "name: a, uid: u", &format!("spec: {{ports: [{{port: 1, {port}}}]}}"));
    assert_eq!(changed(&with_port("nodePort: 30001"), &with_port("")), ["spec.ports[port=1].nodePort"]);
}

#[test]
fn a_damaged_record_is_passed_over() {
    let annotation = "annotations: {kubectl.kubernetes.io/last-applied-configuration: '{'}";
    let fields = "managedFields: [1, {manager: other, operation: Apply, fieldsV1: {'f:data': [], 'k:': 1}}]";
    let old = object("ConfigMap", &format!("name: a, uid: u, {annotation}, {fields}"), "data: {a: b}");
    assert_eq!(changed(&old, &object("ConfigMap", "name: a", "")), ["data"]);
}

#[test]
fn a_manifest_without_a_namespace_pairs_up_only_where_that_is_plain() {
    let live = |namespace: &str| object("ConfigMap", &format!("name: a, uid: u, namespace: {namespace}"), "");
    let bare = object("ConfigMap", "name: a", "");
    assert_eq!(changed(&live("shop"), &bare), [""; 0]);
    assert_eq!(changed(&(live("shop") + &live("default")), &bare), ["delete ConfigMap shop/a"]);
    assert_eq!(changed(&(live("shop") + &live("blog")), &bare).len(), 3);
    let neighbour = object("ConfigMap", "name: b, namespace: shop", "");
    let moved = changed(&(live("shop") + &neighbour), &(bare + &neighbour));
    assert_eq!(moved, ["create ConfigMap a", "delete ConfigMap shop/a"]);

    let named = object("ConfigMap", "name: a-x7k2p, generateName: a-, namespace: default, uid: u", "");
    assert_eq!(changed(&named, &object("ConfigMap", "generateName: a-", "")), [""; 0]);
}

#[test]
fn what_the_cluster_made_is_not_deleted() {
    let old = [
        object("Pod", "name: web-1, uid: u, ownerReferences: [{kind: ReplicaSet, controller: true}]", ""),
        object("ServiceAccount", "name: default, uid: u", ""),
        object("Pod", "name: shell, uid: u", ""),
    ];
    assert_eq!(changed(&old.concat(), ""), ["delete Pod shell"]);
}
