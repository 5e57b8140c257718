//! The packages that one loading of a program got, so that opening it again asks for none of them.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ken::Diagnostic;
use ken_packages::codes::CHECKSUM_MISMATCH;
use ken_project::packages::{DefaultRegistry, Download, Reference, Supplier, Supply, Wanted};

use super::Result;

/// A source with the sum, digest and commit that a lock pins it to, and whether a folder of KCL's tools will do.
type Name = ([Option<String>; 4], bool);

/// A supplier that remembers its answers for one loading of a program.
#[derive(Debug)]
pub struct Supplies {
    default_registry: DefaultRegistry,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    /// The supplier that downloads. It holds connections and credentials, so it is dropped once the loading is over.
    network: Option<Arc<dyn Supplier>>,
    /// The flag is true if the reference is mutable, such as a branch.
    found: HashMap<Name, (Download, bool)>,
    failed: HashMap<Name, Diagnostic>,
    may_move: bool,
    downloads: u64,
}

impl Supplies {
    /// Keeps the packages of `earlier` that cannot move, and whose files have not changed.
    pub fn new(network: Option<Arc<dyn Supplier>>, earlier: Option<&Supplies>) -> Supplies {
        let mut found = earlier.map(|earlier| earlier.state().found.clone()).unwrap_or_default();
        found.retain(|_, (download, may_move)| !*may_move && is_intact(download));
        let default_registry = network.as_ref().map(|network| network.default_registry()).unwrap_or_default();
        Supplies { default_registry, state: Mutex::new(State { network, found, ..State::default() }) }
    }

    /// Drops the downloader. Later requests get only what was already supplied, or is vendored.
    pub fn go_offline(&self) {
        self.state().network = None;
    }

    /// Fails if the files of a package have changed since it was supplied.
    pub fn verify(&self) -> Result<()> {
        let downloads: Vec<_> = self.state().found.values().map(|(download, _)| download.clone()).collect();
        let Some(changed) = downloads.iter().find(|download| !is_intact(download)) else { return Ok(()) };
        let message = format!("the files of {} have changed in the store", changed.remote);
        Err(Diagnostic::error(CHECKSUM_MISMATCH, message).hint("the next call downloads them again").into())
    }

    /// Whether asking again might give other packages.
    pub fn may_move(&self) -> bool {
        self.state().may_move
    }

    /// The number of packages that were downloaded.
    pub fn downloads(&self) -> u64 {
        self.state().downloads
    }

    /// The folders of the packages, with links resolved. Vendored copies are left out, because people edit those.
    pub fn folders(&self) -> Vec<PathBuf> {
        self.state().found.values().filter_map(|(download, _)| download.folder.canonicalize().ok()).collect()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Supplier for Supplies {
    fn default_registry(&self) -> DefaultRegistry {
        self.default_registry.clone()
    }

    fn supply(&self, wanted: &Wanted) -> Result<Supply> {
        let pinned = [Some(wanted.source.as_str()), wanted.sum, wanted.digest, wanted.commit];
        let name = (pinned.map(|part| part.map(str::to_owned)), wanted.takes_kcl_folders);
        let is_vendored = wanted.vendored.iter().any(|folder| folder.is_dir());
        let mut state = self.state();
        let supply = match (state.found.get(&name), state.failed.get(&name), &state.network) {
            (Some((download, _)), ..) if !is_vendored => return Ok(Supply::Found(download.clone())),
            (_, Some(failure), _) => return Ok(Supply::Failed(failure.clone())),
            (.., Some(network)) => network.supply(wanted)?,
            (.., None) => {
                let copy = if is_vendored { wanted.copies().next() } else { None };
                return Ok(copy.map_or(Supply::Absent("ken is offline".to_owned()), Supply::Found));
            }
        };
        let may_move = !matches!(supply, Supply::Found(_)) || !is_vendored && may_move(wanted);
        state.may_move |= may_move;
        match &supply {
            Supply::Found(download) if !is_vendored => {
                state.downloads += u64::from(download.is_new);
                state.found.insert(name, (Download { is_new: false, ..download.clone() }, may_move));
            }
            Supply::Failed(failure) => drop(state.failed.insert(name, failure.clone())),
            _ => {}
        }
        Ok(supply)
    }

    fn take_warnings(&self) -> Vec<Diagnostic> {
        self.state().network.as_ref().map(|network| network.take_warnings()).unwrap_or_default()
    }
}

fn is_intact(download: &Download) -> bool {
    download.folder.is_dir() && download.is_intact().unwrap_or(false)
}

/// Treats an unknown reference as mutable. That costs one more request.
fn may_move(wanted: &Wanted) -> bool {
    let is_fixed = match &wanted.remote.reference {
        Reference::Commit(_) => true,
        Reference::Tag(tag) => {
            tag.trim_start_matches('v').split('.').all(|number| number.parse::<u64>().is_ok())
        }
        Reference::Newest | Reference::Branch(_) => false,
    };
    !is_fixed && !wanted.is_pinned()
}
