//! What `ken mod` does to a module on this machine.

mod add;
mod edit;
mod pack;
mod select;
mod vendor;

pub use add::Addition;
pub use pack::Archive;

use std::collections::VecDeque;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ken::{Diagnostic, SourceMap};
use ken_project::cannot_read;
use ken_project::packages::{
    Lock, Manifest, Package, Packages, Pin, WorkDir, cannot_write, has_manifest, import_name,
};
use ken_project::{LockUse, replace_file};

use crate::session::Session;
use crate::supply::Trust;
use crate::{Fetcher, Result};

/// The release of KCL that a new module says it is written for.
const EDITION: &str = "v0.11.2";

/// Makes `folder` a module, as `kcl mod init` does. Gives the files that it created, and changes none.
pub fn init(folder: &Path, version: &str) -> Result<Vec<PathBuf>> {
    let real = fs::create_dir_all(folder).and_then(|()| fs::canonicalize(folder));
    let real = real.map_err(|error| cannot_write(folder, &error))?;
    let manifest =
        edit::new_manifest(&real.file_name().unwrap_or_default().to_string_lossy(), EDITION, version);
    let mut entries = fs::read_dir(&real).into_iter().flatten().flatten();
    let has_code = entries.any(|entry| entry.path().extension().is_some_and(|extension| extension == "k"));
    let program = (!has_code).then_some(("main.k", "greeting = \"Hello, world\"\n"));
    let mut created = Vec::new();
    for (name, content) in [("kcl.mod", manifest.as_str()), (Lock::FILE, "")].into_iter().chain(program) {
        if fs::symlink_metadata(folder.join(name)).is_err() {
            replace_file(&folder.join(name), content.as_bytes())?;
            created.push(folder.join(name));
        }
    }
    Ok(created)
}

/// A folder with a kcl.mod. No other `ken mod` changes it while this exists.
pub struct Module {
    place: WorkDir,
    session: Session,
    lock: LockUse,
    /// The folders that [`Module::vendor`] has filled. They are packed whatever git and kcl.mod leave out.
    vendored: Vec<PathBuf>,
    _guard: File,
}

impl Module {
    /// The module that `folder` is in. With [`LockUse::Require`] or [`LockUse::Ignore`], its lock is not written.
    pub fn open(folder: &Path, fetcher: &Fetcher, lock: LockUse, sources: &Arc<SourceMap>) -> Result<Module> {
        let real = fs::canonicalize(folder).map_err(|error| cannot_read(folder, &error))?;
        let boundary = fetcher.settings().reach.boundary_of(&real);
        let root = boundary.module_of(&real);
        boundary.admit_module(&root)?;
        if !has_manifest(&root) {
            let message = format!("there is no kcl.mod in {} or above it", root.display());
            return Err(Diagnostic::error(ken_project::codes::NO_INPUT, message)
                .hint("run `ken mod init`")
                .into());
        }
        let guard = File::open(&root).map_err(|error| cannot_read(&root, &error))?;
        // Where folders cannot be locked, each file is still replaced in one step.
        let _ = guard.lock();
        let place = WorkDir { folder: root, sources: Arc::clone(sources) };
        Ok(Module { place, session: fetcher.session(), lock, vendored: Vec::new(), _guard: guard })
    }

    fn manifest(&self) -> Result<Manifest> {
        Manifest::read(&self.place.folder, &self.place)
    }

    /// The packages that a run would use. No file of the module changes.
    pub fn packages(&self) -> Result<Vec<Package>> {
        Ok(self.session.search(self.manifest()?, &self.place, &[], self.lock)?.found)
    }

    /// One line for each edge, as in `app@0.1.0 k8s@1.32.4`, with the versions that are used.
    pub fn graph(&self) -> Result<String> {
        let manifest = self.manifest()?;
        let packages = self.packages()?;
        let label = |name: &str, version: Option<&str>| {
            version.map_or(name.to_owned(), |version| format!("{name}@{version}"))
        };
        let label_of = |package: &Package| {
            let tag = package.download.as_ref().and_then(|download| download.remote.reference.name());
            label(&package.key, package.version.as_deref().or(tag))
        };
        let folder_name = self.place.folder.file_name().unwrap_or_default().to_string_lossy();
        let root = label(manifest.name.as_deref().unwrap_or(&folder_name), manifest.version.as_deref());
        let mut nodes: VecDeque<_> =
            packages.iter().map(|package| (label_of(package), package.needs.clone())).collect();
        nodes.push_front((root, manifest.dependencies.iter().map(|need| import_name(&need.name)).collect()));
        let edges = nodes.iter().flat_map(|(from, needs)| {
            let needed =
                needs.iter().filter_map(|need| packages.iter().find(|package| package.name == *need));
            needed.map(move |package| format!("{from} {}\n", label_of(package)))
        });
        Ok(edges.collect())
    }

