//! What a run downloads, and what it does when that goes wrong.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use super::Machine;
use super::servers::{Fault, Registry, Relay, wait_for};
use crate::scratch::{KEN, Run, assert_has};

/// A machine whose `app` needs a `lib` that is too large to get past a faulty relay.
fn relayed() -> Option<(Registry, Arc<Relay>, Machine)> {
    let registry = Registry::open()?;
    let (relay, host) = Relay::start(&registry.host);
    let machine = Machine::new(&host);
    machine.disk.write("lib/padding.txt", "x".repeat(4 * Relay::PATIENCE as usize));
    machine.publish("lib", "1.0.0", "", "value = 'genuine'");
    machine.app("lib = '1.0.0'");
    Some((registry, relay, machine))
}

fn drafts(machine: &Machine) -> usize {
    let entries = std::fs::read_dir(machine.disk.path("store/.ken")).into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(".ken-scratch-")).count()
}

#[test]
fn a_second_run_makes_no_request_and_writes_no_file() {
    let Some((_registry, relay, machine)) = relayed() else { return };
    let count = relay.connections.load(SeqCst);
    assert_has(&machine.ken("app", "run --offline").error("unknown-package"), "ken is offline");
    machine.ken("app", "run --locked").error("stale-lock");
    assert_eq!(relay.connections.load(SeqCst), count);

    let first = machine.ken("app", "run");
    assert_has(&first.stderr, "downloading oci://127.0.0.1:");
    assert_eq!(first.output(), "value: genuine\n");
    assert_eq!(machine.list("store"), ["lib_1.0.0"]);

    let files =
        ["app", "app/kcl.mod", "app/kcl.mod.lock", "store", "store/.ken", "store/.ken/lib_1.0.0.index"];
    let stamp =
        |name| fs::metadata(machine.disk.path(name)).map(|it| (it.ino(), it.modified().unwrap())).unwrap();
    let before = (files.map(stamp), relay.connections.load(SeqCst));
    for args in ["run", "run --locked", "run --offline", "check -q", "mod graph"] {
        let run = machine.ken("app", args);
        assert_eq!((run.code, run.stderr.as_str()), (Some(0), ""), "{args}");
    }
    assert_eq!((files.map(stamp), relay.connections.load(SeqCst)), before);
}

#[test]
fn every_command_that_opens_a_project_downloads() {
    let Some((_registry, _, machine)) = relayed() else { return };
    let object = "o = {apiVersion = 'v1', kind = 'ConfigMap', metadata.name = lib.value}";
    machine.disk.write("app/main.k", format!("import lib\n{object}"));
    machine.disk.write("app/main_test.k", "test_name = lambda {\n    assert o.metadata.name == 'genuine'\n}");
    let commands =
        ["render --receipt ../receipt.json", "verify ../receipt.json", "check", "test", "diff . .", "report"];
    for (index, args) in commands.into_iter().enumerate() {
        machine.use_store(&format!("store{index}"));
        machine.ken("app", args).output();
        assert_eq!(machine.list(&format!("store{index}")), ["lib_1.0.0"], "{args}");
    }
    machine.use_store("last");
    let messages = machine.ken("app", "run --error-format json").stderr;
    serde_json::from_str::<serde_json::Value>(&messages).unwrap();
}

#[test]
fn a_tampered_layer_is_refused() {
    let Some((registry, _, machine)) = relayed() else { return };
    let blob = registry.blob_with("genuine");
    fs::write(&blob, fs::read_to_string(&blob).unwrap().replace("genuine", "altered")).unwrap();
    assert_has(&machine.ken("app", "run").error("checksum-mismatch"), "does not have its digest");
    assert_eq!((machine.list("store"), drafts(&machine)), (vec![], 0));
    assert_eq!(machine.list("app"), ["kcl.mod", "main.k"]);
}

#[test]
fn a_version_that_was_published_again_is_refused_by_the_lock() {
    let Some((_registry, _, machine)) = relayed() else { return };
    machine.ken("app", "run").output();
    let lock = machine.disk.read("app/kcl.mod.lock");
    machine.publish("lib", "1.0.0", "", "value = 'altered'");
    machine.use_store("other");
    for args in ["run", "mod update", "mod vendor"] {
        assert_has(&machine.ken("app", args).error("checksum-mismatch"), "kcl.mod.lock:2");
    }
    assert_eq!((machine.list("other"), machine.disk.read("app/kcl.mod.lock")), (vec![], lock.clone()));

    // A project that accepts the change shares a store with one that does not.
    machine.use_store("store");
    fs::remove_file(machine.disk.path("app/kcl.mod.lock")).unwrap();
    machine.ken("app", "mod update").output();
    assert_eq!(machine.ken("app", "run --offline").output(), "value: altered\n");
    machine.disk.write("app/kcl.mod.lock", &lock);
    assert_eq!(machine.ken("app", "run --offline").output(), "value: genuine\n");
    machine.disk.write("app/kcl.mod.lock", lock.replace("sum = \"", "sum = \"x"));
    assert_has(&machine.ken("app", "run --offline").error("unknown-package"), "does not agree with the lock");
}

