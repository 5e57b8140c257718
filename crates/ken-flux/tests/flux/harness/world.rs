//! One test's namespace. Its controllers are a shard that sees only its runs.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::process::Command;
use std::sync::Arc;

use serde_json::{Value as Json, json};
use tempfile::TempDir;

use super::{Controller, Server, Web, condition, documents, eventually, tarball, text, until, yaml};

/// The API versions of the kinds that tests read. `*` marks those without a namespace.
const KINDS: [(&str, &str); 12] = [
    ("v1", "ConfigMap Secret Service ServiceAccount Event Pod *Namespace"),
    ("apps/v1", "Deployment"),
    ("batch/v1", "Job"),
    ("coordination.k8s.io/v1", "Lease"),
    ("rbac.authorization.k8s.io/v1", "Role RoleBinding *ClusterRole *ClusterRoleBinding"),
    ("apiextensions.k8s.io/v1", "*CustomResourceDefinition"),
    ("admissionregistration.k8s.io/v1", "*ValidatingAdmissionPolicy *ValidatingAdmissionPolicyBinding"),
    ("source.toolkit.fluxcd.io/v1", "GitRepository OCIRepository Bucket ExternalArtifact"),
    ("krm.kcl.dev.fluxcd/v1alpha1", "KCLRun KCLArtifact"),
    ("kustomize.toolkit.fluxcd.io/v1", "Kustomization"),
    ("helm.toolkit.fluxcd.io/v2", "HelmRelease"),
    ("networking.k8s.io/v1", "NetworkPolicy"),
];

/// A program that renders these objects, each written in YAML.
pub fn program(objects: &[&str]) -> String {
    let items: Vec<_> = objects.iter().map(|it| format!("yaml.decode(r'''{it}''')")).collect();
    format!("import yaml\nitems = [{}]\n", items.join(", "))
}

pub fn config_maps(names: &[&str]) -> String {
    format!(
        "items = [{{apiVersion = 'v1', kind = 'ConfigMap', metadata.name = n, data.a = '1'}} for n in {names:?}]"
    )
}

pub struct World {
    pub server: Arc<Server>,
    pub namespace: &'static str,
    pub web: Web,
    /// The controllers' TMPDIR.
    pub folder: TempDir,
    counter: Cell<u32>,
}

impl World {
    pub fn new(server: Arc<Server>, namespace: &'static str) -> World {
        let world = World {
            server,
            namespace,
            web: Web::start(),
            folder: TempDir::new().unwrap(),
            counter: Cell::new(0),
        };
        world.apply(&format!("{{kind: Namespace, metadata: {{name: {namespace}}}}}"));
        world
    }

    pub fn command(&self, flags: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ken-flux"));
        command.env_clear().env("KUBECONFIG", self.server.kubeconfig()).env("TMPDIR", self.folder.path());
        command.env("RUNTIME_NAMESPACE", self.namespace).args(flags);
        command.args(["--metrics-addr=127.0.0.1:0", "--health-addr=127.0.0.1:0", "--log-level=trace"]);
        command.arg(format!("--events-addr={}", self.web.serve("/events", 202, b"")));
        command.arg(format!("--watch-label-selector=test={}", self.namespace));
        command
    }

    pub fn controller(&self, flags: &[&str]) -> Controller {
        Controller::start(self.command(flags))
    }

    /// The path of `Kind/name` or `Kind/name/status`, and the kind's API version. A path stays as it is.
    pub fn locate(&self, object: &str) -> (String, &'static str) {
        let (kind, name) = object.split_once('/').unwrap();
        let listed = |word: &str| KINDS.iter().find(|(_, kinds)| kinds.split(' ').any(|it| it == word));
        let Some((version, _)) = listed(kind).or(listed(&format!("*{kind}"))) else {
            return (object.to_owned(), "");
        };
        let root = if *version == "v1" { "api" } else { "apis" };
        let namespace =
            if listed(kind).is_some() { format!("/namespaces/{}", self.namespace) } else { String::new() };
        let plural =
            kind.strip_suffix('y').map_or(format!("{kind}s"), |stem| format!("{stem}ies")).to_lowercase();
        (format!("/{root}/{version}{namespace}/{plural}/{name}"), version)
    }

