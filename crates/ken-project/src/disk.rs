//! The disk as a program sees it: a few real folders, each mounted at a fixed virtual path.

use std::cell::{OnceCell, RefCell};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use ken_source::{DirEntry, FileError, FileKind, Files, path};
use rustc_hash::FxHashMap;

use crate::ReadCache;
use crate::paths::{read_regular, reason, show};

/// A real folder, and the virtual path at which a program sees it.
pub struct Mount {
    pub at: String,
    /// The folder's canonical path.
    pub real: PathBuf,
    /// What messages call the folder, unless the working directory is in it.
    shown: OnceCell<Option<String>>,
}

impl Mount {
    pub fn new(at: String, real: PathBuf) -> Mount {
        Mount { at, real, shown: OnceCell::new() }
    }
}

/// The [`Files`] of a project on disk. No path or link can lead outside its mounts.
pub struct Disk {
    mounts: Vec<Mount>,
    work_dir: PathBuf,
    /// The virtual path and the text of the entry that came from standard input.
    stdin: Option<(String, Vec<u8>)>,
    /// Virtual folders that are known to lead nowhere outside.
    folders: RefCell<FxHashMap<String, Folder>>,
    cache: Option<Arc<ReadCache>>,
}

#[derive(Clone)]
struct Folder {
    real: Rc<Path>,
    /// The links on the way here. Links can make a tree endless, so there is a limit.
    links: usize,
}

const MOST_LINKS: usize = 8;

/// The virtual folder below which dependencies are mounted.
pub const PACKAGES: &str = "/packages";

impl Disk {
    pub fn new(mounts: Vec<Mount>, work_dir: PathBuf, stdin: Option<(String, Vec<u8>)>) -> Disk {
        let roots = mounts
            .iter()
            .map(|mount| (mount.at.clone(), Folder { real: mount.real.as_path().into(), links: 0 }));
        Disk { folders: RefCell::new(roots.collect()), mounts, work_dir, stdin, cache: None }
    }

    /// Reads dependencies through `cache`, if there is one.
    pub fn with_cache(self, cache: Option<Arc<ReadCache>>) -> Disk {
        Disk { cache, ..self }
    }

    /// The cache, if there is one and `path` is in a dependency.
    fn cache_for(&self, path: &str) -> Option<&ReadCache> {
        path::relative_to(path, PACKAGES).and(self.cache.as_deref())
    }

    /// The mount that holds `path`, and the rest of the path.
    fn mount_of<'a>(&self, path: &'a str) -> Result<(&Mount, &'a str), FileError> {
        // Callers normalise their paths, but the way out of a mount must not depend on that.
        let goes_up = |rest: &str| rest.contains("..") && rest.split('/').any(|name| name == "..");
        let found = self.mounts.iter().find_map(|mount| Some((mount, path::relative_to(path, &mount.at)?)));
        found.filter(|(_, rest)| !goes_up(rest)).ok_or(FileError::Outside)
    }

    fn folder(&self, path: &str) -> Result<Folder, FileError> {
        if let Some(known) = self.folders.borrow().get(path) {
            return Ok(known.clone());
        }
        let (mount, rest) = self.mount_of(path)?;
        let mut folder = Folder { real: mount.real.as_path().into(), links: 0 };
        let mut at = mount.at.clone();
        for name in rest.split('/') {
            at = format!("{at}/{name}");
            let known = self.folders.borrow().get(&at).cloned();
            folder = match known {
                Some(known) => known,
                None => match self.step(&folder, name)? {
                    (FileKind::Folder, inner) => {
                        self.folders.borrow_mut().insert(at.clone(), inner.clone());
                        inner
                    }
                    (FileKind::File, _) => return Err(FileError::NotFound),
                },
            };
        }
        Ok(folder)
    }

    /// What `name` in `folder` is, and where it really is.
    fn step(&self, folder: &Folder, name: &str) -> Result<(FileKind, Folder), FileError> {
        let mut real = folder.real.join(name);
        let mut links = folder.links;
        let mut metadata = fs::symlink_metadata(&real).map_err(file_error)?;
        if metadata.is_symlink() {
            links += 1;
            if links > MOST_LINKS {
                return Err(FileError::Unreadable("the path goes through too many links".to_owned()));
            }
            real = self.follow(&real)?;
            metadata = fs::metadata(&real).map_err(file_error)?;
        }
        let kind = if metadata.is_dir() { FileKind::Folder } else { FileKind::File };
        Ok((kind, Folder { real: real.into(), links }))
    }

    /// Where a link leads. One that points outside is refused whether or not anything is there.
    fn follow(&self, link: &Path) -> Result<PathBuf, FileError> {
        let is_inside = |real: &Path| self.mounts.iter().any(|mount| real.starts_with(&mount.real));
        match fs::canonicalize(link) {
            Ok(real) if is_inside(&real) => Ok(real),
            Ok(_) => Err(FileError::Outside),
            Err(error) => {
                let target = link.with_file_name("").join(fs::read_link(link).map_err(file_error)?);
                let nearest = target.ancestors().find_map(|above| fs::canonicalize(above).ok());
                Err(if nearest.is_some_and(|real| is_inside(&real)) {
                    file_error(error)
                } else {
                    FileError::Outside
                })
            }
        }
    }

    fn stdin_at(&self, path: &str) -> Option<&[u8]> {
        self.stdin.as_ref().filter(|(at, _)| at == path).map(|(_, text)| text.as_slice())
    }
}

