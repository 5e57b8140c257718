//! Finds the packages that a module needs, and those that they need.
//!
//! The search is breadth-first, and no versions are solved for: the first requirement with a name decides.
//!
//! ```text
//! app needs   k8s 1.32, web (a path)    found: k8s 1.32, web
//! web needs   k8s 1.28, util 0.2        k8s is taken, so web gets 1.32 too. Found: util 0.2
//! ```
//!
//! For each remote package, the lock may fix the version and the checksums (`pins.rs`). A copy is then taken from
//! `vendor` (`vendored.rs`), from a store or from the supplier, and checked against the lock (`verify.rs`).

mod pins;
mod vendored;
mod verify;

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use ken_source::{Diagnostic, Severity, Span};

use self::pins::unpinned;
use crate::boundary::Boundary;
use crate::dependencies::{Package, Packages, import_name, is_named, package_within};
use crate::lock::{Lock, LockUse, Pin};
use crate::manifest::{Manifest, Origin, Requirement};
use crate::paths::WorkDir;
use crate::reach::Reach;
use crate::remote::{DefaultRegistry, Kind, Remote};
use crate::supply::{Download, Supplier, Supply, Wanted};
use crate::{ReadCache, Result, codes};

/// Stops a hostile registry from making the search endless.
const MOST_PACKAGES: usize = 1000;

/// The inputs of one resolution of dependencies.
pub struct Search<'a> {
    pub place: &'a WorkDir,
    /// The module's folder.
    pub root: &'a Path,
    pub stores: &'a [PathBuf],
    pub supplier: Option<&'a dyn Supplier>,
    /// As in [`Request`](crate::Request).
    pub boundary: &'a [PathBuf],
    /// As in [`Request`](crate::Request).
    pub reach: &'a Reach,
    pub lock: LockUse,
    /// As in [`Request`](crate::Request).
    pub cache: Option<&'a ReadCache>,
}

/// The package whose kcl.mod has a requirement.
#[derive(Clone)]
struct Dependent {
    /// Its distance from the root module.
    depth: usize,
    /// Where its path dependencies must stay.
    boundary: Boundary,
    /// Whether the module's own kcl.mod leads to it, so that the lock covers it.
    is_own: bool,
    is_downloaded: bool,
    /// Whether it is a download that the lock pins. The lock then decides the versions of its dependencies too.
    is_pinned: bool,
    may_use_disk: bool,
}

struct Walk<'a> {
    search: &'a Search<'a>,
    lock: Option<Rc<Lock>>,
    waiting: VecDeque<(Requirement, Dependent)>,
    packages: Packages,
}

impl Search<'_> {
    /// Resolves the `direct` requirements, and then those of `other_modules`.
    ///
    /// All packages share one namespace. Of two with one name, the nearer to the module wins, and the `given` ones win
    /// over all.
    pub fn resolve(
        &self,
        given: Vec<(String, PathBuf)>,
        direct: Vec<Requirement>,
        other_modules: &[PathBuf],
    ) -> Result<Packages> {
        let own = Dependent {
            depth: 0,
            boundary: self.boundary_at(self.root),
            is_own: true,
            is_downloaded: false,
            is_pinned: false,
            may_use_disk: self.boundary.is_empty(),
        };
        let is_whole = given.is_empty();
        let waiting = direct.into_iter().map(|requirement| (requirement, own.clone())).collect();
        let mut walk = Walk { search: self, lock: None, waiting, packages: Packages::default() };
        for (name, folder) in given.into_iter().rev() {
            let Some(real) =
                walk.folder(&name, &folder, || "correct the path that was given for it".to_owned())
            else {
                continue;
            };
            let boundary = self.boundary_at(&real).with(&real);
            walk.add(&name, real, &Dependent { boundary, is_own: false, ..own.clone() })?;
        }
        walk.finish()?;
        for module in other_modules {
            let dependent = Dependent { boundary: self.boundary_at(module), is_own: false, ..own.clone() };
            dependent.boundary.admit_module(module)?;
            let needs = Manifest::read(module, self.place)?.dependencies.into_iter();
            walk.waiting.extend(needs.map(|need| (need, dependent.clone())));
            walk.finish()?;
        }
        walk.settle_lock(is_whole)?;
        walk.packages.warnings.extend(self.supplier.map(Supplier::take_warnings).unwrap_or_default());
        Ok(walk.packages)
    }

    fn boundary_at(&self, folder: &Path) -> Boundary {
        Boundary::at(folder, self.boundary, self.reach)
    }

    fn place_of(&self, span: Span) -> String {
        match self.place.sources.locate(span.start) {
            Some(location) => format!("{}:{}", location.file, location.line),
            None => String::new(),
        }
    }
}

