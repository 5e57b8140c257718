//! Whole repositories: targets, Kustomizations, Flux objects and charts, with the real tools.

mod config;
mod flux;
mod kustomize;
mod left_out;
mod output_dir;
mod targets;
mod unseen;
mod variables;

use serde_json::Value as Json;

use crate::apiserver::are_installed;
use crate::diff::base::commit;
use crate::scratch::{Run, Scratch};

/// A git checkout whose one commit has these files.
fn checkout(files: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::new(files);
    commit(&scratch, "");
    scratch
}

/// The same for a test that needs the real tools. None if one is missing.
fn checkout_with_tools(files: &[(&str, &str)]) -> Option<Scratch> {
    are_installed(&["kustomize", "flux", "helm"]).then(|| checkout(files))
}

fn config_map(name: &str, data: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata: {data}\n")
}

/// A program that gives one ConfigMap.
fn program(name: &str, data: &str) -> String {
    format!("items = [{{apiVersion = 'v1', kind = 'ConfigMap', metadata.name = '{name}', data = {data}}}]\n")
}

/// A Flux Kustomization of this repository. `more` is the rest of its spec, as lines.
fn flux_kustomization(name: &str, path: &str, more: &str) -> String {
    let more: String = more.lines().map(|line| format!("  {line}\n")).collect();
    format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n\
         metadata: {{name: {name}, namespace: flux-system}}\n\
         spec:\n  interval: 10m\n  prune: true\n  path: {path}\n  \
         sourceRef: {{kind: GitRepository, name: flux-system}}\n{more}"
    )
}

const DEPLOYMENT: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: web:1
";

/// An encrypted Secret `name` with one key. Only its shape is that of SOPS.
fn encrypted_secret(name: &str, key: &str, data: &str) -> String {
    let value = format!("ENC[AES256_GCM,data:{data},iv:aXY=,tag:dGFn,type:str]");
    format!(
        "apiVersion: v1\nkind: Secret\nmetadata: {{name: {name}, namespace: flux-system}}\n\
         stringData:\n  {key}: {value}\nsops:\n  mac: {value}\n  version: 3.9.0\n"
    )
}

#[track_caller]
fn edit(scratch: &Scratch, file: &str, old: &str, new: &str) {
    let text = scratch.read(file);
    assert!(text.contains(old), "{file} has no `{old}`");
    scratch.write(file, text.replace(old, new));
}

/// The JSON of `ken diff --base HEAD`.
struct Review {
    code: i32,
    json: Json,
    stderr: String,
}

#[track_caller]
fn review(scratch: &Scratch, args: &str) -> Review {
    let Run { code, stdout, stderr } =
        scratch.ken(&format!("diff --base HEAD --format json --allow-unknown-kinds {args}"));
    let json = serde_json::from_str(&stdout).unwrap_or_else(|_| panic!("no diff, but:\n{stderr}"));
    Review { code: code.unwrap(), json, stderr }
}

impl Review {
    fn objects(&self) -> &[Json] {
        self.json["objects"].as_array().unwrap()
    }

    /// Each as `update ConfigMap shop/settings in north`.
    fn changes(&self) -> Vec<String> {
        let line = |object: &Json| {
            let text = |key: &str| object[key].as_str();
            let namespace = text("namespace").map(|name| format!("{name}/")).unwrap_or_default();
            let target = text("target").map(|name| format!(" in {name}")).unwrap_or_default();
            let [action, kind, name] = ["action", "kind", "name"].map(|key| text(key).unwrap());
            format!("{action} {kind} {namespace}{name}{target}")
        };
        self.objects().iter().map(line).collect()
    }

    fn unseen(&self) -> Vec<&str> {
        let unseen = self.json["unseen"].as_array().into_iter().flatten();
        unseen.map(|unseen| unseen["subject"].as_str().unwrap()).collect()
    }

    /// Where the changed `field` was set, as `FILE:LINE`.
    #[track_caller]
    fn source_of(&self, field: &str) -> String {
        let mut changes = self.objects().iter().flat_map(|object| object["changes"].as_array().unwrap());
        let change = changes.find(|change| change["field"] == field);
        let source = &change.unwrap_or_else(|| panic!("{field} has not changed: {}", self.json))["source"];
        format!("{}:{}", source["file"].as_str().unwrap(), source["line"])
    }
}

/// The documents of a YAML stream.
fn documents(yaml: &str) -> Vec<Json> {
    let file = ken::SourceMap::new().add("stream.yaml", yaml).unwrap();
    let documents = ken_object::read::documents(&file, ken_yaml::Dialect::CORE).unwrap();
    documents.iter().map(ken_yaml::Node::to_json).collect()
}
