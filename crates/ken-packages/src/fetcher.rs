use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ken::{Diagnostic, SourceMap};
use ken_project::packages::{
    Download, Kind, Manifest, Origin, Packages, Record, Reference, Remote, Search, Supplier, Supply, Wanted,
    Workplace, cannot_write, folder_name, hide_credentials, package_within,
};
use ken_project::{LockUse, Opened, Request};
use reqwest::{Method, StatusCode};

use crate::credentials::host_of;
use crate::http::{Call, authority, failure, forbidden};
use crate::session::{Observer, Progress, Session};
use crate::source::{Place, bad_address};
use crate::store::Draft;
use crate::sum::{cannot_read, digest_of, has_digest, sum};
use crate::{Archive, Credential, Result, Settings, Source, codes, oci, unpack};

/// Making one costs nothing: sockets, TLS and the store wait until a download needs them.
#[derive(Clone)]
pub struct Fetcher {
    settings: Settings,
    observer: Option<Observer>,
}

#[derive(Clone, Debug)]
pub struct Fetched {
    /// The folder or the file to run.
    pub entry: PathBuf,
    /// The digest of the manifest or of the file, or the commit.
    pub revision: String,
}

impl Fetcher {
    pub fn new(settings: Settings) -> Fetcher {
        Fetcher { settings, observer: None }
    }

