//! A real API server as the old side: through `--live`, and as `kubectl get` prints it.

mod applied;
mod owners;
mod refusals;

use std::fs;

use serde_json::Value as Json;

use crate::apiserver::ApiServer;
use crate::scratch::{Run, Scratch};

/// A server, and the folder in which kubectl and ken run.
struct Cluster<'a> {
    scratch: &'a Scratch,
    server: ApiServer<'a>,
}

impl Cluster<'_> {
    /// Runs `test` on a new server, unless a tool is missing.
    fn run(test: impl FnOnce(&Cluster)) {
        let scratch = Scratch::new(&[]);
        if let Some(server) = ApiServer::start(&scratch) {
            test(&Cluster { scratch: &scratch, server });
        }
    }

    #[track_caller]
    fn kubectl(&self, args: &str) -> String {
        self.server.kubectl(args).output()
    }

    /// `flags` are those of `kubectl apply`.
    #[track_caller]
    fn apply(&self, flags: &str, manifests: &str) {
        self.scratch.write("applied.yaml", manifests);
        self.kubectl(format!("apply -f applied.yaml {flags}").trim_end());
    }

    /// Runs `ken diff --live` with `args`, and checks that it leaves no file behind.
    fn live(&self, args: &str) -> Run {
        fs::create_dir_all(self.scratch.path("tmp")).unwrap();
        let mut command = self.scratch.command(crate::scratch::KEN, "");
        command.env("TMPDIR", self.scratch.path("tmp")).env("KUBECONFIG", "server/kubeconfig");
        let run = command.args(["diff", "--live"]).args(shlex::split(args).unwrap()).output().unwrap().into();
        assert_eq!(fs::read_dir(self.scratch.path("tmp")).unwrap().count(), 0);
        run
    }

    /// The same for some YAML, which is in new.yaml.
    fn live_of(&self, manifests: &str, flags: &str) -> Run {
        self.scratch.write("new.yaml", manifests);
        self.live(&format!("new.yaml {flags}"))
    }

    /// The [`changes`] from the cluster to some YAML.
    #[track_caller]
    fn changes_to(&self, manifests: &str, flags: &str) -> Vec<String> {
        changes(self.live_of(manifests, &format!("--format json {flags}")))
    }

    /// The resourceVersions of the objects that the tests use, which any write would change.
    fn versions(&self) -> String {
        let kinds = "namespaces,crds,configmaps,secrets,services,deployments,jobs,roles,rolebindings";
        self.kubectl(&format!("get {kinds} -A -o jsonpath={{.items[*].metadata.resourceVersion}}"))
    }
}

/// Each created or deleted object of a diff in JSON, and each field of the others, as in `web: -spec.paused`.
#[track_caller]
fn changes(run: Run) -> Vec<String> {
    let diff: Json = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"));
    let mut told = Vec::new();
    for object in diff["objects"].as_array().unwrap() {
        let [name, action] = ["name", "action"].map(|key| object[key].as_str().unwrap());
        if action != "update" {
            told.push(format!("{action} {name}"));
            continue;
        }
        for change in object["changes"].as_array().unwrap() {
            let sign = match (change.get("old"), change.get("value")) {
                (Some(_), None) => "-",
                (None, _) => "+",
                _ => "",
            };
            told.push(format!("{name}: {sign}{}", change["field"].as_str().unwrap()));
        }
    }
    told.sort();
    told
}

/// A Deployment with more in its `spec`, and in its one container.
fn deployment(name: &str, spec: &str, container: &str) -> String {
    format!(
        "apiVersion: apps/v1
kind: Deployment
metadata: {{name: {name}}}
spec:
  selector: {{matchLabels: {{app: web}}}}
  template:
    metadata: {{labels: {{app: web}}}}
    spec: {{containers: [{{name: web, image: 'web:v1', {container}}}]}}
  {spec}
---
"
    )
}

fn config_map(metadata: &str, data: &str) -> String {
    format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{{metadata}}}, data: {{{data}}}}}\n---\n")
}

#[test]
fn the_flags_of_a_cluster_need_live_and_kubectl() {
    let scratch = Scratch::new(&[("new.yaml", &config_map("name: a", ""))]);
    for flags in [
        "--namespace a new.yaml",
        "--live --base HEAD",
        "--live --owner a/b/c",
        "--live --context a --context b",
    ] {
        let run = scratch.ken(&format!("diff new.yaml {flags}"));
        assert!(run.code == Some(2) && !run.stderr.contains("kubectl"), "{flags}: {run:?}");
    }
    let mut command = scratch.command(crate::scratch::KEN, "");
    let run = Run::from(command.env("PATH", "").args(["diff", "--live", "new.yaml"]).output().unwrap());
    assert!(run.code == Some(2) && run.stderr.contains("cannot run kubectl"), "{run:?}");
}
