//! A real API server, and a blocking client for it.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, LazyLock};
use std::{env, fs};

use kube::config::Kubeconfig;
use serde_json::{Value as Json, json};
use tokio::runtime::Runtime;

use super::{condition, documents, text, until};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/apiserver");
/// Stops the server when its input closes, which happens however the tests end.
const KEEPER: &str = r#""$0" start "$1" 2>&1 && echo ready; read -r _; "$0" stop "$1"; rm -rf "$1""#;

/// Whether all of `tools` are on PATH. If not, it says so, and fails in CI.
pub fn is_installed(tools: &[&str]) -> bool {
    let is_there = |tool: &&str| {
        env::split_paths(&env::var_os("PATH").unwrap()).any(|folder| folder.join(tool).exists())
    };
    if tools.iter().all(is_there) {
        return true;
    }
    let needed = format!("tests of ken-flux need {} on PATH", tools.join(", "));
    assert!(env::var_os("CI").is_none(), "{needed}");
    std::io::stderr().write_all(format!("\nSKIPPED: {needed}\n").as_bytes()).unwrap();
    false
}

fn printed(command: &mut Command) -> String {
    String::from_utf8(command.output().unwrap().stdout).unwrap()
}

pub struct Server {
    home: PathBuf,
    keeper: Child,
    runtime: Runtime,
    client: kube::Client,
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.keeper.stdin.take());
        self.keeper.wait().ok();
    }
}

impl Server {
    pub fn shared() -> Option<Arc<Server>> {
        static SHARED: LazyLock<Option<Arc<Server>>> = LazyLock::new(Server::start);
        SHARED.clone()
    }

    pub fn start() -> Option<Arc<Server>> {
        if !is_installed(&["kube-apiserver", "etcd", "flux"]) {
            return None;
        }
        let home = tempfile::tempdir().unwrap().keep();
        let mut keeper = Command::new("sh");
        keeper
            .args(["-c", KEEPER, SCRIPT])
            .arg(&home)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let (mut keeper, mut said) = (keeper.spawn().unwrap(), String::new());
        BufReader::new(keeper.stdout.take().unwrap()).read_line(&mut said).unwrap();
        assert_eq!(said, "ready\n");

        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let config = Kubeconfig::read_from(home.join("kubeconfig")).unwrap();
        let client = runtime.block_on(async { kube::Client::try_from(config) }).unwrap();
        let server = Server { home, keeper, runtime, client };
        server.install_crds();
        Some(Arc::new(server))
    }

    fn install_crds(&self) {
        let own = match env::var_os("KEN_FLUX_CRD") {
            Some(file) => fs::read_to_string(file).unwrap(),
            None => printed(Command::new(env!("CARGO_BIN_EXE_ken-flux")).arg("crd")),
        };
        let mut crds = [self.flux_manifests("source-controller"), documents(&own)].concat();
        crds.retain(|it| {
            it["kind"] == "CustomResourceDefinition" && !text(&it["metadata"]["name"]).starts_with("helm")
        });
        assert_eq!(crds.len(), 5);
        crds.iter().for_each(|crd| self.install_crd(crd));
    }

    fn flux_manifests(&self, components: &str) -> Vec<Json> {
        let mut flux = Command::new("flux");
        flux.args(["install", "--export", "--components", components]).env("KUBECONFIG", self.kubeconfig());
        documents(&printed(&mut flux))
    }

    /// Installs the CRDs of Kustomization and HelmRelease.
    pub fn install_flux_appliers(&self) {
        let manifests = self.flux_manifests("kustomize-controller,helm-controller");
        manifests
            .iter()
            .filter(|object| object["kind"] == "CustomResourceDefinition")
            .for_each(|crd| self.install_crd(crd));
    }

    pub fn install_crd(&self, crd: &Json) {
        let path = format!(
            "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{}",
            text(&crd["metadata"]["name"])
        );
        self.apply(&path, crd, "test").unwrap();
        until(|| condition(&self.get(&path).unwrap(), "Established")["status"] == "True");
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.home.join("kubeconfig")
    }

    /// A kubeconfig that names no file.
    pub fn kubeconfig_with(&self, user: Json) -> String {
        use base64::Engine;
        let authority = base64::prelude::BASE64_STANDARD.encode(self.read("certs/apiserver.crt"));
        let config = json!({
            "current-context": "a",
            "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
            "clusters": [{"name": "a", "cluster": {"server": self.read("url"), "certificate-authority-data": authority}}],
            "users": [{"name": "a", "user": user}],
        });
        config.to_string()
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.home.join(file)).unwrap()
    }

    pub fn send(&self, method: &str, path: &str, content_type: &str, body: &Json) -> kube::Result<Json> {
        let request = hyper::Request::builder().method(method).uri(path).header("Content-Type", content_type);
        let body = if body.is_null() { Vec::new() } else { body.to_string().into_bytes() };
        self.runtime.block_on(self.client.request(request.body(body).unwrap()))
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Option<Json> {
        match self.send("GET", path, "application/json", &Json::Null) {
            Err(kube::Error::Api(status)) if status.code == 404 => None,
            result => Some(result.unwrap()),
        }
    }

    pub fn apply(&self, path: &str, object: &Json, manager: &str) -> kube::Result<Json> {
        let path = format!("{path}?force=true&fieldValidation=Strict&fieldManager={manager}");
        self.send("PATCH", &path, "application/apply-patch+yaml", object)
    }

    /// Gives `take` each event of a watch on a collection, until it says false.
    pub fn watch(&self, path: &str, mut take: impl FnMut(Json) -> bool + Send + 'static) {
        use futures_util::{AsyncBufReadExt, StreamExt};
        let version = text(&self.get(path).unwrap()["metadata"]["resourceVersion"]);
        let request = hyper::Request::get(format!("{path}?watch=true&resourceVersion={version}"));
        let client = self.client.clone();
        self.runtime.spawn(async move {
            let stream = client.request_stream(request.body(Vec::new()).unwrap()).await.unwrap();
            let mut lines = std::pin::pin!(stream.lines());
            while let Some(Ok(line)) = lines.next().await
                && take(serde_json::from_str(&line).unwrap())
            {}
        });
    }

    /// Kills kube-apiserver, does something in its absence, and starts it again at the same address.
    pub fn restart(&self, meanwhile: impl FnOnce()) {
        let pid = self.read("kube-apiserver.pid");
        let read_command = || fs::read_to_string(format!("/proc/{pid}/cmdline")).unwrap_or_default();
        let command = read_command();
        assert!(Command::new("sh").args(["-c", "kill -9 $0", &pid]).status().unwrap().success());
        until(|| read_command().is_empty());
        meanwhile();
        // The keeper stops it by the id in that file.
        let mut start = Command::new("sh");
        start
            .args(["-c", r#""$@" >/dev/null 2>&1 & printf $! >"$0""#])
            .arg(self.home.join("kube-apiserver.pid"));
        assert!(start.args(command.split_terminator('\0')).status().unwrap().success());
        let answers = |path| self.send("GET", path, "application/json", &Json::Null).is_ok();
        until(|| answers("/apis/krm.kcl.dev.fluxcd/v1alpha1/kclruns"));
    }
}
