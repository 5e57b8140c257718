//! Requests to an API server.
//!
//! This module sends the requests itself, rather than through kube's `Api`. Impersonation is then a header on each
//! request, so all tenants share one pool of connections. It is also the one place that checks the [`Fence`] and
//! bounds the size of a response.

mod contents;
mod definitions;
mod discovery;
mod error;
mod fence;
pub mod identity;
pub mod kubeconfig;
mod labelled;

use std::sync::Arc;
use std::time::Duration;

use http_body_util::{BodyExt, Limited};
use hyper::body::Bytes;
use hyper::header::{ACCEPT, CONTENT_TYPE, RETRY_AFTER, USER_AGENT};
use hyper::{Method, Request, Response, StatusCode};
use kube::client::Body;
use serde_json::{Value as Json, json};

pub use self::discovery::Resource;
pub use self::error::{Error, describe};
pub use self::fence::Fence;
use crate::api::{FIELD_MANAGER, Key};
use ken_object::json::meta;

pub type Result<T> = std::result::Result<T, Error>;

/// The API server has the same timeout.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
/// Far above any object, and a bound on what a tenant's own server can make the controller hold.
const LONGEST_RESPONSE: usize = 16 << 20;
/// How often a request is sent again while the server asks for that, as in client-go.
const RETRIES: usize = 10;
/// A bound on what a tenant's own server can ask for. The API server asks for at most 32 seconds.
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(32);
const DRY_RUN: &str = "&dryRun=All";
const JSON: &str = "application/json";
const METADATA_ONLY: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";

/// A connection to an API server, with the identity that its requests use. Clones share connections and caches.
#[derive(Clone)]
pub struct Cluster {
    client: kube::Client,
    /// The identity that the kubeconfig itself impersonates.
    own: Arc<Identity>,
    identity: Arc<Identity>,
    discovered: Arc<discovery::Cache>,
    definitions: Arc<definitions::Cache>,
    fence: Fence,
}

#[derive(Default)]
struct Identity {
    user: Option<String>,
    groups: Vec<String>,
}

/// The path of one object. Tenants choose its parts, so none may lead to another place.
#[derive(Clone, Debug)]
pub struct Path(String);

impl Path {
    /// The path of the object `key`. It fails if a part is empty or could escape its segment.
    pub fn new(group: &str, version: &str, plural: &str, key: &Key) -> Result<Path> {
        let mut path = group_path(group, version)?;
        if !key.namespace.is_empty() {
            path += &format!("/namespaces/{}", segment(&key.namespace)?);
        }
        Ok(Path(format!("{path}/{}/{}", segment(plural)?, segment(&key.name)?)))
    }

    /// The path of an object in the core group.
    pub fn core(plural: &str, key: &Key) -> Result<Path> {
        Path::new("", "v1", plural, key)
    }

    /// The path of the object's `status` subresource.
    pub fn status(&self) -> Path {
        Path(format!("{}/status", self.0))
    }

    fn collection(&self) -> &str {
        self.0.rsplit_once('/').map_or("", |(collection, _)| collection)
    }
}

fn group_path(group: &str, version: &str) -> Result<String> {
    Ok(match group {
        "" => format!("/api/{}", segment(version)?),
        _ => format!("/apis/{}/{}", segment(group)?, segment(version)?),
    })
}

fn segment(name: &str) -> Result<String> {
    if ["", ".", ".."].contains(&name) || name.contains(['/', '%']) {
        return Err(Error::BadName(name.to_owned()));
    }
    Ok(percent_encoded(name))
}

fn percent_encoded(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'-' | b'.' | b'_' | b':' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    text.bytes().map(escape).collect()
}

/// Whether a write takes effect.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Write {
    DryRun,
    Real,
}

impl Write {
    fn query(self) -> String {
        let dry_run = if self == Write::DryRun { DRY_RUN } else { "" };
        format!("fieldManager={FIELD_MANAGER}{dry_run}")
    }
}

impl Cluster {
    pub fn new(mut config: kube::Config) -> Result<Cluster> {
        // Left in the client, these would replace or widen a tenant's identity.
        let auth = &mut config.auth_info;
        let groups = auth.impersonate_groups.take().unwrap_or_default();
        let own = Arc::new(Identity { user: auth.impersonate.take(), groups });
        auth.impersonate_uid = None;
        auth.impersonate_user_extra = None;
        // The client's retries would outlast a request's time, and make a clear 503 look like no answer.
        config.default_retry = false;
        let client = kube::Client::try_from(config).map_err(|error| Error::NoAnswer(describe(&error)))?;
        Ok(Cluster {
            client,
            identity: own.clone(),
            own,
            discovered: Arc::default(),
            definitions: Arc::default(),
            fence: Fence::default(),
        })
    }

    /// The same cluster, to which nothing is written unless `fence` is open.
    pub fn behind(&self, fence: &Fence) -> Cluster {
        Cluster { fence: fence.clone(), ..self.clone() }
    }

    /// The same cluster, accessed as the service account `account`.
    pub fn impersonating(&self, account: &Key) -> Cluster {
        let user = Some(format!("system:serviceaccount:{}:{}", account.namespace, account.name));
        Cluster { identity: Arc::new(Identity { user, groups: Vec::new() }), ..self.clone() }
    }

    /// The same cluster with the controller's own identity, for data that is the same for every tenant.
    fn as_itself(&self) -> Cluster {
        Cluster { identity: self.own.clone(), ..self.clone() }
    }

    /// Reads an object. Returns `None` if it does not exist.
    pub async fn get(&self, path: &Path) -> Result<Option<Json>> {
        absent_as_none(self.send(Method::GET, &path.0, JSON, None).await)
    }

