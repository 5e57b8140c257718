//! What an operator sees of the process.

use std::process::Command;

use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
use serde_json::{Value as Json, json};

use crate::harness::{Controller, assert_has, config_maps, program, text, until};

#[test]
fn it_reports_to_prometheus_the_kubelet_and_notification_controller() {
    let world = world!("reporting");
    let mut controller = world.controller(&[]);
    assert_has(&controller.get("--health-addr", "/healthz"), &["200 OK"]);
    assert_has(&controller.get("--health-addr", "/readyz"), &["200 OK"]);
    assert_has(&controller.get("--health-addr", "/metrics"), &["404"]);
    world.publish("app", &config_maps(&["a"]));
    world.run("app", "");
    world.ready("app", "main@sha1:1");
    let digest = world.get("KCLRun/app")["status"]["lastAttemptedRevisionDigest"].clone();
    world.refuse("app", "a = ", "CompileFailed");

    let (metrics, labels) = (
        || controller.get("--metrics-addr", "/metrics"),
        r#"kind="KCLRun",name="app",namespace="reporting""#,
    );
    until(|| {
        metrics().contains(&format!(r#"gotk_reconcile_condition{{{labels},type="Ready",status="False"}} 1"#))
    });
    assert_has(
        &metrics(),
        &[&format!("gotk_reconcile_duration_seconds_count{{{labels}}}"), r#"result="error"}"#, "# EOF"],
    );
    world.delete("KCLRun/app");
    until(|| !metrics().contains(labels));

    assert!(controller.terminate().success());
    assert_eq!(std::fs::read_dir(&world.folder).unwrap().count(), 0);
    let sent: Vec<Json> =
        world.web.requests("/events").iter().map(|it| serde_json::from_str(it).unwrap()).collect();
    let summary: Vec<_> =
        sent.iter().map(|it| format!("{} {}", text(&it["severity"]), text(&it["reason"]))).collect();
    assert_eq!(
        summary,
        ["info Progressing", "info ReconciliationSucceeded", "error CompileFailed", "info Progressing"]
    );
    let metadata = json!({"krm.kcl.dev.fluxcd/revision": "main@sha1:1", "krm.kcl.dev.fluxcd/digest": digest, "krm.kcl.dev.fluxcd/commit_status": "update"});
    assert_eq!((&sent[1]["metadata"], &sent[1]["involvedObject"]["kind"]), (&metadata, &json!("KCLRun")));
    assert_eq!(controller.logged("Applied revision")[0]["digest"], digest);
}

#[test]
fn only_the_leader_reconciles_and_another_follows_it() {
    let world = world!("leader");
    let start = |more: &[&str]| {
        world.controller(
            &[&["--enable-leader-election", "--leader-election-retry-period=200ms"], more].concat(),
        )
    };
    let leads = |controller: &Controller| !controller.logged("became the leader").is_empty();
    let mut first = start(&["--leader-election-lease-duration=1h"]);
    world.run("app", "wait: true");
    world.deploy("app", &config_maps(&["a"]));
    let mut second = start(&[]);
    assert_has(&second.get("--health-addr", "/readyz"), &["200 OK"]);
    until(|| !second.logged("waiting for the lease").is_empty());
    // It stays unhealthy, so the leader is in a wait when it is asked to stop.
    let job = "{apiVersion: batch/v1, kind: Job, metadata: {name: a}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}";
    world.publish("app", &program(&["{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}", job]));
    until(|| world.is_live("Job/a"));
    assert!(!leads(&second) && second.reconciles("app") == 0);

    // Only a lease that is given up can pass within the hour.
    assert!(first.terminate().success());
    world.deploy("app", &config_maps(&["a", "b"]));
    assert!(leads(&second) && !world.is_live("Job/a"));

    let lease = format!("Lease/{}", text(&world.get("Lease/")["items"][0]["metadata"]["name"]));
    world.patch(&lease, "spec: {holderIdentity: silent, leaseDurationSeconds: 1}");
    assert_eq!(second.ended().code(), Some(1));
    let _third = start(&[]);
    world.deploy("app", &config_maps(&["a", "b", "c"]));
    assert_eq!(world.get(&lease)["spec"]["leaseTransitions"], 2);
}

#[test]
fn a_run_moves_between_shards_with_its_label() {
    let (world, other) = (world!("shard-one"), world!("shard-two"));
    let (one, two) = (world.controller(&["--watch-all-namespaces=false"]), other.controller(&[]));
    world.run("app", "");
    world.deploy("app", &config_maps(&["a"]));
    assert_eq!(two.reconciles("app"), 0);
    let before = world.versions(&["ConfigMap"]);

    world.patch("KCLRun/app", "metadata: {labels: {test: shard-two}}");
    until(|| two.reconciles("app") > 0 && !one.get("--metrics-addr", "/metrics").contains("name=\"app\""));
    assert_eq!(world.versions(&["ConfigMap"]), before);
    let done = one.reconciles("app");
    world.deploy("app", &config_maps(&["a", "b"]));
    assert_eq!(one.reconciles("app"), done);
}

#[test]
fn it_does_not_start_without_a_sandbox_or_with_a_bad_selector() {
    let world = world!("no-start");
    let mut command = world.command(&[]);
    // The filter holds for this thread and for what it starts.
    let without_seccomp = std::thread::spawn(move || {
        let (rules, refuse) = ([(libc::SYS_seccomp, Vec::new())], SeccompAction::Errno(libc::ENOSYS as u32));
        let filter = SeccompFilter::new(
            rules.into(),
            SeccompAction::Allow,
            refuse,
            std::env::consts::ARCH.try_into().unwrap(),
        );
        seccompiler::apply_filter(&BpfProgram::try_from(filter.unwrap()).unwrap()).unwrap();
        Controller::start(command)
    });
    command = world.command(&["--watch-configs-label-selector=a==="]);
    for (mut controller, said) in [
        (without_seccomp.join().unwrap(), "without a sandbox"),
        (Controller::start(command), "not a label selector"),
    ] {
        assert_eq!(controller.ended().code(), Some(1));
        assert_has(&controller.log(), &[said]);
    }
}

#[test]
fn wrong_usage_and_a_missing_cluster_are_errors() {
    let folder = tempfile::tempdir().unwrap();
    let run = |flags: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ken-flux"));
        command.env_clear().env("KUBECONFIG", folder.path().join("config")).env("TMPDIR", folder.path());
        let output = command.args(["--metrics-addr=0", "--health-addr=0"]).args(flags).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
    };
    for wrong in [
        "--concurrent=0",
        "--requeue-dependency=5",
        "--max-memory=lots",
        "--events-addr=a",
        "--leader-election-lease-duration=5s",
        "--offline=maybe",
    ] {
        assert_eq!(run(&[wrong]).0, 2, "{wrong}");
    }
    let (code, said) =
        run(&["--log-level=info", "--enable-leader-election", "--kube-api-qps", "50", "--events-addr="]);
    assert_eq!(code, 1);
    assert_has(&said, &["cannot find a cluster", "config"]);
    std::fs::write(folder.path().join("config"), "users: hunter2").unwrap();
    let (code, said) = run(&[]);
    assert!(code == 1 && said.contains("not valid") && !said.contains("hunter2"), "{said}");
}