    #[track_caller]
    pub fn apply(&self, objects: &str) {
        documents(objects).into_iter().for_each(|object| drop(self.apply_as("test", object)));
    }

    #[track_caller]
    pub fn apply_as(&self, manager: &str, mut object: Json) -> Json {
        let (path, version) =
            self.locate(&format!("{}/{}", text(&object["kind"]), text(&object["metadata"]["name"])));
        object["apiVersion"] = version.into();
        self.server.apply(&path, &object, manager).unwrap()
    }

    #[track_caller]
    pub fn patch_as(&self, manager: &str, object: &str, patch: &Json) {
        let path = format!("{}?fieldManager={manager}", self.locate(object).0);
        self.server.send("PATCH", &path, "application/merge-patch+json", patch).unwrap();
    }

    #[track_caller]
    pub fn patch(&self, object: &str, patch: &str) {
        self.patch_as("test", object, &yaml(patch));
    }

    #[track_caller]
    pub fn delete(&self, object: &str) {
        self.server.send("DELETE", &self.locate(object).0, "application/json", &Json::Null).unwrap();
    }

    /// `null` if it does not exist.
    #[track_caller]
    pub fn get(&self, object: &str) -> Json {
        self.server.get(&self.locate(object).0).unwrap_or_default()
    }

    pub fn is_live(&self, object: &str) -> bool {
        let object = self.get(object);
        !object.is_null() && object["metadata"]["deletionTimestamp"].is_null()
    }

    #[track_caller]
    pub fn await_gone(&self, object: &str) {
        until(|| self.get(object).is_null());
    }

    /// The resourceVersion of each object of these kinds.
    pub fn versions(&self, kinds: &[&str]) -> BTreeMap<String, String> {
        let of_kind = |kind: &&str| {
            let items = self.get(&format!("{kind}/"))["items"].as_array().unwrap().clone();
            let entry = |it: &Json| {
                (
                    format!("{kind}/{}", text(&it["metadata"]["name"])),
                    text(&it["metadata"]["resourceVersion"]),
                )
            };
            items.iter().map(entry).collect::<Vec<_>>()
        };
        kinds.iter().flat_map(of_kind).collect()
    }

    pub fn config_maps(&self) -> Vec<String> {
        self.versions(&["ConfigMap"]).into_keys().map(|it| it["ConfigMap/".len()..].to_owned()).collect()
    }

    fn next(&self) -> u32 {
        self.counter.replace(self.counter.get() + 1) + 1
    }

    /// Gives a GitRepository a new revision with this `main.k`.
    pub fn publish(&self, source: &str, code: &str) -> String {
        self.publish_files(source, &[("main.k", code)])
    }

    pub fn publish_files(&self, source: &str, files: &[(&str, &str)]) -> String {
        let archive = tarball(files);
        self.announce(&format!("GitRepository/{source}"), &archive, &ken::digest(&archive), 200)
    }

    /// Does what source-controller does for a new revision, which it gives. The archive is at `/REVISION`.
    pub fn announce(&self, source: &str, archive: &[u8], digest: &str, code: u16) -> String {
        let (kind, name) = source.split_once('/').unwrap();
        let spec = match kind {
            "GitRepository" => &format!("{{interval: 1h, url: 'https://git.test/{}'}}", self.namespace),
            "OCIRepository" => &format!("{{interval: 1h, url: 'oci://registry.test/{}'}}", self.namespace),
            "Bucket" => "{interval: 1h, bucketName: a, endpoint: buckets.test}",
            _ => "{}",
        };
        self.apply(&format!("{{kind: {kind}, metadata: {{name: {name}}}, spec: {spec}}}"));
        let revision = format!("main@sha1:{}", self.next());
        let url = self.web.serve(&format!("/{revision}"), code, archive);
        let artifact = json!({"url": url, "path": name, "revision": revision, "digest": digest, "lastUpdateTime": "2025-01-01T00:00:00Z"});
        self.patch_as(
            "source-controller",
            &format!("{source}/status"),
            &json!({"status": {"artifact": artifact}}),
        );
        revision
    }

