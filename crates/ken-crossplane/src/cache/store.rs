//! Where downloaded packages are kept: apart for each set of credentials, and only while a program uses them.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use ken_krm::{ProgramSpec, Source, passwords_in};
use ken_project::Scratch;

/// After this many downloads a store takes no new programs. It goes with its last one, so old versions do not pile up.
const MOST_DOWNLOADS: u64 = 1024;

/// The package stores of the function, one for each set of credentials.
pub struct Stores {
    /// The folder of all stores. Only this user can enter it.
    pub folder: PathBuf,
    /// Holds `folder`, unless that could not be made.
    scratch: Mutex<Option<Scratch>>,
    /// By a digest of the credentials.
    in_use: Mutex<HashMap<String, Weak<Store>>>,
    made: AtomicU64,
}

/// One package store. The first download makes its folder, and dropping it deletes that.
pub struct Store {
    pub folder: PathBuf,
    downloads: AtomicU64,
}

impl Stores {
    /// Makes the folder for the stores. A failure is only logged, since a function that downloads nothing needs no
    /// disk.
    pub fn new() -> Stores {
        let parent = std::env::temp_dir();
        let scratch = Scratch::new(&parent)
            .inspect_err(|error| tracing::warn!(%error, "nothing can be downloaded; set TMPDIR"))
            .ok();
        let folder = match &scratch {
            Some(scratch) => scratch.path().to_owned(),
            None => parent.join("ken-crossplane"),
        };
        Stores { folder, scratch: Mutex::new(scratch), in_use: Mutex::default(), made: 0.into() }
    }

    /// Removes all downloads, as the process is about to end.
    pub fn remove_files(&self) {
        self.scratch.lock().unwrap_or_else(PoisonError::into_inner).take();
    }

    /// The store for the credentials of `spec`.
    pub fn of(&self, spec: &ProgramSpec) -> Arc<Store> {
        let location = if let Source::Remote(location) = spec.source() { location } else { "" };
        let logins: Vec<_> = passwords_in(&spec.dependencies).chain(passwords_in(location)).collect();
        let given = &spec.credentials;
        // What came without verified TLS is kept apart too.
        let name = (&given.url, &given.username, &given.password, logins, spec.allows_insecure_source);
        let name = ken::digest(format!("{name:?}").as_bytes());

        let mut in_use = self.in_use.lock().unwrap_or_else(PoisonError::into_inner);
        let has_room = |store: &Arc<Store>| store.downloads.load(Ordering::Relaxed) < MOST_DOWNLOADS;
        if let Some(store) = in_use.get(&name).and_then(Weak::upgrade).filter(has_room) {
            return store;
        }
        in_use.retain(|_, store| store.strong_count() > 0);
        let folder = self.folder.join(format!("store-{}", self.made.fetch_add(1, Ordering::Relaxed)));
        let store = Arc::new(Store { folder, downloads: 0.into() });
        in_use.insert(name, Arc::downgrade(&store));
        store
    }
}

impl Store {
    /// Counts downloads towards [`MOST_DOWNLOADS`].
    pub fn count(&self, downloads: u64) {
        self.downloads.fetch_add(downloads, Ordering::Relaxed);
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.folder);
    }
}
