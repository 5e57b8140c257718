//! Reads the files of Helm charts, from folders and from archives.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ken::{Diagnostic, FileKind, SourceFile};
use ken_host::{Host, files};
use ken_packages::Limits;
use ken_project::cannot_read;
use ken_schema::codes::IMPORT_LIMIT;

use crate::console::{Console, Failure, Outcome};

/// The endings of the files that can say something of a chart's values.
const TEXTS: [&str; 5] = ["yaml", "yml", "json", "tpl", "txt"];
/// Archives hold archives, and one may even hold itself.
const DEEPEST_ARCHIVE: usize = 8;

/// The files of the charts at `paths`. One in an archive is named as if the archive were a folder.
pub fn read(paths: &[PathBuf], console: &Console) -> Outcome<Vec<Arc<SourceFile>>> {
    if paths.is_empty() || paths.iter().any(|path| files::is_stdin(path)) {
        return Err(Failure::Usage("`-m helm` needs a chart's folder, or its .tgz".to_owned()));
    }
    let host = console.host()?;
    let mut reader = Reader { host: &host, console, limits: Limits::default(), files: Vec::new() };
    for path in files::find(host.work_dir(), paths, is_wanted)? {
        if is_archive(&path) {
            host.admit(&path)?;
            reader.archive(&host.work_dir().join(&path), &path, 0)?;
        } else {
            reader.files.push(host.read(&path)?);
        }
    }
    Ok(reader.files)
}

fn is_archive(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "tgz" || ending == "gz")
}

fn is_wanted(path: &Path, kind: FileKind) -> bool {
    let is_subchart = is_archive(path) && path.parent().is_some_and(|folder| folder.ends_with("charts"));
    kind == FileKind::Folder
        || is_subchart
        || path.extension().is_some_and(|ending| TEXTS.iter().any(|text| ending == *text))
}

struct Reader<'a> {
    host: &'a Host,
    console: &'a Console,
    /// What all further archives may still hold.
    limits: Limits,
    files: Vec<Arc<SourceFile>>,
}

impl Reader<'_> {
    /// Adds the files of the archive at `real`, which messages call `name`.
    fn archive(&mut self, real: &Path, name: &Path, depth: usize) -> Outcome {
        if depth == DEEPEST_ARCHIVE {
            let message = format!("{} lies inside {DEEPEST_ARCHIVE} other archives", name.display());
            return Err(Diagnostic::error(IMPORT_LIMIT, message)
                .hint("unpack the chart, and import its folder")
                .into());
        }
        self.host.progress(&format!("unpacking {}", name.display()));
        let unreadable = |error| cannot_read(name, &error);
        let folder = tempfile::tempdir().map_err(unreadable)?;
        ken_packages::unpack(File::open(real).map_err(unreadable)?, folder.path(), self.limits).map_err(
            |mut error| {
                error.message = format!("{}: {}", name.display(), error.message);
                error
            },
        )?;
        for path in files::find(folder.path(), &[PathBuf::new()], is_wanted)? {
            let inner = folder.path().join(&path);
            let content = ken_project::read_stream(&inner).map_err(unreadable)?;
            self.limits.bytes = self.limits.bytes.saturating_sub(content.len() as u64);
            self.limits.files = self.limits.files.saturating_sub(1);
            if is_archive(&path) {
                self.archive(&inner, &name.join(path), depth + 1)?;
            } else {
                self.files.push(self.console.sources.add(name.join(path).display().to_string(), content)?);
            }
        }
        Ok(())
    }
}