    /// Makes or changes a run of the GitRepository of its name. Its interval is too long to matter, so all
    /// that a test sees was triggered.
    pub fn run(&self, name: &str, more: &str) {
        let mut spec =
            json!({"interval": "1h", "prune": true, "sourceRef": {"kind": "GitRepository", "name": name}});
        spec.as_object_mut().unwrap().extend(yaml(&format!("{{{more}}}")).as_object().unwrap().clone());
        let metadata = json!({"name": name, "labels": {"test": self.namespace}});
        self.apply_as("test", json!({"kind": "KCLRun", "metadata": metadata, "spec": spec}));
    }

    #[track_caller]
    pub fn await_run(&self, name: &str, holds: impl Fn(&Json) -> bool) -> Json {
        eventually(|| {
            let run = self.get(&format!("KCLRun/{name}"));
            if holds(&run) { Ok(run) } else { Err(format!("{name} has the status {:#}", run["status"])) }
        })
    }

    /// Waits for the verdict on the present spec and this revision, and gives its message.
    #[track_caller]
    pub fn verdict(&self, name: &str, revision: &str, reason: &str) -> String {
        let run = self.await_run(name, |run| {
            let ready = condition(run, "Ready");
            ready["reason"] == reason
                && ready["observedGeneration"] == run["metadata"]["generation"]
                && text(&run["status"]["lastAttemptedRevision"]) == revision
        });
        text(&condition(&run, "Ready")["message"])
    }

    #[track_caller]
    pub fn ready(&self, name: &str, revision: &str) -> String {
        self.verdict(name, revision, "ReconciliationSucceeded")
    }

    /// Publishes a program to the source of a run, and waits until it is applied.
    #[track_caller]
    pub fn deploy(&self, name: &str, code: &str) -> String {
        self.ready(name, &self.publish(name, code))
    }

    #[track_caller]
    pub fn refuse(&self, name: &str, code: &str, reason: &str) -> String {
        self.verdict(name, &self.publish(name, code), reason)
    }

    /// Asks for a reconcile by the annotation, and gives the run after it.
    #[track_caller]
    pub fn reconcile(&self, name: &str) -> Json {
        let token = format!("request-{}", self.next());
        self.patch(
            &format!("KCLRun/{name}"),
            &format!("metadata: {{annotations: {{reconcile.fluxcd.io/requestedAt: {token}}}}}"),
        );
        self.await_run(name, |run| run["status"]["lastHandledReconcileAt"] == *token)
    }

    /// The names in a run's inventory, sorted.
    pub fn inventory(&self, name: &str) -> Vec<String> {
        let run = self.get(&format!("KCLRun/{name}"));
        let entries = run["status"]["inventory"]["entries"].as_array().into_iter().flatten();
        let mut names: Vec<_> =
            entries.map(|it| text(&it["id"]).split('_').nth(1).unwrap().to_owned()).collect();
        names.sort();
        names
    }

    /// Waits for an Event whose `TYPE REASON MESSAGE` has this in it.
    #[track_caller]
    pub fn await_event(&self, part: &str) {
        eventually(|| {
            let line = |it: &Json| {
                format!("{} {} {}\n", text(&it["type"]), text(&it["reason"]), text(&it["message"]))
            };
            let all: String = self.get("Event/")["items"].as_array().unwrap().iter().map(line).collect();
            if all.contains(part) { Ok(()) } else { Err(all) }
        });
    }

    /// Makes a service account that may do anything to these resources in the namespace.
    pub fn account(&self, name: &str, resources: &str) {
        self.apply(&format!(
            "{{kind: ServiceAccount, metadata: {{name: {name}}}}}\n---\n\
             {{kind: Role, metadata: {{name: {name}}}, rules: [{{apiGroups: ['*'], resources: [{resources}], \
              verbs: [get, create, patch, delete]}}]}}\n---\n\
             {{kind: RoleBinding, metadata: {{name: {name}}}, roleRef: {{kind: Role, name: {name}}}, \
              subjects: [{{kind: ServiceAccount, name: {name}, namespace: {}}}]}}",
            self.namespace
        ));
    }

    pub fn token(&self, account: &str) -> String {
        let path = self.locate(&format!("ServiceAccount/{account}/token")).0;
        text(
            &self.server.send("POST", &path, "application/json", &json!({"spec": {}})).unwrap()["status"]["token"],
        )
    }
}
