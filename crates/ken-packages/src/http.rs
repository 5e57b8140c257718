//! Requests that are bounded in time, in size and in where they may lead.

use std::error::Error;
use std::io::{Read, Seek, Write};
use std::net::IpAddr;
use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use ken::Diagnostic;
use ken_project::packages::cannot_write;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue, LOCATION};
use reqwest::{Client, Method, StatusCode, Url};
use tempfile::SpooledTempFile;
use tokio::runtime::Runtime;

use crate::outage::{outage, retry_after};
use crate::session::{Progress, Session};
use crate::{PlainHttp, Result, codes, tls};

const CONNECT: Duration = Duration::from_secs(10);
/// The longest that a server may be silent.
pub const STALL: Duration = Duration::from_secs(60);
/// In bytes a second.
const SLOWEST_UPLOAD: u64 = 16 << 10;
/// The waits before a broken request is made again.
const RETRIES: [Duration; 2] = [Duration::from_millis(200), Duration::from_secs(1)];
/// How long a server that did not answer in time is left alone, so that not every call waits for it.
const PAUSE_AFTER_SILENCE: Duration = Duration::from_secs(60);
const MOST_REDIRECTS: usize = 10;
/// No manifest, token or list of tags is larger.
const DOCUMENT: u64 = 4 << 20;

/// One HTTP request.
#[derive(Clone)]
pub struct Call<'a> {
    pub method: Method,
    pub url: Url,
    pub headers: Vec<(HeaderName, &'a str)>,
    pub authorization: Option<String>,
    pub body: Option<&'a [u8]>,
    /// For a download: the folder that takes the body once it is too large for memory.
    pub spill_to: Option<&'a Path>,
}

impl Call<'_> {
    /// A request without headers or a body.
    pub fn new(method: Method, url: Url) -> Self {
        Call { method, url, headers: Vec::new(), authorization: None, body: None, spill_to: None }
    }
}

/// An HTTP response, with its whole body.
pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// Who answered, after any redirects.
    pub url: Url,
    pub body: SpooledTempFile,
}

impl Reply {
    pub fn header(&self, name: HeaderName) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn bytes(&mut self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let _ = self.body.read_to_end(&mut bytes);
        bytes
    }

    pub fn json(&mut self) -> serde_json::Value {
        serde_json::from_slice(&self.bytes()).unwrap_or_default()
    }
}

enum AttemptError {
    /// The connection broke, which is worth another try.
    Broken(String),
    Unreachable(String),
    /// The server did not answer in time.
    Silent(String),
    /// The server may be up, but ken cannot tell that it is the right one.
    Untrusted(String),
    Other(Box<Diagnostic>),
}

/// The runtime and the clients of a session. They are made on first use, since most runs make no request.
#[derive(Default)]
pub struct Http {
    runtime: OnceLock<Option<Runtime>>,
    /// The clients, by whether they speak TLS and whether they are for loopback.
    clients: [[OnceLock<std::result::Result<Client, String>>; 2]; 2],
}

impl Drop for Http {
    fn drop(&mut self) {
        // Unlike a plain drop, this is allowed on any thread and does not wait for a name server.
        self.runtime.take().flatten().into_iter().for_each(Runtime::shutdown_background);
    }
}

