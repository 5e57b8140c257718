//! Whatever stops an apply, nothing is orphaned and nothing is wrongly deleted.

use crate::harness::{Server, World, config_maps, program, until};

/// Starts an apply that creates `a` and `b`, and is then stuck on `m` before it gets to `y` and `z`.
fn stop_in_the_middle_of_an_apply(world: &World) {
    let fixed = |value: &str| {
        format!(
            " + [{{apiVersion = 'v1', kind = 'ConfigMap', metadata.name = 'm', immutable = True, data.a = '{value}'}}]"
        )
    };
    world.apply("{kind: ConfigMap, metadata: {name: z}}");
    world.run("app", "force: true");
    world.deploy("app", &(config_maps(&["kept", "kept2", "kept3", "stale"]) + &fixed("old")));
    world.patch("ConfigMap/m", "metadata: {finalizers: [a.test/hold]}");
    world.publish("app", &(config_maps(&["kept", "kept2", "kept3", "a", "b", "y", "z"]) + &fixed("new")));
    until(|| !world.is_live("ConfigMap/m"));
    assert_eq!(world.config_maps(), ["a", "b", "kept", "kept2", "kept3", "m", "stale", "z"]);
}

#[test]
fn what_was_applied_before_a_kill_is_pruned_by_the_next_revision() {
    let world = world!("killed");
    let controller = world.controller(&[]);
    stop_in_the_middle_of_an_apply(&world);
    drop(controller);
    let kept = world.get("ConfigMap/kept");
    world.patch("ConfigMap/m", "metadata: {finalizers: null}");
    let revision = world.publish("app", &config_maps(&["kept", "kept2", "kept3"]));

    let _controller = world.controller(&[]);
    world.ready("app", &revision);
    // `z` was in the inventory too, but never became the run's.
    assert_eq!(world.config_maps(), ["kept", "kept2", "kept3", "z"]);
    assert_eq!(world.inventory("app"), ["kept", "kept2", "kept3"]);
    assert_eq!(world.get("ConfigMap/kept"), kept);
    assert_eq!(
        std::fs::read_dir(&world.folder).unwrap().count(),
        1,
        "the killed controller's files are left"
    );
}

#[test]
fn an_apply_that_waits_for_a_finalizer_holds_up_no_other_run() {
    let world = world!("held");
    let _controller = world.controller(&["--concurrent=1"]);
    stop_in_the_middle_of_an_apply(&world);
    world.run("other", "");
    world.deploy("other", &config_maps(&["other"]));
    world.patch("ConfigMap/m", "metadata: {finalizers: null}");
    world.ready("app", "main@sha1:2");
    assert_eq!(world.get("ConfigMap/m")["data"]["a"], "new");
}

#[test]
fn what_a_failed_apply_has_made_is_pruned_by_the_next_revision() {
    let world = world!("half-applied");
    let _controller = world.controller(&[]);
    world.run("app", "");
    // Each passes its dry run. The second then finds its port taken.
    let service = |name: &str| {
        format!(
            "{{apiVersion: v1, kind: Service, metadata: {{name: {name}}}, spec: {{type: NodePort, ports: [{{port: 80, nodePort: 30078}}]}}}}"
        )
    };
    let kept = "{apiVersion: v1, kind: ConfigMap, metadata: {name: kept}}";
    world.refuse("app", &program(&[kept, &service("first"), &service("second")]), "ApplyFailed");
    assert_eq!(world.inventory("app"), ["first", "kept"]);
    world.deploy("app", &program(&[kept]));
    assert!(world.versions(&["Service"]).is_empty());
}

#[test]
fn a_restart_of_the_api_server_is_outlived() {
    let Some(server) = Server::start() else { return };
    let world = World::new(server, "restart");
    let controller = world.controller(&["--requeue-dependency=2s"]);
    world.run("idle", "");
    world.deploy("idle", &program(&["{apiVersion: v1, kind: Secret, metadata: {name: idle}}"]));
    stop_in_the_middle_of_an_apply(&world);
    let (kept, idle) = (world.get("ConfigMap/kept"), world.get("Secret/idle"));
    world.server.restart(|| until(|| controller.log().contains("no answer from the API server")));

    let revision = world.publish("app", &config_maps(&["kept", "kept2", "kept3", "y"]));
    world.patch("ConfigMap/m", "metadata: {finalizers: null}");
    world.ready("app", &revision);
    assert_eq!(world.inventory("app"), ["kept", "kept2", "kept3", "y"]);
    // The interrupted revision may have been finished first, and have made `z` its own.
    let left: Vec<_> = world.config_maps().into_iter().filter(|name| name != "z").collect();
    assert_eq!(left, ["kept", "kept2", "kept3", "y"]);
    assert!(world.get("ConfigMap/z")["metadata"]["labels"].is_null());
    assert_eq!((world.get("ConfigMap/kept"), world.get("Secret/idle")), (kept, idle));

    // Only the watches can bring this about.
    world.delete("KCLRun/idle");
    world.await_gone("Secret/idle");
    world.deploy("app", &config_maps(&["kept", "kept2", "kept3"]));
}
