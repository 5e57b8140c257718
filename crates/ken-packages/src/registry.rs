//! One repository of an OCI registry: how it is reached, and how ken logs in to it.
//!
//! This does not use `oci-client`, which brings its own HTTP client. Every request, including those to token services
//! and the targets of redirects, must pass [`Session::call`], which enforces the allowed hosts, sizes and deadline.

use std::time::Duration;

use ken::Diagnostic;
use reqwest::header::{CONTENT_TYPE, WWW_AUTHENTICATE};
use reqwest::{Method, StatusCode, Url};

use crate::credentials::host_of;
use crate::expiring::Expiring;
use crate::http::{Call, Reply, authority, failure, is_loopback};
use crate::outage::failure_with;
use crate::session::Session;
use crate::source::bad_address;
use crate::sum::fingerprint;
use crate::{Credential, PlainHttp, Result, codes, docker};

/// How many seconds a token lasts if its service does not say.
const USUAL_TOKEN_SECONDS: u64 = 60;
const MOST_TOKEN_SECONDS: u64 = 24 * 3600;

/// The bearer tokens that this process has been given, by [`Registry::token_key`].
static TOKENS: Expiring<String> = Expiring::new();

/// A connection to one repository.
pub struct Registry<'a> {
    pub session: &'a Session,
    /// The root of the API, which ends in `/v2/`.
    base: Url,
    host: String,
    repository: String,
    /// What a token is to allow.
    pub actions: &'static str,
    credential: Option<Credential>,
    /// Identifies the caller in the cache of tokens: the tenant, its store and the credential that it gave.
    asker: String,
    /// Why this machine's credentials could not be read.
    trouble: Option<String>,
    authorization: Option<String>,
}

