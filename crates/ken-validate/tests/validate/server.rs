//! A real API server on loopback, to hold ken's verdicts against.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;
use std::{env, fs, thread};

use ken_validate::KubeVersion;
use serde_json::{Value, json};
use tempfile::TempDir;
use ureq::http::Request;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/apiserver");

pub struct Server {
    agent: ureq::Agent,
    url: String,
    token: String,
    _started: Option<Started>,
}

/// The folder of a server that is ours to stop.
struct Started(TempDir);

impl Drop for Started {
    fn drop(&mut self) {
        Command::new(SCRIPT).arg("stop").arg(self.0.path()).status().ok();
    }
}

/// Where objects of one kind are sent.
#[derive(Clone, Copy)]
pub struct Resource<'a> {
    pub api_version: &'a str,
    pub plural: &'a str,
    pub namespaced: bool,
}

pub const CRDS: Resource<'static> = Resource {
    api_version: "apiextensions.k8s.io/v1",
    plural: "customresourcedefinitions",
    namespaced: false,
};

impl Server {
    /// The server that `tests/apiserver` runs in the folder `KEN_APISERVER`, or else one that the tests now
    /// running share. None, after saying so, when its programs are not installed.
    pub fn get() -> Option<Arc<Server>> {
        static SHARED: Mutex<Weak<Server>> = Mutex::new(Weak::new());
        let mut shared = SHARED.lock().unwrap();
        let server = shared.upgrade().or_else(|| Server::open().map(Arc::new))?;
        *shared = Arc::downgrade(&server);
        Some(server)
    }

    /// As [`Server::get`], but a server that it starts is not shared, so a test can store anything in it.
    pub fn open() -> Option<Server> {
        if let Some(home) = env::var_os("KEN_APISERVER") {
            return Some(Server::connect(&PathBuf::from(home), None));
        }
        let folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
        if !["kube-apiserver", "etcd"]
            .iter()
            .all(|tool| folders.iter().any(|folder| folder.join(tool).exists()))
        {
            assert!(env::var_os("CI").is_none(), "kube-apiserver and etcd must be on PATH");
            // Past the harness, which would hide it.
            let warning =
                b"\nSKIPPED: the comparison with a real API server needs kube-apiserver and etcd on PATH\n";
            std::io::Write::write_all(&mut std::io::stderr(), warning).unwrap();
            return None;
        }
        let started = Started(TempDir::new().unwrap());
        let home = started.0.path().to_owned();
        assert!(Command::new(SCRIPT).arg("start").arg(&home).status().unwrap().success());
        Some(Server::connect(&home, Some(started)))
    }

