//! Sends many requests through one `kubectl proxy`, which adds the credentials.
//!
//! Starting kubectl takes longer than most requests, and its errors are prose. The proxy listens on a socket in a
//! folder that only this user can enter, and gives the server's own answers.

use std::fs::{self, File, Permissions};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use ken_object::json::text;
use ken_source::Diagnostic;
use reqwest::header::{ACCEPT, CONTENT_TYPE, RETRY_AFTER};
use reqwest::{Client, Method};
use serde_json::Value as Json;
use tempfile::TempDir;

use crate::codes::CANNOT_READ_CLUSTER;
use crate::kubectl::{encoded, unreadable};
use crate::{Kubectl, Result};

/// The time limit of a request, which is a little longer than the server's own.
const TIMEOUT: Duration = Duration::from_secs(70);
/// How often a request is sent while the server says that it is too busy.
const ATTEMPTS: usize = 6;
const LONGEST_PAUSE: u64 = 10;
const JSON: &str = "application/json";
const METADATA_LIST: &str =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
/// The path of a socket may have about 100 bytes, of which the folder's and the socket's names take 20.
const LONGEST_TEMP_DIR: usize = 80;
/// A script that waits until ken is gone, and then stops the proxy. A signal that ends ken runs no destructor.
const WATCHDOG: &str = r#"trap '' INT HUP TERM; read -r _; kill "$1"; rm -rf "$2""#;

/// A running proxy. Each request that it sends either reads or is a dry run.
pub struct Proxy {
    client: Client,
    _processes: Processes,
}

/// The proxy's processes and files, which go when this does.
struct Processes {
    kubectl: Child,
    watchdog: Option<Child>,
    folder: TempDir,
}

/// A write to try without making it.
pub enum DryRun<'a> {
    /// Creates an object in a collection.
    Create,
    /// A server-side apply by this field manager, which takes any field that another has.
    Apply(&'a str),
    /// A JSON merge patch.
    Merge,
}

/// What the API server said.
pub struct Answer {
    /// The HTTP status.
    pub code: u16,
    /// The object, or else a `Status`. Either may hold secrets.
    pub body: Json,
}

impl Answer {
    /// Whether the status is 2xx.
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.code)
    }

    /// The message of a `Status`. It may quote secrets.
    pub fn message(&self) -> &str {
        text(&self.body["message"])
    }

    /// Whether the account lacks a right. Admission refuses with the same code, and may quote the object.
    pub fn is_denied(&self) -> bool {
        let parts = self.message().split_once(" is forbidden: ");
        self.code == 403
            && parts.is_some_and(|(what, why)| !what.starts_with("admission") && why.starts_with("User \""))
    }
}

