//! A project stays in its git checkout, whatever the command.

use std::os::unix::fs::symlink;

use crate::diff::base::commit;
use crate::scratch::{Run, Scratch, assert_has};

const SPACE: &str = "items = [{apiVersion = 'v1', kind = 'Namespace', metadata.name = 'NAME'}]";
const PLAIN: &str = "{apiVersion: v1, kind: Namespace, metadata: {name: hidden-value}}";

/// A checkout, and a folder beside it whose content must not show.
fn machine() -> Scratch {
    let scratch = Scratch::new(&[
        ("repo/app/main.k", &SPACE.replace("NAME", "inside")),
        ("repo/app/main_test.k", "test_a = lambda {\n    assert items\n}"),
        ("repo/lib/main.k", "a = 1"),
        ("private/main.k", &SPACE.replace("NAME", "hidden-value")),
        ("private/plain.yaml", PLAIN),
        ("private/values.yaml", "kcl_options: [{key: name, value: hidden-value}]"),
    ]);
    commit(&scratch, "repo");
    scratch
}

#[track_caller]
fn assert_refused(run: Run, place: &str) {
    let told = run.stdout + &run.stderr;
    assert_ne!(run.code, Some(0), "{told}");
    for part in ["error[outside-project]", place, "--within"] {
        assert_has(&told, part);
    }
    assert!(!told.contains("hidden-value"), "{told}");
}

#[test]
fn no_command_takes_a_dependency_from_outside() {
    let scratch = machine();
    symlink("../private", scratch.path("repo/link")).unwrap();
    let on_disk = format!("git = 'file://{}'", scratch.path("private").display());
    for origin in ["path = '../link'", "path = '../.git'", &on_disk, "path = '../../private'"] {
        scratch.write("repo/app/kcl.mod", format!("[dependencies]\nlib = {{{origin}}}"));
        assert_refused(scratch.ken_in("repo/app", "run"), "kcl.mod:2");
    }
    let explain = "explain --object Namespace/inside --field kind";
    for command in ["render", "check", "diff . .", "report", explain, "test", "krm .", "mod graph"] {
        assert_refused(scratch.ken_in("repo/app", command), "kcl.mod:2");
        scratch.ken_in("repo/app", &format!("{command} --within ../../private")).output();
    }
    scratch.ken_in("repo/app", "render -E lib=../../private").output();
    std::fs::remove_dir_all(scratch.path("repo/.git")).unwrap();
    scratch.ken_in("repo/app", "render").output();
    assert_refused(scratch.ken_in("repo/app", "render --within .."), "kcl.mod:2");
}

#[test]
fn fmt_follows_no_link_out_of_the_checkout() {
    let scratch = machine();
    scratch.write("private/main.k", "name='hidden-value'");
    symlink("../../private/main.k", scratch.path("repo/lib/linked.k")).unwrap();
    for command in ["fmt --check ./...", "fmt lib", "fmt lib/linked.k"] {
        assert_refused(scratch.ken_in("repo", command), "lib/linked.k");
    }
    assert_eq!(scratch.read("private/main.k"), "name='hidden-value'");
    scratch.ken_in("repo", "fmt lib --within ../private").output();
    assert_eq!(scratch.read("private/main.k"), "name = 'hidden-value'\n");
}

#[test]
fn settings_name_nothing_outside_but_the_command_line_does() {
    let scratch = machine();
    symlink("../../private/new.yaml", scratch.path("repo/app/out.yaml")).unwrap();
    for setting in [
        "files: [../../private/main.k]",
        "files: ['${KCL_MOD}/../../private/*.k']",
        "package_maps: {lib: ../../private}",
        "output: ../../private/new.yaml",
        "output: out.yaml",
        "output: ../.git/config",
    ] {
        scratch.write("repo/app/kcl.yaml", format!("kcl_cli_configs:\n  {setting}"));
        assert_refused(scratch.ken("render repo/app"), "kcl.yaml:2");
    }
    scratch.write("repo/app/kcl.yaml", "");
    assert_refused(scratch.ken_in("repo/app", "render -o out.yaml"), "out.yaml");
    assert!(!scratch.path("private/new.yaml").exists());

    scratch
        .ken_in("repo/app", "render ../../private -Y ../../private/values.yaml -o ../../new.yaml")
        .output();
    assert_has(&scratch.read("new.yaml"), "hidden-value");
}

