//! Reads the CRDs that `--crd` names.

use std::collections::HashSet;
use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use ken::diagnostics::{Style, text};
use ken::{SourceMap, Validator};
use ken_function::Schemas;

/// Each as JSON. Files are read one by one and cut down at once, since a provider's CRDs take many megabytes.
pub fn read(paths: &[PathBuf]) -> Result<Vec<String>, String> {
    let mut definitions = Vec::new();
    for path in paths {
        let (mut files, before) = (Vec::new(), definitions.len());
        find(path, &mut files, &mut HashSet::new())?;
        for file in files {
            let (sources, mut validator) = (SourceMap::new(), Validator::default());
            let describe = |errors: Vec<_>| text(&errors, &sources, Style::default());
            let content = ken_project::read_file(&file).map_err(|error| describe(vec![*error]))?;
            let file =
                sources.add(file.display().to_string(), content).map_err(|it| describe(vec![it.into()]))?;
            ken::add_definitions(&[file], &mut validator, NonZeroUsize::MIN).map_err(describe)?;
            definitions.extend(validator.definitions().map(|crd| Schemas::cut_down(crd).to_string()));
        }
        if definitions.len() == before {
            return Err(format!("there is no CRD or XRD in {}", path.display()));
        }
    }
    Ok(definitions)
}

/// Hidden entries are passed over, among them the second copy that a mounted ConfigMap has.
fn find(path: &Path, files: &mut Vec<PathBuf>, seen: &mut HashSet<PathBuf>) -> Result<(), String> {
    let cannot_read = |error| format!("cannot read {}: {}", path.display(), ken_project::reason(&error));
    if !seen.insert(fs::canonicalize(path).map_err(cannot_read)?) {
        return Ok(());
    }
    if !path.is_dir() {
        files.push(path.to_owned());
        return Ok(());
    }
    let entries = fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut entries: Vec<PathBuf> = entries.map_err(cannot_read)?;
    entries.sort();
    let is_hidden =
        |entry: &Path| entry.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."));
    let is_data =
        |entry: &Path| entry.extension().is_some_and(|it| it == "yaml" || it == "yml" || it == "json");
    let mut wanted = entries.iter().filter(|entry| !is_hidden(entry) && (entry.is_dir() || is_data(entry)));
    wanted.try_for_each(|entry| find(entry, files, seen))
}
