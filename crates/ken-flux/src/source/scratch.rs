//! The controller's folder for artifacts and packages.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

const PREFIX: &str = "ken-flux-";
const LOCK: &str = "lock";

pub struct Scratch {
    folder: TempDir,
    /// The kernel lets go of it however the process ends.
    _lock: File,
}

impl Scratch {
    /// Makes the folder, and removes those that killed controllers have left: a pod's volume outlives them.
    pub fn new(parent: &Path) -> io::Result<Scratch> {
        let parent = fs::canonicalize(parent)?;
        for entry in fs::read_dir(&parent)?.flatten() {
            let is_abandoned = || File::open(entry.path().join(LOCK)).is_ok_and(|it| it.try_lock().is_ok());
            if entry.file_name().to_string_lossy().starts_with(PREFIX) && is_abandoned() {
                fs::remove_dir_all(entry.path()).ok();
            }
        }
        let folder = tempfile::Builder::new().prefix(PREFIX).tempdir_in(parent)?;
        // It gets its name only once it is locked.
        let lock = tempfile::NamedTempFile::new_in(&folder)?;
        lock.as_file().lock()?;
        Ok(Scratch { _lock: lock.persist(folder.path().join(LOCK))?, folder })
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().to_owned()
    }
}
