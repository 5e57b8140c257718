//! What people and new revisions do to a roll-out.

use super::fleet::{Fleet, RUN};
use crate::harness::{assert_has, condition, until};

const HALF: &str = "steps: [{percent: 50, approval: true}]";

#[test]
fn a_failed_render_is_tried_again_only_when_asked() {
    let world = world!("rollout-retry");
    let _controller = world.controller(&[]);
    let fleet = Fleet::new(&world, 4, None);
    fleet.configure("steps: [{percent: 1}]", "");
    fleet.deploy("old");
    let bad = fleet.publish("crash");
    let retry = format!(
        "kubectl annotate --overwrite -n rollout-retry kclrun/app krm.kcl.dev.fluxcd/retry-rollout={bad}"
    );
    assert_has(&world.verdict("app", &bad, "RolledBack"), &["s000: Progressing is False", &retry]);
    assert_eq!(condition(&world.get(RUN), "Stalled")["status"], "True");

    let generation = || world.get("Deployment/s000")["metadata"]["generation"].clone();
    world.reconcile("app");
    world.verdict("app", &fleet.publish("crash"), "RolledBack");
    assert_eq!(generation(), 3);

    fleet.annotate("retry", &bad);
    fleet.await_message(&["The roll-out of main@sha1:4 stopped", "It was rolled back"]);
    fleet.annotate("retry", "main@sha1:4");
    fleet.await_message(&["It was rolled back", "retry-rollout='main@sha1:4#2'"]);
    world.reconcile("app");
    assert_eq!(generation(), 7);

    fleet.deploy("old");
    assert_eq!((fleet.state()["phase"].as_str(), fleet.audit()["crash"]), (Some("Complete"), 1));
}

#[test]
fn halt_leaves_the_reached_services_until_an_abort() {
    let world = world!("rollout-halt");
    let _controller = world.controller(&[]);
    let fleet = Fleet::new(&world, 4, None);
    fleet.configure("steps: [{percent: 50}], onFailure: Halt", "");
    fleet.deploy("old");
    let bad = fleet.publish("crash");
    assert_has(&world.verdict("app", &bad, "RolloutHalted"), &[&format!("abort-rollout={bad}")]);
    world.delete("Deployment/s003");
    world.reconcile("app");
    assert_eq!(fleet.images(), "2 crash, 2 old");
    fleet.annotate("abort", &bad);
    assert_has(&world.verdict("app", &bad, "RolledBack"), &["it was aborted"]);
    assert_eq!(fleet.images(), "4 old");
}

#[test]
fn an_approval_covers_one_step_of_one_roll_out() {
    let world = world!("rollout-approve");
    let _controller = world.controller(&[]);
    let fleet = Fleet::new(&world, 3, None);
    let steps = "steps: [{percent: 1, approval: true}, {percent: 2, approval: true}]";
    let configure = |image: &str| fleet.configure(steps, &format!("config: {{arguments: [image={image}]}}"));
    configure("old");
    let revision = world.publish("app", &fleet.program("option('image')", ""));
    world.ready("app", &revision);

    configure("new");
    fleet.await_approval(&revision, 1);
    fleet.annotate("abort", "main@sha1:0");
    fleet.annotate("approve", &revision);
    assert_has(&fleet.await_approval(&revision, 2), &[&format!("approve-rollout={revision}/2")]);
    let mut kubectl = std::process::Command::new("kubectl");
    kubectl.args(["get", "kclruns", "-n", world.namespace]).env("KUBECONFIG", world.server.kubeconfig());
    let table = String::from_utf8(kubectl.env("HOME", world.folder.path()).output().unwrap().stdout).unwrap();
    assert_has(&table, &["ROLLOUT", "AwaitingApproval", "step 2 of 3 (2 of 3 services) waits for approval"]);
    fleet.annotate("approve", &format!("{revision}/2"));
    world.ready("app", &revision);

    fleet.annotate("approve", &revision);
    configure("newer");
    fleet.await_approval(&format!("{revision}#2"), 1);
    assert_eq!(fleet.images(), "1 newer, 2 new");
    fleet.audit();
}

#[test]
fn a_new_revision_takes_the_place_of_the_one_under_way() {
    let world = world!("rollout-replace");
    let _controller = world.controller(&[]);
    let fleet = Fleet::new(&world, 4, None);
    fleet.configure("steps: [{percent: 25, approval: true}, {percent: 75, approval: true}]", "");
    fleet.deploy("old");
    let first = fleet.publish("first");
    fleet.annotate("approve", &first);
    fleet.await_approval(&first, 2);

    // One that renders the same changes nothing.
    let same = fleet.publish("first");
    assert_has(&world.verdict("app", &same, "RollingOut"), &[&format!("{first}: step 2")]);
    assert_eq!(fleet.images(), "3 first, 1 old");

    let second = fleet.publish("second");
    fleet.await_approval(&second, 1);
    assert_eq!(fleet.images(), "1 second, 3 old");
    fleet.deploy("old");
    assert_eq!(fleet.images(), "4 old");
    assert_eq!(fleet.audit()["second"], 1);
    until(|| world.versions(&["Secret"]).len() == 1);
}

#[test]
fn without_its_source_a_roll_out_holds_repairs_and_rolls_back() {
    let world = world!("rollout-held");
    let controller = world.controller(&[]);
    let fleet = Fleet::new(&world, 4, None);
    fleet.configure(HALF, "");
    fleet.deploy("old");
    let new = fleet.publish("new");
    fleet.await_approval(&new, 1);

    drop(controller);
    world.delete("GitRepository/app");
    world.delete("Deployment/s000");
    world.delete("Deployment/s003");
    fleet.annotate("approve", &new);
    let _controller = world.controller(&[]);
    assert_has(&world.verdict("app", &new, "ArtifactFailed"), &["stays at step 1 of 2"]);
    world.reconcile("app");
    assert_eq!(fleet.images(), "2 new, 2 old");
    fleet.annotate("abort", &new);
    fleet.await_message(&["was not found", "It was rolled back"]);
    assert_eq!(fleet.images(), "4 old");
}

#[test]
fn a_roll_out_outlives_suspension_and_its_leader_and_then_rests() {
    let world = world!("rollout-leader");
    let flags = ["--enable-leader-election", "--leader-election-retry-period=200ms"];
    let mut leader = world.controller(&flags);
    let fleet = Fleet::new(&world, 2, None);
    fleet.configure(HALF, "");
    fleet.deploy("old");
    let heir = world.controller(&flags);
    let new = fleet.publish("new");
    fleet.await_approval(&new, 1);

    fleet.configure(HALF, "suspend: true");
    fleet.annotate("approve", &new);
    world.reconcile("app");
    assert_eq!(fleet.images(), "1 new, 1 old");
    assert!(leader.terminate().success());
    fleet.configure(HALF, "interval: 200ms");
    world.ready("app", &new);

    let rests = || {
        let wait_for_reconciles = |count: usize| {
            let before = heir.reconciles("app");
            until(|| heir.reconciles("app") >= before + count);
        };
        wait_for_reconciles(2);
        let versions = || world.versions(&["Deployment", "KCLRun", "Secret", "Event"]);
        let before = versions();
        wait_for_reconciles(3);
        assert_eq!(versions(), before);
    };
    rests();
    let newer = fleet.publish("newer");
    fleet.await_approval(&newer, 1);
    rests();
    fleet.annotate("abort", &newer);
    world.verdict("app", &newer, "RolledBack");
    fleet.audit();
    rests();
}
