//! Which old object a new one is compared with.

use crate::scratch::{Scratch, assert_has};

fn settings(level: &str, annotations: &str) -> String {
    format!(
        "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: app, annotations: {{{annotations}}}}}, \
         data: {{level: {level}}}}}\n---\n"
    )
}

#[test]
fn a_cluster_scoped_custom_kind_has_no_namespace_to_move_from() {
    let definition = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, \
        metadata: {name: zones.example.com}, spec: {group: example.com, scope: Cluster, \
        names: {kind: Zone, plural: zones}, \
        versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}\n";
    let zone = "{apiVersion: example.com/v1, kind: Zone, metadata: {name: north, namespace: shop}}\n";
    let program =
        "{apiVersion = 'example.com/v1', kind = 'Zone', metadata = {name = 'north', namespace = 'blog'}}";
    let scratch = Scratch::new(&[
        ("cluster.yaml", definition),
        ("namespaced.yaml", &definition.replace("Cluster", "Namespaced")),
        ("old.yaml", zone),
        ("old-with-definition.yaml", &format!("{definition}---\n{zone}")),
        ("new.yaml", &zone.replace("shop", "blog")),
        ("new.k", program),
    ]);
    for new in ["new.yaml", "new.k"] {
        let run = |definition: &str| {
            scratch.ken(&format!("diff old.yaml {new} --fail-on delete --crd {definition}"))
        };
        assert_has(&run("cluster.yaml").stdout, "0 to create, 1 to update, 0 to delete");
        assert_eq!(run("namespaced.yaml").code, Some(3));
    }
    // Only the definition is deleted here.
    assert_has(
        &scratch.ken("diff old-with-definition.yaml new.yaml").stdout,
        "0 to create, 1 to update, 1 to delete",
    );
}

#[test]
fn of_duplicates_on_the_old_side_the_later_counts() {
    let program = "items = [{apiVersion = 'v1', kind = 'ConfigMap', metadata = {name = 'app', annotations = {}}, \
        data.level = word} for word in ['first', 'second']]";
    let scratch = Scratch::new(&[
        ("twice.yaml", &(settings("first", "") + &settings("second", ""))),
        ("twice.k", program),
        ("once.yaml", &settings("third", "")),
    ]);
    for twice in ["twice.yaml", "twice.k"] {
        let mended = scratch.ken(&format!("diff {twice} once.yaml --fail-on delete"));
        assert_eq!(mended.code, Some(1), "{}", mended.stderr);
        assert_has(&mended.stdout, "- second\n  + third\n");
        let broken = scratch.ken(&format!("diff once.yaml {twice}"));
        assert_eq!(broken.code, Some(2));
        assert_has(&broken.stderr, "error[duplicate-object]");
    }
}

#[test]
fn a_helm_hook_is_compared_apart_from_its_plain_namesake() {
    let hook = |level| settings(level, "helm.sh/hook: pre-install");
    let scratch = Scratch::new(&[
        ("both.yaml", &(hook("early") + &settings("info", ""))),
        ("reordered.yaml", &(settings("info", "") + &hook("earlier"))),
        ("hook.yaml", &hook("early")),
    ]);
    let changed = scratch.ken("diff both.yaml reordered.yaml").stdout;
    assert_has(&changed, "0 to create, 1 to update, 0 to delete, 1 unchanged");
    assert_has(&changed, "- early\n  + earlier\n");
    assert_eq!(scratch.ken("diff both.yaml hook.yaml --fail-on delete").code, Some(3));
}
