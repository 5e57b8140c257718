//! From `ken init --composition` to `ken bundle`, and what helps an author on the way.

mod params;
mod testing;

use crate::scratch::{KEN, Scratch, assert_has};

const COMPOSE: &str = "compose xr.yaml composition.yaml --xrd function/api.k";

fn project() -> Scratch {
    let scratch = Scratch::new(&[]);
    scratch.ken("init --composition").output();
    scratch
}

#[track_caller]
fn edit(scratch: &Scratch, name: &str, old: &str, new: &str) {
    assert_has(&scratch.read(name), old);
    scratch.write(name, scratch.read(name).replace(old, new));
}

/// Reference KCL makes of the bundle what ken makes of `./function`, for the XR and the observed resources in these files.
#[track_caller]
pub fn assert_same_on_reference(scratch: &Scratch, xr: &str, observed: &str) {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/bundle/on_reference.py");
    if let Some(run) = scratch.python("import kcl_lib, yaml", &["-B", script, KEN, xr, observed]) {
        run.output();
    }
}

#[test]
fn a_new_project_checks_tests_and_bundles_without_a_warning() {
    let scratch = project();
    for command in ["check", "test", "bundle --strict", "bundle --check", COMPOSE] {
        let run = scratch.ken(command);
        assert!(run.code == Some(0) && !run.stderr.contains("warning["), "{command}: {run:#?}");
    }
    let xrd = scratch.read("bundle/xrd.yaml");
    for part in ["scope: Namespaced", "default: 2", "- large", "How many copies run.", "self.replicas >= 2"] {
        assert_has(&xrd, part);
    }
    let bundled = scratch.ken("compose xr.yaml bundle/composition.yaml --xrd bundle/xrd.yaml").output();
    assert_eq!(bundled, scratch.ken(COMPOSE).output());
    // The folder holds the Composition twice now.
    assert_eq!(bundled, scratch.ken("compose xr.yaml . --xrd function/api.k").output());

    scratch.write("xr.yaml", scratch.read("xr.yaml") + "  size: large\n  replicas: 1\n");
    assert_has(&scratch.ken(COMPOSE).error("failed-rule"), "a large app needs two replicas");
}

#[test]
fn check_sees_each_change_and_no_file_of_the_users_is_lost() {
    let scratch = project();
    scratch.ken("bundle --check").error("stale-file");
    for (file, old, new, stale) in [
        ("function/api.k", "<= 20", "<= 30", "xrd.yaml"),
        ("function/main.k", "128Mi", "256Mi", "composition.yaml"),
        ("composition.yaml", "step: readiness", "step: ready", "composition.yaml"),
    ] {
        scratch.ken("bundle").output();
        edit(&scratch, file, old, new);
        assert_has(&scratch.ken("bundle --check").error("stale-file"), stale);
    }
    let written = scratch.read("composition.yaml");
    scratch.ken("bundle -o .").error("file-in-the-way");
    assert!(scratch.read("composition.yaml") == written && !scratch.path("xrd.yaml").exists());
}

#[test]
fn a_check_that_is_no_rule_is_named_and_lost_settings_are_refused() {
    let scratch = project();
    edit(&scratch, "function/api.k", "1 <= replicas <= 20", "image.islower()");
    assert_has(&scratch.ken("bundle").stderr, "the XRD lacks the check `image.islower()`");
    scratch.ken("bundle --strict").error("not-exported");
    scratch.write("function/kcl.yaml", "kcl_options:\n  - {key: stage, value: prod}\n");
    assert_has(&scratch.ken("bundle").error("cannot-bundle"), "has arguments");
}

#[test]
fn a_composition_in_kcl_is_composed_compared_and_bundled() {
    let code = r#"
composition = {
    apiVersion = "apiextensions.crossplane.io/v1"
    kind = "Composition"
    metadata.name = "app"
    spec.compositeTypeRef = {apiVersion = "example.com/v1alpha1", kind = "App"}
    spec.mode = "Pipeline"
    spec.pipeline = [{
        step = "resources"
        functionRef.name = "function-kcl"
        input = {apiVersion = "krm.kcl.dev/v1alpha1", kind = "KCLInput", spec.source = "./function"}
    }]
}
"#;
    let scratch = project();
    std::fs::remove_file(scratch.path("composition.yaml")).unwrap();
    scratch.write("composition.k", code);
    assert_has(&scratch.ken("bundle -o -").output(), "kind: CompositeResourceDefinition");
    let commit =
        "git init -q && git add -A && git -c user.name=test -c user.email=test@example.com commit -qm first";
    assert!(scratch.command("sh", "").args(["-c", commit]).status().unwrap().success());
    let diff = "diff --base HEAD composition.k --xr xr.yaml --xrd function/api.k";
    scratch.ken(diff).output();

    // Each side has its own program and its own defaults.
    edit(&scratch, "function/api.k", "replicas: int = 2", "replicas: int = 3");
    edit(&scratch, "function/main.k", "128Mi", "256Mi");
    let run = scratch.ken(diff);
    assert_eq!(run.code, Some(1), "{}", run.stderr);
    for part in ["- 2", "+ 3", "256Mi", "function/main.k:"] {
        assert_has(&run.stdout, part);
    }
    assert_has(
        &scratch.ken("compose xr.yaml function/main.k").error("not-a-composition"),
        "a step's program",
    );
}
