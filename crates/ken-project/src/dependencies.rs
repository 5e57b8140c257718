//! The packages that a module needs, once they are found.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use ken_source::Diagnostic;

use crate::lock::Lock;
use crate::manifest::Manifest;
use crate::paths::WorkDir;
use crate::supply::Download;

/// A dependency that was found on disk.
#[derive(Debug)]
pub struct Package {
    /// The name that imports use.
    pub name: String,
    /// The name as kcl.mod spells it.
    pub key: String,
    /// The package's canonical path.
    pub folder: PathBuf,
    pub version: Option<String>,
    /// The names of its own dependencies.
    pub needs: Vec<String>,
    /// The download that contains `folder`. A path dependency has none.
    pub download: Option<Download>,
    /// The places in `vendor` where the package is looked for.
    pub vendored: Vec<PathBuf>,
}

/// The result of resolving a module's dependencies.
#[derive(Debug, Default)]
pub struct Packages {
    /// The packages that were found, nearest to the module first.
    pub found: Vec<Package>,
    /// The names of the packages that are not installed, each with hints on where ken looked and what to do.
    pub missing: Vec<(String, Vec<String>)>,
    pub warnings: Vec<Diagnostic>,
    /// The pins of what the module's own kcl.mod leads to.
    pub lock: Lock,
}

impl Packages {
    /// The folder of the package with this import name.
    pub fn folder(&self, name: &str) -> Option<&Path> {
        self.found.iter().find(|found| found.name == name).map(|found| found.folder.as_path())
    }

    /// The hints for the missing package with this import name.
    pub fn hints(&self, name: &str) -> Option<&[String]> {
        self.missing.iter().find(|(missing, _)| missing == name).map(|(_, hints)| hints.as_slice())
    }

    pub(crate) fn knows(&self, name: &str) -> bool {
        let name = import_name(name);
        self.folder(&name).is_some() || self.hints(&name).is_some()
    }
}

/// The name by which imports refer to the package `name`.
pub fn import_name(name: &str) -> String {
    name.replace('-', "_")
}

/// The shallowest folder at or below `top` whose kcl.mod has this name and version.
///
/// If only one package has the name, its version does not matter. Without a version, a tie in depth returns `None`.
pub fn package_within(top: &Path, name: &str, version: Option<&str>, place: &WorkDir) -> Option<PathBuf> {
    let mut waiting = VecDeque::from([top.to_owned()]);
    let mut others = Vec::new();
    while let Some(folder) = waiting.pop_front() {
        match manifest_named(&folder, name, place) {
            Some(_) if version.is_none() => {
                let mut peers =
                    waiting.iter().filter(|other| other.components().count() == folder.components().count());
                return (!peers.any(|peer| is_named(peer, name, place))).then_some(folder);
            }
            Some(found) if found.version.as_deref() == version => return Some(folder),
            Some(_) => others.push(folder.clone()),
            None => {}
        }
        waiting.extend(subfolders(&folder).unwrap_or_default());
    }
    if others.len() == 1 { others.pop() } else { None }
}

/// As [`package_within`], for a user who writes `NAME:VERSION` and means that version.
pub fn exact_package_within(
    top: &Path,
    name: &str,
    version: Option<&str>,
    place: &WorkDir,
) -> Option<PathBuf> {
    let has_version = |folder: &PathBuf| {
        version.is_none()
            || manifest_named(folder, name, place)
                .is_some_and(|manifest| manifest.version.as_deref() == version)
    };
    package_within(top, name, version, place).filter(has_version)
}

/// Whether the kcl.mod in `folder` gives its package this name.
pub fn is_named(folder: &Path, name: &str, place: &WorkDir) -> bool {
    manifest_named(folder, name, place).is_some()
}

fn manifest_named(folder: &Path, name: &str, place: &WorkDir) -> Option<Manifest> {
    // Use a separate source map, because a file that is only inspected is not an input of the program.
    let place = WorkDir { folder: place.folder.clone(), sources: Default::default() };
    Manifest::read(folder, &place)
        .ok()
        .filter(|manifest| manifest.name.as_deref().map(import_name) == Some(import_name(name)))
}

/// The folders in `folder`, sorted, without links and hidden ones.
pub fn subfolders(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut folders = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() && !entry.file_name().as_encoded_bytes().starts_with(b".") {
            folders.push(entry.path());
        }
    }
    folders.sort();
    Ok(folders)
}
