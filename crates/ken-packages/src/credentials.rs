//! Logins for registries and git servers, and the hosts that they are for.

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use ken::Diagnostic;
use ken_project::packages::Login;
use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::{Result, codes};

/// A user name and a password or token for one host. Its `Debug` form shows only the host.
#[derive(Clone, PartialEq, Eq)]
pub struct Credential {
    pub(crate) host: String,
    pub(crate) username: String,
    pub(crate) password: String,
}

impl fmt::Debug for Credential {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Credential({})", self.host)
    }
}

impl Credential {
    /// Docker's user name for a password that is to be exchanged for a token.
    pub(crate) const IDENTITY_TOKEN: &str = "<token>";

    /// A credential for the host and port of `url`.
    ///
    /// If `url` is empty, it is for the hosts that the caller of [`fetch`](crate::Fetcher::fetch) or
    /// [`resolve`](crate::Fetcher::resolve) names itself, and never for one that only a download names.
    pub fn new(url: &str, username: impl Into<String>, password: impl Into<String>) -> Credential {
        Credential { host: host_of(url), username: username.into(), password: password.into() }
    }

    /// The `auths` of a Docker configuration, as in a `kubernetes.io/dockerconfigjson` Secret. No helper is run.
    pub fn from_docker_config(json: &[u8]) -> Result<Vec<Credential>> {
        let unreadable =
            || Diagnostic::error(codes::LOGIN_REFUSED, "the credentials are no Docker configuration");
        let config: Value = serde_json::from_slice(json).map_err(|_| unreadable())?;
        let entries = config.get("auths").unwrap_or(&config).as_object().ok_or_else(unreadable)?;
        let credential = |(url, entry): (&String, &Value)| {
            let text = |key: &str| entry.get(key)?.as_str().filter(|text| !text.is_empty());
            if let Some(token) = text("identitytoken") {
                return Some(Credential::new(url, Credential::IDENTITY_TOKEN, token));
            }
            let Some(encoded) = text("auth") else {
                return Some(Credential::new(url, text("username")?, text("password")?));
            };
            let pair = String::from_utf8(STANDARD_NO_PAD.decode(encoded.trim_end_matches('=')).ok()?).ok()?;
            pair.split_once(':').map(|(username, password)| Credential::new(url, username, password))
        };
        Ok(entries.iter().filter_map(credential).filter(|credential| !credential.host.is_empty()).collect())
    }

    pub(crate) fn from_login(host: &str, login: &Login) -> Credential {
        let (username, password) = login.0.split_once(':').unwrap_or((&login.0, ""));
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy();
        Credential::new(host, decoded(username), decoded(password))
    }

    pub(crate) fn encoded(&self) -> String {
        STANDARD.encode(format!("{}:{}", self.username, self.password))
    }
}

/// The host of a URL or an address, with its port, in the one spelling by which credentials are matched.
pub fn host_of(url: &str) -> String {
    let place = url.split_once("://").map_or(url, |(_, place)| place);
    let authority = place.split(['/', '?', '#']).next().unwrap_or(place);
    let host = authority.rsplit('@').next().unwrap_or(authority).to_ascii_lowercase();
    match host.strip_suffix(":443").unwrap_or(&host) {
        "index.docker.io" | "registry-1.docker.io" => "docker.io".to_owned(),
        host => host.to_owned(),
    }
}
