//! What a KCLRun or a Kustomization would apply and prune. The tests leave the cluster as each controller would.

use ken_object::flux::{Controller, KCL, KUSTOMIZE};
use serde_json::{Value as Json, json};

use super::{Cluster, config_map};
use crate::scratch::assert_has;

const NONE: [&str; 0] = [];

#[test]
fn an_owner_prunes_what_its_inventory_has_and_the_new_side_lacks() {
    Cluster::run(|cluster| {
        cluster.apply("", &[KCL, KUSTOMIZE].map(definition).join("\n"));
        cluster.kubectl("wait --for=condition=established crd --all");
        a_run_prunes_by_its_rules(cluster);
        a_kustomization_prunes_only_if_it_is_all_there(cluster);
        a_take_over_keeps_what_the_server_put_in_an_empty_map(cluster);
    });
}

fn definition(controller: Controller) -> String {
    let plural = format!("{}s", controller.kind.to_lowercase());
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let spec = json!({
        "group": controller.group,
        "scope": "Namespaced",
        "names": {"kind": controller.kind, "plural": plural},
        "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
    });
    let metadata = json!({"name": format!("{plural}.{}", controller.group)});
    json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": metadata, "spec": spec})
        .to_string()
}

fn owner(controller: Controller, name: &str, spec: Json, ids: &[&str]) -> Json {
    let entries: Vec<_> = ids.iter().map(|id| json!({"id": id, "v": "v1"})).collect();
    json!({
        "apiVersion": format!("{}/v1", controller.group),
        "kind": controller.kind,
        "metadata": {"name": name, "namespace": "default"},
        "spec": spec,
        "status": {"inventory": {"entries": entries}},
    })
}

fn labels(controller: Controller, owner: &str) -> String {
    format!(
        "labels: {{{}: {owner}, {}: default, team: shop}}",
        controller.name_label, controller.namespace_label
    )
}

fn a_run_prunes_by_its_rules(cluster: &Cluster) {
    let own = labels(KCL, "shop");
    let namespace =
        |name: &str| format!("{{apiVersion: v1, kind: Namespace, metadata: {{name: {name}, {own}}}}}\n---\n");
    let map =
        |name: &str, more: &str| config_map(&format!("name: {name}, namespace: shop, {more}"), "a: x, b: z");
    let objects = [
        namespace("shop"),
        namespace("vault"),
        namespace("empty"),
        map("first", &own),
        map("second", &own),
        map("stale", &own),
        map("moved", &labels(KCL, "other")),
        map("frozen", &format!("{own}, annotations: {{krm.kcl.dev.fluxcd/reconcile: disabled}}")),
        config_map(
            &format!(
                "name: precious, namespace: vault, {own}, annotations: {{krm.kcl.dev.fluxcd/prune: disabled}}"
            ),
            "",
        ),
        format!(
            "{{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {{name: 'shop:reader', {own}}}}}"
        ),
    ];
    cluster.apply("--server-side --field-manager=kcl-controller", &objects.concat());
    let ids = [
        "_shop__Namespace",
        "_vault__Namespace",
        "_empty__Namespace",
        "shop_first__ConfigMap",
        "shop_second__ConfigMap",
        "shop_stale__ConfigMap",
        "shop_moved__ConfigMap",
        "shop_frozen__ConfigMap",
        "shop_gone__ConfigMap",
        "vault_precious__ConfigMap",
        "_shop__reader_rbac.authorization.k8s.io_ClusterRole",
        "shop_lost_no.example.com_Unserved",
    ];
    let spec = |prune| json!({"prune": prune, "targetNamespace": "shop", "commonMetadata": {"labels": {"team": "shop"}}});
    cluster.apply("", &owner(KCL, "shop", spec(true), &ids).to_string());
    cluster.apply(
        "",
        &owner(KCL, "other", spec(true), &["shop_moved__ConfigMap", "shop_its-own__ConfigMap"]).to_string(),
    );
    // The controller undoes an edit by hand, and leaves the fields of other controllers.
    cluster.kubectl("label -n shop configmap/second by=hand");
    cluster.kubectl("label -n shop configmap/second by-controller=yes --field-manager=another");

    // These name no namespace, and have neither the owner's labels nor its common ones.
    let kept = [("first", "a: x"), ("second", "a: x, b: z"), ("frozen", "a: new")];
    let new = kept.map(|(name, data)| config_map(&format!("name: {name}"), data)).concat();
    let updates = ["first: -data.b", "second: -metadata.labels.by"];
    let pruned = ["delete empty", "delete shop:reader", "delete stale"];
    let before = cluster.versions();
    assert_eq!(cluster.changes_to(&new, ""), [&pruned[..], &updates].concat());
    let gated = cluster.live("new.yaml --fail-on delete");
    assert_eq!(gated.code, Some(3));
    assert_has(&gated.stderr, "KCLRun `default/shop` would prune");
    assert_eq!(cluster.versions(), before);

    // A Namespace stays for another run's object, which is in no inventory of this one.
    cluster.apply("", &config_map(&format!("name: guest, namespace: empty, {}", labels(KCL, "other")), ""));
    assert_eq!(cluster.changes_to(&new, ""), [&pruned[1..], &updates].concat());
    cluster.kubectl("delete -n empty configmap/guest");

    // Taking one object over from another run says nothing of that run's other objects.
    let taking = cluster.live_of(&(new.clone() + &config_map("name: moved", "a: x, b: z")), "");
    assert_has(&taking.stderr, "cannot tell what KCLRun `default/other` would prune");

    // With no object in common, only the user can say whose these are.
    let renamed = config_map("name: renamed", "");
    assert_eq!(cluster.changes_to(&renamed, ""), ["create renamed"]);
    assert_has(
        &cluster.live("new.yaml --owner kclrun/default/shop").stdout,
        "1 to create, 0 to update, 5 to delete",
    );
    assert_eq!(cluster.live("new.yaml --owner kclrun/default/absent").code, Some(2));

    cluster.apply("", &owner(KCL, "shop", spec(false), &ids).to_string());
    assert_eq!(cluster.changes_to(&new, ""), updates);
}

