//! Requests to an API server. Impersonation is a header on each, so all tenants share one pool of connections.

mod definitions;
mod discovery;
mod error;
pub mod kubeconfig;
mod labelled;

use std::sync::Arc;
use std::time::Duration;

use http_body_util::{BodyExt, Limited};
use hyper::header::{ACCEPT, CONTENT_TYPE, USER_AGENT};
use hyper::{Method, Request};
use kube::client::Body;
use serde_json::{Value as Json, json};

pub use self::discovery::Resource;
pub use self::error::{Error, describe};
use crate::api::{FIELD_MANAGER, Key};
use ken_object::json::meta;

pub type Result<T> = std::result::Result<T, Error>;

/// The API server gives up on a request after as long.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
/// Far above any object, and a bound on what a tenant's own server can make the controller hold.
const LONGEST_RESPONSE: usize = 16 << 20;
const JSON: &str = "application/json";
const METADATA_ONLY: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";

#[derive(Clone)]
pub struct Cluster {
    client: kube::Client,
    /// Whom the kubeconfig itself impersonates.
    own: Arc<Identity>,
    identity: Arc<Identity>,
    discovered: Arc<discovery::Cache>,
    definitions: Arc<definitions::Cache>,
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
    pub fn new(group: &str, version: &str, plural: &str, key: &Key) -> Result<Path> {
        let mut path = group_path(group, version)?;
        if !key.namespace.is_empty() {
            path += &format!("/namespaces/{}", segment(&key.namespace)?);
        }
        Ok(Path(format!("{path}/{}/{}", segment(plural)?, segment(&key.name)?)))
    }

    pub fn core(plural: &str, key: &Key) -> Result<Path> {
        Path::new("", "v1", plural, key)
    }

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
    let escape = |byte: u8| match byte {
        b'-' | b'.' | b'_' | b':' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    Ok(name.bytes().map(escape).collect())
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Write {
    DryRun,
    Real,
}

impl Write {
    fn query(self) -> String {
        let dry_run = if self == Write::DryRun { "&dryRun=All" } else { "" };
        format!("fieldManager={FIELD_MANAGER}{dry_run}")
    }
}

impl Cluster {
    pub fn new(mut config: kube::Config) -> Result<Cluster> {
        // Left in the client, these would replace or widen a tenant's identity.
        let auth = &mut config.auth_info;
        let groups = auth.impersonate_groups.take().unwrap_or_default();
        let own = Arc::new(Identity { user: auth.impersonate.take(), groups });
        (auth.impersonate_uid, auth.impersonate_user_extra) = (None, None);
        // The client's retries would outlast a request's time, and make a clear 503 look like no answer.
        config.default_retry = false;
        let client = kube::Client::try_from(config).map_err(|error| Error::NoAnswer(describe(&error)))?;
        Ok(Cluster {
            client,
            identity: own.clone(),
            own,
            discovered: Arc::default(),
            definitions: Arc::default(),
        })
    }

    pub fn impersonating(&self, account: &Key) -> Cluster {
        let user = Some(format!("system:serviceaccount:{}:{}", account.namespace, account.name));
        Cluster { identity: Arc::new(Identity { user, groups: Vec::new() }), ..self.clone() }
    }

    /// For what describes the cluster and is the same for every tenant.
    fn as_itself(&self) -> Cluster {
        Cluster { identity: self.own.clone(), ..self.clone() }
    }

    pub async fn get(&self, path: &Path) -> Result<Option<Json>> {
        absent_as_none(self.send(Method::GET, &path.0, JSON, None).await)
    }

    pub async fn get_metadata(&self, path: &Path) -> Result<Option<Json>> {
        absent_as_none(self.send(Method::GET, &path.0, METADATA_ONLY, None).await)
    }

    pub async fn create(&self, path: &Path, object: &Json, write: Write) -> Result<Json> {
        let uri = format!("{}?{}", path.collection(), write.query());
        self.send(Method::POST, &uri, JSON, Some((JSON, object))).await
    }

    pub async fn apply(&self, path: &Path, object: &Json, write: Write) -> Result<Json> {
        let uri = format!("{}?force=true&{}", path.0, write.query());
        self.send(Method::PATCH, &uri, JSON, Some(("application/apply-patch+yaml", object))).await
    }

    /// With a `metadata.resourceVersion` in `patch`, it is a conflict if the object has changed since.
    pub async fn merge(&self, path: &Path, patch: &Json, manager: &str) -> Result<Json> {
        let uri = format!("{}?fieldManager={manager}", path.0);
        self.send(Method::PATCH, &uri, JSON, Some(("application/merge-patch+json", patch))).await
    }

    /// Deletes the object only if it is still just as `live` has it.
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
            Some((kind, body)) => request.header(CONTENT_TYPE, kind).body(Body::from(encode(body))),
            None => request.body(Body::empty()),
        };
        let no_answer = |error: &dyn std::error::Error| Error::NoAnswer(describe(error));
        let exchange = async {
            let request = request.map_err(|error| no_answer(&error))?;
            let response = self.client.send(request).await.map_err(|error| no_answer(&error))?;
            let code = response.status();
            let body = Limited::new(response.into_body(), LONGEST_RESPONSE).collect().await;
            Ok((code, body.map_err(|error| no_answer(&*error))?.to_bytes()))
        };
        let late = |_| Error::NoAnswer(format!("it took more than {REQUEST_TIMEOUT:?}"));
        let (code, body) = tokio::time::timeout(REQUEST_TIMEOUT, exchange).await.map_err(late)??;
        if !code.is_success() {
            let error = Error::from_response(code, &body);
            if matches!(error, Error::NotServed) {
                self.discovered.forget(uri);
            }
            return Err(error);
        }
        let object = serde_json::from_slice(&body).ok().filter(Json::is_object);
        object.ok_or_else(|| Error::NoAnswer("its response is no JSON object".to_owned()))
    }
}

/// An apply is read as YAML, which refuses or folds some characters that JSON leaves as they are.
fn encode(body: &Json) -> Vec<u8> {
    let mut encoded = String::new();
    for character in body.to_string().chars() {
        match character {
            '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
                encoded += &format!("\\u{:04x}", u32::from(character));
            }
            _ => encoded.push(character),
        }
    }
    encoded.into_bytes()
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
        let path = |name: &str| Path::core("secrets", &Key::new("a", name)).ok().map(|it| it.0);
        assert_eq!(path("b:c d?e#é").as_deref(), Some("/api/v1/namespaces/a/secrets/b:c%20d%3Fe%23%C3%A9"));
        for name in ["", "..", "../../b/secrets/c", "..%2Fb"] {
            assert_eq!(path(name), None, "{name}");
        }
    }
}