impl Files for Disk {
    fn read(&self, path: &str) -> Result<Vec<u8>, FileError> {
        if let Some(text) = self.stdin_at(path) {
            return Ok(text.to_vec());
        }
        if self.mount_of(path)?.1.is_empty() {
            return Err(FileError::Unreadable("it is a folder".to_owned()));
        }
        let real = self.folder(path::parent(path))?.real.join(path::file_name(path));
        let content = match self.cache_for(path) {
            Some(cache) if path.ends_with(".k") => {
                cache.code.get_or_read(&real, || read_regular(&real, false))
            }
            _ => read_regular(&real, false),
        };
        match content {
            Err(_) if real.is_symlink() => read_regular(&self.follow(&real)?, false),
            result => result,
        }
        .map_err(file_error)
    }

    fn list(&self, path: &str) -> Result<Vec<DirEntry>, FileError> {
        let folder = self.folder(path)?;
        let mut cache = self.cache_for(path);
        if let Some(entries) = cache.and_then(|cache| cache.listings.get(&folder.real)) {
            return Ok(entries);
        }
        let mut entries = Vec::new();
        for entry in fs::read_dir(&folder.real).map_err(file_error)? {
            let entry = entry.map_err(file_error)?;
            let name = entry.file_name().into_string().unwrap_or_else(|name| name.display().to_string());
            let file_type = entry.file_type().map_err(file_error)?;
            if file_type.is_symlink() {
                cache = None;
            }
            let kind = match file_type {
                kind if kind.is_dir() => FileKind::Folder,
                kind if !kind.is_symlink() => FileKind::File,
                _ => match self.step(&folder, &name) {
                    Ok((kind, _)) => kind,
                    Err(FileError::NotFound) => continue,
                    // List the broken link, so that reading it fails instead of being skipped silently.
                    Err(_) => FileKind::File,
                },
            };
            entries.push(DirEntry { name, kind });
        }
        entries.sort_unstable();
        if let Some(cache) = cache {
            cache.listings.insert(&folder.real, entries.clone());
        }
        Ok(entries)
    }

    fn kind(&self, path: &str) -> Result<FileKind, FileError> {
        if self.stdin_at(path).is_some() {
            return Ok(FileKind::File);
        }
        if self.folders.borrow().contains_key(path) {
            return Ok(FileKind::Folder);
        }
        self.mount_of(path)?;
        let (kind, found) = self.step(&self.folder(path::parent(path))?, path::file_name(path))?;
        if kind == FileKind::Folder {
            self.folders.borrow_mut().insert(path.to_owned(), found);
        }
        Ok(kind)
    }

    fn display_name(&self, path: &str) -> String {
        let (mount, rest) = match self.mount_of(path) {
            _ if self.stdin_at(path).is_some() => return "<stdin>".to_owned(),
            Ok(found) => found,
            Err(_) => return path.to_owned(),
        };
        // Cache the folder's display name, because a package can have hundreds of files.
        let from_outside =
            || (!self.work_dir.starts_with(&mount.real)).then(|| show(&mount.real, &self.work_dir));
        match mount.shown.get_or_init(from_outside) {
            Some(folder) if !rest.is_empty() => format!("{folder}/{rest}"),
            _ => show(&mount.real.join(rest), &self.work_dir),
        }
    }
}

fn file_error(error: io::Error) -> FileError {
    match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => FileError::NotFound,
        _ => FileError::Unreadable(reason(&error)),
    }
}
