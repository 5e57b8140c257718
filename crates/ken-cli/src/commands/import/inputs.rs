//! Finds and reads what is to be imported.

use std::collections::HashSet;
use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ken_project::codes::{CANNOT_READ, NO_INPUT};
use ken_schema::Source;
use ken_source::{Diagnostic, SourceFile, stored_crds};

use crate::console::{Console, Failure, Outcome};

pub const STDIN: &str = "-";

/// In the order given, and a folder's files by name.
pub fn read(paths: &[PathBuf], source: Option<Source>, console: &Console) -> Outcome<Vec<Arc<SourceFile>>> {
    if paths.is_empty() && io::stdin().is_terminal() {
        return Err(Failure::Usage(
            "name the files or folders to import, or `-` for standard input".to_owned(),
        ));
    }
    let extensions: &[&str] = match source {
        None => &["yaml", "yml", "json", "go"],
        Some(Source::Go) => &["go"],
        Some(_) => &["yaml", "yml", "json"],
    };
    let mut search = Search { extensions, seen: HashSet::new(), files: Vec::new() };
    let stdin = [PathBuf::from(STDIN)];
    for path in if paths.is_empty() { &stdin } else { paths } {
        search.add(path, true)?;
    }
    if search.files.is_empty() {
        let message = format!("there is no .{} file in {}", extensions.join(" or ."), paths[0].display());
        return Err(Diagnostic::error(NO_INPUT, message).into());
    }
    let files = search.files.iter().map(|path| {
        console.progress(&format!("reading {}", path.display()));
        let (name, content) = match path == STDIN {
            true => ("<stdin>".to_owned(), console.read_stdin()?),
            false => (path.display().to_string(), fs::read(path).map_err(|error| cannot_read(path, &error))?),
        };
        Ok(console.sources.add(name, content).map_err(Diagnostic::from)?)
    });
    files.collect()
}

/// A file that a `$ref` names. If it cannot be read, the reference is reported as broken.
pub fn neighbour(name: &str, console: &Console) -> Option<Arc<SourceFile>> {
    Path::new(name).is_file().then(|| console.sources.add(name, fs::read(name).ok()?).ok())?
}

pub fn cannot_read(path: &Path, error: &io::Error) -> Failure {
    Diagnostic::error(CANNOT_READ, format!("cannot read {}: {}", path.display(), ken_project::reason(error)))
        .into()
}

struct Search<'a> {
    extensions: &'a [&'a str],
    /// Real paths, so that neither a link nor a repeated argument brings anything in twice.
    seen: HashSet<PathBuf>,
    files: Vec<PathBuf>,
}

impl Search<'_> {
    fn add(&mut self, path: &Path, is_named: bool) -> Outcome {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_folder = path != STDIN && path.is_dir();
        let is_wanted = match is_folder {
            // What an earlier import kept is no input of the next.
            true => !path.ends_with(stored_crds::FOLDER),
            false => {
                let has_extension =
                    path.extension().is_some_and(|it| self.extensions.iter().any(|own| it == *own));
                has_extension && path.is_file() && !name.ends_with("_test.go")
            }
        };
        let is_wanted = is_named || (is_wanted && !name.starts_with('.'));
        if !is_wanted || !self.seen.insert(path.canonicalize().unwrap_or_else(|_| path.to_owned())) {
            return Ok(());
        }
        if !is_folder {
            self.files.push(path.to_owned());
            return Ok(());
        }
        let entries = fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut entries: Vec<PathBuf> = entries.map_err(|error| cannot_read(path, &error))?;
        entries.sort();
        entries.iter().try_for_each(|entry| self.add(entry, false))
    }
}
