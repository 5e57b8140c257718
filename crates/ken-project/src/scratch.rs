//! Temporary files and folders that even a killed process does not leave for good.
//!
//! The process that makes one holds a lock on it, which the kernel releases however the process ends. So one that can
//! be locked is abandoned, and the next run removes it.

use std::fs::{self, File, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use tempfile::TempDir;

use crate::Result;
use crate::write::cannot_write;

/// Hidden, so that in a project no such folder is taken for a package.
const PREFIX: &str = ".ken-scratch-";

/// A folder that only this user can read. It is deleted when this value is dropped.
#[derive(Debug)]
pub struct Scratch {
    folder: TempDir,
    _lock: File,
}

impl Scratch {
    /// Makes a folder in `parent`, and removes those that killed runs have left there.
    pub fn new(parent: &Path) -> io::Result<Scratch> {
        let parent = fs::canonicalize(parent)?;
        for entry in fs::read_dir(&parent).into_iter().flatten().flatten() {
            if entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes()) {
                remove_if_abandoned(&entry.path(), |path| fs::remove_dir_all(path));
            }
        }
        loop {
            let folder = tempfile::Builder::new()
                .prefix(PREFIX)
                .permissions(Permissions::from_mode(0o700))
                .tempdir_in(&parent)?;
            match File::open(folder.path()) {
                Ok(lock) if claim(&lock, folder.path()) => return Ok(Scratch { folder, _lock: lock }),
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
    }

    /// Makes a folder in the system's temporary one.
    pub fn temporary() -> Result<Scratch> {
        let parent = std::env::temp_dir();
        Ok(Scratch::new(&parent)
            .map_err(|error| cannot_write(&parent, &error).hint("`TMPDIR` can name another folder"))?)
    }

    /// The folder, with no link in its path.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// Locks what was just made at `path`. Returns false if another run has already removed it as abandoned.
pub(crate) fn claim(made: &File, path: &Path) -> bool {
    // Where nothing can be locked, nothing is taken for abandoned either.
    made.lock().is_err() || is_at(made, path)
}

pub(crate) fn remove_if_abandoned(path: &Path, remove: impl FnOnce(&Path) -> io::Result<()>) {
    let opened = OpenOptions::new().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path);
    if let Ok(found) = opened
        && found.try_lock().is_ok()
        && is_at(&found, path)
    {
        // What cannot be removed, such as another user's, does no harm.
        let _ = remove(path);
    }
}

fn is_at(file: &File, path: &Path) -> bool {
    let identity = |metadata: fs::Metadata| (metadata.dev(), metadata.ino());
    file.metadata()
        .is_ok_and(|own| path.symlink_metadata().is_ok_and(|found| identity(found) == identity(own)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_folder_clears_away_only_abandoned_ones() {
        let parent = tempfile::tempdir().unwrap();
        let in_use = Scratch::new(parent.path()).unwrap();
        let [abandoned, other] = [".ken-scratch-killed", "notes"].map(|name| parent.path().join(name));
        fs::create_dir_all(abandoned.join("tree")).unwrap();
        fs::create_dir(&other).unwrap();
        Scratch::new(parent.path()).unwrap();
        assert_eq!([in_use.path(), &abandoned, &other].map(Path::exists), [true, false, true]);
    }
}
