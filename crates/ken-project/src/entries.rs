//! From the names that a user wrote to the files of the main package.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use ken_source::Diagnostic;

use crate::config::Named;
use crate::dependencies::{Packages, import_name};
use crate::paths::WorkDir;
use crate::{Result, codes};

/// The entry that stands for standard input.
pub const STDIN: &str = "-";

/// Splits `${KCL_MOD}/rest` and `${name:KCL_MOD}/rest` into the package's name, if any, and the rest.
pub fn variable(named: &Named) -> Option<(Option<&str>, &str)> {
    let (name, rest) = named.path.to_str()?.strip_prefix("${")?.split_once("KCL_MOD}")?;
    let package = if name.is_empty() { None } else { Some(name.strip_suffix(':')?) };
    Some((package, rest.trim_start_matches('/')))
}

/// `named`, with its variable replaced by the module's folder or a package's.
pub fn substitute(named: &Named, root: &Path, packages: &Packages) -> Result<Named> {
    let Some((package, rest)) = variable(named) else { return Ok(named.clone()) };
    let Some(name) = package.map(import_name) else { return Ok(Named::new(rest, root, named.span)) };
    let folder = packages.folder(&name).ok_or_else(|| {
        let (state, hints) = match packages.hints(&name) {
            Some(hints) => ("is not installed", hints.to_vec()),
            None => ("is not a dependency", vec!["add it to `[dependencies]` in kcl.mod".to_owned()]),
        };
        let message = format!("{} is in the package `{name}`, which {state}", named.path.display());
        let error = Diagnostic::error(codes::NO_INPUT, message).at(named.span, "");
        hints
            .into_iter()
            .fold(error.suggest(&name, packages.found.iter().map(|package| &package.name)), Diagnostic::hint)
    })?;
    Ok(Named::new(rest, folder, named.span))
}

/// The files that `named` stands for. The folders in their paths are canonical.
pub fn expand(named: &Named, place: &WorkDir) -> Result<Vec<PathBuf>> {
    // The reference's library starts a settings file's paths at the working directory.
    let from_work_dir = || (!named.span.is_none()).then(|| place.folder.join(&named.path));
    let found = |path: PathBuf| fs::metadata(&path).map(|metadata| (path, metadata));
    let files = match found(named.joined())
        .or_else(|error| from_work_dir().and_then(|path| found(path).ok()).ok_or(error))
    {
        Ok((folder, metadata)) if metadata.is_dir() => files_to_run(&folder, named, place)?,
        Ok((file, metadata)) if metadata.is_file() => vec![file],
        Ok((file, _)) => {
            let error = place.cannot_read(&file, &io::Error::other("it is a pipe or a device, not a file"));
            return Err(error
                .hint("to run a program from a pipe, give it on standard input and name `-`")
                .into());
        }
        Err(error) if error.kind() == ErrorKind::NotFound => {
            matches(named).ok_or_else(|| absent(named, place))?
        }
        Err(error) => return Err(place.cannot_read(&named.joined(), &error).at(named.span, "").into()),
    };
    files.iter().map(|file| settle(file, place)).collect()
}

fn settle(file: &Path, place: &WorkDir) -> Result<PathBuf> {
    let folder = file.parent().unwrap_or(file);
    let name = file.file_name().unwrap_or_default();
    if folder == place.folder {
        return Ok(folder.join(name));
    }
    Ok(fs::canonicalize(folder).map_err(|error| place.cannot_read(folder, &error))?.join(name))
}

fn files_to_run(folder: &Path, named: &Named, place: &WorkDir) -> Result<Vec<PathBuf>> {
    let mut files = kcl_files(folder).map_err(|error| place.cannot_read(folder, &error))?;
    files.retain(|file| !is_test(file));
    if files.is_empty() {
        let message = match place.show(folder).as_str() {
            "." => "there is no KCL file in the working directory".to_owned(),
            shown => format!("there is no KCL file in {shown}"),
        };
        let hint = "name a `.k` file, or a folder that holds some; files that end in `_test.k` are left out";
        return Err(Diagnostic::error(codes::NO_INPUT, message).at(named.span, "").hint(hint).into());
    }
    Ok(files)
}

/// Whether `file` holds tests, which a run leaves out.
pub fn is_test(file: &Path) -> bool {
    file.as_os_str().as_encoded_bytes().ends_with(b"_test.k")
}

/// The `.k` files in `folder`, sorted. A link to nothing, such as an editor's lock, is not one.
pub fn kcl_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = entry.path();
        let kind = entry.file_type()?;
        let is_kcl = path.extension().is_some_and(|extension| extension == "k");
        if is_kcl && !kind.is_dir() && (!kind.is_symlink() || path.is_file()) {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

fn matches(named: &Named) -> Option<Vec<PathBuf>> {
    let pattern = named.path.to_str().filter(|path| path.contains(['*', '?', '[']))?;
    let pattern = Path::new(&glob::Pattern::escape(named.base.to_str()?)).join(pattern);
    let files: Vec<_> = glob::glob(pattern.to_str()?).ok()?.flatten().filter(|path| path.is_file()).collect();
    Some(files).filter(|files| !files.is_empty())
}

/// The error for an entry that does not exist.
pub fn absent(named: &Named, place: &WorkDir) -> Diagnostic {
    let path = named.joined();
    let written = named.path.display().to_string();
    if ["oci://", "git://", "ssh://", "http://", "https://", "git@"]
        .iter()
        .any(|prefix| written.starts_with(prefix))
    {
        return Diagnostic::error(codes::NO_INPUT, "an entry here must be on disk")
            .at(named.span, "")
            .hint("make the package a dependency, and name its files as `${NAME:KCL_MOD}/FILE`");
    }
    let siblings = path.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
    let mut names: Vec<_> = siblings.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort();
    Diagnostic::error(codes::NO_INPUT, format!("there is no file or folder {}", place.show(&path)))
        .at(named.span, "")
        .suggest(&path.file_name().unwrap_or_default().to_string_lossy(), names)
}