    /// Reads only the metadata of an object.
    pub async fn get_metadata(&self, path: &Path) -> Result<Option<Json>> {
        absent_as_none(self.send(Method::GET, &path.0, METADATA_ONLY, None).await)
    }

    pub async fn create(&self, path: &Path, object: &Json, write: Write) -> Result<Json> {
        let uri = format!("{}?{}", path.collection(), write.query());
        self.send(Method::POST, &uri, JSON, Some((JSON, object))).await
    }

    /// Applies `object` on the server, and takes over any conflicting fields.
    pub async fn apply(&self, path: &Path, object: &Json, write: Write) -> Result<Json> {
        let uri = format!("{}?force=true&{}", path.0, write.query());
        self.send(Method::PATCH, &uri, JSON, Some(("application/apply-patch+yaml", object))).await
    }

    /// Sends a merge patch. If it has a `metadata.resourceVersion`, a change since that version is a conflict.
    pub async fn merge(&self, path: &Path, patch: &Json, manager: &str) -> Result<Json> {
        let uri = format!("{}?fieldManager={manager}", path.0);
        self.send(Method::PATCH, &uri, JSON, Some(("application/merge-patch+json", patch))).await
    }

    /// Deletes the object, provided that it still has the uid and resourceVersion of `live`.
    pub async fn delete(&self, path: &Path, live: &Json) -> Result<()> {
        let options = json!({
            "propagationPolicy": "Background",
            "preconditions": {"uid": meta(live, "uid"), "resourceVersion": meta(live, "resourceVersion")},
        });
        absent_as_none(self.send(Method::DELETE, &path.0, JSON, Some((JSON, &options))).await).map(drop)
    }

    async fn send(
        &self,
        method: Method,
        uri: &str,
        accept: &str,
        body: Option<(&str, &Json)>,
    ) -> Result<Json> {
        let mut retries = 0..RETRIES;
        let response = loop {
            if method != Method::GET && !uri.ends_with(DRY_RUN) && !self.fence.is_open() {
                return Err(Error::Fenced);
            }
            let response = self.exchange(method.clone(), uri, accept, body).await?;
            match retry_after(&response) {
                Some(wait) if retries.next().is_some() => tokio::time::sleep(wait).await,
                _ => break response,
            }
        };
        if !response.status().is_success() {
            let error = Error::from_response(response.status(), response.body());
            if matches!(error, Error::NotServed) {
                self.discovered.forget(uri);
            }
            return Err(error);
        }
        let object = serde_json::from_slice(response.body()).ok().filter(Json::is_object);
        object.ok_or_else(|| Error::NoAnswer("its response is no JSON object".to_owned()))
    }

    async fn exchange(
        &self,
        method: Method,
        uri: &str,
        accept: &str,
        body: Option<(&str, &Json)>,
    ) -> Result<Response<Bytes>> {
        let agent = concat!("ken-flux/", env!("CARGO_PKG_VERSION"));
        let mut request =
            Request::builder().method(method).uri(uri).header(ACCEPT, accept).header(USER_AGENT, agent);
        if let Some(user) = &self.identity.user {
            request = request.header("Impersonate-User", user);
        }
        for group in &self.identity.groups {
            request = request.header("Impersonate-Group", group);
        }
        let request = match body {
            Some((kind, body)) => {
                request.header(CONTENT_TYPE, kind).body(Body::from(as_yaml(&body.to_string()).into_bytes()))
            }
            None => request.body(Body::empty()),
        };
        let no_answer = |error: &dyn std::error::Error| Error::NoAnswer(describe(error));
        let exchange = async {
            let request = request.map_err(|error| no_answer(&error))?;
            let response = self.client.send(request).await.map_err(|error| no_answer(&error))?;
            let (head, body) = response.into_parts();
            let body = Limited::new(body, LONGEST_RESPONSE).collect().await;
            Ok(Response::from_parts(head, body.map_err(|error| no_answer(&*error))?.to_bytes()))
        };
        let late = |_| Error::NoAnswer(format!("it took more than {REQUEST_TIMEOUT:?}"));
        tokio::time::timeout(REQUEST_TIMEOUT, exchange).await.map_err(late)?
    }
}

/// How long a busy server asks the client to wait before it repeats the request.
fn retry_after(response: &Response<Bytes>) -> Option<Duration> {
    let is_busy = response.status() == StatusCode::TOO_MANY_REQUESTS || response.status().is_server_error();
    if !is_busy {
        return None;
    }
    let seconds = response.headers().get(RETRY_AFTER)?.to_str().ok()?.parse().ok()?;
    Some(Duration::from_secs(seconds).min(LONGEST_RETRY_AFTER))
}

/// Escapes the characters that YAML refuses or folds, so that `json` means the same when it is read as YAML.
pub fn as_yaml(json: &str) -> String {
    let mut encoded = String::new();
    for character in json.chars() {
        match character {
            '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
                encoded += &format!("\\u{:04x}", u32::from(character));
            }
            _ => encoded.push(character),
        }
    }
    encoded
}

fn absent_as_none(result: Result<Json>) -> Result<Option<Json>> {
    match result {
        Err(error) if error.code() == Some(404) => Ok(None),
        result => result.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_one_segment() {
        let path = |name: &str| Path::core("secrets", &Key::new("a", name)).ok().map(|path| path.0);
        assert_eq!(path("b:c d?e#é").as_deref(), Some("/api/v1/namespaces/a/secrets/b:c%20d%3Fe%23%C3%A9"));
        for name in ["", "..", "../../b/secrets/c", "..%2Fb"] {
            assert_eq!(path(name), None, "{name}");
        }
    }
}
