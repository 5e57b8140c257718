//! The data files that paths on a command line stand for.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ken_project::codes::CANNOT_READ;
use ken_source::{Diagnostic, SourceFile};

use crate::console::{Console, Failure, Outcome};

pub const STDIN: &str = "-";

/// A named path stands for itself, and a folder for the entries in and below it that are `wanted` and not
/// hidden, by name. Neither a link nor a repeated argument brings anything in twice.
pub fn find(paths: &[PathBuf], wanted: impl Fn(&Path) -> bool) -> Outcome<Vec<PathBuf>> {
    let (mut files, mut seen) = (Vec::new(), HashSet::new());
    let mut pending: Vec<PathBuf> = paths.iter().rev().cloned().collect();
    while let Some(path) = pending.pop() {
        if !seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())) {
            continue;
        }
        if path == Path::new(STDIN) || !path.is_dir() {
            files.push(path);
            continue;
        }
        let entries =
            fs::read_dir(&path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut entries: Vec<PathBuf> = entries.map_err(|error| cannot_read(&path, &error))?;
        entries
            .retain(|entry| !entry.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")));
        entries.sort();
        pending.extend(entries.into_iter().rev().filter(|entry| wanted(entry)));
    }
    Ok(files)
}

pub fn is_yaml_or_json(path: &Path) -> bool {
    let is_known = |extension: &std::ffi::OsStr| {
        ["yaml", "yml", "json"].iter().any(|it| extension.eq_ignore_ascii_case(it))
    };
    // A broken link is kept, so that it is reported.
    path.extension().is_some_and(is_known) && (path.is_file() || !path.exists())
}

pub fn read(path: &Path, console: &Console) -> Outcome<Arc<SourceFile>> {
    let (name, content) = match path == Path::new(STDIN) {
        true => ("<stdin>".to_owned(), console.read_stdin()?),
        false => (
            path.display().to_string(),
            ken_project::read_stream(path).map_err(|error| cannot_read(path, &error))?,
        ),
    };
    Ok(console.sources.add(name, content).map_err(Diagnostic::from)?)
}

pub fn cannot_read(path: &Path, error: &std::io::Error) -> Failure {
    let message = format!("cannot read {}: {}", path.display(), ken_project::reason(error));
    Diagnostic::error(CANNOT_READ, message).into()
}
