//! What `ken mod` does to a module on this machine.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ken::{Diagnostic, SourceMap};
use ken_project::packages::{
    Download, Lock, Manifest, Package, Packages, Reference, Remote, Workplace, cannot_write, has_manifest,
    hide_credentials, import_name, module_of, package_within,
};
use ken_project::{LockUse, replace_file};

use crate::session::{Session, Trust};
use crate::source::bad_address;
use crate::sum::cannot_read;
use crate::{Fetcher, Result, Source, codes, edit, vendor};

/// The release of KCL that a new module says it is written for.
const EDITION: &str = "v0.11.2";

/// Makes `folder` a module, as `kcl mod init` does. Gives the files that it created, and changes none.
pub fn init(folder: &Path, version: &str) -> Result<Vec<PathBuf>> {
    let real = fs::create_dir_all(folder).and_then(|()| fs::canonicalize(folder));
    let real = real.map_err(|error| cannot_write(folder, &error))?;
    let manifest =
        edit::new_manifest(&real.file_name().unwrap_or_default().to_string_lossy(), EDITION, version);
    let mut entries = fs::read_dir(&real).into_iter().flatten().flatten();
    let has_code = entries.any(|entry| entry.path().extension().is_some_and(|it| it == "k"));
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

/// What is to become a dependency.
#[derive(Clone, Debug)]
pub enum Addition {
    /// A package of the default registry.
    Name {
        name: String,
        version: Option<String>,
    },
    /// A repository of the default registry, wherever that is.
    Repository(Source),
    Source(Source),
    /// A folder, from the working directory, and perhaps the name of a package within it.
    Path(PathBuf, Option<String>),
}

/// A folder with a kcl.mod. No other `ken mod` changes it while this exists.
pub struct Module {
    pub(crate) place: Workplace,
    session: Session,
    lock: LockUse,
    _guard: File,
}

impl Module {
    /// The module that `folder` is in. With [`LockUse::Require`] or [`LockUse::Ignore`], its lock is not written.
    pub fn open(folder: &Path, fetcher: &Fetcher, lock: LockUse, sources: &Arc<SourceMap>) -> Result<Module> {
        let root = module_of(&fs::canonicalize(folder).map_err(|error| cannot_read(folder, &error))?);
        if !has_manifest(&root) {
            let message = format!("there is no kcl.mod in {} or above it", root.display());
            return Err(Diagnostic::error(ken_project::codes::NO_INPUT, message)
                .hint("run `ken mod init`")
                .into());
        }
        let guard = File::open(&root).map_err(|error| cannot_read(&root, &error))?;
        // Where folders cannot be locked, each file is still replaced in one step.
        let _ = guard.lock();
        let place = Workplace { folder: root, sources: Arc::clone(sources) };
        Ok(Module { place, session: fetcher.session(), lock, _guard: guard })
    }

    pub(crate) fn manifest(&self) -> Result<Manifest> {
        let manifest = Manifest::read(&self.place.folder, &self.place);
        Ok(manifest.map_err(|error| hide_credentials(*error, &self.place.sources))?)
    }

    /// The packages that a run would use. No file of the module changes.
    pub fn packages(&self) -> Result<Vec<Package>> {
        Ok(self.session.search(self.manifest()?, &self.place, &[], self.lock)?.found)
    }

    /// One line for each edge, as in `app@0.1.0 k8s@1.32.4`, with the versions that are used.
    pub fn graph(&self) -> Result<String> {
        let (manifest, packages) = (self.manifest()?, self.packages()?);
        let label =
            |name: &str, version: Option<&str>| version.map_or(name.to_owned(), |it| format!("{name}@{it}"));
        let label_of = |package: &Package| {
            let tag = package.download.as_ref().and_then(|download| download.remote.reference.name());
            label(&package.key, package.version.as_deref().or(tag))
        };
        let folder_name = self.place.folder.file_name().unwrap_or_default().to_string_lossy();
        let root = label(manifest.name.as_deref().unwrap_or(&folder_name), manifest.version.as_deref());
        let mut nodes: VecDeque<_> = packages.iter().map(|it| (label_of(it), it.needs.clone())).collect();
        nodes.push_front((root, manifest.dependencies.iter().map(|it| import_name(&it.name)).collect()));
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
        self.settle(&packages, false)
    }

    /// Copies every downloaded package into `vendor`, and removes the copies that are no longer needed.
    pub fn vendor(&mut self) -> Result<Vec<String>> {
        self.session.trust = Trust::Verified;
        let packages = self.session.search(self.manifest()?, &self.place, &[], self.lock)?;
        self.settle(&packages, true)
    }

    /// Adds a dependency or changes one. If it cannot be had, no file changes.
    pub fn add(&mut self, addition: &Addition, rename: Option<&str>) -> Result<Vec<String>> {
        self.session.trust = Trust::Verified;
        self.session.settings.refresh = true;
        let path = self.place.folder.join("kcl.mod");
        self.manifest()?;
        let text = fs::read_to_string(&path).map_err(|error| cannot_read(&path, &error))?;
        let (name, fields) = self.describe(addition, rename)?;
        let is_word = |it: char| it.is_alphanumeric() || it == '_' || it == '-';
        if name.is_empty() || !name.chars().all(is_word) {
            return Err(bad_address(format!("no import can name {name:?}"))
                .hint("choose a name with `--rename`")
                .into());
        }
        let text = edit::with_dependency(&text, &name, &fields)?;
        let file = self.place.sources.add(self.place.show(&path), text.as_str()).map_err(Diagnostic::from)?;
        let packages =
            self.session.search(Manifest::parse(&file, &self.place.folder)?, &self.place, &[], self.lock)?;
        replace_file(&path, text.as_bytes())?;
        self.settle(&packages, false)
    }

    /// The key and the fields that kcl.mod gets.
    fn describe(
        &self,
        addition: &Addition,
        rename: Option<&str>,
    ) -> Result<(String, Vec<(&'static str, String)>)> {
        let default = &self.session.settings.default_registry;
        let (top, mut fields, source) = match addition {
            Addition::Name { name, version } => {
                let reference =
                    version.clone().filter(|it| it != "latest").map_or(Reference::Newest, Reference::Tag);
                let Download { remote, .. } =
                    self.session.obtain(&Remote::oci(&default.address_of(name)).at(reference))?;
                let alias = rename.filter(|rename| rename != name);
                let mut fields: Vec<_> = alias.map(|_| ("package", name.clone())).into_iter().collect();
                fields.push(("version", remote.reference.name().unwrap_or_default().to_owned()));
                return Ok((alias.unwrap_or(name).to_owned(), fields));
            }
            Addition::Path(path, package) => {
                let (top, written) = self.locate(path)?;
                (top, vec![("path", written)], Source::from(Remote::oci("")).with_package(package.clone()))
            }
            Addition::Repository(source) | Addition::Source(source) => {
                let remote = source.remote().filter(|_| source.inner.as_os_str().is_empty());
                let remote = remote.ok_or_else(|| {
                    bad_address("a dependency is a whole repository of a registry or of git")
                        .hint("write `--git URL` or `oci://HOST/REPOSITORY`, and before it the name of a package within")
                })?;
                let is_hostless = matches!(addition, Addition::Repository(_));
                let host = if is_hostless { format!("{}/", default.host) } else { String::new() };
                let Download { folder: top, remote: found, .. } =
                    self.session.obtain(&Remote { address: host + &remote.address, ..remote.clone() })?;
                let address = match remote.kind {
                    _ if is_hostless => ("repo", remote.address.clone()),
                    ken_project::packages::Kind::Oci => ("oci", format!("oci://{}", remote.address)),
                    ken_project::packages::Kind::Git => ("git", remote.address.clone()),
                };
                let version = match found.reference {
                    Reference::Newest => None,
                    Reference::Tag(tag) => Some(("tag", tag)),
                    Reference::Branch(branch) => Some(("branch", branch)),
                    Reference::Commit(commit) => Some(("commit", commit)),
                };
                (top, [address].into_iter().chain(version).collect(), source.clone())
            }
        };
        let folder = match source.package() {
            Some((name, version)) => package_within(&top, name, version, &self.place).ok_or_else(|| {
                Diagnostic::error(
                    codes::MISSING_DEPENDENCY,
                    format!("{} holds no one package `{name}`", fields[0].1),
                )
            })?,
            None => top.clone(),
        };
        if folder == self.place.folder {
            return Err(bad_address("a module cannot be its own dependency").into());
        }
        let manifest = Manifest::read(&folder, &self.place)?;
        let last_segment = || Remote::git(&fields[0].1, Reference::Newest).base_name().to_owned();
        let own_name = manifest.name.clone().unwrap_or_else(last_segment);
        let name = rename.unwrap_or(&own_name).to_owned();
        if manifest.name.is_some() && (name != own_name || folder != top) {
            fields.push(("package", own_name));
        }
        fields.extend(manifest.version.map(|version| ("version", version)));
        Ok((name, fields))
    }

    /// Where `path` really is, and how kcl.mod should name it.
    fn locate(&self, path: &Path) -> Result<(PathBuf, String)> {
        let real = fs::canonicalize(path).and_then(|real| fs::read_dir(&real).map(|_| real));
        let (real, root) = (real.map_err(|error| cannot_read(path, &error))?, &self.place.folder);
        let shared =
            real.components().zip(root.components()).take_while(|(left, right)| left == right).count();
        let up = PathBuf::from("../".repeat(root.components().count() - shared));
        let relative: PathBuf = up.components().chain(real.components().skip(shared)).collect();
        Ok((real, if path.is_absolute() { path } else { &relative }.display().to_string()))
    }

    /// Writes the lock, and keeps `vendor` in step with it.
    fn settle(&self, packages: &Packages, vendors_all: bool) -> Result<Vec<String>> {
        let root = &self.place.folder;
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
    let version = |pin: &ken_project::packages::Pin| {
        let named =
            ["oci_tag", "git_tag", "commit", "branch", "version"].into_iter().find_map(|key| pin.get(key));
        let commit =
            pin.get("git_revision").filter(|_| pin.get("git_tag").is_none()).and_then(|it| it.get(..7));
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