#[test]
fn a_cut_connection_is_tried_again_and_leaves_nothing() {
    let Some((_registry, relay, machine)) = relayed() else { return };
    relay.set(Fault::Cut(usize::MAX));
    assert_has(&machine.ken("app", "mod update").error("cannot-download"), "broke");
    assert_has(&machine.ken("app", "run").error("unknown-package"), "warning[cannot-download]");
    assert_eq!((machine.list("store"), drafts(&machine)), (vec![], 0));
    machine.disk.write("app/alone/main.k", "a = 1");
    assert_eq!(machine.ken("app", "run alone").output(), "a: 1\n");
    relay.set(Fault::Cut(1));
    assert_eq!(machine.ken("app", "run").output(), "value: genuine\n");
    assert!(matches!(*relay.fault.lock().unwrap(), Fault::Cut(0)));
}

#[test]
fn an_interrupted_download_is_cleared_away() {
    let Some((_registry, relay, machine)) = relayed() else { return };
    relay.set(Fault::Hold);
    let mut run = machine.command(KEN, "app", "run").spawn().unwrap();
    wait_for("the download", || (relay.held.load(SeqCst) == 1).then_some(()));
    run.kill().and_then(|()| run.wait()).unwrap();
    assert_eq!((machine.list("store"), drafts(&machine)), (vec![], 1));
    relay.set(Fault::None);
    assert_eq!(machine.ken("app", "run").output(), "value: genuine\n");
    assert_eq!(drafts(&machine), 0);
}

#[test]
fn runs_at_the_same_time_share_one_copy() {
    let Some((_registry, relay, machine)) = relayed() else { return };
    relay.set(Fault::Hold);
    let runs: Vec<_> = (0..4).map(|_| machine.command(KEN, "app", "run").spawn().unwrap()).collect();
    wait_for("all downloads", || (relay.held.load(SeqCst) == 4).then_some(()));
    relay.set(Fault::None);
    for run in runs {
        assert_eq!(Run::from(run.wait_with_output().unwrap()).output(), "value: genuine\n");
    }
    assert_eq!((machine.list("store"), drafts(&machine)), (vec!["lib_1.0.0".to_owned()], 0));
    machine.ken("app", "mod update --locked --offline").output();
}

#[test]
fn two_sources_with_one_name_and_version_stay_apart() {
    let Some(registry) = Registry::open() else { return };
    let machine = Machine::new(&registry.host);
    for round in ["", "--offline"] {
        for owner in ["ours", "theirs"] {
            let address = format!("oci://{}/{owner}/lib", registry.host);
            machine.module("lib", "1.0", "", &format!("value = '{owner}'"));
            machine.ken("lib", &format!("mod push --force {address}")).output();
            machine.app(&format!("lib = {{ oci = '{address}', tag = '1.0' }}"));
            assert_eq!(machine.ken("app", &format!("run {round}")).output(), format!("value: {owner}\n"));
        }
    }
}

#[test]
fn a_mirror_is_held_to_the_lock() {
    let Some((registry, _, machine)) = relayed() else { return };
    machine.ken("app", "run").output();
    machine.set("KPM_REG", &registry.host);
    assert_eq!(machine.ken("app", "run --locked").output(), "value: genuine\n");
    machine.set("KPM_REPO", "impostor");
    machine.publish("lib", "1.0.0", "", "value = 'altered'");
    machine.ken("app", "run --locked").error("checksum-mismatch");
}

#[test]
fn a_published_package_runs_with_its_dependencies() {
    let Some((registry, _, machine)) = relayed() else { return };
    machine.disk.write("app/kcl.yaml", "kcl_cli_configs: {output: ../stolen.yaml}");
    machine.publish(
        "app",
        "0.1.0",
        "lib = '1.0.0'",
        "import lib\nvalue = lib.value + option('end', default='')",
    );
    machine.ken("app", "mod pkg --target ../here").output();
    let host = &registry.host;
    let forms = [
        format!("oci://{host}/team/app"),
        format!("oci://{host}/team/app:0.1.0 --offline"),
        format!("oci://{host}/team/app --tag 0.1.0"),
        format!("--oci https://{host}/team/app -t 0.1.0"),
        "--oci team/app".to_owned(),
        "app_0.1.0.tar".to_owned(),
    ];
    for form in forms {
        assert_eq!(
            machine.ken("here", &format!("run {form} -D end=!")).output(),
            "value: genuine!\n",
            "{form}"
        );
    }
    assert_eq!(machine.list("store/app_0.1.0"), ["kcl.mod", "kcl.yaml", "main.k"]);
    assert_has(
        &machine.ken("here", &format!("run oci://{host}/team/app:9")).error("cannot-download"),
        "0.1.0",
    );
    assert_eq!(machine.ken("here", &format!("run oci://{host}/team/app --branch main")).code, Some(2));
}

#[test]
fn a_download_cannot_name_the_users_files() {
    let Some(registry) = Registry::open() else { return };
    let machine = Machine::new(&registry.host);
    machine.disk.write("secrets/main.k", "value = 'secret'");
    let path = format!("secrets = {{ path = {:?} }}", machine.disk.path("secrets"));
    machine.publish("lib", "1.0", &path, "import secrets\nvalue = secrets.value");
    machine.app("lib = '1.0'");
    assert_has(&machine.ken("app", "run").error("unknown-package"), "leads outside");
    machine.commit("secrets");
    let git = format!("secrets = {{ git = 'file://{}' }}", machine.disk.path("secrets").display());
    machine.publish("lib", "2.0", &git, "import secrets\nvalue = secrets.value");
    machine.app("lib = '2.0'");
    machine.ken("app", "run").error("forbidden-address");
}
