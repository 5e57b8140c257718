//! One call of a [`Fetcher`](crate::Fetcher), with its deadline and its credentials.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use ken::Diagnostic;
use ken_project::packages::{Download, Kind, Reference, Remote};

use crate::http::{Http, failure};
use crate::outage::outage;
use crate::store::{self, Draft};
use crate::supply::Trust;
use crate::{Credential, Result, Settings, git, oci};

/// The events of a download, for a progress display.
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

/// Receives the progress of downloads.
pub type Observer = Arc<dyn Fn(Progress) + Send + Sync>;

/// The warnings that a session collects for its caller.
pub type Warnings = Arc<Mutex<Vec<Diagnostic>>>;

/// What came with a download, besides its files.
pub struct Arrival {
    /// The source, with the version that was taken.
    pub remote: Remote,
    /// The manifest's digest, or the commit.
    pub revision: String,
    /// The sum that the manifest states.
    pub published_sum: Option<String>,
}

/// The state of one call of a fetcher.
pub struct Session {
    pub settings: Settings,
    pub store: PathBuf,
    pub trust: Trust,
    /// Whether a failed download is only a warning, until the package is imported.
    pub is_lenient: bool,
    /// Present if the caller will show warnings. Only then may an earlier download stand in for a server that is down.
    pub warnings: Option<Warnings>,
    pub http: Http,
    observer: Option<Observer>,
    started: Instant,
    /// The outcomes by source, so that nothing is downloaded twice, or tried twice in vain.
    pub downloads: Mutex<HashMap<String, Result<Download>>>,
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
            warnings: None,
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
        std::iter::once(self.store.clone())
            .filter(|store| !store.as_os_str().is_empty())
            .chain(older)
            .collect()
    }

    /// A new folder in the store to download into.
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
        outage(format!("it took longer than {:?}", self.settings.timeout))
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
        let unbound =
            self.credential_for("").map(|credential| Credential { host: host.to_owned(), ..credential });
        self.settings.credentials.extend(unbound);
    }

    /// Puts the files of `remote` into `into`. `pinned` is the commit to take of a branch.
    pub fn download(
        &self,
        remote: &Remote,
        pinned: Option<&str>,
        scratch: &Path,
        into: &Path,
    ) -> Result<Arrival> {
        self.downloading(&remote.to_string(), || {
            if remote.kind == Kind::Git {
                let revision = git::export(self, remote, pinned, scratch, into)?;
                return Ok(Arrival { remote: remote.clone(), revision, published_sum: None });
            }
            let mut registry = oci::connect(self, remote)?;
            let tag = remote.reference.name().map_or_else(|| registry.newest(), |tag| Ok(tag.to_owned()))?;
            let (revision, published_sum) = registry.pull(&tag, scratch, into)?;
            Ok(Arrival { remote: remote.at(Reference::Tag(tag)), revision, published_sum })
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
}

/// Prefixes `error` with the source that could not be downloaded.
pub fn about(source: &str, mut error: Box<Diagnostic>) -> Box<Diagnostic> {
    error.message = format!("cannot download {source}: {}", error.message);
    error
}