impl Session {
    /// Makes the call, follows redirects, and tries again when the connection breaks or the server is busy.
    pub fn call(&self, call: &Call) -> Result<Reply> {
        let mut call = call.clone();
        let mut waits = RETRIES.iter();
        let mut redirects = 0;
        loop {
            self.admit(&call.url)?;
            self.wait_out_pause(&call.url)?;
            let outcome = self.attempt(&call);
            let busy =
                outcome.as_ref().ok().filter(|reply| matches!(reply.status.as_u16(), 429 | 500 | 502..=504));
            let asked_for = busy.and_then(retry_after);
            if let Some(length) = asked_for {
                self.pause(&call.url, length);
            }
            if (busy.is_some() || matches!(outcome, Err(AttemptError::Broken(_))))
                && let Some(wait) = waits.next().filter(|wait| **wait < self.time_left())
            {
                if asked_for.is_none() {
                    std::thread::sleep(*wait);
                }
                continue;
            }
            let host = authority(&call.url);
            let reply = outcome.map_err(|trouble| match trouble {
                AttemptError::Broken(why) => outage(format!("the connection to {host} broke: {why}")),
                AttemptError::Unreachable(why) => outage(format!("no connection to {host}: {why}")),
                AttemptError::Silent(why) => {
                    self.pause(&call.url, PAUSE_AFTER_SILENCE);
                    outage(format!("no connection to {host}: {why}"))
                }
                AttemptError::Untrusted(why) => failure(format!("no connection to {host}: {why}")),
                AttemptError::Other(diagnostic) => diagnostic,
            })?;
            let location = if reply.status.is_redirection() { reply.header(LOCATION) } else { None };
            let Some(next) = location.and_then(|location| call.url.join(location).ok()) else {
                return Ok(reply);
            };
            redirects += 1;
            if redirects > MOST_REDIRECTS {
                return Err(failure(format!("{host} redirects without end")));
            }
            self.admit_step(&call.url, &next)?;
            if next.origin() != call.url.origin() {
                call.authorization = None;
            }
            call.url = next;
        }
    }

    /// Checks an address to which the server at `from` sends ken.
    pub fn admit_step(&self, from: &Url, to: &Url) -> Result<()> {
        if from.scheme() == "https" && to.scheme() != "https" {
            let why = format!("{} sends ken to {}, which is not encrypted", authority(from), authority(to));
            return Err(forbidden(why).into());
        }
        if !["http", "https"].contains(&to.scheme()) {
            return Err(
                forbidden(format!("{} sends ken to a `{}` address", authority(from), to.scheme())).into()
            );
        }
        Ok(())
    }

    /// Checks that the settings allow a connection to `url`.
    pub fn admit(&self, url: &Url) -> Result<()> {
        let host = url.host_str().unwrap_or_default();
        let with_port = authority(url);
        if self.settings.offline {
            return Err(failure(format!("ken is offline, so it does not ask {with_port}")));
        }
        let matches = |allowed: &String| match allowed.strip_prefix('*') {
            Some(domain) => domain.starts_with('.') && host.ends_with(domain),
            None => allowed.eq_ignore_ascii_case(host) || allowed.eq_ignore_ascii_case(&with_port),
        };
        if !self.settings.allowed_hosts.is_empty() && !self.settings.allowed_hosts.iter().any(matches) {
            return Err(forbidden(format!("{with_port} is not among the allowed hosts")).into());
        }
        if ["http", "git"].contains(&url.scheme()) && self.settings.plain_http == PlainHttp::Never {
            let why =
                format!("{}://{with_port} is not encrypted, and that is not allowed here", url.scheme());
            return Err(forbidden(why).into());
        }
        Ok(())
    }

    fn attempt(&self, call: &Call) -> std::result::Result<Reply, AttemptError> {
        let build = || tokio::runtime::Builder::new_current_thread().enable_all().build().ok();
        let runtime = self.http.runtime.get_or_init(build).as_ref();
        let runtime =
            runtime.ok_or_else(|| AttemptError::Unreachable("no socket can be opened".to_owned()))?;
        let mut request = self.client(&call.url)?.request(call.method.clone(), call.url.clone());
        for (name, value) in &call.headers {
            request = request.header(name, *value);
        }
        if let Some(mut value) = call.authorization.as_ref().and_then(|text| HeaderValue::from_str(text).ok())
        {
            value.set_sensitive(true);
            request = request.header(AUTHORIZATION, value);
        }
        if let Some(body) = call.body {
            request = request.header("content-length", body.len()).body(body.to_vec());
        }
        runtime.block_on(async {
            let sending = call.body.map_or(0, |body| body.len() as u64 / SLOWEST_UPLOAD);
            let patience = STALL + Duration::from_secs(sending);
            let mut response = self.within(patience, request.send()).await?;
            let spill_to = if response.status().is_success() { call.spill_to } else { None };
            let limit = if spill_to.is_some() { self.settings.limits.bytes } else { DOCUMENT };
            let folder = spill_to.unwrap_or(Path::new(""));
            let unwritable = |error| AttemptError::Other(cannot_write(folder, &error).into());
            let mut body = tempfile::spooled_tempfile_in(DOCUMENT as usize + 1, folder);
            let total = response.content_length();
            let mut done = 0;
            while let Some(chunk) = self.within(STALL, response.chunk()).await? {
                done += chunk.len() as u64;
                if done.max(total.unwrap_or(0)) > limit {
                    let why = format!("{} answers with more than {limit} bytes", authority(&call.url));
                    return Err(AttemptError::Other(Diagnostic::error(codes::BAD_ARCHIVE, why).into()));
                }
                body.write_all(&chunk).map_err(unwritable)?;
                if spill_to.is_some() {
                    self.report(Progress::Received { done, total });
                }
            }
            body.rewind().map_err(unwritable)?;
            Ok(Reply {
                status: response.status(),
                headers: response.headers().clone(),
                url: call.url.clone(),
                body,
            })
        })
    }

