//! One call of a [`Fetcher`](crate::Fetcher), with its deadline: it finds a copy of each package, or downloads one.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use ken::Diagnostic;
use ken_project::packages::{
    DefaultRegistry, Download, Kind, Record, Reference, Remote, Supplier, Supply, Wanted,
};

use crate::http::{Http, failure, forbidden};
use crate::store::{self, Draft};
use crate::sum::{fingerprint, sum};
use crate::{Credential, Result, Settings, codes, git, oci};

#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    /// A download from this source begins.
    Started(&'a str),
    Received {
        done: u64,
        total: Option<u64>,
    },
    /// The download is over, whatever came of it.
    Ended,
}

pub type Observer = Arc<dyn Fn(Progress) + Send + Sync>;

/// How far a copy on this machine is believed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    /// As it is. What is in the store was verified when it was put there.
    Blind,
    /// If its files have the sum that they should.
    Verified,
    /// Likewise, and only if the lock has that sum.
    Locked,
}

pub struct Session {
    pub settings: Settings,
    pub store: PathBuf,
    pub trust: Trust,
    /// Whether a failed download is left for an import to stumble over.
    pub is_lenient: bool,
    pub http: Http,
    observer: Option<Observer>,
    started: Instant,
    /// By source, so that nothing is downloaded twice, or tried twice in vain.
    downloads: Mutex<HashMap<String, Result<Download>>>,
}

impl fmt::Debug for Session {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.settings.fmt(formatter)
    }
}

impl Session {
    pub fn new(settings: Settings, observer: Option<Observer>) -> Session {
        Session {
            store: store::folder_for(&settings),
            settings,
            trust: Trust::Blind,
            is_lenient: false,
            http: Http::default(),
            observer,
            started: Instant::now(),
            downloads: Mutex::default(),
        }
    }

    /// Where to look for copies. The first takes the downloads.
    pub fn stores(&self) -> Vec<PathBuf> {
        let older = if self.settings.tenant.is_none() { ken_project::stores() } else { Vec::new() };
        let older = older.into_iter().filter(|store| *store != self.store);
        std::iter::once(self.store.clone()).filter(|it| !it.as_os_str().is_empty()).chain(older).collect()
    }

    pub fn draft(&self) -> Result<Draft> {
        if self.store.as_os_str().is_empty() {
            return Err(failure("there is no store to put it in: set `KCL_PKG_PATH` or `HOME`"));
        }
        Draft::new(&self.store)
    }

    pub fn time_left(&self) -> Duration {
        self.settings.timeout.saturating_sub(self.started.elapsed())
    }

    pub fn out_of_time(&self) -> Box<Diagnostic> {
        failure(format!("it took longer than {:?}", self.settings.timeout))
    }

    pub fn report(&self, progress: Progress) {
        self.observer.iter().for_each(|observer| observer(progress));
    }

    /// Runs `work` as the download of `source`.
    pub fn downloading<T>(&self, source: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let outcome = if self.settings.offline {
            Err(failure("ken is offline"))
        } else {
            self.report(Progress::Started(source));
            let outcome = work();
            self.report(Progress::Ended);
            outcome
        };
        outcome.map_err(|error| about(source, error))
    }

    pub fn credential_for(&self, host: &str) -> Option<Credential> {
        self.settings.credentials.iter().find(|credential| credential.host == host).cloned()
    }

    /// Makes the credentials that name no host good for this one.
    pub fn bind_credentials(&mut self, host: &str) {
        let unbound = self.credential_for("").map(|it| Credential { host: host.to_owned(), ..it });
        self.settings.credentials.extend(unbound);
    }

