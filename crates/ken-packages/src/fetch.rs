//! Downloads a [`Source`] that is to be run or read, and is no dependency.

use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ken::Diagnostic;
use ken_project::cannot_read;
use ken_project::packages::{Checksums, Record, WorkDir, cannot_write, exact_package_within, folder_name};
use reqwest::{Method, StatusCode};

use crate::Fetcher;
use crate::fetcher::real;
use crate::http::{Call, authority};
use crate::outage::failure_with;
use crate::session::Session;
use crate::source::{Place, bad_address, described};
use crate::store::Draft;
use crate::sum::{digest_of, has_digest};
use crate::{Credential, Result, Source, codes, unpack};

/// The result of [`Fetcher::fetch`].
#[derive(Clone, Debug)]
pub struct Fetched {
    /// The folder or the file to run.
    pub entry: PathBuf,
    /// The digest of the manifest or of the file, or the commit.
    pub revision: String,
}

impl Fetcher {
    /// Downloads `source` into a folder that is empty or absent, bypassing the store. An error leaves the folder
    /// unchanged.
    pub fn fetch(&self, source: &Source, into: &Path) -> Result<Fetched> {
        let mut session = self.session();
        session.bind_credentials(&source.host());
        let into = std::path::absolute(into).map_err(|error| cannot_write(into, &error))?;
        let parent = into.parent().unwrap_or(&into);
        let scratch = fs::create_dir_all(parent).and_then(|()| ken_project::Scratch::new(parent));
        let scratch = scratch.map_err(|error| cannot_write(&into, &error))?;
        let content = scratch.path().join("content");
        let revision = session.fetch(source, scratch.path(), &content)?;
        let entry = entry_of(source, &content)?;
        fs::rename(&content, &into).map_err(|error| cannot_write(&into, &error))?;
        Ok(Fetched { entry: into.join(entry).components().collect(), revision })
    }

    /// What [`Fetched::revision`] would be now, if that can be told without a download.
    pub fn revision(&self, source: &Source) -> Result<Option<String>> {
        let mut session = self.session();
        session.bind_credentials(&source.host());
        source.remote().map_or(Ok(None), |remote| session.revision(remote))
    }

    /// Puts `source` into the store, and returns its folder there and the entry in that folder.
    ///
    /// A mutable version is checked against the server. After [`equip`](Fetcher::equip), an earlier download stands in
    /// for a server that is down, and opening the request reports the warning.
    pub fn store(&self, source: &Source) -> Result<(PathBuf, PathBuf)> {
        let mut session = self.session();
        session.settings.refresh = true;
        session.settings.verifies_store = true;
        session.warnings = self.warnings.get().cloned();
        let folder = match source.remote() {
            Some(remote) => session.obtain(remote)?.folder,
            None => {
                let draft = session.draft()?;
                let digest = session.fetch(source, draft.scratch(), &draft.content())?;
                keep(draft, digest, &session)?
            }
        };
        let folder = real(&folder);
        Ok((folder.clone(), folder.join(entry_of(source, &folder)?)))
    }

    /// Unpacks a package's tar file into the store, and gives its folder.
    pub fn store_archive(&self, file: &Path) -> Result<PathBuf> {
        let session = self.session();
        let open = || File::open(file).map_err(|error| Box::new(cannot_read(file, &error)));
        let draft = session.draft()?;
        unpack(open()?, &draft.content(), session.settings.limits)?;
        let digest = digest_of(open()?).map_err(|error| cannot_read(file, &error))?;
        Ok(real(&keep(draft, digest, &session)?))
    }
}

impl Session {
    fn fetch(&self, source: &Source, scratch: &Path, into: &Path) -> Result<String> {
        let (url, login, is_archive, checksum) = match &source.place {
            Place::Remote(remote) => return Ok(self.download(remote, None, scratch, into)?.revision),
            Place::Http { url, login, is_archive, checksum } => (url, login, *is_archive, checksum),
        };
        self.downloading(&source.to_string(), || {
            let written = login.as_ref().map(|login| Credential::from_login("", login));
            let credential = written.or_else(|| self.credential_for(&source.host()));
            let authorization = credential.map(|credential| format!("Basic {}", credential.encoded()));
            let call = Call { authorization, spill_to: Some(scratch), ..Call::new(Method::GET, url.clone()) };
            let mut reply = self.call(&call)?;
            if !reply.status.is_success() {
                let why = format!("{} answered {}", authority(&reply.url), reply.status);
                if [StatusCode::UNAUTHORIZED, StatusCode::FORBIDDEN].contains(&reply.status) {
                    return Err(Diagnostic::error(codes::LOGIN_REFUSED, why).into());
                }
                return Err(failure_with(reply.status, why));
            }
            let body = &mut reply.body;
            let failed = |error: io::Error| cannot_write(scratch, &error);
            let digest =
                digest_of(&mut *body).and_then(|digest| body.rewind().map(|()| digest)).map_err(failed)?;
            if let Some(checksum) = checksum.as_ref().filter(|checksum| !has_digest(&mut *body, checksum)) {
                let error =
                    Diagnostic::error(codes::CHECKSUM_MISMATCH, "it does not have the URL's `checksum`");
                return Err(error.with_mismatch(checksum, digest).into());
            }
            body.rewind().map_err(failed)?;
            if is_archive {
                unpack(body, into, self.settings.limits)?;
            } else {
                let file = fs::create_dir(into).and_then(|()| File::create(into.join(file_name(url))));
                file.and_then(|mut file| io::copy(body, &mut file)).map_err(failed)?;
            }
            Ok(digest)
        })
    }
}

fn file_name(url: &reqwest::Url) -> String {
    let name = url
        .path()
        .rsplit('/')
        .next()
        .and_then(|name| name.strip_suffix(".k"))
        .filter(|stem| !stem.is_empty());
    format!("{}.k", folder_name(name.unwrap_or("main"), None))
}

/// What `source` names within its download in `top`, as a path from there.
fn entry_of(source: &Source, top: &Path) -> Result<PathBuf> {
    let absent = |what: String| bad_address(format!("{source} holds no {what}"));
    if let Place::Http { url, is_archive: false, .. } = &source.place {
        return Ok(file_name(url).into());
    }
    let mut entry = top.join(&source.inner);
    if !entry.exists() {
        return Err(absent(format!("{:?}", source.inner)).into());
    }
    if let Some((name, version)) = source.package() {
        let place = WorkDir { folder: top.to_owned(), sources: Arc::default() };
        entry = exact_package_within(&entry, name, version, &place)
            .ok_or_else(|| absent(described(name, version)))?;
    }
    Ok(entry.strip_prefix(top).unwrap_or(&entry).to_owned())
}

/// Installs a download that has no name or version, under its digest.
fn keep(draft: Draft, digest: String, session: &Session) -> Result<PathBuf> {
    let files = Checksums::of(&draft.content())?;
    let record = Record {
        folder: folder_name(&digest, None),
        source: digest.clone(),
        sum: files.sum,
        revision: digest,
        digest: Some(files.digest),
        published_sum: None,
    };
    let record = draft.install(record, true)?;
    Ok(session.store.join(record.folder))
}
