//! What a write may replace, and what it leaves behind.

use std::fs;

use crate::diff::base::commit;
use crate::scratch::{KEN, Scratch, assert_has};

const MAIN: &str =
    "import file\nspace = {apiVersion = 'v1', kind = 'Namespace', metadata.name = file.read('name.txt')}";

fn project() -> Scratch {
    Scratch::new(&[
        ("main.k", MAIN),
        ("main_test.k", "test_a = lambda {\n    assert space\n}"),
        ("name.txt", "shop"),
        ("kcl.mod", "[package]\nname = 'app'"),
        ("old.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: old}}"),
    ])
}

#[test]
fn no_output_replaces_an_input() {
    let scratch = project();
    std::os::unix::fs::symlink("main.k", scratch.path("link")).unwrap();
    scratch.write("settings.yaml", "kcl_cli_configs: {output: settings.yaml}");
    let contents = || {
        ["main.k", "main_test.k", "name.txt", "kcl.mod", "old.yaml", "settings.yaml"]
            .map(|name| scratch.read(name))
    };
    let before = contents();
    for command in [
        "run -o main.k",
        "render -o link",
        "render --sandbox -o name.txt",
        "render --receipt kcl.mod",
        "render -Y settings.yaml",
        "diff old.yaml . -o old.yaml",
        "test --junit main_test.k",
    ] {
        assert_has(&scratch.ken(command).stderr, "it is an input of this run");
    }
    assert_eq!(contents(), before);
    scratch.ken("render -o old.yaml").output();
}

#[test]
fn the_output_and_the_receipt_are_written_together_or_not_at_all() {
    let scratch = project();
    scratch.write("kept", "earlier");
    for flags in ["-o missing/out.yaml --receipt kept", "-o kept --receipt missing/receipt.json"] {
        scratch.ken(&format!("render {flags}")).error("cannot-write");
        assert_eq!(scratch.read("kept"), "earlier");
    }
    assert!(!scratch.path(".ken-kept.draft").exists());
}

#[test]
fn the_next_run_removes_what_a_killed_one_left() {
    let scratch = project();
    commit(&scratch, "");
    scratch.write(".ken-out.txt.draft", "half");
    scratch.write("tmp/.ken-scratch-killed/tree/main.k", MAIN);
    let mut command = scratch.command(KEN, "");
    command.env("TMPDIR", scratch.path("tmp")).args(["diff", "--base", "HEAD", "-o", "out.txt"]);
    assert!(command.status().unwrap().success());
    assert!(!scratch.path(".ken-out.txt.draft").exists());
    assert_eq!(fs::read_dir(scratch.path("tmp")).unwrap().count(), 0);
}

#[test]
fn imports_into_one_folder_at_one_time_lose_nothing() {
    let scratch = Scratch::new(&[]);
    let names = ["ant", "bee", "cat", "dog", "eel", "fox"];
    for name in names {
        let crd = format!(
            "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: {name}s.a.io}}, \
             spec: {{group: a.io, scope: Cluster, names: {{kind: K{name}, plural: {name}s}}, \
             versions: [{{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: {{type: object}}}}}}]}}}}"
        );
        scratch.write(&format!("{name}.yaml"), crd);
    }
    let imports = names.map(|name| {
        scratch.command(KEN, "").args(["import", "-q", &format!("{name}.yaml")]).spawn().unwrap()
    });
    for mut import in imports {
        assert!(import.wait().unwrap().success());
    }
    for name in names {
        scratch.ken(&format!("import {name}.yaml --check")).output();
    }
}
