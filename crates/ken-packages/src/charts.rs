//! Downloads Helm charts, and keeps them in the store by their digests.
//!
//! The store has a chart as the very bytes that its server sent, so each use can check them again. An OCI artifact is
//! two such files: its manifest and its layer.

use std::fmt;
use std::fs;
use std::path::PathBuf;

use ken::Diagnostic;
use ken_project::packages::{Index, Login, Reference, Remote, cannot_write};
use reqwest::{Method, StatusCode, Url};
use serde_json::Value;

use crate::credentials::host_of;
use crate::http::{Call, authority, failure};
use crate::outage::failure_with;
use crate::session::Session;
use crate::source::bad_address;
use crate::sum::{fingerprint, has_digest};
use crate::{Credential, Fetcher, Result, codes, docker, oci};

/// A Helm repository on the web, or one repository of an OCI registry. It is shown without its credentials.
#[derive(Clone)]
pub struct ChartServer {
    fetcher: Fetcher,
    /// The URL, without a login or a trailing slash.
    url: String,
    credentials: Vec<Credential>,
}

/// The archive of a chart.
pub struct ChartArchive {
    /// The digest of the file, or for an OCI artifact that of its manifest.
    pub digest: String,
    /// A tar file, compressed with gzip.
    pub content: Vec<u8>,
}

impl Fetcher {
    /// The server at `url`. Where it wants a login and `credentials` has none for it, this machine's are tried.
    pub fn chart_server(&self, url: &str, mut credentials: Vec<Credential>) -> ChartServer {
        let (url, login) = Login::split(url.trim().trim_end_matches('/'));
        credentials.extend(login.map(|login| Credential::from_login(&host_of(&url), &login)));
        ChartServer { fetcher: self.clone(), url, credentials }
    }
}

impl ChartServer {
    /// The `index.yaml` of a repository on the web.
    pub fn index(&self) -> Result<Vec<u8>> {
        let session = self.session();
        session.downloading(&format!("{self}/index.yaml"), || self.get(&session, "index.yaml"))
    }

    /// Downloads the archive at `address`, as the index has that, into the store.
    pub fn file(&self, address: &str) -> Result<ChartArchive> {
        let session = self.session();
        let name = address.split('?').next().and_then(|path| path.rsplit('/').next()).unwrap_or_default();
        let content = session.downloading(&format!("{name} of {self}"), || self.get(&session, address))?;
        Ok(ChartArchive { digest: self.keep(&content)?, content })
    }

    /// The archive with this digest, if the store has it whole.
    pub fn stored_file(&self, digest: &str) -> Option<ChartArchive> {
        let content = fs::read(self.place_of(digest)?).ok()?;
        has_digest(&content[..], digest).then(|| ChartArchive { digest: digest.to_owned(), content })
    }

    /// The tags of an OCI repository.
    pub fn tags(&self) -> Result<Vec<String>> {
        let session = self.session();
        session.downloading(&self.to_string(), || oci::connect(&session, &Remote::oci(&self.url))?.tags())
    }

    /// Downloads the artifact with this tag or digest into the store. Its chart is the first layer that has one of
    /// `media_types`, or with none of those given, the first of all.
    pub fn layer(&self, reference: &str, media_types: &[String]) -> Result<ChartArchive> {
        let session = self.session();
        let remote = Remote::oci(&self.url).at(Reference::Tag(reference.to_owned()));
        session.downloading(&remote.to_string(), || {
            let mut registry = oci::connect(&session, &remote)?;
            let manifest = registry.verified_manifest(reference)?;
            let digest = layer_of(&manifest, media_types)?;
            let content = registry.verified_blob(&digest, session.draft()?.scratch())?.bytes();
            self.keep(&content)?;
            Ok(ChartArchive { digest: self.keep(&manifest)?, content })
        })
    }

    /// As [`ChartServer::layer`], if the store has the artifact with this digest whole.
    pub fn stored_layer(&self, digest: &str, media_types: &[String]) -> Option<ChartArchive> {
        let layer = layer_of(&self.stored_file(digest)?.content, media_types).ok()?;
        Some(ChartArchive { digest: digest.to_owned(), ..self.stored_file(&layer)? })
    }

    /// Records the latest answer to `question` about this server in the store, for use when ken is offline.
    pub fn remember(&self, question: &str, answer: &str) {
        // A read-only store is still usable, so errors are ignored.
        let _ = fs::create_dir_all(self.folder());
        let _ = ken_project::replace_file(&self.note_of(question), answer.as_bytes());
    }

