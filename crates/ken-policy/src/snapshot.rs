//! A KCL package with all the files that it needs, as plain data.
//!
//! Only evaluation shows which files those are. So a host evaluates the package once, in the sandbox if it has one,
//! with files that keep every answer. The gate later gets the same answers from the snapshot.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use ken_source::{DirEntry, FileError, FileKind, Files, SourceMap};
use ken_types::Project;
use serde::{Deserialize, Serialize};

/// A KCL package, and what it found at each path that it looked at.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    pub(crate) project: Project,
    /// The content of each file, and what messages call it.
    files: BTreeMap<String, Found<(Vec<u8>, String)>>,
    /// The entries of each folder, and whether they are folders.
    listings: BTreeMap<String, Found<Vec<(String, bool)>>>,
    /// Whether each path is a folder.
    kinds: BTreeMap<String, Found<bool>>,
}

type Found<T> = Result<T, Unread>;

/// A [`FileError`] that can be stored.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
enum Unread {
    NotFound,
    Other(String),
}

impl Snapshot {
    /// The content of each file. Code counts as the parser sees it, so that CRLF makes no difference.
    pub(crate) fn contents(&self) -> impl Iterator<Item = Cow<'_, [u8]>> {
        self.files.iter().filter_map(|(path, found)| {
            let (content, _) = found.as_ref().ok()?;
            let code = path.ends_with(".k").then(|| SourceMap::new().add(path, content.as_slice()).ok());
            Some(code.flatten().map_or(content.into(), |code| code.text().as_bytes().to_vec().into()))
        })
    }
}

/// Files that make a [`Snapshot`] of what is asked of them.
pub struct SnapshotRecorder {
    inner: Rc<dyn Files>,
    snapshot: RefCell<Snapshot>,
}

impl SnapshotRecorder {
    /// Passes every question about `project` on to `inner`.
    pub fn new(inner: Rc<dyn Files>, project: Project) -> SnapshotRecorder {
        SnapshotRecorder { inner, snapshot: RefCell::new(Snapshot { project, ..Snapshot::default() }) }
    }

    /// All that was asked so far.
    pub fn take(&self) -> Snapshot {
        self.snapshot.take()
    }
}

impl Files for SnapshotRecorder {
    fn read(&self, path: &str) -> Result<Vec<u8>, FileError> {
        let content = self.inner.read(path);
        let found = stored(&content, |content| (content.clone(), self.inner.display_name(path)));
        self.snapshot.borrow_mut().files.insert(path.to_owned(), found);
        content
    }

    fn list(&self, path: &str) -> Result<Vec<DirEntry>, FileError> {
        let entries = self.inner.list(path);
        let plain = |entry: &DirEntry| (entry.name.clone(), entry.kind == FileKind::Folder);
        let found = stored(&entries, |entries| entries.iter().map(plain).collect());
        self.snapshot.borrow_mut().listings.insert(path.to_owned(), found);
        entries
    }

    fn kind(&self, path: &str) -> Result<FileKind, FileError> {
        let kind = self.inner.kind(path);
        let found = stored(&kind, |kind| *kind == FileKind::Folder);
        self.snapshot.borrow_mut().kinds.insert(path.to_owned(), found);
        kind
    }

    fn display_name(&self, path: &str) -> String {
        self.inner.display_name(path)
    }
}

fn stored<T, U>(answer: &Result<T, FileError>, plain: impl FnOnce(&T) -> U) -> Found<U> {
    answer.as_ref().map(plain).map_err(|error| match error {
        FileError::NotFound => Unread::NotFound,
        other => Unread::Other(other.to_string()),
    })
}

/// Files that answer from a [`Snapshot`].
pub(crate) struct Replay {
    snapshot: Snapshot,
    /// Whether the snapshot lacked an answer. `file.exists` would mistake that for a missing file.
    lacked_answer: Cell<bool>,
}

impl Replay {
    /// Files that replay `snapshot`.
    pub fn new(snapshot: Snapshot) -> Replay {
        Replay { snapshot, lacked_answer: Cell::new(false) }
    }

    /// Whether a question since the last call had no answer.
    pub fn take_lacked_answer(&self) -> bool {
        self.lacked_answer.take()
    }

    fn answer<'s, T>(&self, answers: &'s BTreeMap<String, Found<T>>, path: &str) -> Result<&'s T, FileError> {
        match answers.get(path) {
            Some(Ok(answer)) => Ok(answer),
            Some(Err(Unread::NotFound)) => Err(FileError::NotFound),
            Some(Err(Unread::Other(reason))) => Err(FileError::Unreadable(reason.clone())),
            None => {
                self.lacked_answer.set(true);
                Err(FileError::Unreadable("the policy did not read it at its top level".to_owned()))
            }
        }
    }
}

impl Files for Replay {
    fn read(&self, path: &str) -> Result<Vec<u8>, FileError> {
        Ok(self.answer(&self.snapshot.files, path)?.0.clone())
    }

    fn list(&self, path: &str) -> Result<Vec<DirEntry>, FileError> {
        let entry =
            |(name, is_folder): &(String, bool)| DirEntry { name: name.clone(), kind: kind(*is_folder) };
        Ok(self.answer(&self.snapshot.listings, path)?.iter().map(entry).collect())
    }

    fn kind(&self, path: &str) -> Result<FileKind, FileError> {
        Ok(kind(*self.answer(&self.snapshot.kinds, path)?))
    }

    fn display_name(&self, path: &str) -> String {
        match self.snapshot.files.get(path) {
            Some(Ok((_, name))) => name.clone(),
            _ => path.to_owned(),
        }
    }
}

fn kind(is_folder: bool) -> FileKind {
    if is_folder { FileKind::Folder } else { FileKind::File }
}
