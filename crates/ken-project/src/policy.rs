//! Finds the files of a policy.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ken::{Diagnostic, SourceMap};
use ken_source::{Span, path};

use crate::boundary::Boundary;
use crate::config::Named;
use crate::dependencies::{Packages, import_name};
use crate::entries::{self, kcl_files};
use crate::lock::LockUse;
use crate::manifest::Manifest;
use crate::paths::{WorkDir, has_manifest, read_regular};
use crate::search::Search;
use crate::{Request, Result, codes};

/// What a `--policy` names.
#[derive(Clone, Debug)]
pub struct PolicyPlace {
    /// The policy's name in messages.
    pub name: String,
    /// The absolute path of its file or folder. Without one, `name` is that of a dependency.
    pub path: Option<PathBuf>,
    /// Unless empty, the folders that its path and its own files must stay in.
    pub boundary: Vec<PathBuf>,
}

/// The files of a policy, by what they hold.
#[derive(Default)]
pub struct PolicyFiles {
    /// How to open each KCL package that may have invariants.
    pub packages: Vec<Request>,
    /// YAML and JSON files with objects.
    pub manifests: Vec<PathBuf>,
    /// YAML and JSON files with waivers.
    pub waivers: Vec<PathBuf>,
}

impl PolicyPlace {
    /// The file or folder `typed`, as seen from `work_dir`. A plain word for which there is none is a dependency.
    pub fn new(typed: &Path, work_dir: &Path, boundary: Vec<PathBuf>) -> PolicyPlace {
        let name = typed.display().to_string();
        let path = work_dir.join(typed);
        let is_dependency =
            !name.is_empty() && !name.contains(['/', '.']) && path.symlink_metadata().is_err();
        PolicyPlace { name, path: (!is_dependency).then_some(path), boundary }
    }

    /// Finds the policy's files. `request` says where packages are. A dependency is looked up in `module`.
    pub fn files(&self, request: &Request, module: &Path, sources: &Arc<SourceMap>) -> Result<PolicyFiles> {
        let place = WorkDir { folder: request.work_dir.clone(), sources: Arc::clone(sources) };
        let mut template = Request {
            work_dir: request.work_dir.clone(),
            only_named_settings: true,
            externals: request.externals.clone(),
            stores: request.stores.clone(),
            supplier: request.supplier.clone(),
            // A policy is read, and never written to.
            lock: if request.lock == LockUse::Require { LockUse::Require } else { LockUse::Follow },
            boundary: self.boundary.clone(),
            reach: request.reach.clone(),
            cache: request.cache.clone(),
            ..Request::default()
        };
        let top = match &self.path {
            Some(path) => path.clone(),
            None => {
                let packages = dependencies(request, module, &place)?;
                let folder = self.folder_among(&packages, &place)?;
                // Its own dependencies are those that the project's lock has pinned.
                let others = packages.found.into_iter().filter(|package| package.folder != folder);
                template.externals = others.map(|package| (package.name, package.folder)).collect();
                template.boundary = vec![folder.clone()];
                template.lock = LockUse::Follow;
                folder
            }
        };
        let boundary = Boundary::at(&top, &template.boundary, &template.reach);
        if !boundary.holds(&top) {
            return Err(boundary.outside(&self.name, Span::NONE).into());
        }
        if !top.exists() {
            return Err(entries::absent(&Named::new(&top, &place.folder, Span::NONE), &place).into());
        }
        let mut finder = Finder { place, boundary, template, found: PolicyFiles::default() };
        if top.is_dir() {
            finder.add_tree(&top)?;
        } else {
            finder.add_file(top);
        }
        Ok(finder.found)
    }

    fn folder_among(&self, packages: &Packages, place: &WorkDir) -> Result<PathBuf> {
        let name = import_name(&self.name);
        if let Some(folder) = packages.folder(&name) {
            return Ok(folder.to_owned());
        }
        let error = match packages.hints(&name) {
            Some(hints) => {
                let error = Diagnostic::error(
                    codes::NO_INPUT,
                    format!("the policy `{}` is not installed", self.name),
                );
                hints.iter().fold(error, Diagnostic::hint)
            }
            None => {
                let mut error = entries::absent(&Named::new(&self.name, &place.folder, Span::NONE), place);
                error.message += ", and no such dependency in kcl.mod";
                if error.suggestion.is_none() {
                    error = error.suggest(&self.name, packages.found.iter().map(|package| &package.key));
                }
                error
            }
        };
        Err(error.into())
    }
}

