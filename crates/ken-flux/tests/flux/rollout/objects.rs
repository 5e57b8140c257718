//! What a roll-out creates, shares and deletes.

use super::fleet::{Fleet, RUN, config_map};
use crate::harness::{assert_has, text, until};

const HALF: &str = "steps: [{percent: 50, approval: true}]";

#[test]
fn pruning_comes_last_and_a_rollback_deletes_only_what_was_created() {
    let world = world!("rollout-prune");
    let _controller = world.controller(&[]);
    let fleet = Fleet::new(&world, 2, None);
    fleet.configure(HALF, "");
    let old = [config_map("removed", "gone", "1"), config_map("shared", "", "1")];
    world.deploy("app", &fleet.program("'old'", &old.concat()));
    world.apply("{kind: ConfigMap, metadata: {name: adopted}}");
    let new = [
        config_map("shared", "", "2"),
        config_map("adopted", "s000", "1"),
        config_map("early", "s000", "1"),
        config_map("late", "s001", "1"),
    ];
    let revision = world.publish("app", &fleet.program("'new'", &new.concat()));
    fleet.await_approval(&revision, 1);
    assert_eq!(world.config_maps(), ["adopted", "early", "removed", "shared"]);
    assert_eq!(world.get("ConfigMap/shared")["data"]["a"], "2");

    fleet.annotate("abort", &revision);
    world.verdict("app", &revision, "RolledBack");
    assert_eq!(world.config_maps(), ["adopted", "removed", "shared"]);
    assert_eq!(world.get("ConfigMap/shared")["data"]["a"], "1");

    fleet.annotate("retry", &revision);
    fleet.annotate("approve", &format!("{revision}#2"));
    world.ready("app", &revision);
    assert_eq!(world.config_maps(), ["adopted", "early", "late", "shared"]);
    assert_eq!(world.inventory("app"), ["adopted", "early", "late", "s000", "s001", "shared"]);
}

#[test]
fn the_guard_speaks_before_the_first_step() {
    let world = world!("rollout-guard");
    let _controller = world.controller(&[]);
    let fleet = Fleet::new(&world, 2, None);
    fleet.configure("steps: [{percent: 50}]", "");
    world.deploy(
        "app",
        &fleet.program("'old'", &["a", "b", "c"].map(|name| config_map(name, "", "1")).concat()),
    );
    let revision = fleet.publish("new");
    let refusal = world.verdict("app", &revision, "PruneNotApproved");
    assert_eq!(fleet.images(), "2 old");
    let token = refusal.split("approve-prune=").nth(1).unwrap().lines().next().unwrap();
    world.patch(RUN, &format!("metadata: {{annotations: {{krm.kcl.dev.fluxcd/approve-prune: {token}}}}}"));
    world.ready("app", &revision);
    assert_eq!((fleet.images().as_str(), world.config_maps().len()), ("2 new", 0));
}

#[test]
fn one_service_that_cannot_go_back_does_not_keep_the_others() {
    let world = world!("rollout-stuck");
    let _controller = world.controller(&[]);
    let fleet = Fleet::new(&world, 4, None);
    fleet.configure(HALF, "");
    world.deploy("app", &fleet.program("'old'", &config_map("settings", "s000", "1")));
    let frozen = config_map("settings", "s000", "2").replace("data.a", "immutable = True, data.a");
    let revision = world.publish("app", &fleet.program("'new'", &frozen));
    fleet.await_approval(&revision, 1);
    fleet.annotate("abort", &revision);
    assert_has(&world.verdict("app", &revision, "RollbackFailed"), &["ConfigMap/rollout-stuck/settings"]);
    assert_eq!(fleet.images(), "1 new, 3 old");
    world.delete("ConfigMap/settings");
    world.verdict("app", &revision, "RolledBack");
    assert_eq!(fleet.images(), "4 old");
}

#[test]
fn a_step_that_the_server_refuses_takes_the_earlier_ones_back() {
    let world = world!("rollout-refused");
    let _controller = world.controller(&[]);
    let fleet = Fleet::new(&world, 2, None);
    fleet.configure("steps: [{percent: 50}]", "");
    let frozen = |value| config_map("settings", "s001", value).replace("data.a", "immutable = True, data.a");
    world.deploy("app", &fleet.program("'old'", &frozen("1")));
    let message = world.refuse("app", &fleet.program("'new'", &frozen("2")), "RolledBack");
    assert_has(&message, &["step 2 of 2", "field is immutable"]);
    assert_eq!((fleet.images().as_str(), fleet.audit()["new"]), ("2 old", 1));
}

#[test]
fn common_metadata_is_rolled_out_and_deleting_the_run_leaves_nothing() {
    let world = world!("rollout-delete");
    let _controller = world.controller(&[]);
    let fleet = Fleet::new(&world, 2, None);
    fleet.configure(HALF, "");
    let revision = fleet.publish("old");
    world.ready("app", &revision);
    fleet.configure(HALF, "commonMetadata: {labels: {tier: gold}}");
    fleet.await_approval(&revision, 1);
    let tier = |name: &str| text(&world.get(&format!("Deployment/{name}"))["metadata"]["labels"]["tier"]);
    assert_eq!([tier("s000"), tier("s001")], ["gold", ""]);

    world.publish("app", &fleet.program("'old'", &config_map("added", "s000", "1")));
    until(|| world.is_live("ConfigMap/added"));
    world.delete(RUN);
    world.await_gone(RUN);
    assert!(world.versions(&["ConfigMap", "Deployment", "Secret"]).is_empty());
}
