//! Finds and reads what is to be imported.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ken_project::codes::NO_INPUT;
use ken_schema::Source;
use ken_source::{Diagnostic, SourceFile, stored_crds};

use crate::console::{Console, Failure, Outcome};
use crate::inputs;

/// No paths stand for standard input.
pub fn read(paths: &[PathBuf], source: Option<Source>, console: &Console) -> Outcome<Vec<Arc<SourceFile>>> {
    let Some(first) = paths.first() else {
        if io::stdin().is_terminal() {
            return Err(Failure::Usage(
                "name the files or folders to import, or `-` for standard input".to_owned(),
            ));
        }
        return Ok(vec![inputs::read(Path::new(inputs::STDIN), console)?]);
    };
    let is_go = |path: &Path| {
        let name = path.as_os_str().as_encoded_bytes();
        name.ends_with(b".go") && !name.ends_with(b"_test.go") && path.is_file()
    };
    let files = inputs::find(paths, |path| match source {
        // What an earlier import kept is no input of the next.
        _ if path.is_dir() => !path.ends_with(stored_crds::FOLDER),
        None => is_go(path) || inputs::is_yaml_or_json(path),
        Some(Source::Go) => is_go(path),
        Some(_) => inputs::is_yaml_or_json(path),
    })?;
    if files.is_empty() {
        let kind = if source == Some(Source::Go) { "Go" } else { "YAML or JSON" };
        return Err(
            Diagnostic::error(NO_INPUT, format!("there is no {kind} file in {}", first.display())).into()
        );
    }
    let files = files.iter().inspect(|path| console.progress(&format!("reading {}", path.display())));
    files.map(|path| inputs::read(path, console)).collect()
}

/// A file that a `$ref` names. If it cannot be read, the reference is reported as broken.
pub fn neighbour(name: &str, console: &Console) -> Option<Arc<SourceFile>> {
    Path::new(name)
        .is_file()
        .then(|| console.sources.add(name, ken_project::read_stream(Path::new(name)).ok()?).ok())?
}