    /// What [`ChartServer::remember`] has noted.
    pub fn recall(&self, question: &str) -> Option<String> {
        fs::read_to_string(self.note_of(question)).ok()
    }

    fn session(&self) -> Session {
        let mut session = self.fetcher.session();
        session.settings.credentials.extend(self.credentials.iter().cloned());
        session
    }

    fn folder(&self) -> PathBuf {
        crate::store::folder_for(self.fetcher.settings()).join(Index::FOLDER).join("charts")
    }

    fn place_of(&self, digest: &str) -> Option<PathBuf> {
        let hex =
            digest.strip_prefix("sha256:").filter(|hex| hex.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
        Some(self.folder().join(format!("sha256-{hex}")))
    }

    fn note_of(&self, question: &str) -> PathBuf {
        self.folder().join(format!("{}.seen", fingerprint([self.url.as_str(), question])))
    }

    /// Puts `content` into the store, and gives its digest.
    fn keep(&self, content: &[u8]) -> Result<String> {
        let folder = self.folder();
        fs::create_dir_all(&folder).map_err(|error| cannot_write(&folder, &error))?;
        let digest = ken::digest(content);
        if let Some(place) = self.place_of(&digest) {
            ken_project::replace_file(&place, content)?;
        }
        Ok(digest)
    }

    /// Downloads `address`, which may start at the repository. Only the repository's own host gets its login.
    fn get(&self, session: &Session, address: &str) -> Result<Vec<u8>> {
        let faulty =
            || bad_address("a Helm repository's address starts with `https://`, `http://` or `oci://`");
        let mut base =
            Url::parse(&self.url).ok().filter(|url| url.scheme().starts_with("http")).ok_or_else(faulty)?;
        base.set_path(&format!("{}/", base.path().trim_end_matches('/')));
        let mut url = base.join(address).map_err(|_| failure("the index gives a faulty address"))?;
        session.admit_step(&base, &url)?;
        let is_own = url.origin() == base.origin();
        if is_own && url.query().is_none() {
            url.set_query(base.query());
        }
        let draft = session.draft()?;
        let ask = |credential: Option<&Credential>| {
            let authorization = credential.map(|credential| format!("Basic {}", credential.encoded()));
            session.call(&Call {
                authorization,
                spill_to: Some(draft.scratch()),
                ..Call::new(Method::GET, url.clone())
            })
        };
        let host = host_of(&self.url);
        let given = if is_own { session.credential_for(&host) } else { None };
        let mut reply = ask(given.as_ref())?;
        let may_use_machine = is_own && given.is_none() && session.settings.tenant.is_none();
        if reply.status == StatusCode::UNAUTHORIZED
            && may_use_machine
            && let Ok(Some(credential)) = docker::credential(&host)
        {
            reply = ask(Some(&credential))?;
        }
        let why = format!("{} answered {}", authority(&reply.url), reply.status);
        match reply.status {
            status if status.is_success() => Ok(reply.bytes()),
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
                let hint = format!("add a login for {host} to the `auths` of Docker's config.json");
                Err(Diagnostic::error(codes::LOGIN_REFUSED, why).hint(hint).into())
            }
            status => Err(failure_with(status, why)),
        }
    }
}

impl fmt::Display for ChartServer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A query can hold a token.
        formatter.write_str(self.url.split('?').next().unwrap_or_default())
    }
}

/// The digest of the layer that holds the chart.
fn layer_of(manifest: &[u8], media_types: &[String]) -> Result<String> {
    let manifest: Value = serde_json::from_slice(manifest).unwrap_or_default();
    let is_wanted = |layer: &&Value| {
        media_types.is_empty() || media_types.iter().any(|wanted| layer["mediaType"] == **wanted)
    };
    let layer = manifest["layers"].as_array().into_iter().flatten().find(is_wanted);
    let digest = layer.and_then(|layer| layer["digest"].as_str()).filter(|digest| oci::is_digest(digest));
    digest.map(str::to_owned).ok_or_else(|| {
        let of_type = media_types.first().map(|wanted| format!(" of the type {wanted}"));
        Diagnostic::error(codes::BAD_ARCHIVE, format!("it has no layer{}", of_type.unwrap_or_default()))
            .into()
    })
}
