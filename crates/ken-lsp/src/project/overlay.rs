//! A project's files, with the editor's texts laid over the disk.

use std::path::Path;
use std::rc::Rc;

use ken_source::{DirEntry, FileError, FileKind, Files, path};

use super::Workspace;

/// The [`Files`] of a program, in which open files take the place of saved ones.
pub struct Overlay {
    pub disk: Rc<dyn Files>,
    /// Each virtual folder, and the real one behind it.
    pub mounts: Vec<(String, String)>,
    pub workspace: Workspace,
}

impl Overlay {
    /// The real path of the virtual `path`.
    pub fn real(&self, path: &str) -> Option<String> {
        self.mounts.iter().find_map(|(at, real)| Some(path::join(real, path::relative_to(path, at)?)))
    }

    /// The virtual path of `real`, by the innermost mount that holds it.
    pub fn virtual_path(&self, real: &str) -> Option<String> {
        let inside =
            self.mounts.iter().rev().filter_map(|(at, root)| Some((at, path::relative_to(real, root)?)));
        inside.max_by_key(|(_, rest)| real.len() - rest.len()).map(|(at, rest)| path::join(at, rest))
    }

    /// What the open files add to a folder, saved or not.
    fn open_entries(&self, folder: &str) -> Vec<DirEntry> {
        let Some(real) = self.real(folder) else { return Vec::new() };
        let below = self.workspace.open_files().filter_map(|file| path::relative_to(file, &real));
        let entry = |rest: &str| match rest.split_once('/') {
            Some((name, _)) => DirEntry { name: name.to_owned(), kind: FileKind::Folder },
            None => DirEntry { name: rest.to_owned(), kind: FileKind::File },
        };
        below.filter(|rest| !rest.is_empty()).map(entry).collect()
    }
}

impl Files for Overlay {
    fn read(&self, path: &str) -> Result<Vec<u8>, FileError> {
        match self.real(path).and_then(|real| self.workspace.document(&real)) {
            Some(document) => Ok(document.mended().text().into()),
            None => self.disk.read(path),
        }
    }

    fn list(&self, path: &str) -> Result<Vec<DirEntry>, FileError> {
        let mut entries = self.open_entries(path);
        match self.disk.list(path) {
            Ok(saved) => entries.extend(saved),
            Err(error) if entries.is_empty() => return Err(error),
            Err(_) => {}
        }
        entries.sort_unstable();
        entries.dedup();
        Ok(entries)
    }

    fn kind(&self, path: &str) -> Result<FileKind, FileError> {
        self.disk.kind(path).or_else(|error| {
            let mut open = self.open_entries(path::parent(path)).into_iter();
            open.find(|entry| entry.name == path::file_name(path)).map(|entry| entry.kind).ok_or(error)
        })
    }

    fn display_name(&self, path: &str) -> String {
        self.real(path).unwrap_or_else(|| path.to_owned())
    }
}

/// The disk under its real paths, for a module whose kcl.mod cannot be read.
pub struct BareDisk;

impl Files for BareDisk {
    fn read(&self, path: &str) -> Result<Vec<u8>, FileError> {
        let read = ken_project::read_regular(Path::new(path), true);
        read.map_err(|error| FileError::Unreadable(ken_project::reason(&error)))
    }

    fn list(&self, path: &str) -> Result<Vec<DirEntry>, FileError> {
        let entries = std::fs::read_dir(path).map_err(|_| FileError::NotFound)?.flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        Ok(names
            .filter_map(|name| Some(DirEntry { kind: self.kind(&path::join(path, &name)).ok()?, name }))
            .collect())
    }

    fn kind(&self, path: &str) -> Result<FileKind, FileError> {
        let metadata = std::fs::metadata(path).map_err(|_| FileError::NotFound)?;
        Ok(if metadata.is_dir() { FileKind::Folder } else { FileKind::File })
    }
}