impl<'a> Registry<'a> {
    /// Chooses between HTTPS and plain HTTP for `host`, as far as the settings allow. It logs in only when asked to.
    pub fn connect(
        session: &'a Session,
        host: &str,
        repository: &str,
        credential: Option<Credential>,
    ) -> Result<Registry<'a>> {
        let name = host_of(host);
        let server = if name == "docker.io" { "registry-1.docker.io" } else { host };
        let is_host = |character: char| character.is_ascii_alphanumeric() || "-_.:[]".contains(character);
        let url = |scheme: &str| match Url::parse(&format!("{scheme}://{server}/v2/")) {
            Ok(url) if !host.is_empty() && host.chars().all(is_host) => Ok(url),
            _ => Err(Box::new(bad_address(format!("{name:?} is not the name of a host")))),
        };
        let secure = url("https")?;
        let plain = url("http")?;
        let probe = |url: &Url| session.call(&Call::new(Method::GET, url.clone())).map(|reply| reply.status);
        let speaks = |url: &Url| probe(url).is_ok_and(|status| status != StatusCode::BAD_REQUEST);
        let base = match session.settings.plain_http {
            PlainHttp::Always => plain,
            PlainHttp::Loopback | PlainHttp::Allowed if is_loopback(&plain) && speaks(&plain) => plain,
            PlainHttp::Allowed if probe(&secure).is_err() && speaks(&plain) => plain,
            _ => secure,
        };
        let credential = credential.or_else(|| session.credential_for(&name));
        let login = credential.as_ref().map(Credential::encoded);
        Ok(Registry {
            session,
            base,
            asker: format!("{:?}", (&session.settings.tenant, &session.store, login)),
            credential,
            host: name,
            repository: repository.to_owned(),
            actions: "pull",
            trouble: None,
            authorization: None,
        })
    }

    /// The URL of `path` within the repository.
    pub fn url(&self, path: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!("/v2/{}/{path}", self.repository));
        url
    }

    /// Resolves and checks an address that the registry gave.
    pub fn follow(&self, location: &str) -> Result<Url> {
        let url =
            self.base.join(location).map_err(|_| failure(format!("{} gave a faulty address", self.host)))?;
        self.session.admit_step(&self.base, &url)?;
        Ok(url)
    }

    /// Fails unless the registry accepts the credential.
    pub fn check_login(&mut self) -> Result<()> {
        let mut reply = self.call(Call::new(Method::GET, self.base.clone()))?;
        self.expect_success(&mut reply)
    }

    /// Makes the call, and logs in if the registry asks for that.
    pub fn call(&mut self, mut call: Call) -> Result<Reply> {
        let is_own = call.url.origin() == self.base.origin();
        let known_token = || TOKENS.get(&self.token_key()).map(|(token, _)| token);
        call.authorization = if is_own { self.authorization.clone().or_else(known_token) } else { None };
        let reply = self.session.call(&call)?;
        if [StatusCode::UNAUTHORIZED, StatusCode::FORBIDDEN].contains(&reply.status) {
            TOKENS.remove(&self.token_key());
        }
        if reply.status != StatusCode::UNAUTHORIZED || !is_own || reply.url.origin() != self.base.origin() {
            return Ok(reply);
        }
        if self.credential.is_none() && self.session.settings.tenant.is_none() {
            match docker::credential(&self.host) {
                Ok(credential) => self.credential = credential,
                Err(trouble) => self.trouble = Some(trouble),
            }
        }
        let challenges =
            || reply.headers.get_all(WWW_AUTHENTICATE).iter().filter_map(|value| value.to_str().ok());
        self.authorization =
            match challenges().find(|challenge| challenge.to_ascii_lowercase().starts_with("bearer ")) {
                Some(challenge) => Some(self.token(challenge)?),
                None => self.credential.as_ref().map(|credential| format!("Basic {}", credential.encoded())),
            };
        call.authorization = Some(self.authorization.clone().ok_or_else(|| self.refusal())?);
        self.session.call(&call)
    }

    /// A token is used again only by the same asker, for the same actions on the same repository.
    fn token_key(&self) -> String {
        fingerprint([&self.asker, self.base.as_str(), &self.repository, self.actions])
    }

    fn token(&self, challenge: &str) -> Result<String> {
        let realm = parameter(challenge, "realm").ok_or_else(|| self.refusal())?;
        let mut url = self.follow(realm)?;
        let scope = format!("repository:{}:{}", self.repository, self.actions);
        let mut query = url.clone();
        query.set_query(None);
        query
            .query_pairs_mut()
            .extend_pairs(parameter(challenge, "service").map(|service| ("service", service)));
        query.query_pairs_mut().extend_pairs((!self.repository.is_empty()).then_some(("scope", scope)));
        let mut reply = match &self.credential {
            Some(Credential { username, password, .. }) if username == Credential::IDENTITY_TOKEN => {
                let grant =
                    [("grant_type", "refresh_token"), ("client_id", "ken"), ("refresh_token", password)];
                query.query_pairs_mut().extend_pairs(grant);
                let headers = vec![(CONTENT_TYPE, "application/x-www-form-urlencoded")];
                let body = query.query().map(str::as_bytes);
                self.session.call(&Call { headers, body, ..Call::new(Method::POST, url) })?
            }
            credential => {
                url.query_pairs_mut().extend_pairs(query.query_pairs());
                let authorization =
                    credential.as_ref().map(|credential| format!("Basic {}", credential.encoded()));
                self.session.call(&Call { authorization, ..Call::new(Method::GET, url) })?
            }
        };
        self.expect_success(&mut reply)?;
        let answer = reply.json();
        let token = ["token", "access_token"]
            .iter()
            .find_map(|key| answer[key].as_str().filter(|token| !token.is_empty()));
        let authorization = format!("Bearer {}", token.ok_or_else(|| self.refusal())?);
        let seconds = answer["expires_in"].as_u64().unwrap_or(USUAL_TOKEN_SECONDS).min(MOST_TOKEN_SECONDS);
        // The last tenth is left unused, so that the token does not expire on its way.
        TOKENS.insert(self.token_key(), authorization.clone(), Duration::from_secs(seconds) * 9 / 10);
        Ok(authorization)
    }

    /// Turns a response that is not a success into an error.
    pub fn expect_success(&self, reply: &mut Reply) -> Result<()> {
        match reply.status {
            status if status.is_success() => Ok(()),
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Err(self.refusal()),
            status => {
                // A server's free text could repeat the request, with its credentials.
                let is_code = |code: &&str| {
                    code.len() < 40
                        && code.chars().all(|character| character.is_ascii_uppercase() || character == '_')
                };
                let answer = reply.json();
                let code =
                    answer["errors"][0]["code"].as_str().filter(is_code).map(|code| format!(" ({code})"));
                Err(failure_with(
                    status,
                    format!("{} answered {status}{}", authority(&reply.url), code.unwrap_or_default()),
                ))
            }
        }
    }

    fn refusal(&self) -> Box<Diagnostic> {
        let host = &self.host;
        let why = match self.credential {
            Some(_) => format!("{host} refused the credentials"),
            None => format!("{host} wants a login, or has no such repository"),
        };
        let mut error = Diagnostic::error(codes::LOGIN_REFUSED, why);
        error.hints.extend(self.trouble.clone());
        if self.session.settings.tenant.is_none() && !self.repository.is_empty() {
            error = error.hint(format!("log in with `ken registry login {host}` or `docker login {host}`"));
        }
        error.into()
    }
}

/// A parameter of a `WWW-Authenticate` header.
fn parameter<'a>(challenge: &'a str, name: &str) -> Option<&'a str> {
    let mut rest = challenge.split_once(' ')?.1;
    loop {
        let (key, after) = rest.split_once('=')?;
        let (value, after) = match after.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"')?,
            None => after.split_once(',').unwrap_or((after, "")),
        };
        if key.trim_matches([' ', ',']).eq_ignore_ascii_case(name) {
            return Some(value);
        }
        rest = after;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_challenge_may_have_commas_and_equals_signs_in_quotes() {
        let challenge = r#"Bearer scope="a:pull,push", Realm="https://h/t?service=no",service=yes"#;
        let found = ["realm", "service", "error"].map(|name| super::parameter(challenge, name));
        assert_eq!(found, [Some("https://h/t?service=no"), Some("yes"), None]);
    }
}
