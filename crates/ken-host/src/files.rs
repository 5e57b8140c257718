//! The data files that named paths stand for.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use ken::FileKind;
use ken_project::cannot_read;
use ken_source::{kept_schemas, stored_crds};
use walkdir::WalkDir;

use crate::{Outcome, snapshot};

/// The path that stands for standard input.
pub const STDIN: &str = "-";
/// What messages call standard input.
pub const STDIN_NAME: &str = "<stdin>";

/// Whether `path` stands for standard input.
pub fn is_stdin(path: &Path) -> bool {
    path == Path::new(STDIN)
}

/// Whether `path` names a KCL file.
pub fn is_code(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "k")
}

/// For [`find`]: every YAML and JSON file, but for the JSON Schemas that `ken import` keeps.
pub fn is_data(path: &Path, kind: FileKind) -> bool {
    match kind {
        FileKind::Folder => !path.ends_with(kept_schemas::FOLDER),
        _ => ken_source::path::is_yaml_or_json(&path.to_string_lossy()),
    }
}

/// For [`find`]: as [`is_data`], without snapshots and the CRDs that `ken import` keeps, which are not meant to be
/// applied.
pub fn is_manifest(path: &Path, kind: FileKind) -> bool {
    let is_snapshot = kind == FileKind::Folder && path.join(snapshot::INDEX).exists();
    is_data(path, kind) && !path.ends_with(stored_crds::FOLDER) && !is_snapshot
}

/// The files that `paths` stand for. Both start at `work_dir`.
///
/// A folder stands for the wanted files in and below it, sorted by name. Any other path stands for itself. Hidden
/// entries are passed over, among them the second copy that a mounted ConfigMap has. Neither a link nor a repeated
/// path brings a file in twice.
pub fn find(
    work_dir: &Path,
    paths: &[PathBuf],
    is_wanted: impl Fn(&Path, FileKind) -> bool,
) -> Outcome<Vec<PathBuf>> {
    let mut search = Search { is_wanted, seen: HashSet::new(), files: Vec::new() };
    for named in paths {
        let real = if is_stdin(named) { named.clone() } else { work_dir.join(named) };
        if !search.is_new(&real) {
            continue;
        }
        if is_stdin(named) || !real.is_dir() {
            search.files.push(named.clone());
        } else {
            search.walk(named, &real)?;
        }
    }
    Ok(search.files)
}

struct Search<F> {
    is_wanted: F,
    /// The files and folders so far, with their links resolved.
    seen: HashSet<PathBuf>,
    files: Vec<PathBuf>,
}

impl<F: Fn(&Path, FileKind) -> bool> Search<F> {
    /// Adds the files below `top`, which the user calls `named`.
    fn walk(&mut self, named: &Path, top: &Path) -> Outcome {
        let name_of = |path: &Path| named.join(path.strip_prefix(top).unwrap_or(path));
        // Links are followed here, because walkdir would pass over one that leads to a folder above `top`.
        let mut entries = WalkDir::new(top).min_depth(1).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            let entry = entry.map_err(|error| {
                let name = name_of(error.path().unwrap_or(top));
                cannot_read(
                    name.components().as_path(),
                    &error.into_io_error().unwrap_or(ErrorKind::Other.into()),
                )
            })?;
            let path = entry.path();
            if entry.file_type().is_dir() {
                if !self.takes(path, FileKind::Folder) {
                    entries.skip_current_dir();
                }
            } else if entry.path_is_symlink() && path.is_dir() {
                if self.takes(path, FileKind::Folder) {
                    self.walk(&name_of(path), path)?;
                }
            } else if !is_device(path) && self.takes(path, FileKind::File) {
                self.files.push(name_of(path));
            }
        }
        Ok(())
    }

    fn takes(&mut self, path: &Path, kind: FileKind) -> bool {
        let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        !is_hidden && (self.is_wanted)(path, kind) && self.is_new(path)
    }

    fn is_new(&mut self, path: &Path) -> bool {
        self.seen.insert(path.canonicalize().unwrap_or_else(|_| path.to_owned()))
    }
}

/// Whether `path` is a pipe or a device, whose read could block for ever. A broken link is not, so that it is reported.
fn is_device(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| !found.is_file())
}
