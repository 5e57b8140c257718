//! Notes each file that a worker is shown, to tell later whether it has changed, and hides the function's own.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ken::Files;
use ken_project::Stamp;
use ken_source::{DirEntry, FileError, FileKind, path};

/// A program can ask for any number of names. Past this many, it counts as changed.
const MOST_FILES: usize = 50_000;

/// The function's own files and folders, such as its key and other programs' downloads.
#[derive(Clone)]
pub struct Private(pub Arc<[PathBuf]>);

impl Private {
    /// Fails if `path` is private, or leads to something private.
    pub fn refuse(&self, path: &Path) -> Result<(), FileError> {
        let target = real(path);
        if self.0.iter().any(|private| path.starts_with(private) || target.starts_with(real(private))) {
            return Err(FileError::Unreadable(
                "it belongs to the function, and no program may read it".to_owned(),
            ));
        }
        Ok(())
    }
}

/// Links are followed anew each time, since a mounted Secret is swapped by way of one.
fn real(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

/// The stamps of the files that one version of a program has read.
pub struct Watch {
    /// Downloads, which never change.
    own: Vec<PathBuf>,
    private: Private,
    /// The stamps by path, or `None` once the program is known to have changed.
    seen: Mutex<Option<HashMap<PathBuf, Option<Stamp>>>>,
}

impl Watch {
    pub fn new(own: Vec<PathBuf>, private: Private) -> Watch {
        Watch { own, private, seen: Mutex::new(Some(HashMap::new())) }
    }

    pub fn is_unchanged(&self) -> bool {
        self.seen().as_ref().is_some_and(|seen| seen.iter().all(|(path, stamp)| Stamp::of(path) == *stamp))
    }

    pub fn mark_changed(&self) {
        *self.seen() = None;
    }

    fn seen(&self) -> MutexGuard<'_, Option<HashMap<PathBuf, Option<Stamp>>>> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Checks and stamps `path`. Call it before the file is read, so that a change in between is noticed.
    fn admit(&self, path: PathBuf) -> Result<(), FileError> {
        if self.own.iter().any(|folder| path.starts_with(folder) && real(&path).starts_with(folder)) {
            return Ok(());
        }
        self.private.refuse(&path)?;
        let stamp = Stamp::of(&path);
        let mut seen = self.seen();
        match seen.as_mut() {
            Some(stamps) if stamps.len() < MOST_FILES && stamp.as_ref().is_none_or(Stamp::is_settled) => {
                stamps.entry(path).or_insert(stamp);
            }
            _ => *seen = None,
        }
        Ok(())
    }
}

/// A program's [`Files`], with each access recorded in its [`Watch`].
pub struct Watched {
    pub files: Rc<dyn Files>,
    pub mounts: Vec<(String, PathBuf)>,
    pub watch: Arc<Watch>,
}

impl Watched {
    fn admit(&self, path: &str) -> Result<&dyn Files, FileError> {
        let real = self.mounts.iter().find_map(|(at, real)| Some(real.join(path::relative_to(path, at)?)));
        self.watch.admit(real.ok_or(FileError::Outside)?)?;
        Ok(&*self.files)
    }
}

impl Files for Watched {
    fn read(&self, path: &str) -> Result<Vec<u8>, FileError> {
        self.admit(path)?.read(path)
    }

    fn list(&self, path: &str) -> Result<Vec<DirEntry>, FileError> {
        self.admit(path)?.list(path)
    }

    fn kind(&self, path: &str) -> Result<FileKind, FileError> {
        self.admit(path)?.kind(path)
    }

    fn display_name(&self, path: &str) -> String {
        self.files.display_name(path)
    }
}
