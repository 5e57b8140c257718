//! Objects that come from another owner, go to one, or ask to be kept, in the middle of a roll-out.

use serde_json::json;

use super::fleet::{Fleet, config_map};
use crate::harness::{assert_has, condition, config_maps, text, until};
use crate::ownership::identity;

const HALF: &str = "steps: [{percent: 50, approval: true}]";

#[test]
fn what_was_adopted_goes_back_and_is_not_pruned_by_the_revert() {
    let world = world!("rollout-adopt");
    let _controller = world.controller(&[]);
    let fleet = Fleet::new(&world, 2, None);
    fleet.configure(HALF, "");
    fleet.deploy("old");
    let by_hand =
        |name: &str| json!({"kind": "ConfigMap", "metadata": {"name": name}, "data": {"a": "0", "b": "0"}});
    world.apply_as("kustomize-controller", by_hand("early"));
    let more = [config_map("early", "s000", "1"), config_map("late", "s001", "1")].concat();
    let revision = world.publish("app", &fleet.program("'crash' if i else 'new'", &more));
    fleet.await_approval(&revision, 1);
    assert_eq!(world.get("ConfigMap/early")["data"], json!({"a": "1"}));

    // It was absent when the roll-out began.
    world.apply_as("person", by_hand("late"));
    fleet.annotate("approve", &revision);
    assert_has(&world.verdict("app", &revision, "RolledBack"), &["step 2 of 2"]);
    fleet.deploy("old");
    for name in ["early", "late"] {
        assert_eq!(world.get(&format!("ConfigMap/{name}"))["data"], by_hand(name)["data"], "{name}");
    }
    assert_eq!(world.inventory("app"), ["s000", "s001"]);
}

#[test]
fn protection_holds_for_a_service_that_is_not_reached() {
    let world = world!("rollout-protect");
    let _controller = world.controller(&[]);
    let fleet = Fleet::new(&world, 2, None);
    fleet.configure(HALF, "");
    let data = config_map("data", "s001", "1");
    world.deploy("app", &fleet.program("'old'", &data));
    let protected = config_map("data", "s001", "2")
        .replace("data.a", "metadata.annotations = {'krm.kcl.dev.fluxcd/prune' = 'disabled'}, data.a");
    fleet.await_approval(&world.publish("app", &fleet.program("'new'", &protected)), 1);

    let revision = fleet.publish("new");
    fleet.annotate("approve", &revision);
    world.ready("app", &revision);
    assert_eq!(world.get("ConfigMap/data")["data"]["a"], "1");
    assert_eq!(world.inventory("app"), ["s000", "s001"]);
}

#[test]
fn an_object_that_moves_away_is_no_conflict_and_is_kept_for_the_last_good_render() {
    let world = world!("rollout-move");
    let _controller = world.controller(&[]);
    let fleet = Fleet::new(&world, 2, None);
    fleet.configure(HALF, "");
    world.run("other", "");
    world.deploy("app", &fleet.program("'old'", &config_map("moved", "s001", "0")));
    let (uid, _) = identity(&world, "moved");
    let revision = fleet.publish("new");
    fleet.await_approval(&revision, 1);
    world.deploy("other", &config_maps(&["own", "moved"]));
    assert_eq!(identity(&world, "moved"), (uid.clone(), "other".into()));

    // The service that is not reached still needs it.
    world.deploy("other", &config_maps(&["own"]));
    world.reconcile("app");
    until(|| identity(&world, "moved") == (uid.clone(), "app".into()));

    world.deploy("other", &config_maps(&["own", "moved"]));
    fleet.annotate("approve", &revision);
    let run = world.await_run("app", |run| condition(run, "Ready")["status"] != "Unknown");
    assert_eq!(text(&condition(&run, "Ready")["message"]), format!("Applied revision: {revision}"));
    assert!(!world.get("Event/").to_string().contains("OwnershipConflict"));
    assert_eq!(identity(&world, "moved"), (uid, "other".into()));
}
