//! Holds `recreate` against a real API server: ken must say it of just the updates that the server refuses.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value as Json;

use crate::scratch::{Run, Scratch};

const UPDATES: &str = include_str!("updates.txt");
const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/apiserver");

struct Started(PathBuf);

impl Drop for Started {
    fn drop(&mut self) {
        Command::new(SCRIPT).arg("stop").arg(&self.0).status().ok();
    }
}

/// The old objects, the new ones, and the line of each update.
fn updates() -> (String, String, Vec<&'static str>) {
    let (mut old, mut new, mut lines, mut template) = (String::new(), String::new(), Vec::new(), "");
    for line in UPDATES.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let Some((before, after)) = line.split_once("=>") else {
            template = line;
            continue;
        };
        let [api_version, kind, fields] = template.splitn(3, ' ').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        for (stream, part) in [(&mut old, before), (&mut new, after)] {
            let fields = fields.replace("@@", part.trim());
            let name = format!("update-{}", lines.len());
            *stream += &format!("---\napiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: {name}}}\n");
            *stream += &format!("<<: {{{fields}}}\n").replace("POD", "containers: [{name: a, image: a}]");
        }
        lines.push(line);
    }
    (old, new, lines)
}

#[test]
fn a_recreate_is_what_the_server_refuses_to_update() {
    let is_installed =
        |tool: &&str| env::split_paths(&env::var_os("PATH").unwrap()).any(|it| it.join(tool).exists());
    if !["kubectl", "kube-apiserver", "etcd"].iter().all(is_installed) {
        assert!(env::var_os("CI").is_none(), "kubectl, kube-apiserver and etcd must be on PATH");
        let warning =
            b"\nSKIPPED: checking immutable fields needs kubectl, kube-apiserver and etcd on PATH\n";
        return std::io::Write::write_all(&mut std::io::stderr(), warning).unwrap();
    }
    let (old, new, lines) = updates();
    let scratch = Scratch::new(&[("old.yaml", &old), ("new.yaml", &new)]);
    let shared = env::var_os("KEN_APISERVER").map(PathBuf::from);
    let started = shared.is_none().then(|| Started(scratch.path("server")));
    if let Some(Started(home)) = &started {
        assert!(Command::new(SCRIPT).arg("start").arg(home).status().unwrap().success());
    }
    let config = shared.unwrap_or_else(|| scratch.path("server")).join("kubeconfig");
    let kubectl = |args: &str| {
        let mut command = scratch.command("kubectl", "");
        Run::from(command.arg("--kubeconfig").arg(&config).args(args.split(' ')).output().unwrap())
    };
    let created = kubectl("apply --server-side -f old.yaml");
    let updated = kubectl("apply --server-side --dry-run=server -o name -f new.yaml");
    kubectl("delete --wait=false -f old.yaml");
    created.output();
    // Otherwise a refusal could come of a faulty case.
    scratch.ken("vet --kube-version 1.34 new.yaml").output();

    let diff: Json =
        serde_json::from_str(&scratch.ken("diff --kube-version 1.34 old.yaml new.yaml --format json").stdout)
            .unwrap();
    let objects = diff["objects"].as_array().unwrap();
    let disagrees = |(number, _): &(usize, &&str)| {
        let object = objects.iter().find(|it| it["name"] == format!("update-{number}"));
        let recreates = object.is_some_and(|it| it["consequences"][0]["effect"] == "recreate");
        recreates == updated.stdout.contains(&format!("/update-{number}\n"))
    };
    let wrong: Vec<_> = lines.iter().enumerate().filter(disagrees).collect();
    assert!(wrong.is_empty(), "{wrong:#?}\n{}", updated.stderr);
}