    /// Gives `remote` with the version that was taken, and its manifest's digest or its commit.
    pub fn download(
        &self,
        remote: &Remote,
        pinned: Option<&str>,
        scratch: &Path,
        into: &Path,
    ) -> Result<(Remote, String)> {
        self.downloading(&remote.to_string(), || {
            if remote.kind == Kind::Git {
                return Ok((remote.clone(), git::export(self, remote, pinned, scratch, into)?));
            }
            let mut registry = oci::connect(self, remote)?;
            let tag = remote.reference.name().map_or_else(|| registry.newest(), |tag| Ok(tag.to_owned()))?;
            let digest = registry.pull(&tag, scratch, into)?;
            Ok((remote.at(Reference::Tag(tag)), digest))
        })
    }

    /// The commit or the manifest's digest that a download of `remote` would have now, if that can be told.
    pub fn revision(&self, remote: &Remote) -> Result<Option<String>> {
        let ask = || match (remote.kind, remote.reference.name()) {
            (Kind::Git, _) => git::revision(self, remote, self.draft()?.scratch()),
            (Kind::Oci, Some(digest)) if digest.starts_with("sha256:") => Ok(Some(digest.to_owned())),
            (Kind::Oci, tag) => {
                let mut registry = oci::connect(self, remote)?;
                let tag = tag.map_or_else(|| registry.newest(), |tag| Ok(tag.to_owned()))?;
                registry.digest(&tag).map(Some)
            }
        };
        ask().map_err(|error| about(&remote.to_string(), error))
    }

    /// What a store's index calls `remote`. In a service, a password in a URL opens only what it downloaded.
    fn source_of(&self, remote: &Remote) -> String {
        let login = remote.login.as_ref().filter(|_| self.settings.tenant.is_some());
        login.map_or_else(
            || remote.to_string(),
            |login| format!("{remote} {}", fingerprint([login.0.as_str()])),
        )
    }

    /// Downloads into the store, unless the content is not what the lock says.
    fn install(&self, wanted: &Wanted) -> Result<Download> {
        let draft = self.draft()?;
        let (remote, revision) =
            self.download(&wanted.remote, wanted.commit, draft.scratch(), &draft.content())?;
        let sum = sum(&draft.content())?;
        for (what, locked, found) in [("sum", wanted.sum, &sum), ("commit", wanted.commit, &revision)] {
            if let Some(locked) = locked.filter(|locked| locked != found) {
                return Err(mismatch(wanted, what).with_mismatch(locked, found).into());
            }
        }
        let folder = Wanted { remote: remote.clone(), ..wanted.clone() }.folder_name();
        let record = draft.install(Record { folder, source: self.source_of(&remote), sum, revision })?;
        Ok(Download { is_new: true, ..Download::recorded(&self.store, &record, &remote) })
    }

    /// The first copy that deserves to be believed.
    fn copy(&self, wanted: &Wanted) -> Result<Option<Download>> {
        let (is_online, is_pinned) =
            (!self.settings.offline, wanted.sum.is_some() || wanted.commit.is_some());
        let may_have_moved = match &wanted.remote.reference {
            Reference::Commit(_) => false,
            Reference::Tag(tag) => !oci::is_version(tag),
            Reference::Newest | Reference::Branch(_) => true,
        };
        let is_asked = self.settings.refresh && is_online && !is_pinned && may_have_moved;
        let mut current = None;
        for mut copy in wanted.copies() {
            if is_asked && copy.revision.is_some() {
                if current.is_none() {
                    current = Some(self.revision(&wanted.remote)?);
                }
                if current.iter().flatten().any(|current| Some(current) != copy.revision.as_ref()) {
                    continue;
                }
            }
            if self.trust == Trust::Blind {
                return Ok(Some(copy));
            }
            let recorded = copy.sum.as_deref().filter(|_| self.trust == Trust::Verified || !is_online);
            match wanted.sum.or(recorded) {
                Some(expected) if sum(&copy.folder)? == expected => {
                    copy.sum = Some(expected.to_owned());
                    return Ok(Some(copy));
                }
                None if !is_online => return Ok(Some(copy)),
                _ => {}
            }
        }
        match wanted.copies().next() {
            Some(changed) if !is_online => {
                let message = format!("the files of `{}` have changed", wanted.name);
                let error = Diagnostic::error(codes::CHECKSUM_MISMATCH, message).at(wanted.pinned_at, "");
                let hint =
                    format!("`ken mod update` replaces {}, when ken is online", changed.folder.display());
                Err(error.hint(hint).into())
            }
            _ => Ok(None),
        }
    }