    pub fn with_progress(self, observer: impl Fn(Progress) + Send + Sync + 'static) -> Fetcher {
        Fetcher { observer: Some(Arc::new(observer)), ..self }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub(crate) fn session(&self) -> Session {
        Session::new(self.settings.clone(), self.observer.clone())
    }

    /// Makes [`ken_project::open`] download what `request` lacks. A package that cannot be reached is then a
    /// warning, and an error only where it is imported.
    pub fn equip(&self, request: Request) -> Request {
        let mut session = self.session();
        session.is_lenient = true;
        Request { stores: session.stores(), supplier: Some(Arc::new(session)), ..request }
    }

    /// Makes [`ken_project::open`] download what `request` lacks, write nothing into the project, and refuse
    /// entries, settings files and path dependencies outside `boundary`. The timeout runs from now.
    pub fn confine(&self, request: Request, boundary: &Path) -> Request {
        let (session, real) = (self.session(), real(boundary));
        let settle =
            |path: &PathBuf| path.strip_prefix(boundary).map_or(path.clone(), |inside| real.join(inside));
        Request {
            work_dir: settle(&request.work_dir),
            entries: request.entries.iter().map(settle).collect(),
            settings: request.settings.iter().map(settle).collect(),
            stores: session.stores(),
            supplier: Some(Arc::new(session)),
            lock: if request.lock == LockUse::Require { LockUse::Require } else { LockUse::Follow },
            boundary: vec![real],
            ..request
        }
    }

    /// Opens a project that someone else wrote. See [`confine`](Fetcher::confine).
    pub fn open(&self, request: Request, boundary: &Path, sources: &Arc<SourceMap>) -> Result<Opened> {
        ken_project::open(&self.confine(request, boundary), sources)
    }

    /// Makes the dependencies of the module in `project` present, as its lock has them. Gives their import names
    /// and folders.
    pub fn dependencies(
        &self,
        project: &Path,
        boundary: &Path,
        sources: &Arc<SourceMap>,
    ) -> Result<Vec<(String, PathBuf)>> {
        let place = Workplace { folder: real(project), sources: Arc::clone(sources) };
        let boundary = [real(boundary)];
        ken_project::packages::admit_module(&place.folder, &boundary)?;
        let manifest = Manifest::read(&place.folder, &place).map_err(|it| hide_credentials(*it, sources))?;
        self.session().search(manifest, &place, &boundary, LockUse::Follow).map(folders)
    }

    /// Makes present the packages of these lines of a kcl.mod's `[dependencies]`, and those that they need. The
    /// result is for [`Request::externals`]. A tenant's lines can name no path.
    pub fn resolve(&self, lines: &str, sources: &Arc<SourceMap>) -> Result<Vec<(String, PathBuf)>> {
        let mut session = self.session();
        let is_user = self.settings.tenant.is_none();
        let folder = if is_user { real(Path::new(".")) } else { real(&session.store).join(".none") };
        let file = sources.add("dependencies", lines).map_err(Diagnostic::from)?;
        let manifest =
            Manifest::parse_dependencies(&file, &folder).map_err(|it| hide_credentials(*it, sources))?;
        for requirement in &manifest.dependencies {
            if let Some(remote) = requirement.origin.remote(|| self.settings.default_registry.clone()) {
                // Nobody who writes a bare version means to hand a password to the public registry.
                if !matches!(requirement.origin, Origin::Name(_)) {
                    session.bind_credentials(&host_of(&remote.address));
                }
            } else if !is_user {
                let error = forbidden(format!("`{}` is a path, which cannot be used here", requirement.name));
                return Err(hide_credentials(error.at(requirement.span, ""), sources).into());
            }
        }
        let boundary = if is_user { Vec::new() } else { vec![folder.clone()] };
        let place = Workplace { folder, sources: Arc::clone(sources) };
        session.search(manifest, &place, &boundary, LockUse::Ignore).map(folders)
    }

    /// Downloads `source` into a folder that is empty or absent, past the store. After an error the folder is as
    /// it was.
    pub fn fetch(&self, source: &Source, into: &Path) -> Result<Fetched> {
        let mut session = self.session();
        session.bind_credentials(&source.host());
        let into = std::path::absolute(into).map_err(|error| cannot_write(into, &error))?;
        let parent = into.parent().unwrap_or(&into);
        let scratch = fs::create_dir_all(parent)
            .and_then(|()| tempfile::Builder::new().prefix(".ken-").tempdir_in(parent));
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

    /// Has `source` in the store, and gives its folder there and the entry in that. Of a version that can move, it is
    /// what the server has now.
    pub fn store(&self, source: &Source) -> Result<(PathBuf, PathBuf)> {
        let mut session = self.session();
        session.settings.refresh = true;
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
        let (session, open) =
            (self.session(), || File::open(file).map_err(|error| cannot_read(file, &error)));
        let draft = session.draft()?;
        unpack(open()?, &draft.content(), self.settings.limits)?;
        let digest = digest_of(open()?).map_err(|error| cannot_read(file, &error))?;
        Ok(real(&keep(draft, digest, &session)?))
    }

    /// Publishes `archive`, by default in the default registry and with its version for a tag. Gives where it is
    /// now, and its manifest's digest.
    pub fn push(
        &self,
        archive: &Archive,
        to: Option<&Source>,
        may_replace: bool,
    ) -> Result<(String, String)> {
        let usual = Remote::oci(&self.settings.default_registry.address_of(&archive.name));
        let remote = to.map_or(Some(&usual), Source::remote).filter(|remote| remote.kind == Kind::Oci);
        let remote = remote.ok_or_else(|| bad_address("a package is pushed to `oci://HOST/REPOSITORY`"))?;
        let tag = remote.reference.name().unwrap_or(&archive.version);
        let remote = remote.at(Reference::Tag(tag.to_owned()));
        let session = self.session();
        let digest =
            oci::connect(&session, &remote).and_then(|mut registry| registry.push(archive, tag, may_replace));
        digest.map(|digest| (remote.to_string(), digest)).map_err(|mut error| {
            error.message = format!("cannot push to {remote}: {}", error.message);
            error.code =
                if error.code == codes::CANNOT_DOWNLOAD { codes::CANNOT_PUBLISH } else { error.code };
            error
        })
    }
}

impl Session {
    /// All that the module in `place.folder` needs. It is an error if any is missing.
    pub fn search(
        &self,
        manifest: Manifest,
        place: &Workplace,
        boundary: &[PathBuf],
        lock: LockUse,
    ) -> Result<Packages> {
        let stores = self.stores();
        let search =
            Search { place, root: &place.folder, stores: &stores, supplier: Some(self), boundary, lock };
        let packages = search.resolve(Vec::new(), manifest.dependencies, &[]);
        let packages = packages.map_err(|error| hide_credentials(*error, &place.sources))?;
        let Some((name, hints)) = packages.missing.first() else { return Ok(packages) };
        let error =
            Diagnostic::error(codes::MISSING_DEPENDENCY, format!("the dependency `{name}` is missing"));
        Err(hints.iter().fold(error, Diagnostic::hint).into())
    }

    /// A copy of `remote`, which no module needs yet.
    pub fn obtain(&self, remote: &Remote) -> Result<Download> {
        let stores = self.stores();
        match self.supply(&Wanted::new(remote.base_name(), remote.clone(), &stores))? {
            Supply::Found(download) => Ok(download),
            _ => Err(failure(format!("{remote} is not in the store, and ken is offline"))),
        }
    }

    fn fetch(&self, source: &Source, scratch: &Path, into: &Path) -> Result<String> {
        let (url, login, is_archive, checksum) = match &source.place {
            Place::Remote(remote) => return Ok(self.download(remote, None, scratch, into)?.1),
            Place::Http { url, login, is_archive, checksum } => (url, login, *is_archive, checksum),
        };
        self.downloading(&source.to_string(), || {
            let written = login.as_ref().map(|login| Credential::from_login("", login));
            let credential = written.or_else(|| self.credential_for(&source.host()));
            let authorization = credential.map(|credential| format!("Basic {}", credential.encoded()));
            let call = Call { authorization, spill_to: Some(scratch), ..Call::new(Method::GET, url.clone()) };
            let mut reply = self.call(&call)?;
            if !reply.status.is_success() {
                let is_login = [StatusCode::UNAUTHORIZED, StatusCode::FORBIDDEN].contains(&reply.status);
                let code = if is_login { codes::LOGIN_REFUSED } else { codes::CANNOT_DOWNLOAD };
                return Err(Diagnostic::error(
                    code,
                    format!("{} answered {}", authority(&reply.url), reply.status),
                )
                .into());
            }
            let (body, failed) = (&mut reply.body, |error: io::Error| cannot_write(scratch, &error));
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
    let name =
        url.path().rsplit('/').next().and_then(|name| name.strip_suffix(".k")).filter(|it| !it.is_empty());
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
        let place = Workplace { folder: top.to_owned(), sources: Arc::default() };
        entry = package_within(&entry, name, version, &place)
            .ok_or_else(|| absent(format!("package `{name}`")))?;
    }
    Ok(entry.strip_prefix(top).unwrap_or(&entry).to_owned())
}

/// Installs what has no name and version, under its digest.
fn keep(draft: Draft, digest: String, session: &Session) -> Result<PathBuf> {
    let (folder, sum) = (folder_name(&digest, None), sum(&draft.content())?);
    let record = draft.install(Record { folder, source: digest.clone(), sum, revision: digest })?;
    Ok(session.store.join(record.folder))
}

fn folders(packages: Packages) -> Vec<(String, PathBuf)> {
    packages.found.into_iter().map(|package| (package.name, package.folder)).collect()
}

fn real(path: &Path) -> PathBuf {
    fs::canonicalize(path).or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.to_owned())
}
