//! The hosts in the `ken` binary.

use std::fs;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use serde_json::json;
use tempfile::TempDir;

use super::Answer;
use crate::harness::documents;

/// Each host's name and arguments, and whether it prints the objects.
const HOSTS: [(&str, &str, bool); 10] = [
    ("render", "render main.k", true),
    ("sandbox", "render main.k --sandbox", true),
    ("argocd", "argocd main.k --sandbox --allow-unknown-kinds", true),
    ("krm", "krm main.k --validate", true),
    ("krm-unvalidated", "krm main.k", true),
    ("compose", "compose xr.yaml composition.yaml", true),
    ("diff", "diff nothing.k main.k", false),
    ("report", "report main.k", false),
    ("test", "test", false),
    ("vet", "vet plain.json", false),
];

/// What each host says of `program`, with `flags` after its own.
pub fn answers(ken: &Path, program: &str, flags: &[&str]) -> Vec<(&'static str, Answer)> {
    let folder = project(program);
    let run = |arguments: &str, flags: &[&str]| -> Output {
        let mut command = Command::new(ken);
        command.current_dir(folder.path()).env_clear().env("HOME", folder.path()).env("KEN_OFFLINE", "1");
        command.args(arguments.split(' ')).args(flags).stdin(Stdio::null()).output().unwrap()
    };
    write_plain_objects(folder.path(), &String::from_utf8(run("run main.k", &[]).stdout).unwrap());

    let answer = |(host, arguments, prints_objects): (&'static str, &str, bool)| {
        let output = run(arguments, flags);
        let stdout = String::from_utf8(output.stdout).unwrap();
        let mut messages = String::from_utf8(output.stderr).unwrap();
        if host == "test" {
            messages += &stdout;
        }
        // The exit code 1 of `ken diff` says that the sides differ.
        let success = if host == "diff" { 1 } else { 0 };
        let is_refused = output.status.code() != Some(success);
        (host, Answer { is_refused, messages, output: prints_objects.then_some(stdout) })
    };
    HOSTS.map(answer).into()
}

/// The program in each form that a host reads.
fn project(program: &str) -> TempDir {
    let xr = json!({"apiVersion": "example.com/v1", "kind": "XApp", "metadata": {"name": "app", "namespace": "hosts"}});
    let input =
        json!({"apiVersion": "krm.kcl.dev/v1alpha1", "kind": "KCLInput", "spec": {"source": program}});
    let composition = json!({
        "apiVersion": "apiextensions.crossplane.io/v1",
        "kind": "Composition",
        "metadata": {"name": "app"},
        "spec": {
            "compositeTypeRef": {"apiVersion": "example.com/v1", "kind": "XApp"},
            "mode": "Pipeline",
            "pipeline": [{"step": "all", "functionRef": {"name": "function-kcl"}, "input": input}],
        },
    });
    let folder = TempDir::new().unwrap();
    for (name, content) in [
        ("main.k", program),
        ("nothing.k", "items = []"),
        ("ken-test.yaml", "cases: [{name: main, command: render main.k, golden: false}]"),
        ("xr.yaml", &xr.to_string()),
        ("composition.yaml", &composition.to_string()),
    ] {
        fs::write(folder.path().join(name), content).unwrap();
    }
    folder
}

/// `ken vet` reads no program. It gets the objects that `ken run`, which has no gate, has `printed`.
fn write_plain_objects(folder: &Path, printed: &str) {
    let mut objects = Vec::new();
    for document in documents(printed) {
        match document["items"].as_array() {
            Some(items) => objects.extend(items.iter().filter(|item| item.is_object()).cloned()),
            None => objects.push(document),
        }
    }
    let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
    fs::write(folder.join("plain.json"), format!("{list:#}")).unwrap();
}