    /// Verifies every package, takes the newest of what kcl.mod leaves open, and writes the lock. Gives a line for
    /// each change.
    pub fn update(&mut self) -> Result<Vec<String>> {
        let renews = self.lock == LockUse::Follow && !self.session.settings.offline;
        self.session.trust =
            if renews || self.lock == LockUse::Ignore { Trust::Locked } else { Trust::Verified };
        let lock = if renews { LockUse::Renew } else { self.lock };
        let packages = self.session.search(self.manifest()?, &self.place, &[], lock)?;
        if lock == LockUse::Require {
            self.require_sums(&packages)?;
        }
        self.settle(&packages, false)
    }

    /// Fails if the lock lacks a sum. Without one, a changed copy would pass for a verified one.
    fn require_sums(&self, packages: &Packages) -> Result<()> {
        let lock = Lock::read(&self.place.folder, &self.place)?;
        for Package { key, .. } in packages.found.iter().filter(|package| package.download.is_some()) {
            if let Some(pin) = lock.pins.get(key).filter(|pin| pin.get("sum").is_none()) {
                let error = Lock::stale(&format!("it has no sum for `{key}`"), pin.span);
                return Err(error.into());
            }
        }
        Ok(())
    }

    /// Copies every downloaded package into `vendor`, and removes the copies that are no longer needed.
    pub fn vendor(&mut self) -> Result<Vec<String>> {
        self.session.trust = Trust::Verified;
        let packages = self.session.search(self.manifest()?, &self.place, &[], self.lock)?;
        let changes = self.settle(&packages, true)?;
        let copy_of = |package: Package| package.vendored.into_iter().find(|folder| folder.is_dir());
        self.vendored = packages.found.into_iter().filter_map(copy_of).collect();
        Ok(changes)
    }

    /// Writes the lock, and keeps `vendor` in step with it.
    fn settle(&self, packages: &Packages, vendors_all: bool) -> Result<Vec<String>> {
        let root = &self.place.folder;
        self.session.settings.reach.admit_links(Path::new("vendor"), root)?;
        let is_written = ![LockUse::Require, LockUse::Ignore].contains(&self.lock);
        let old = if is_written { Lock::read(root, &self.place)? } else { packages.lock.clone() };
        let mut changes = changes(&old, &packages.lock);
        changes.extend(vendor::synchronise(
            root,
            packages,
            &old,
            vendors_all,
            self.lock == LockUse::Require,
        )?);
        if is_written && (old != packages.lock || !root.join(Lock::FILE).exists()) {
            replace_file(&root.join(Lock::FILE), packages.lock.to_string().as_bytes())?;
        }
        Ok(changes)
    }
}

fn changes(old: &Lock, new: &Lock) -> Vec<String> {
    let version = |pin: &Pin| {
        let named =
            ["oci_tag", "git_tag", "commit", "branch", "version"].into_iter().find_map(|key| pin.get(key));
        let revision = if pin.get("git_tag").is_none() { pin.get("git_revision") } else { None };
        let commit = revision.and_then(|hash| hash.get(..7));
        named.into_iter().chain(commit).map(|word| format!(" {word}")).collect::<String>()
    };
    let changed = new.pins.iter().filter_map(|(name, pin)| match old.pins.get(name) {
        None => Some(format!("added {name}{}", version(pin))),
        Some(before) if version(before) != version(pin) => {
            Some(format!("changed {name}{} to{}", version(before), version(pin)))
        }
        Some(before) => (before != pin).then(|| format!("locked {name}{}", version(pin))),
    });
    let gone = old.pins.iter().filter(|(name, _)| !new.pins.contains_key(*name));
    changed.chain(gone.map(|(name, pin)| format!("removed {name}{}", version(pin)))).collect()
}