fn a_kustomization_prunes_only_if_it_is_all_there(cluster: &Cluster) {
    let own = labels(KUSTOMIZE, "apps");
    let ignored = format!("{own}, annotations: {{kustomize.toolkit.fluxcd.io/ssa: Ignore}}");
    let objects = [("a", &own), ("b", &own), ("ignored", &ignored)];
    let objects =
        objects.map(|(name, more)| config_map(&format!("name: {name}, {more}"), "url: 'db://pear-tree'"));
    cluster.apply("--server-side --field-manager=kustomize-controller", &objects.concat());
    let ids = ["default_a__ConfigMap", "default_b__ConfigMap", "default_ignored__ConfigMap"];
    let spec = json!({"prune": true, "commonMetadata": {"labels": {"team": "shop"}}, "postBuild": {}});
    let kustomization = owner(KUSTOMIZE, "apps", spec, &ids);
    cluster.apply("", &kustomization.to_string());

    let part = config_map("name: a", "url: 'db://pear-tree'");
    assert_eq!(cluster.changes_to(&part, ""), NONE);
    let gated = cluster.live("new.yaml --fail-on delete");
    assert_eq!(gated.code, Some(3));
    assert_has(&gated.stderr, "warning[prune-unknown]");
    assert_eq!(cluster.changes_to(&part, "--owner kustomization/default/apps"), ["delete b"]);

    // The live value of a variable may be from a Secret.
    let templated = cluster.live_of(&config_map("name: a", "url: 'db://${PASSWORD}'"), "");
    assert_has(&templated.stderr, "warning[not-compared]");
    assert_eq!(templated.output(), "");

    cluster.kubectl("delete kustomization/apps");
    assert_has(&cluster.live_of(&part, "").stderr, "it is not in this cluster");
}

/// A controller always names the `metadata` of a Job's pods, which the server then gives labels that cannot change.
fn a_take_over_keeps_what_the_server_put_in_an_empty_map(cluster: &Cluster) {
    let job = |metadata: &str, template: &str| {
        let template =
            format!("{template} spec: {{restartPolicy: Never, containers: [{{name: a, image: a}}]}}");
        format!(
            "{{apiVersion: batch/v1, kind: Job, metadata: {{name: once, {metadata}}}, spec: {{template: {{{template}}}}}}}"
        )
    };
    cluster
        .apply("--server-side --field-manager=kcl-controller", &job(&labels(KCL, "shop"), "metadata: {},"));
    cluster.kubectl("annotate job/once by=hand");
    assert_eq!(cluster.changes_to(&job("", ""), "--namespace default"), ["once: -metadata.annotations"]);
}