impl Walk<'_> {
    fn finish(&mut self) -> Result<()> {
        while let Some((requirement, dependent)) = self.waiting.pop_front() {
            if self.packages.knows(&requirement.name) {
                continue;
            }
            if self.packages.found.len() + self.packages.missing.len() >= MOST_PACKAGES {
                let message = format!("the project needs more than {MOST_PACKAGES} packages");
                return Err(Diagnostic::error(codes::BAD_MANIFEST, message).at(requirement.span, "").into());
            }
            let Search { supplier, .. } = self.search;
            let default =
                || supplier.map_or_else(DefaultRegistry::from_environment, Supplier::default_registry);
            match (&requirement.origin, requirement.origin.remote(default)) {
                (_, Some(remote)) => self.add_remote(&requirement, remote, dependent)?,
                (Origin::Path(folder), None) => self.add_path(&requirement, folder, dependent)?,
                (_, None) => {}
            }
        }
        Ok(())
    }

    fn add_path(&mut self, requirement: &Requirement, folder: &Path, dependent: Dependent) -> Result<()> {
        let search = self.search;
        let Requirement { name, span, .. } = requirement;
        if !dependent.boundary.holds(folder) {
            let error = dependent.boundary.outside(&format!("the path of `{name}`"), *span);
            if !dependent.is_downloaded {
                return Err(error.into());
            }
            let why = format!("{}: {} that was downloaded", search.place_of(*span), error.message);
            self.miss(name, vec![why, "make it a dependency of your own module".to_owned()]);
            return Ok(());
        }
        let advice = || format!("correct its path at {}", search.place_of(*span));
        let Some(real) = self.folder(name, folder, advice) else { return Ok(()) };
        let Some(real) = self.inner(requirement, real) else { return Ok(()) };
        let manifest = self.add(name, real, &dependent)?;
        if dependent.is_own {
            let pin = Pin::of(requirement, &manifest, None);
            if search.lock == LockUse::Require {
                let is_same =
                    |old: &&Pin| old.get("version").is_none_or(|version| Some(version) == pin.get("version"));
                let lock = self.old_lock()?;
                let old = lock.pins.get(name);
                if old.filter(is_same).is_none_or(|old| old.is_remote()) {
                    return Err(unpinned(requirement, old).into());
                }
            }
            self.packages.lock.pins.insert(name.clone(), pin);
        }
        Ok(())
    }

    fn add_remote(&mut self, requirement: &Requirement, remote: Remote, dependent: Dependent) -> Result<()> {
        let search = self.search;
        let lock = self.old_lock()?;
        let name = &requirement.name;
        if remote.is_on_disk() && dependent.may_use_disk && !dependent.is_downloaded {
            dependent.boundary.admit_path(Path::new(&remote.address), search.root, requirement.span)?;
        }
        let old = lock.pins.get(name);
        let pin = old.filter(|pin| self.is_binding(pin, requirement, &remote, &dependent));
        if search.lock == LockUse::Require && pin.is_none() && (dependent.is_own || old.is_some()) {
            return Err(unpinned(requirement, old).into());
        }
        let is_repinned = old.is_some() && pin.is_none() && search.lock != LockUse::Renew;
        let pinned = pin.and_then(|pin| pin.reference_in(&requirement.origin));
        let remote = match pinned {
            Some(reference) => remote.at(reference),
            None => remote,
        };
        let wanted = Wanted {
            sum: pin.and_then(|pin| pin.get("sum")),
            digest: pin.and_then(|pin| pin.get("ken_digest")),
            commit: pin.and_then(|pin| pin.get("git_revision")),
            span: requirement.span,
            pinned_at: pin.map_or(Span::NONE, |pin| pin.span),
            may_use_disk: dependent.may_use_disk,
            vendored: self.vendored(requirement, &remote, is_repinned),
            ..Wanted::new(name, remote, search.stores)
        };
        let Some(mut download) = self.obtain(&wanted)? else { return Ok(()) };
        download.folder = fs::canonicalize(&download.folder)
            .map_err(|error| search.place.cannot_read(&download.folder, &error))?;
        let Some(folder) = self.inner(requirement, download.folder.clone()) else { return Ok(()) };
        let next = Dependent {
            depth: dependent.depth,
            boundary: Boundary::foreign(vec![download.folder.clone()]),
            is_own: dependent.is_own,
            is_downloaded: true,
            is_pinned: pin.is_some(),
            may_use_disk: download.remote.is_on_disk(),
        };
        let manifest = self.add(name, folder, &next)?;
        if dependent.is_own {
            let lacks_commit = |pin: &Pin| {
                pin.get("git_revision").is_none()
                    && download.revision.is_some()
                    && download.remote.kind == Kind::Git
            };
            let lacks = |pin: &Pin| match pin.get("sum") {
                Some(_) => lacks_commit(pin) && download.remote.reference.moves(),
                None => download.sum.is_some(),
            };
            let fresh = Pin::of(requirement, &manifest, Some(&download));
            let mut pin = match pin {
                Some(pin) if !lacks(pin) => pin.describing(&fresh),
                _ => fresh.clone(),
            };
            // `kcl` drops the digest. If a run put it back, the lock would change with each tool that is used.
            if pin.get("ken_digest").is_none() && search.lock != LockUse::Extend {
                pin.set("ken_digest", fresh.get("ken_digest"));
            }
            self.packages.lock.pins.insert(name.clone(), pin);
        }
        let vendored = self.vendored(requirement, &download.remote, is_repinned);
        if let Some(package) = self.packages.found.last_mut() {
            package.vendored = vendored;
            package.download = Some(download);
        }
        Ok(())
    }

    fn obtain(&mut self, wanted: &Wanted) -> Result<Option<Download>> {
        let search = self.search;
        let hints = match search.supply_verified(wanted)? {
            Supply::Found(download) => return Ok(Some(download)),
            Supply::Absent(why) => {
                let in_stores = search.stores.iter().map(|store| store.join(wanted.folder_name()));
                let places = wanted.vendored.iter().cloned().chain(in_stores);
                let places: Vec<_> = places.map(|folder| search.place.show(&folder)).collect();
                let at = search.place_of(wanted.span);
                let name = import_name(wanted.name);
                let command = if search.stores.is_empty() { "vendor" } else { "update" };
                vec![
                    format!("ken looked for it in {}", places.join(", ")),
                    format!(
                        "{at} asks for it, and {why}: run `ken mod {command}`, or name a folder with `-E {name}=PATH`"
                    ),
                ]
            }
            Supply::Failed(mut failure) => {
                let hints = vec![failure.message.clone()];
                failure.severity = Severity::Warning;
                self.packages.warnings.push(failure);
                hints
            }
        };
        self.miss(wanted.name, hints);
        Ok(None)
    }

    fn miss(&mut self, name: &str, hints: Vec<String>) {
        self.packages.missing.push((import_name(name), hints));
    }

    /// Where `folder` really is, if it is there and `name` is still free.
    fn folder(&mut self, name: &str, folder: &Path, advice: impl FnOnce() -> String) -> Option<PathBuf> {
        if self.packages.knows(name) {
            return None;
        }
        let real = fs::canonicalize(folder).ok().filter(|real| real.is_dir());
        if real.is_none() {
            self.miss(
                name,
                vec![format!("ken looked for it in {}", self.search.place.show(folder)), advice()],
            );
        }
        real
    }

    /// The package that `requirement` means in a source that may hold several.
    fn inner(&mut self, requirement: &Requirement, top: PathBuf) -> Option<PathBuf> {
        let Requirement { name, package, version, origin, span } = requirement;
        let within = |name| package_within(&top, name, version.as_deref(), self.search.place);
        let Some(package) = package else {
            // With a version, KCL takes the key for the name of a package in the source.
            let may_be_within = version.is_some() && !matches!(origin, Origin::Name(_));
            let may_be_within = may_be_within && !is_named(&top, name, self.search.place);
            let found = if may_be_within { within(name) } else { None };
            return found.or(Some(top));
        };
        let found = within(package);
        if found.is_none() {
            let top = self.search.place.show(&top);
            let at = self.search.place_of(*span);
            let looked = format!("ken looked for a package named `{package}` in {top}");
            self.miss(name, vec![looked, format!("correct `package` or `version` at {at}")]);
        }
        found
    }

    /// Records a package, queues its dependencies, and returns its kcl.mod.
    fn add(&mut self, name: &str, folder: PathBuf, dependent: &Dependent) -> Result<Manifest> {
        // A project that is in no checkout may use a package that is in one.
        let boundary = if dependent.boundary.is_open() {
            self.search.boundary_at(&folder)
        } else {
            dependent.boundary.clone()
        };
        if !dependent.is_downloaded || !self.search.boundary.is_empty() {
            boundary.admit_module(&folder)?;
        }
        let mut manifest = Manifest::read(&folder, self.search.place)?;
        self.packages.found.push(Package {
            name: import_name(name),
            key: name.to_owned(),
            folder,
            version: manifest.version.clone(),
            needs: manifest.dependencies.iter().map(|need| import_name(&need.name)).collect(),
            download: None,
            vendored: Vec::new(),
        });
        let dependent = Dependent { depth: dependent.depth + 1, boundary, ..dependent.clone() };
        self.waiting.extend(manifest.dependencies.drain(..).map(|need| (need, dependent.clone())));
        Ok(manifest)
    }
}
