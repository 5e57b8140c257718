//! Each bad revision must leave the cluster as it was, and other runs unharmed.

use serde_json::json;

use crate::applying::widgets;
use crate::harness::{World, assert_has, condition, config_maps, program, tarball, until, yaml};

const RUNAWAY: &str = "n = len([1 for a in range(100000) for b in range(100000) if a + b < 0])\n";

/// Starts with a run that holds `a`, `b` and `c`, and checks after `mishaps` that it still does. The run `witness`
/// is there all along.
fn survives(world: &World, mishaps: impl FnOnce()) {
    world.run("app", "");
    world.deploy("app", &config_maps(&["a", "b", "c"]));
    world.reconcile("app");
    let (before, applied) =
        (world.versions(&["ConfigMap"]), world.get("KCLRun/app")["status"]["lastAppliedRevision"].clone());
    world.run("witness", "");
    world.deploy("witness", &program(&["{apiVersion: v1, kind: Secret, metadata: {name: witness}}"]));
    let unharmed = world.get("Secret/witness");
    mishaps();
    assert_is_served(world, "witness");
    assert_eq!(world.get("Secret/witness"), unharmed);
    assert_eq!(world.versions(&["ConfigMap"]), before);
    assert_eq!(world.inventory("app"), ["a", "b", "c"]);
    assert_eq!(world.get("KCLRun/app")["status"]["lastAppliedRevision"], applied);
    world.deploy("app", &config_maps(&["a", "b"]));
    assert_eq!(world.config_maps(), ["a", "b"]);
}

fn assert_is_served(world: &World, run: &str) {
    assert_eq!(condition(&world.reconcile(run), "Ready")["status"], "True");
}

#[test]
fn a_broken_revision_is_reported_with_its_file_and_line() {
    let world = world!("broken");
    let _controller = world.controller(&[]);
    world.server.install_crd(&yaml(&widgets("broken.test", &["v1"])));
    let fine = config_maps(&["a", "b", "new"]);
    let with = |object: &str| format!("{fine} + [\n{{\n{object}\n}}]");
    survives(&world, || {
        for (code, parts) in [
            (format!("{fine}\nb = = 1"), ["main.k:2:", "error["]),
            (format!("{fine}\n\nassert False, 'not today'"), ["main.k:3:", "not today"]),
            (
                with("apiVersion = 'v1', kind = 'Service', metadata.name = 'a', spec.prots = []"),
                ["main.k:3:", "did you mean `ports`"],
            ),
            (
                with("apiVersion = 'broken.test/v1', kind = 'Widget', metadata.name = 'a'\nspec.size = 10"),
                ["main.k:4:", "spec.size"],
            ),
            (
                with("apiVersion = 'absent.test/v1', kind = 'Widget', metadata.name = 'a'"),
                ["main.k:3:", "install its CRD"],
            ),
            (
                with("apiVersion = 'v1', kind = 'ConfigMap', metadata.generateName = 'a'"),
                ["ConfigMap", "generateName"],
            ),
            (
                with("apiVersion = 'v1', kind = 'ConfigMap', metadata = {name = 'a', namespace = 'broken'}"),
                ["ConfigMap/broken/a", "twice"],
            ),
            (format!("import file\n{fine}\na = file.read('../lock')"), ["main.k:3:", "outside"]),
        ] {
            let message = world.refuse("app", &code, "CompileFailed");
            assert_has(&message, &parts);
            world.await_event(&format!("Warning CompileFailed {message}"));
        }
        let run = world.get("KCLRun/app");
        assert_eq!(condition(&run, "Reconciling")["reason"], "ProgressingWithRetry");
        assert!(run["status"]["lastAttemptedRevisionDigest"].is_null());
    });
}

#[test]
fn a_changed_crd_is_what_the_next_render_is_held_to() {
    let world = world!("changed-crd");
    let _controller = world.controller(&[]);
    let crd = widgets("changed.test", &["v1"]);
    world.server.install_crd(&yaml(&crd));
    world.run("app", "");
    let code =
        program(&["{apiVersion: changed.test/v1, kind: Widget, metadata: {name: a}, spec: {size: 10}}"]);
    world.refuse("app", &code, "CompileFailed");
    world.server.install_crd(&yaml(&crd.replace("maximum: 9", "maximum: 99")));
    until(|| condition(&world.reconcile("app"), "Ready")["status"] == "True");
}

