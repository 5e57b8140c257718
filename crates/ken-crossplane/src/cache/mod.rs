//! The programs that steps have named. Workers keep the compiled code, under a key that this cache changes
//! whenever the program does.
//!
//! Before a program is used, its files are looked at and its tags and branches are asked for again. Calls that
//! wait at one time share one such check. While a server is down, the last version is used, with a warning.
//! Credentials are part of a program's name, and each set of them has a
//! package store to itself.

mod program;
mod store;
mod watch;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use ken::{Diagnostic, SourceMap};
use ken_function::{Failure, Input, Stage};
use ken_krm::Credentials;
use ken_packages::codes::{CANNOT_DOWNLOAD, LOGIN_REFUSED};
use ken_packages::is_outage;
use prometheus_client::metrics::counter::Counter;

pub use self::program::CachedProgram;
use self::program::Loader;
use ken_host::source::{SourceHost, is_self_contained};

/// The most programs with files on the disk that are cached. The least recently used is evicted.
const MOST_PROGRAMS: usize = 256;

/// The cache of programs, shared by all calls.
pub struct Programs {
    loader: Arc<Loader>,
    /// The slots by a digest of the program's spec, each with the time of its last use.
    slots: Mutex<HashMap<String, (Instant, SharedSlot)>>,
    recheck_after: Duration,
}

/// Why a program cannot be loaded.
pub struct Refusal {
    pub failure: Failure,
    pub sources: Arc<SourceMap>,
}

type SharedSlot = Arc<tokio::sync::Mutex<Slot>>;

#[derive(Default)]
struct Slot {
    program: Option<Arc<CachedProgram>>,
    /// When the last check began, and how it failed.
    checked: Option<(Instant, Option<Arc<Refusal>>)>,
}

impl Programs {
    /// An empty cache. No program can read what is at or below a `private` path.
    pub fn new(
        host: SourceHost,
        private: impl Iterator<Item = PathBuf>,
        recheck_after: Duration,
        downloads: Counter,
    ) -> Programs {
        Programs {
            loader: Arc::new(Loader::new(host, private, downloads)),
            slots: Mutex::default(),
            recheck_after,
        }
    }

    /// The current version of the program that `input` names, loaded or checked again if needed.
    pub async fn get(&self, input: &Input) -> Result<Arc<CachedProgram>, Arc<Refusal>> {
        if is_self_contained(&input.program, &self.loader.host) {
            return Ok(Arc::new(CachedProgram::inline(input)));
        }
        let arrived = Instant::now();
        let mut slot = self.slot(input, arrived).lock_owned().await;
        match (&slot.checked, &slot.program) {
            (Some((began, Some(refusal))), _) if *began > arrived => return Err(Arc::clone(refusal)),
            (Some((began, None)), Some(program)) if *began > arrived => return Ok(Arc::clone(program)),
            (Some((began, None)), Some(program))
                if program.is_current(began.elapsed() < self.recheck_after) =>
            {
                return Ok(Arc::clone(program));
            }
            _ => {}
        }
        let loader = Arc::clone(&self.loader);
        let input = input.clone();
        // The slot stays locked until the check ends, even if this client hangs up.
        let check = tokio::task::spawn_blocking(move || {
            let began = Instant::now();
            let sources = Arc::default();
            let loaded = loader.load(&input, slot.program.as_ref(), &sources);
            if loaded.as_ref().is_err_and(|error| is_withdrawn(error)) {
                slot.program = None;
            }
            let loaded = loaded.map_err(|error| refusal(*error, sources));
            slot.checked = Some((began, loaded.as_ref().err().cloned()));
            slot.program = loaded.as_ref().ok().cloned().or(slot.program.take());
            loaded
        });
        let lost = |error| ken_sandbox::Error::Unavailable(format!("loading the program failed: {error}"));
        check.await.map_err(|error| refusal(lost(error).into(), Arc::default()))?
    }

    /// Deletes all downloads at the end of the process, when interrupted calls may still hold programs.
    pub fn remove_files(&self) {
        self.loader.remove_files();
    }

    fn slot(&self, input: &Input, now: Instant) -> SharedSlot {
        let Credentials { url, username, password } = &input.program.credentials;
        let name = ken::digest(format!("{:?}", (&input.program, url, username, password)).as_bytes());
        let mut slots = self.slots.lock().unwrap_or_else(PoisonError::into_inner);
        if slots.len() >= MOST_PROGRAMS
            && !slots.contains_key(&name)
            && let Some(oldest) = slots.iter().min_by_key(|(_, (used, _))| used).map(|(name, _)| name.clone())
        {
            // Dropping it deletes files.
            let evicted = slots.remove(&oldest);
            tokio::task::spawn_blocking(move || drop(evicted));
        }
        let (used, slot) = slots.entry(name).or_insert_with(|| (now, Arc::default()));
        *used = now;
        Arc::clone(slot)
    }
}

/// Whether a server is up and refuses the program. The cached version must then go, or a later outage would revive it.
fn is_withdrawn(error: &Diagnostic) -> bool {
    [CANNOT_DOWNLOAD, LOGIN_REFUSED].contains(&error.code) && !is_outage(error)
}

fn refusal(error: Diagnostic, sources: Arc<SourceMap>) -> Arc<Refusal> {
    Arc::new(Refusal { failure: Failure::new(Stage::Evaluation, error), sources })
}
