//! Files held in memory, for tests, editors and embedders.

use std::collections::{BTreeMap, BTreeSet};

use crate::{DirEntry, FileError, FileKind, Files, path};

/// Files held in memory, for tests, editors and embedders.
#[derive(Clone, Debug, Default)]
pub struct MemoryFiles {
    files: BTreeMap<String, Vec<u8>>,
}

impl MemoryFiles {
    pub fn new() -> MemoryFiles {
        MemoryFiles::default()
    }

    pub fn insert(&mut self, path: &str, content: impl Into<Vec<u8>>) {
        self.files.insert(path::join("/", path), content.into());
    }

    /// The paths below `folder`, as seen from it.
    fn below(&self, folder: &str) -> impl Iterator<Item = &str> {
        let prefix = format!("{}/", folder.trim_end_matches('/'));
        self.files.range(prefix.clone()..).map_while(move |(path, _)| path.strip_prefix(&prefix))
    }
}

impl<P: AsRef<str>, C: Into<Vec<u8>>> FromIterator<(P, C)> for MemoryFiles {
    fn from_iter<I: IntoIterator<Item = (P, C)>>(files: I) -> MemoryFiles {
        let mut memory = MemoryFiles::new();
        files.into_iter().for_each(|(path, content)| memory.insert(path.as_ref(), content));
        memory
    }
}

impl Files for MemoryFiles {
    fn read(&self, path: &str) -> Result<Vec<u8>, FileError> {
        self.files.get(path).cloned().ok_or(FileError::NotFound)
    }

    fn list(&self, path: &str) -> Result<Vec<DirEntry>, FileError> {
        let entries: BTreeSet<DirEntry> = self
            .below(path)
            .map(|rest| match rest.split_once('/') {
                Some((name, _)) => DirEntry { name: name.to_owned(), kind: FileKind::Folder },
                None => DirEntry { name: rest.to_owned(), kind: FileKind::File },
            })
            .collect();
        if entries.is_empty() { Err(FileError::NotFound) } else { Ok(entries.into_iter().collect()) }
    }

    fn kind(&self, path: &str) -> Result<FileKind, FileError> {
        if self.files.contains_key(path) {
            return Ok(FileKind::File);
        }
        self.below(path).next().map(|_| FileKind::Folder).ok_or(FileError::NotFound)
    }
}