    async fn within<T>(
        &self,
        patience: Duration,
        work: impl Future<Output = reqwest::Result<T>>,
    ) -> std::result::Result<T, AttemptError> {
        match tokio::time::timeout(patience.min(self.time_left()), work).await {
            Ok(Ok(done)) => Ok(done),
            Ok(Err(error)) if error.is_timeout() => Err(AttemptError::Silent(cause(error))),
            Ok(Err(error)) if error.is_connect() => {
                let why = cause(error);
                Err(if why.contains("certificate") {
                    AttemptError::Untrusted(why)
                } else {
                    AttemptError::Unreachable(why)
                })
            }
            Ok(Err(error)) => Err(AttemptError::Broken(cause(error))),
            Err(_) if self.time_left().is_zero() => Err(AttemptError::Other(self.out_of_time())),
            Err(_) => Err(AttemptError::Silent(format!("it was silent for {} seconds", STALL.as_secs()))),
        }
    }

    fn client(&self, url: &Url) -> std::result::Result<&Client, AttemptError> {
        let has_tls = url.scheme() == "https";
        let is_local = is_loopback(url);
        let client = self.http.clients[usize::from(has_tls)][usize::from(is_local)].get_or_init(|| {
            // This fails only if the program has chosen a provider already.
            #[allow(deprecated, reason = "ring is the one provider in this workspace")]
            let _ = rustls::crypto::ring::default_provider().install_default();
            let mut builder = Client::builder()
                .user_agent(concat!("ken/", env!("CARGO_PKG_VERSION")))
                .redirect(reqwest::redirect::Policy::none())
                .connect_timeout(CONNECT)
                .tls_danger_accept_invalid_certs(self.settings.skip_tls_verify);
            if !has_tls {
                // Spares reading the machine's certificates, of which there may be none.
                builder = builder.tls_certs_only([]);
            } else if !self.settings.skip_tls_verify
                && let Some(provider) = rustls::crypto::CryptoProvider::get_default()
                && let Some(config) = tls::config_from_environment(provider)?
            {
                builder = builder.tls_backend_preconfigured(config);
            }
            if is_local { builder.no_proxy() } else { builder }.build().map_err(cause)
        });
        client.as_ref().map_err(|why| AttemptError::Untrusted(why.clone()))
    }
}

/// Whether `url` names this machine.
pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    host == "localhost"
        || host.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

/// The part of a URL that is safe to show: a path or a query can hold a token.
pub fn authority(url: &Url) -> String {
    let host = url.host_str().unwrap_or_default();
    url.port().map_or_else(|| host.to_owned(), |port| format!("{host}:{port}"))
}

/// The error for a failed download.
pub fn failure(why: impl Into<String>) -> Box<Diagnostic> {
    Diagnostic::error(codes::CANNOT_DOWNLOAD, why).into()
}

/// The error for an address that the settings do not allow.
pub fn forbidden(why: impl Into<String>) -> Diagnostic {
    Diagnostic::error(codes::FORBIDDEN_ADDRESS, why)
}

fn cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let deepest = std::iter::successors(Some(&error as &dyn Error), |&error| error.source()).last();
    ken_project::reason(&std::io::Error::other(deepest.map(ToString::to_string).unwrap_or_default()))
}