impl Proxy {
    /// Starts `kubectl proxy`, and waits until it listens.
    pub fn start(kubectl: &Kubectl) -> Result<Proxy> {
        let parent = Some(std::env::temp_dir()).filter(|folder| folder.as_os_str().len() <= LONGEST_TEMP_DIR);
        let folder = tempfile::Builder::new()
            .prefix("ken-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir_in(parent.unwrap_or_else(|| "/tmp".into()))
            .map_err(cannot_start)?;
        let socket = folder.path().join("socket");
        let log = folder.path().join("log");
        let mut command = kubectl.command();
        command
            .args(["proxy", "--append-server-path", "--reject-methods=^(PUT|DELETE)$", "--unix-socket"])
            .arg(&socket);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(File::create(&log).map_err(cannot_start)?);
        let mut processes =
            Processes { kubectl: command.spawn().map_err(cannot_start)?, watchdog: None, folder };
        processes.watchdog = processes.start_watchdog();

        // kubectl prints one line once it listens, and ends if it cannot.
        let mut line = String::new();
        if let Some(output) = &mut processes.kubectl.stdout {
            BufReader::new(output).read_line(&mut line).map_err(cannot_start)?;
        }
        if line.is_empty() {
            return Err(cannot_start(fs::read_to_string(&log).unwrap_or_default().trim()));
        }
        // No TLS is spoken, but a client cannot be built without a provider. This fails if there is one already.
        #[allow(deprecated, reason = "ring is the one provider in this workspace")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let client = Client::builder()
            .unix_socket(socket)
            .no_proxy()
            .tls_certs_only([])
            .redirect(reqwest::redirect::Policy::none())
            .user_agent(concat!("ken/", env!("CARGO_PKG_VERSION")))
            .timeout(TIMEOUT);
        Ok(Proxy { client: client.build().map_err(cannot_start)?, _processes: processes })
    }

    /// Asks for `path`. It is an error only if the API server does not answer.
    pub async fn get(&self, path: &str) -> Result<Answer> {
        self.send(Method::GET, path, JSON, None).await
    }

    /// As [`Proxy::get`] for a collection, of whose objects only the metadata comes.
    pub async fn list_metadata(&self, path: &str) -> Result<Answer> {
        self.send(Method::GET, path, METADATA_LIST, None).await
    }

    /// What is at `path`, if anything is. Any refusal is an error.
    pub async fn find(&self, path: &str) -> Result<Option<Json>> {
        let answer = self.get(path).await?;
        match answer.code {
            404 => Ok(None),
            _ if answer.is_success() => Ok(Some(answer.body)),
            403 => Err(unreadable(path, answer.message()).hint("use an account that may `get` this").into()),
            _ => Err(unreadable(path, answer.message()).into()),
        }
    }

    /// Has the server go through a write, admission included, and store nothing.
    pub async fn dry_run(&self, write: DryRun<'_>, path: &str, body: &Json) -> Result<Answer> {
        let (method, content_type, more) = match write {
            DryRun::Create => (Method::POST, "application/json", String::new()),
            DryRun::Merge => (Method::PATCH, "application/merge-patch+json", String::new()),
            DryRun::Apply(manager) => (
                Method::PATCH,
                "application/apply-patch+yaml",
                format!("&force=true&fieldManager={}", encoded(manager)),
            ),
        };
        let path = format!("{path}?dryRun=All&fieldValidation=Strict{more}");
        self.send(method, &path, JSON, Some((content_type, body))).await
    }

    async fn send(
        &self,
        method: Method,
        path: &str,
        accept: &str,
        body: Option<(&str, &Json)>,
    ) -> Result<Answer> {
        let silent = |error: reqwest::Error| {
            let why = if error.is_timeout() { "it did not answer in time" } else { "the connection broke" };
            Box::new(unreadable(path, why))
        };
        let mut attempts = 1..ATTEMPTS;
        let response = loop {
            let mut request =
                self.client.request(method.clone(), format!("http://localhost{path}")).header(ACCEPT, accept);
            if let Some((content_type, body)) = body {
                request = request.header(CONTENT_TYPE, content_type).body(as_yaml_too(body));
            }
            let response = request.send().await.map_err(silent)?;
            if response.status().as_u16() != 429 || attempts.next().is_none() {
                break response;
            }
            let pause =
                response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
            tokio::time::sleep(Duration::from_secs(pause.unwrap_or(1).min(LONGEST_PAUSE))).await;
        };
        let code = response.status().as_u16();
        match serde_json::from_slice(&response.bytes().await.map_err(silent)?) {
            Ok(body @ Json::Object(_)) => Ok(Answer { code, body }),
            // A path that no API serves gets plain text.
            _ if code == 404 => Ok(Answer { code, body: Json::Null }),
            _ => {
                Err(unreadable(path, &format!("the answer has status {code}, and is not a JSON object"))
                    .into())
            }
        }
    }
}

impl Processes {
    /// Starts the watchdog. A machine without a shell gets none.
    fn start_watchdog(&self) -> Option<Child> {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", WATCHDOG, "sh", &self.kubectl.id().to_string()]).arg(self.folder.path());
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
    }
}

impl Drop for Processes {
    fn drop(&mut self) {
        for process in self.watchdog.iter_mut().chain([&mut self.kubectl]) {
            // The process may have ended already.
            let _ = process.kill();
            let _ = process.wait();
        }
    }
}

/// `body` as JSON that means the same to the YAML reader of an apply, which refuses or folds some characters.
fn as_yaml_too(body: &Json) -> String {
    let mut written = String::new();
    for character in body.to_string().chars() {
        match character {
            '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
                written += &format!("\\u{:04x}", u32::from(character));
            }
            _ => written.push(character),
        }
    }
    written
}

fn cannot_start(why: impl std::fmt::Display) -> Box<Diagnostic> {
    let fault = Diagnostic::error(CANNOT_READ_CLUSTER, format!("cannot start `kubectl proxy`: {why}"));
    fault.hint("ken needs kubectl 1.23 or later, and a folder for temporary files").into()
}