    fn find(&self, wanted: &Wanted) -> Result<Supply> {
        let (remote, source) = (&wanted.remote, self.source_of(&wanted.remote));
        let wanted = Wanted { source, ..wanted.clone() };
        if let Some(copy) = self.copy(&wanted)? {
            return Ok(Supply::Found(copy));
        }
        if self.settings.offline {
            return Ok(Supply::Absent("ken is offline".to_owned()));
        }
        if remote.kind == Kind::Git || remote.reference != Reference::Newest {
            return self.download_once(&wanted).map(Supply::Found);
        }
        let newest = oci::connect(self, remote).and_then(|mut registry| registry.newest());
        let remote = remote.at(Reference::Tag(newest.map_err(|error| about(&remote.to_string(), error))?));
        // The choice is new even if the copy is not, and a lock should keep it.
        Ok(match self.find(&Wanted { remote, ..wanted })? {
            Supply::Found(download) => Supply::Found(Download { is_new: true, ..download }),
            other => other,
        })
    }

    /// Downloads `wanted`, unless this session has.
    pub fn download_once(&self, wanted: &Wanted) -> Result<Download> {
        let mut downloads = self.downloads.lock().unwrap_or_else(PoisonError::into_inner);
        let key = self.source_of(&wanted.remote);
        let fits = |it: &Download| {
            wanted.sum.is_none_or(|sum| it.sum.as_deref() == Some(sum))
                && wanted.commit.is_none_or(|commit| it.revision.as_deref() == Some(commit))
        };
        let earlier = downloads.get(&key).filter(|earlier| earlier.as_ref().map_or(true, fits)).cloned();
        let outcome = earlier.unwrap_or_else(|| self.install(wanted));
        match &outcome {
            Ok(download) => drop(downloads.insert(self.source_of(&download.remote), outcome.clone())),
            Err(error) if error.labels.is_empty() => drop(downloads.insert(key, outcome.clone())),
            Err(_) => {}
        }
        outcome
    }
}

impl Supplier for Session {
    fn default_registry(&self) -> DefaultRegistry {
        self.settings.default_registry.clone()
    }

    fn supply(&self, wanted: &Wanted) -> Result<Supply> {
        if wanted.remote.is_on_disk() && !wanted.may_use_disk {
            let why =
                format!("`{}` is a repository on this machine, which a download may not use", wanted.name);
            return Err(forbidden(why).at(wanted.span, "").into());
        }
        if self.settings.tenant.is_some() {
            store::touch(&self.store);
        }
        self.find(wanted).or_else(|error| {
            let error = if error.labels.is_empty() { error.at(wanted.span, "") } else { *error };
            let is_attack = [codes::CHECKSUM_MISMATCH, codes::BAD_ARCHIVE].contains(&error.code);
            if self.is_lenient && !is_attack { Ok(Supply::Failed(error)) } else { Err(error.into()) }
        })
    }
}

fn about(source: &str, mut error: Box<Diagnostic>) -> Box<Diagnostic> {
    error.message = format!("cannot download {source}: {}", error.message);
    error
}

fn mismatch(wanted: &Wanted, what: &str) -> Diagnostic {
    let Wanted { name, remote, .. } = wanted;
    let message = format!("{remote} does not have the {what} that kcl.mod.lock has for `{name}`");
    let hint = match remote.reference.moves() {
        true => "it has moved on: `ken mod update` takes what it is now".to_owned(),
        false => format!(
            "it was changed after it was locked; if you trust the change, delete `{name}` from the lock and run \
             `ken mod update`"
        ),
    };
    Diagnostic::error(codes::CHECKSUM_MISMATCH, message).at(wanted.pinned_at, "").hint(hint)
}
