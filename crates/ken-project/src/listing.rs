//! The KCL files that paths on a command line stand for, taken one by one and not as a program.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::Result;
use crate::check::gather;
use crate::entries::kcl_files;
use crate::paths::{WorkDir, read_regular};

/// The folder that `path` names, if it is written as `FOLDER/...`.
pub fn before_dots(path: &Path) -> Option<&Path> {
    if !path.ends_with("...") {
        return None;
    }
    let folder = path.parent()?;
    Some(if folder.as_os_str().is_empty() { Path::new(".") } else { folder })
}

/// A file stands for itself, a folder for its `.k` files, and `folder/...` for those in and below it.
pub fn list_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let place = as_typed();
    let mut files = Vec::new();
    for path in paths {
        let mut folders = Vec::new();
        match before_dots(path) {
            Some(top) => gather(top.to_owned(), &place, &mut folders)?,
            None if path.is_dir() => folders.push(path.clone()),
            None => files.push(path.clone()),
        }
        for folder in folders {
            files.extend(kcl_files(&folder).map_err(|error| place.cannot_read(&folder, &error))?);
        }
    }
    let mut seen = FxHashSet::default();
    let files = files.iter().map(|file| file.strip_prefix(".").unwrap_or(file));
    Ok(files.filter(|file| seen.insert(*file)).map(Path::to_owned).collect())
}

/// Reads a regular file. The error names it as the user wrote it.
pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    Ok(read_regular(path, true).map_err(|error| as_typed().cannot_read(path, &error))?)
}

/// Names paths as the user wrote them.
fn as_typed() -> WorkDir {
    WorkDir { folder: PathBuf::new(), sources: Arc::default() }
}