/// The packages that the module in `module` needs, downloaded and locked as for a render.
fn dependencies(request: &Request, module: &Path, place: &WorkDir) -> Result<Packages> {
    Boundary::at(module, &request.boundary, &request.reach).admit_module(module)?;
    let search = Search {
        place,
        root: module,
        stores: &request.stores,
        supplier: request.supplier.as_deref(),
        boundary: &request.boundary,
        reach: &request.reach,
        lock: request.lock,
        cache: request.cache.as_deref(),
    };
    let externals = request.externals.iter().map(|(name, folder)| (name.clone(), place.folder.join(folder)));
    search.resolve(externals.collect(), Manifest::read(module, place)?.dependencies, &[])
}

struct Finder {
    place: WorkDir,
    boundary: Boundary,
    /// The request for a package, without its entries.
    template: Request,
    found: PolicyFiles,
}

impl Finder {
    fn add_file(&mut self, file: PathBuf) {
        if file.extension().is_some_and(|extension| extension == "k") {
            self.add_package(vec![file]);
        } else if is_waivers(&file) {
            self.found.waivers.push(file);
        } else {
            self.found.manifests.push(file);
        }
    }

    /// Adds `top` and the folders below it.
    fn add_tree(&mut self, top: &Path) -> Result<()> {
        let top = fs::canonicalize(top).map_err(|error| self.place.cannot_read(top, &error))?;
        let folders = self.folders_from(&top)?;
        let mut has_code = false;
        let mut data = Vec::new();
        for folder in &folders {
            let code = kcl_files(folder).map_err(|error| self.place.cannot_read(folder, &error))?;
            has_code |= !code.is_empty();
            if self.any_mentions(&code, "invariant_")? {
                self.add_package(code);
            }
            let (waivers, others): (Vec<_>, Vec<_>) =
                self.data_files(folder)?.into_iter().partition(|file| is_waivers(file));
            // Only the waivers of the top folder count. Those below may be meant for one environment alone.
            if *folder == top {
                self.found.waivers = waivers;
            }
            data.push(others);
        }
        for files in data {
            // Beside KCL code, most YAML is settings, test data or output.
            if !has_code {
                self.found.manifests.extend(files);
            } else if self.any_mentions(&files, "ValidatingAdmissionPolicy")? {
                for file in files {
                    if self.any_mentions(std::slice::from_ref(&file), "apiVersion")? {
                        self.found.manifests.push(file);
                    }
                }
            }
        }
        Ok(())
    }

    /// `top` and the folders below it, in order. A module leaves out the modules inside it, which are other projects.
    /// Links are followed, since each folder of a mounted ConfigMap is one.
    fn folders_from(&self, top: &Path) -> Result<Vec<PathBuf>> {
        let mut folders = Vec::new();
        let mut seen = HashSet::new();
        let mut waiting = vec![top.to_owned()];
        while let Some(folder) = waiting.pop() {
            self.admit(&folder)?;
            if !seen
                .insert(fs::canonicalize(&folder).map_err(|error| self.place.cannot_read(&folder, &error))?)
            {
                continue;
            }
            let is_other_project = |below: &Path| {
                below.ends_with("vendor") && has_manifest(&folder) || has_manifest(below) && has_manifest(top)
            };
            let below = self.visible_entries(&folder)?.into_iter().rev();
            waiting.extend(below.filter(|below| below.is_dir() && !is_other_project(below)));
            folders.push(folder);
        }
        Ok(folders)
    }

    fn add_package(&mut self, entries: Vec<PathBuf>) {
        self.found.packages.push(Request { entries, ..self.template.clone() });
    }

    /// The YAML and JSON files in `folder`.
    fn data_files(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let mut files = self.visible_entries(folder)?;
        files.retain(|file| path::is_yaml_or_json(&file.to_string_lossy()) && !file.is_dir());
        files.iter().try_for_each(|file| self.admit(file))?;
        Ok(files)
    }

    /// What is in `folder` and is not hidden, sorted.
    fn visible_entries(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let unreadable = |error| self.place.cannot_read(folder, &error);
        let mut entries = Vec::new();
        for entry in fs::read_dir(folder).map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            if !entry.file_name().as_encoded_bytes().starts_with(b".") {
                entries.push(entry.path());
            }
        }
        entries.sort();
        Ok(entries)
    }

    fn any_mentions(&self, files: &[PathBuf], word: &str) -> Result<bool> {
        for file in files {
            self.admit(file)?;
            let content = read_regular(file, true).map_err(|error| self.place.cannot_read(file, &error))?;
            // A file that is no text counts, so that its fault is reported.
            let source = SourceMap::new().add("", content);
            if source.ok().is_none_or(|source| source.text().contains(word)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn admit(&self, file: &Path) -> Result<()> {
        if self.boundary.holds(file) {
            return Ok(());
        }
        Err(self.boundary.outside(&self.place.show(file), Span::NONE).into())
    }
}

fn is_waivers(file: &Path) -> bool {
    file.file_stem().is_some_and(|stem| stem.to_string_lossy().ends_with("waivers"))
}
