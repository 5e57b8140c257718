//! The files that were read, so that a command does not write its output over one of its inputs, a depfile can
//! list them, and a diff can tell which changed files it has accounted for.
//!
//! They are known by device and inode, which no link or other spelling of a path can disguise.

use std::cell::RefCell;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

type FileId = (u64, u64);

static READ: OnceLock<Mutex<FileSet>> = OnceLock::new();

thread_local! {
    /// What this thread has read since the innermost [`during`] began.
    static READ_HERE: RefCell<Option<FileSet>> = const { RefCell::new(None) };
}

/// Some files, each under one of its paths.
#[derive(Clone, Debug, Default)]
pub struct FileSet(FxHashMap<FileId, PathBuf>);

impl FileSet {
    /// Adds the file that `path` leads to, if there is one.
    pub fn insert(&mut self, path: &Path) {
        self.0.extend(path.metadata().map(|file| (id_of(&file), path.to_owned())));
    }

    /// Adds all the files of `other`.
    pub fn add_all(&mut self, other: &FileSet) {
        for (id, path) in &other.0 {
            self.0.entry(*id).or_insert_with(|| path.clone());
        }
    }

    /// Whether `path` leads to one of the files.
    pub fn contains(&self, path: &Path) -> bool {
        !self.0.is_empty() && path.metadata().is_ok_and(|file| self.0.contains_key(&id_of(&file)))
    }

    /// A path for each file, in no order.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.values().map(PathBuf::as_path)
    }
}

/// Notes each file from now on. The list only grows, so this is for a command and not for a service.
pub fn start_recording() {
    READ.get_or_init(Mutex::default);
}

/// Whether `path` leads to a regular file that was read.
pub fn includes(path: &Path) -> bool {
    let (Some(read), Ok(file)) = (READ.get(), path.metadata()) else { return false };
    file.is_file() && read.lock().unwrap_or_else(PoisonError::into_inner).0.contains_key(&id_of(&file))
}

/// A path for each file that was read since [`start_recording`], in no order.
pub fn all() -> Vec<PathBuf> {
    let Some(read) = READ.get() else { return Vec::new() };
    read.lock().unwrap_or_else(PoisonError::into_inner).paths().map(Path::to_owned).collect()
}

/// Runs `work`, and also returns the files that it read on this thread.
pub fn during<T>(work: impl FnOnce() -> T) -> (T, FileSet) {
    let outer = READ_HERE.replace(Some(FileSet::default()));
    let result = work();
    (result, READ_HERE.replace(outer).unwrap_or_default())
}

pub(crate) fn note(path: &Path, file: &Metadata) {
    if let Some(read) = READ.get() {
        read.lock()
            .unwrap_or_else(PoisonError::into_inner)
            .0
            .entry(id_of(file))
            .or_insert_with(|| path.to_owned());
    }
    READ_HERE.with_borrow_mut(|here| {
        if let Some(FileSet(files)) = here {
            files.insert(id_of(file), path.to_owned());
        }
    });
}

fn id_of(file: &Metadata) -> FileId {
    (file.dev(), file.ino())
}
