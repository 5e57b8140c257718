use serde_json::json;

use crate::applying::widgets;
use crate::harness::{World, assert_has, condition, config_maps, program, text, yaml};

/// Does what a refusal's message says.
fn approve(world: &World, message: &str) {
    let command = message.lines().find(|line| line.starts_with("kubectl annotate")).unwrap();
    let (name, token) = command.rsplit(' ').next().unwrap().split_once('=').unwrap();
    world.patch_as("test", "KCLRun/app", &json!({"metadata": {"annotations": {name: token}}}));
}

#[test]
fn a_large_deletion_waits_for_approval() {
    let world = world!("guard");
    let _controller = world.controller(&[]);
    world.run("app", "");
    world.deploy("app", &config_maps(&["a", "b", "c", "d", "e", "f"]));
    world.deploy("app", &config_maps(&["a", "b", "c"]));
    let before = world.versions(&["ConfigMap"]);

    let revision = world.publish("app", &config_maps(&["a", "new"]));
    let message = world.verdict("app", &revision, "PruneNotApproved");
    assert_has(
        &message,
        &["would delete 2 of 3", "-n guard kclrun/app", "ConfigMap/guard/b", "ConfigMap/guard/c"],
    );
    assert_eq!(condition(&world.get("KCLRun/app"), "Stalled")["status"], "True");
    assert_eq!(world.versions(&["ConfigMap"]), before);
    approve(&world, &message);
    world.ready("app", &revision);
    assert_eq!(world.config_maps(), ["a", "new"]);

    // The annotation is still there, and approves nothing more.
    let revision = world.publish("app", "items = []");
    let message = world.verdict("app", &revision, "PruneNotApproved");
    assert_has(&message, &["renders no objects"]);
    assert_eq!(world.config_maps(), ["a", "new"]);
    approve(&world, &message);
    world.ready("app", &revision);
    assert!(world.config_maps().is_empty() && world.inventory("app").is_empty());
}

#[test]
fn what_is_protected_or_not_the_runs_own_is_spared() {
    let world = world!("spared");
    let _controller = world.controller(&[]);
    world.run("app", "");
    world.deploy("app", &config_maps(&["a", "protected", "replaced", "gone", "stale"]));
    // A reconcile that is still due would repair what follows.
    world.reconcile("app");
    world.patch("ConfigMap/protected", "metadata: {annotations: {krm.kcl.dev.fluxcd/prune: disabled}}");
    world.delete("ConfigMap/gone");
    world.delete("ConfigMap/replaced");
    world.apply("{kind: ConfigMap, metadata: {name: replaced}}");
    // Four of five leave the inventory, but only one is deleted, so the guard has no objection.
    world.deploy("app", &config_maps(&["a"]));
    assert_eq!(
        (world.config_maps().join(" "), world.inventory("app").join(" ")),
        ("a protected replaced".into(), "a".into())
    );

    world.run("app", "prune: false");
    world.deploy("app", &config_maps(&["b"]));
    world.delete("KCLRun/app");
    world.await_gone("KCLRun/app");
    assert_eq!(world.config_maps(), ["a", "b", "protected", "replaced"]);
}

#[test]
fn a_new_api_version_or_a_written_namespace_is_the_same_object() {
    let world = world!("same");
    let _controller = world.controller(&[]);
    world.server.install_crd(&yaml(&widgets("same.test", &["v2", "v1"])));
    world.run("app", "");
    let widget = |version: &str, metadata: &str| {
        format!("{{apiVersion: same.test/{version}, kind: Widget, metadata: {{{metadata}}}}}")
    };
    let uid = |name: &str| {
        text(&world.get(&format!("/apis/same.test/v2/namespaces/same/widgets/{name}"))["metadata"]["uid"])
    };
    let role = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: same}}";
    world.deploy("app", &program(&[&widget("v1", "name: a"), &widget("v1", "name: b"), role]));
    let before = uid("a");

    // An inventory can list one object twice, here with a namespace that its kind does not have.
    let mut status = world.get("KCLRun/app")["status"].clone();
    let twin = json!({"id": "same_same_rbac.authorization.k8s.io_ClusterRole", "v": "v1"});
    status["inventory"]["entries"].as_array_mut().unwrap().push(twin);
    world.patch_as("test", "KCLRun/app/status", &json!({"status": status}));
    // The inventory's version of `b` is no longer served, and it must still be found.
    let mut crd = yaml(&widgets("same.test", &["v2", "v1"]));
    crd["spec"]["versions"][1]["served"] = false.into();
    world.server.install_crd(&crd);
    world.deploy("app", &program(&[&widget("v2", "name: a, namespace: same"), role]));
    assert_eq!((uid("a"), uid("b")), (before, String::new()));
    assert!(world.is_live("ClusterRole/same"));
    assert_eq!(
        world.get("KCLRun/app")["status"]["inventory"]["entries"][1],
        json!({"id": "same_a_same.test_Widget", "v": "v2"})
    );
}

#[test]
fn an_object_that_one_commit_moves_between_runs_is_never_deleted() {
    let world = world!("moved");
    let _controller = world.controller(&[]);
    // The run that gains it is the slower.
    let slow = "\n_n = len([1 for a in range(500) for b in range(500) if a + b < 0])\n";
    let commit = |from: &[&str], to: &[&str]| {
        let revision = world.publish_files(
            "both",
            &[("from/main.k", &config_maps(from)), ("to/main.k", &(config_maps(to) + slow))],
        );
        world.ready("from", &revision);
        world.ready("to", &revision);
    };
    for run in ["from", "to"] {
        world.run(run, &format!("path: {run}, sourceRef: {{kind: GitRepository, name: both}}"));
    }
    commit(&["a", "moved"], &["b"]);
    let before = world.get("ConfigMap/moved")["metadata"]["uid"].clone();
    commit(&["a"], &["b", "moved"]);
    let after = &world.get("ConfigMap/moved")["metadata"];
    assert_eq!((&after["uid"], &after["labels"]["krm.kcl.dev.fluxcd/name"]), (&before, &json!("to")));
    assert_eq!(world.inventory("from"), ["a"]);
    assert_eq!(world.web.requests("/main@sha1:2").len(), 1);
}

#[test]
fn a_namespace_or_a_crd_stays_while_it_holds_what_must_stay() {
    let world = world!("holders");
    let _controller = world.controller(&["--max-prune-percentage=100"]);
    world.run("app", "");
    let crd = widgets("holders.test", &["v1"]);
    let namespaces = ["holders-a", "holders-b"]
        .map(|name| format!("{{apiVersion: v1, kind: Namespace, metadata: {{name: {name}}}}}"));
    let widget = "{apiVersion: holders.test/v1, kind: Widget, metadata: {name: a, namespace: holders-a}}";
    let protected = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: holders-b, labels: {krm.kcl.dev.fluxcd/prune: disabled}}}";
    let holders = || {
        ["CustomResourceDefinition/widgets.holders.test", "Namespace/holders-a", "Namespace/holders-b"]
            .map(|it| world.is_live(it))
    };
    world.deploy("app", &program(&[&crd, &namespaces[0], &namespaces[1], widget, protected]));

    assert_has(
        &world.deploy("app", &program(&[widget])),
        &["Namespace/holders-a is kept while it holds Widget/holders-a/a"],
    );
    assert_eq!(holders(), [true, true, true]);
    world.deploy("app", &config_maps(&["other"]));
    assert_eq!((holders(), world.inventory("app")), ([false, false, true], vec!["other".into()]));
}