#[test]
fn a_link_leads_out_of_neither_side_of_a_diff() {
    let scratch = machine();
    scratch.write("repo/yaml/own.yaml", PLAIN.replace("hidden-value", "own"));
    symlink("../../private/plain.yaml", scratch.path("repo/yaml/more.yaml")).unwrap();
    scratch.write("repo/app/kcl.mod", "[profile]\nentries = ['../../private/main.k']");
    assert_refused(scratch.ken_in("repo", "diff --base HEAD yaml"), "more.yaml");

    commit(&scratch, "repo");
    scratch.write("repo/app/kcl.mod", "");
    std::fs::remove_file(scratch.path("repo/yaml/more.yaml")).unwrap();
    assert_refused(scratch.ken_in("repo", "diff --base HEAD app"), "kcl.mod:2");
    assert_refused(scratch.ken_in("repo", "diff --base HEAD yaml"), "more.yaml");
    assert_has(&scratch.ken_in("repo", "diff --base HEAD app --within ..").stdout, "hidden-value");
}

#[test]
fn a_case_and_its_golden_file_stay_inside() {
    let scratch = machine();
    for command in [
        "run ../../private",
        "render -Y ../../private/values.yaml",
        "render -E lib=../../private",
        "render --crd ../../private",
        "compose ../../private/plain.yaml composition.yaml",
    ] {
        scratch.write("repo/app/ken-test.yaml", format!("cases:\n- {{name: a, command: {command}}}"));
        assert_refused(scratch.ken_in("repo/app", "test"), "ken-test.yaml:2");
    }
    scratch.write("repo/app/ken-test.yaml", "cases: [{name: a, command: render, golden: kept.yaml}]");
    symlink("../../private/plain.yaml", scratch.path("repo/app/kept.yaml")).unwrap();
    assert_refused(scratch.ken_in("repo/app", "test"), "kept.yaml");
}

#[test]
fn a_kclrun_and_a_composition_step_stay_inside() {
    let scratch = machine();
    scratch.write("repo/xr.yaml", "{apiVersion: example.com/v1, kind: XApp, metadata: {name: a}}");
    for spec in [
        "source: ../private/main.k",
        "source: ./app/main.k, config: {settings: [../private/values.yaml]}",
        "source: ./app/main.k, dependencies: \"lib = {path = '../private'}\"",
    ] {
        let program =
            |kind: &str| format!("{{apiVersion: krm.kcl.dev/v1alpha1, kind: {kind},\n  spec: {{{spec}}}}}");
        scratch.write("repo/run.yaml", program("KCLRun"));
        assert_refused(scratch.ken_in("repo", "krm run.yaml"), "run.yaml:2");
        scratch.ken_in("repo", "krm run.yaml --within ..").output();

        let composition = format!(
            "{{apiVersion: apiextensions.crossplane.io/v1, kind: Composition, metadata: {{name: a}}, spec: {{\
             compositeTypeRef: {{apiVersion: example.com/v1, kind: XApp}}, mode: Pipeline, \
             pipeline: [{{step: a, functionRef: {{name: function-kcl}}, input: {}}}]}}}}",
            program("KCLInput")
        );
        scratch.write("repo/composition.yaml", composition);
        assert_refused(scratch.ken_in("repo", "compose xr.yaml composition.yaml"), "composition.yaml:2");
    }
}

#[test]
fn a_receipt_and_an_import_stay_inside() {
    let scratch = machine();
    scratch.ken_in("repo/app", "render -Y ../../private/values.yaml --receipt receipt.json").output();
    assert_refused(scratch.ken_in("repo/app", "verify receipt.json"), "receipt.json:");
    scratch.ken_in("repo/app", "verify receipt.json --within ../../private").output();

    scratch.write("repo/data.json", "{\"a\": 1}");
    symlink("../private/data.k", scratch.path("repo/data.k")).unwrap();
    assert_refused(scratch.ken_in("repo", "import data.json"), "data.k");
    assert!(!scratch.path("private/data.k").exists());
}
