//! The stored renders: where they are, who can use them, and what happens without them.

use base64::Engine;
use base64::prelude::BASE64_STANDARD as BASE64;
use serde_json::json;

use super::fleet::{Fleet, RUN, config_map};
use crate::harness::{Controller, World, assert_has, text, until};

const HALF: &str = "steps: [{percent: 50, approval: true}]";

#[test]
fn the_commit_that_adds_rollout_is_staged_too() {
    let world = world!("rollout-added");
    let controller = world.controller(&[]);
    let fleet = Fleet::new(&world, 5, None);
    world.run("app", "");
    let shared = config_map("shared", "", "1");
    world.deploy("app", &fleet.program("'old'", &shared));
    assert!(fleet.state().is_null() && world.versions(&["Secret"]).is_empty());
    let specs =
        || Vec::from_iter((0..5).map(|index| world.get(&format!("Deployment/s00{index}"))["spec"].clone()));
    let before = specs();
    let unchanged = world.get("ConfigMap/shared");

    drop(controller);
    fleet.configure(HALF, "");
    let revision = world.publish("app", &fleet.program("'new' if i < 4 else 'old'", &shared));
    let _controller = world.controller(&[]);
    assert_has(&fleet.await_approval(&revision, 1), &["2 of 4 services"]);
    assert_eq!(fleet.images(), "2 new, 3 old");
    assert_eq!(world.get("Deployment/s002")["metadata"]["generation"], 1);
    fleet.annotate("abort", &revision);
    world.verdict("app", &revision, "RolledBack");
    assert_eq!((specs(), world.get("ConfigMap/shared")), (before, unchanged));

    world.run("app", "");
    world.ready("app", &revision);
    assert_eq!(fleet.images(), "4 new, 1 old");
    assert!(fleet.state().is_null() && world.versions(&["Secret"]).is_empty());
}

#[test]
fn renders_are_kept_in_parts_away_from_the_tenant() {
    let world = world!("rollout-tenant");
    let home = World::new(world.server.clone(), "rollout-home");
    let start = || {
        let mut command = world.command(&[]);
        command.env("RUNTIME_NAMESPACE", home.namespace);
        Controller::start(command)
    };
    let controller = start();
    let mut random = fastrand::Rng::with_seed(1);
    let secret: String = (0..600_000).map(|_| random.alphanumeric()).collect();
    world.apply_as(
        "test",
        json!({"kind": "Secret", "metadata": {"name": "in"}, "stringData": {"key": secret}}),
    );
    let fleet = Fleet::new(&world, 2, None);
    fleet.configure(HALF, "argumentsReferences: [{kind: Secret, name: in}]");
    let copies = |value: &str| {
        let copy = |name| {
            format!(
                "{{apiVersion = 'v1', kind = 'Secret', metadata.name = '{name}', stringData.a = {value}}},"
            )
        };
        ["a", "b"].map(copy).concat()
    };
    world.deploy("app", &fleet.program("'old'", &copies("option('key')")));
    assert_eq!((fleet.state()["lastGood"]["parts"].as_u64(), home.versions(&["Secret"]).len()), (Some(2), 2));
    assert_eq!(
        Vec::from_iter(world.versions(&["Secret"]).into_keys()),
        ["Secret/a", "Secret/b", "Secret/in"]
    );

    let revision = world.publish("app", &fleet.program("'crash'", &copies("'other'")));
    world.verdict("app", &revision, "RolledBack");
    assert!(world.get("Secret/b")["data"]["a"] == BASE64.encode(&secret));
    let told = format!("{}{}{}", world.get(RUN), world.get("Event/"), controller.log());
    assert!(!told.contains(&secret[..12]) && !told.contains(&BASE64.encode(&secret)[..12]));

    // A status that names the render of another run finds nothing.
    world.run("other", "suspend: true, rollout: {groupBy: app, steps: [{percent: 50}]}");
    world.reconcile("other");
    let forged = json!({"phase": "RollingBack", "lastGood": fleet.state()["lastGood"]});
    world.patch_as("tenant", "KCLRun/other/status", &json!({"status": {"rollout": forged}}));
    world.run("other", "rollout: {groupBy: app, steps: [{percent: 50}]}");
    world.verdict("other", "", "ArtifactFailed");
    assert!(world.inventory("other").is_empty());

    drop(controller);
    world.patch(RUN, "metadata: {finalizers: null}");
    world.delete(RUN);
    let _controller = start();
    until(|| home.versions(&["Secret"]).is_empty());
}

#[test]
fn a_damaged_render_stops_the_run_and_a_lost_one_is_read_from_the_cluster() {
    let world = world!("rollout-lost");
    let _controller = world.controller(&[]);
    let fleet = Fleet::new(&world, 2, None);
    fleet.configure(HALF, "");
    fleet.deploy("old");
    let stored = world.get("Secret/")["items"][0].clone();
    let name = format!("Secret/{}", text(&stored["metadata"]["name"]));
    let revision = fleet.publish("new");
    fleet.await_approval(&revision, 1);
    fleet.annotate("abort", &revision);
    world.verdict("app", &revision, "RolledBack");

    world.delete(&name);
    let metadata = json!({"name": stored["metadata"]["name"], "labels": stored["metadata"]["labels"]});
    world.apply_as(
        "test",
        json!({"kind": "Secret", "metadata": metadata, "type": stored["type"], "data": {"part": "AAAA"}}),
    );
    let revision = fleet.publish("newer");
    assert_has(
        &world.verdict("app", &revision, "ReconciliationFailed"),
        &["is damaged", "kubectl delete secrets"],
    );
    assert_eq!(fleet.images(), "2 old");

    world.delete(&name);
    world.reconcile("app");
    fleet.await_approval(&revision, 1);
    world.await_event("The stored render is gone");
    assert_eq!(fleet.images(), "1 newer, 1 old");
}