#[test]
fn a_bad_artifact_is_never_rendered() {
    let world = world!("artifacts");
    let _controller = world.controller(&["--max-artifact-size=64Ki", "--http-retry=0"]);
    let code = config_maps(&["x", "y", "z"]);
    let good = tarball(&[("main.k", &code)]);
    let outside = world.folder.path().join("escaped");
    survives(&world, || {
        let refused = |archive: &[u8], digest: &str, code| {
            world.verdict(
                "app",
                &world.announce("GitRepository/app", archive, digest, code),
                "ArtifactFailed",
            )
        };
        assert_has(&refused(&good, &ken::digest("other"), 200), &["its digest is", &ken::digest(&good)]);
        assert_has(&refused(&good, "md5:00", 200), &["none of sha256"]);
        assert_has(&refused(&good, &ken::digest(&good), 404), &["not there yet"]);
        assert_has(&refused(&good, &ken::digest(&good), 503), &["503"]);
        for (archive, part) in [
            (tarball(&[("main.k", &code), ("../../escaped", "")]), "../../escaped"),
            (tarball(&[("main.k", &code), (outside.to_str().unwrap(), "")]), "escaped"),
            (tarball(&[("main.k", &code), ("bomb", &"0".repeat(1 << 20))]), "cannot unpack"),
            (good[..good.len() / 2].to_vec(), "cannot unpack"),
            (vec![0; 1 << 17], "--max-artifact-size"),
        ] {
            assert_has(&refused(&archive, &ken::digest(&archive), 200), &[part]);
        }
    });
    assert!(!outside.exists());
}

#[test]
fn a_download_is_tried_again_at_the_host_that_the_environment_names() {
    let world = world!("retry");
    let mut command = world.command(&[]);
    let moved = crate::harness::Web::start();
    command.env("SOURCE_CONTROLLER_LOCALHOST", &moved.host);
    let _controller = crate::harness::Controller::start(command);
    moved.serve("/main@sha1:1", 503, b"");
    let revision = world.publish("app", &config_maps(&["a"]));
    world.run("app", "");
    until(|| !moved.requests("/main@sha1:1").is_empty());
    moved.serve("/main@sha1:1", 200, &tarball(&[("main.k", &config_maps(&["a"]))]));
    world.ready("app", &revision);
    assert!(world.web.requests("/main@sha1:1").is_empty());
    assert!(!world.get("Event/").to_string().contains("Warning"));
}

#[test]
fn a_runaway_program_is_stopped() {
    let world = world!("runaway");
    let _controller = world.controller(&["--max-steps=2M", "--max-memory=8Mi"]);
    survives(&world, || {
        assert_has(&world.refuse("app", RUNAWAY, "CompileFailed"), &["step", "main.k:1:"]);
        assert_has(
            &world.refuse("app", "a = ['x' * 1000000 + str(i) for i in range(20)]", "CompileFailed"),
            &["memory"],
        );
        assert_has(
            &world.refuse("app", "f = lambda n { f(n + 1) }\na = f(0)", "CompileFailed"),
            &["main.k:1:"],
        );
        let revision = "{apiVersion = 'apps/v1', kind = 'ControllerRevision', metadata.name = 'r${i}', revision = 1, data.a = _list}";
        let wide = format!("_list = [{{a = 0}}] * 1000\nitems = [{revision} for i in range(20)]");
        assert_has(&world.refuse("app", &wide, "CompileFailed"), &["--max-memory"]);
    });
}

#[test]
fn a_slow_program_is_stopped_by_the_clock() {
    let world = world!("slow");
    let _controller = world.controller(&["--max-steps=1T", "--max-render-time=5s"]);
    survives(&world, || assert_has(&world.refuse("app", RUNAWAY, "CompileFailed"), &["5"]));
}

#[test]
fn a_worker_that_dies_fails_one_reconcile() {
    let world = world!("dead-worker");
    let controller = world.controller(&[
        "--max-steps=1T",
        "--max-render-time=1h",
        "--min-retry-delay=1h",
        "--max-retry-delay=1h",
    ]);
    survives(&world, || {
        let revision = world.publish("app", RUNAWAY);
        world.await_run("app", |run| run["status"]["lastAttemptedRevision"] == json!(revision));
        assert_is_served(&world, "witness");
        controller.kill_worker();
        assert_has(&world.verdict("app", &revision, "CompileFailed"), &["worker"]);
    });
}
