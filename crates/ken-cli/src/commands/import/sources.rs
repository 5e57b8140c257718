//! Finds and reads what is to be imported.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ken::{Diagnostic, FileKind, SourceFile};
use ken_host::Host;
use ken_host::files::{self, STDIN};
use ken_project::codes::NO_INPUT;

use super::Mode;
use crate::console::{Console, Failure, Outcome};

/// The files to import. No paths stand for standard input.
pub(super) fn read(paths: &[PathBuf], mode: Mode, host: &Host) -> Outcome<Vec<Arc<SourceFile>>> {
    let Some(first) = paths.first() else {
        if io::stdin().is_terminal() {
            return Err(Failure::Usage(
                "name the files or folders to import, or `-` for standard input".to_owned(),
            ));
        }
        return Ok(vec![host.read(Path::new(STDIN))?]);
    };
    let is_go = |path: &Path| {
        let name = path.as_os_str().as_encoded_bytes();
        name.ends_with(b".go") && !name.ends_with(b"_test.go")
    };
    // The CRDs that an earlier import kept are no input of the next.
    let files = files::find(host.work_dir(), paths, |path, kind| match (kind, mode) {
        (FileKind::File, Mode::GoStruct) => is_go(path),
        (FileKind::File, Mode::Toml) => path.extension().is_some_and(|extension| extension == "toml"),
        (FileKind::File, Mode::Auto) => is_go(path) || files::is_manifest(path, kind),
        _ => files::is_manifest(path, kind),
    })?;
    if files.is_empty() {
        let kind = match mode {
            Mode::GoStruct => "Go",
            Mode::Toml => "TOML",
            _ => "YAML or JSON",
        };
        return Err(
            Diagnostic::error(NO_INPUT, format!("there is no {kind} file in {}", first.display())).into()
        );
    }
    let files = files.iter().inspect(|path| host.progress(&format!("reading {}", path.display())));
    files.map(|path| host.read(path)).collect()
}

/// A file that a `$ref` names. If it cannot be read, the reference is reported as broken.
pub fn neighbour(name: &str, console: &Console) -> Option<Arc<SourceFile>> {
    if !Path::new(name).is_file() {
        return None;
    }
    console.sources.add(name, ken_project::read_stream(Path::new(name)).ok()?).ok()
}
