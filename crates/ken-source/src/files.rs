//! The one trait through which evaluation reads files.

use std::fmt;

/// All that a program can see of the world.
///
/// Paths are virtual: absolute, `/`-separated and normalised (see [`path`](crate::path)). The host decides
/// what stands behind them, and refuses whatever leads outside the module and its dependencies.
pub trait Files {
    fn read(&self, path: &str) -> Result<Vec<u8>, FileError>;

    /// A folder's entries, sorted by name.
    fn list(&self, path: &str) -> Result<Vec<DirEntry>, FileError>;

    /// The entries that are `wanted`. A host that records what a result depends on may pass over the others.
    fn list_where(&self, path: &str, wanted: &dyn Fn(&DirEntry) -> bool) -> Result<Vec<DirEntry>, FileError> {
        Ok(self.list(path)?.into_iter().filter(wanted).collect())
    }

    fn kind(&self, path: &str) -> Result<FileKind, FileError>;

    /// What diagnostics call this file. It never reaches a program.
    fn display_name(&self, path: &str) -> String {
        path.to_owned()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FileKind {
    File,
    Folder,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DirEntry {
    pub name: String,
    pub kind: FileKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FileError {
    NotFound,
    /// The path, or a link on it, leads outside the module and its dependencies.
    Outside,
    Unreadable(String),
}

impl fmt::Display for FileError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            FileError::NotFound => "there is no such file or folder",
            FileError::Outside => "it is outside the module and its dependencies",
            FileError::Unreadable(reason) => reason,
        })
    }
}

impl std::error::Error for FileError {}
