//! Finds the packages that a module needs, and those that they need, among the folders on this machine.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use crate::Result;
use crate::manifest::{Manifest, Requirement, Source, read_lock};
use crate::paths::{Workplace, has_manifest};

pub struct Search<'a> {
    pub place: &'a Workplace,
    /// The module's folder.
    pub root: &'a Path,
    pub stores: &'a [PathBuf],
}

#[derive(Debug, Default)]
pub struct Packages {
    /// The names that imports use, and real folders.
    pub found: Vec<(String, PathBuf)>,
    /// The names of those that are not installed, with where ken looked and what to do.
    pub missing: Vec<(String, Vec<String>)>,
}

impl Packages {
    pub fn folder(&self, name: &str) -> Option<&Path> {
        self.found.iter().find(|(found, _)| found == name).map(|(_, folder)| folder.as_path())
    }

    pub fn hints(&self, name: &str) -> Option<&[String]> {
        self.missing.iter().find(|(missing, _)| missing == name).map(|(_, hints)| hints.as_slice())
    }

    fn knows(&self, name: &str) -> bool {
        self.folder(name).is_some() || self.hints(name).is_some()
    }
}

pub fn import_name(name: &str) -> String {
    name.replace('-', "_")
}

impl Search<'_> {
    /// All packages share one space of names. Of two with one name, that nearer to the module wins, and the
    /// `given` ones win over all.
    pub fn resolve(
        &self,
        given: Vec<(String, PathBuf)>,
        direct: Vec<Requirement>,
        other_modules: &[PathBuf],
    ) -> Result<Packages> {
        let mut packages = Packages::default();
        for (name, folder) in given.into_iter().rev() {
            self.add(&mut packages, &name, &[folder], None, "correct the path that was given for it");
        }
        let mut lock = None;
        let mut waiting: VecDeque<_> = direct.into_iter().map(|requirement| (requirement, true)).collect();
        let (mut other_modules, mut followed) = (other_modules.iter(), 0);
        loop {
            while let Some((requirement, is_direct)) = waiting.pop_front() {
                if packages.knows(&import_name(&requirement.name)) {
                    continue;
                }
                let pinned = match &requirement.source {
                    Source::Remote { reference, .. } if !is_direct || reference.is_none() => {
                        if lock.is_none() {
                            lock = Some(read_lock(self.root, self.place)?);
                        }
                        lock.iter().flatten().find(|pinned| pinned.name == requirement.name)
                    }
                    _ => None,
                };
                self.add_required(&mut packages, &requirement, pinned);
            }
            let next = packages.found.get(followed).map(|(_, folder)| folder).inspect(|_| followed += 1);
            let Some(folder) = next.or_else(|| other_modules.next()) else { return Ok(packages) };
            let needs = Manifest::read(folder, self.place)?.dependencies;
            waiting.extend(needs.into_iter().map(|requirement| (requirement, false)));
        }
    }

    fn add_required(&self, packages: &mut Packages, requirement: &Requirement, pinned: Option<&Requirement>) {
        let Requirement { name, package, span, .. } = requirement;
        let at = self.place.sources.locate(span.start).map(|it| format!("{}:{}", it.file, it.line));
        let at = at.unwrap_or_default();
        let (candidates, advice) = match &requirement.source {
            Source::Path(folder) => (vec![folder.clone()], format!("correct its path at {at}")),
            Source::Remote { .. } => {
                let advice = format!(
                    "{at} asks for it, and ken does not download packages: run `kcl mod update`, or name a \
                     folder with `-E {}=PATH`",
                    import_name(name)
                );
                (self.candidates(pinned.unwrap_or(requirement), package.as_deref()), advice)
            }
        };
        self.add(packages, name, &candidates, package.as_deref(), &advice);
    }

    /// Where a downloaded package would be: in `vendor`, and then in each store.
    fn candidates(&self, requirement: &Requirement, package: Option<&str>) -> Vec<PathBuf> {
        let Source::Remote { repository, reference } = &requirement.source else { return Vec::new() };
        let folder_name = |name: &str, suffix: &Option<String>| match suffix {
            Some(suffix) => format!("{name}_{suffix}"),
            None => name.to_owned(),
        };
        let (downloaded, name) = (folder_name(repository, reference), package.unwrap_or(&requirement.name));
        let vendored = [
            folder_name(name, &requirement.version.clone().or(reference.clone())),
            folder_name(name, reference),
            downloaded.clone(),
        ];
        let mut candidates: Vec<_> =
            vendored.iter().map(|name| self.root.join("vendor").join(name)).collect();
        candidates.dedup();
        candidates.extend(self.stores.iter().map(|store| store.join(&downloaded)));
        candidates
    }

    fn add(
        &self,
        packages: &mut Packages,
        name: &str,
        places: &[PathBuf],
        inner: Option<&str>,
        advice: &str,
    ) {
        let name = import_name(name);
        if packages.knows(&name) {
            return;
        }
        let mut folders = places.iter().filter(|it| it.is_dir()).filter_map(|it| fs::canonicalize(it).ok());
        let found = match inner {
            Some(inner) => folders.find_map(|folder| self.package_within(folder, inner)),
            None => folders.next(),
        };
        match found {
            Some(folder) => packages.found.push((name, folder)),
            None => {
                let places: Vec<_> = places.iter().map(|folder| self.place.show(folder)).collect();
                let what = inner.map_or("it".to_owned(), |inner| format!("a package named `{inner}`"));
                let looked = format!("ken looked for {what} in {}", places.join(", "));
                packages.missing.push((name, vec![looked, advice.to_owned()]));
            }
        }
    }

    /// The highest folder at or below `top` whose kcl.mod has this name.
    fn package_within(&self, top: PathBuf, name: &str) -> Option<PathBuf> {
        let mut waiting = VecDeque::from([top]);
        while let Some(folder) = waiting.pop_front() {
            let manifest = has_manifest(&folder).then(|| Manifest::read(&folder, self.place).ok()).flatten();
            if manifest.and_then(|it| it.name).is_some_and(|own| import_name(&own) == import_name(name)) {
                return Some(folder);
            }
            waiting.extend(subfolders(&folder).unwrap_or_default());
        }
        None
    }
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