    fn connect(home: &Path, started: Option<Started>) -> Server {
        let read = |name: &str| fs::read_to_string(home.join(name)).unwrap();
        let chain = read("certs/apiserver.crt");
        let authority = &chain[chain.rfind("-----BEGIN").unwrap()..];
        let roots = RootCerts::new_with_certs(&[Certificate::from_pem(authority.as_bytes()).unwrap()]);
        #[allow(deprecated, reason = "ring builds in seconds, and the peer is on loopback")]
        let ciphers = Arc::new(rustls::crypto::ring::default_provider());
        let config = ureq::Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false)
            .timeout_global(Some(Duration::from_secs(120)))
            .max_response_header_size(1 << 20)
            .tls_config(
                TlsConfig::builder().root_certs(roots).unversioned_rustls_crypto_provider(ciphers).build(),
            );
        Server { agent: config.build().into(), url: read("url"), token: read("token"), _started: started }
    }

    /// A patch is an apply if it names a field manager, and a merge patch otherwise.
    pub fn send(&self, method: &str, path: &str, body: String) -> Result<String, String> {
        self.exchange(method, path, body).map(|(text, _)| text)
    }

    /// As [`Server::send`], with the warnings that came with the answer.
    pub fn exchange(&self, method: &str, path: &str, body: String) -> Result<(String, Vec<String>), String> {
        let media = match method {
            "PATCH" if path.contains("fieldManager=") => "application/apply-patch+yaml",
            "PATCH" => "application/merge-patch+json",
            _ => "application/json",
        };
        let request = Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.url))
            .header("Authorization", format!("Bearer {}", self.token))
            .header("Content-Type", media);
        let mut response = match self.agent.run(request.body(body).unwrap()) {
            // A few objects make the server's handler panic, and it hangs up.
            Err(ureq::Error::Io(error)) if error.kind() == std::io::ErrorKind::UnexpectedEof => {
                return Err("the server hung up".to_owned());
            }
            response => response.unwrap(),
        };
        let text = response.body_mut().read_to_string().unwrap();
        if response.status().is_success() {
            let warnings = response.headers().get_all("Warning").iter();
            return Ok((
                text,
                warnings.map(|warning| String::from_utf8_lossy(warning.as_bytes()).into()).collect(),
            ));
        }
        let status: Value = serde_json::from_str(&text).unwrap_or_default();
        Err(status["message"].as_str().unwrap_or(&text).to_owned())
    }

    pub fn version(&self) -> KubeVersion {
        let version: Value =
            serde_json::from_str(&self.send("GET", "/version", String::new()).unwrap()).unwrap();
        format!("1.{}", version["minor"].as_str().unwrap()).parse().unwrap()
    }

    /// The verdict of a strict server-side apply, which stores nothing. An error holds the server's reasons.
    pub fn dry_run(&self, resource: Resource<'_>, object: &Value) -> Result<(), String> {
        self.write(resource, object, "&dryRun=All")
    }

    /// Stores a CRD, and returns once its first version is served.
    pub fn install(&self, crd: &Value) {
        self.write(CRDS, crd, "&force=true").unwrap();
        let text = |pointer: &str| crd.pointer(pointer).and_then(Value::as_str).unwrap();
        let path = format!(
            "/apis/{}/{}/{}",
            text("/spec/group"),
            text("/spec/versions/0/name"),
            text("/spec/names/plural")
        );
        for _ in 0..300 {
            if self.send("GET", &path, String::new()).is_ok() {
                return;
            }
            thread::sleep(Duration::from_millis(100));
        }
        panic!("{path} is not served");
    }

    /// The verdict of a real apply, which is then undone. Unlike a dry run, it allocates node ports.
    pub fn apply_and_delete(&self, resource: Resource<'_>, object: &Value) -> Result<(), String> {
        let stored = self.answer(resource, object, "")?;
        let no_finalizers = json!({"metadata": {"finalizers": null}});
        self.send("PATCH", &resource.path_of(&stored), no_finalizers.to_string()).ok();
        self.send("DELETE", &resource.path_of(&stored), String::new()).unwrap();
        Ok(())
    }

    fn write(&self, resource: Resource<'_>, object: &Value, options: &str) -> Result<(), String> {
        self.answer(resource, object, options).map(drop)
    }

    /// The warnings that come with [`Server::dry_run`], if it succeeds.
    pub fn warnings(&self, resource: Resource<'_>, object: &Value) -> Result<Vec<String>, String> {
        self.submit(resource, object, "&dryRun=All").map(|(_, warnings)| warnings)
    }

    /// The object with which the server answers an apply. `options` is more of the query, as in `&dryRun=All`.
    pub fn answer(&self, resource: Resource<'_>, object: &Value, options: &str) -> Result<Value, String> {
        let (answer, _) = self.submit(resource, object, options)?;
        Ok(serde_json::from_str(&answer).unwrap())
    }

    fn submit(
        &self,
        resource: Resource<'_>,
        object: &Value,
        options: &str,
    ) -> Result<(String, Vec<String>), String> {
        // An object that leaves its name to the server can only be created.
        let is_generated = metadata(object, "name").is_none() && metadata(object, "generateName").is_some();
        let path = format!("{}?fieldManager=ken&fieldValidation=Strict{options}", resource.path_of(object));
        self.exchange(if is_generated { "POST" } else { "PATCH" }, &path, object.to_string())
    }
}

fn metadata<'a>(object: &'a Value, key: &str) -> Option<&'a str> {
    object["metadata"][key].as_str().filter(|text| !text.is_empty())
}

impl Resource<'_> {
    pub fn path_of(self, object: &Value) -> String {
        let step = |text: &str| text.bytes().fold("/".to_owned(), |step, byte| format!("{step}%{byte:02X}"));
        let mut path =
            format!("/{}/{}", if self.api_version.contains('/') { "apis" } else { "api" }, self.api_version);
        if self.namespaced {
            path += &format!("/namespaces{}", step(metadata(object, "namespace").unwrap_or("default")));
        }
        format!("{path}/{}{}", self.plural, metadata(object, "name").map(step).unwrap_or_default())
    }
}
