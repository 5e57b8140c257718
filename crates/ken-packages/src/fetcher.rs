//! The entry point for downloading, resolving and publishing packages.

use std::fs::{self};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use ken::{Diagnostic, SourceMap};
use ken_project::packages::{Kind, Manifest, Origin, Packages, Reference, Remote, WorkDir};
use ken_project::{LockUse, Opened, Request};

use crate::credentials::host_of;
use crate::http::forbidden;
use crate::session::{Observer, Progress, Session, Warnings};
use crate::source::bad_address;
use crate::{Archive, Result, Settings, Source, codes, oci};

/// Downloads and publishes packages. Making one is cheap: sockets, TLS and the store wait until a download needs them.
#[derive(Clone)]
pub struct Fetcher {
    settings: Settings,
    observer: Option<Observer>,
    /// Set once a request is equipped. Opening that request reports the warnings.
    pub(crate) warnings: OnceLock<Warnings>,
}

impl Fetcher {
    /// A fetcher that works within `settings`.
    pub fn new(settings: Settings) -> Fetcher {
        Fetcher { settings, observer: None, warnings: OnceLock::new() }
    }

    /// Reports the progress of each download to `observer`.
    pub fn with_progress(self, observer: impl Fn(Progress) + Send + Sync + 'static) -> Fetcher {
        Fetcher { observer: Some(Arc::new(observer)), ..self }
    }

    /// The settings that the fetcher was made with.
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
        session.warnings = Some(Arc::clone(self.warnings.get_or_init(Warnings::default)));
        Request { stores: session.stores(), supplier: Some(Arc::new(session)), ..request }
    }

    /// Makes [`ken_project::open`] download what `request` lacks, write nothing into the project, and refuse
    /// entries, settings files and path dependencies outside `boundary`. The timeout runs from now.
    pub fn confine(&self, request: Request, boundary: &Path) -> Request {
        let mut session = self.session();
        session.warnings = Some(Warnings::default());
        let real = real(boundary);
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

    /// Installs the dependencies of the module in `project`, as its lock has them. Returns their import names and
    /// folders.
    pub fn dependencies(
        &self,
        project: &Path,
        boundary: &Path,
        sources: &Arc<SourceMap>,
    ) -> Result<Vec<(String, PathBuf)>> {
        let place = WorkDir { folder: real(project), sources: Arc::clone(sources) };
        let boundary = [real(boundary)];
        ken_project::packages::admit_module(&place.folder, &boundary)?;
        let manifest = Manifest::read(&place.folder, &place)?;
        self.session().search(manifest, &place, &boundary, LockUse::Follow).map(folders)
    }

    /// Installs the packages that these lines of a kcl.mod's `[dependencies]` name, and those that they need. The
    /// result is for [`Request::externals`]. A tenant's lines may not name a path.
    pub fn resolve(&self, lines: &str, sources: &Arc<SourceMap>) -> Result<Vec<(String, PathBuf)>> {
        let mut session = self.session();
        let is_user = self.settings.tenant.is_none();
        let folder = if is_user { real(Path::new(".")) } else { real(&session.store).join(".none") };
        let file = sources.add("dependencies", lines).map_err(Diagnostic::from)?;
        let manifest = Manifest::parse_dependencies(&file, &folder)?;
        for requirement in &manifest.dependencies {
            if let Some(remote) = requirement.origin.remote(|| self.settings.default_registry.clone()) {
                // Nobody who writes a bare version means to hand a password to the public registry.
                if !matches!(requirement.origin, Origin::Name(_)) {
                    session.bind_credentials(&host_of(&remote.address));
                }
            } else if !is_user {
                let error = forbidden(format!("`{}` is a path, which cannot be used here", requirement.name));
                return Err(error.at(requirement.span, "").into());
            }
        }
        let boundary = if is_user { Vec::new() } else { vec![folder.clone()] };
        let place = WorkDir { folder, sources: Arc::clone(sources) };
        session.search(manifest, &place, &boundary, LockUse::Ignore).map(folders)
    }

    /// Publishes `archive`, by default in the default registry and with its version as the tag. Returns its new address
    /// and its manifest's digest.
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

fn folders(packages: Packages) -> Vec<(String, PathBuf)> {
    packages.found.into_iter().map(|package| (package.name, package.folder)).collect()
}

pub(crate) fn real(path: &Path) -> PathBuf {
    fs::canonicalize(path).or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.to_owned())
}
