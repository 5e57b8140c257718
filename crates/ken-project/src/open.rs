//! Opens a project: chooses its entries, resolves its packages and mounts their folders.

use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use ken::{Dependency, Diagnostic, Input, Options, Project, SourceMap};
use ken_source::{Span, path};
use ken_types::MissingDependency;
use rustc_hash::FxHashSet;

use crate::boundary::Boundary;
use crate::config::{Config, Named, accumulate, warn_or_fail};
use crate::dependencies::{Package, Packages};
use crate::disk::{Disk, Mount, PACKAGES};
use crate::entries::{self, STDIN};
use crate::lock::LockUse;
use crate::manifest::Manifest;
use crate::paths::{WorkDir, has_manifest};
use crate::policy::PolicyPlace;
use crate::reach::Reach;
use crate::search::Search;
use crate::supply::Supplier;
use crate::{ReadCache, Result, settings};

/// What a user asked for. Relative paths start at `work_dir`.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Absolute, with no link in it, as [`std::env::current_dir`] gives it.
    pub work_dir: PathBuf,
    /// Files and folders. `-` stands for `stdin`.
    pub entries: Vec<PathBuf>,
    pub stdin: Vec<u8>,
    /// Settings files to read in place of kcl.yaml.
    pub settings: Vec<PathBuf>,
    /// Reads no kcl.yaml even if `settings` is empty.
    pub only_named_settings: bool,
    /// Packages by name and folder. They win over those of kcl.mod.
    pub externals: Vec<(String, PathBuf)>,
    /// Where to look for downloaded packages, after `vendor`. See [`stores`](crate::stores).
    pub stores: Vec<PathBuf>,
    /// Downloads the packages that are missing. Without one, they stay missing.
    pub supplier: Option<Arc<dyn Supplier>>,
    pub lock: LockUse,
    /// Unless empty, the canonical folders in which all entries, settings files and path dependencies must be.
    /// `externals` may be anywhere.
    pub boundary: Vec<PathBuf>,
    /// How far the project's own files may reach, if there is no `boundary`.
    pub reach: Reach,
    /// Options that take precedence over those of kcl.mod and the settings files.
    pub options: Options,
    /// The policies for the objects. [`open`] does not read them: a host does.
    pub policies: Vec<PolicyPlace>,
    /// Set if this is one of many evaluations that share what they read and parse.
    pub cache: Option<Arc<ReadCache>>,
}

impl Request {
    /// What the files in the folder `place` may name.
    pub fn boundary_at(&self, place: &Path) -> Boundary {
        Boundary::at(place, &self.boundary, &self.reach)
    }

    /// The boundary for `named`. A path from the command line gets that of its own checkout, so only links can break
    /// it.
    fn boundary_for(&self, named: &Named) -> Boundary {
        self.boundary_at(&if named.span.is_none() { named.joined() } else { named.base.clone() })
    }

    fn admit(&self, named: &Named) -> Result<()> {
        self.boundary_for(named).admit(named)
    }
}

/// A program that is ready to run.
pub struct Opened {
    pub input: Input,
    pub options: Options,
    /// The file to which the settings send the output.
    pub output: Option<PathBuf>,
    pub warnings: Vec<Diagnostic>,
    /// Each virtual folder, and the real one behind it. The module's is first.
    pub mounts: Vec<(String, PathBuf)>,
    /// Whether kcl.mod or a settings file named the entries.
    pub is_declared: bool,
}

/// Works out which files make the program, with which options and packages.
pub fn open(request: &Request, sources: &Arc<SourceMap>) -> Result<Opened> {
    let place = WorkDir { folder: request.work_dir.clone(), sources: Arc::clone(sources) };
    let mut warnings = Vec::new();
    let Choice { entries, home, manifest, config } = choose(request, &place, &mut warnings)?;

    // Entries that name their module by a variable do not take part in choosing the root module.
    let is_plain = |named: &Named| entries::variable(named).is_none() && named.path != Path::new(STDIN);
    let plain = entries.iter().map(|named| {
        is_plain(named).then(|| locate(named, &place, &request.boundary_for(named))).transpose()
    });
    let plain = plain.collect::<Result<Vec<_>>>()?;
    let mut modules: Vec<PathBuf> =
        plain.iter().flatten().flatten().map(|entry| entry.module.clone()).collect();
    modules.dedup();
    let root = match modules.last() {
        Some(last) if manifest.is_none() && !modules.contains(&home) => last.clone(),
        _ => home,
    };
    modules.retain(|module| *module != root);
    request.boundary_at(&root).admit_module(&root)?;
    let manifest = match manifest {
        Some(manifest) => manifest,
        None => Manifest::read(&root, &place)?,
    };
    for fault in manifest.profile_faults {
        warn_or_fail(fault, &mut warnings)?;
    }

    // A downloaded project may not choose where its output goes.
    let output = if request.boundary.is_empty() { config.output } else { None };
    for named in config.packages.iter().map(|(_, named)| named).chain(&output) {
        request.admit(named)?;
    }
    let configured = config.packages.into_iter().map(|(name, named)| (name, named.joined()));
    let externals = request.externals.iter().map(|(name, folder)| (name.clone(), place.folder.join(folder)));
    let search = Search {
        place: &place,
        root: &root,
        stores: &request.stores,
        supplier: request.supplier.as_deref(),
        boundary: &request.boundary,
        reach: &request.reach,
        lock: request.lock,
        cache: request.cache.as_deref(),
    };
    let mut packages =
        search.resolve(configured.chain(externals).collect(), manifest.dependencies, &modules)?;
    warnings.append(&mut packages.warnings);

    let mut layout = Layout::new(&root, &place.folder, &packages);
    let mut stdin = None;
    for (named, located) in entries.iter().zip(plain) {
        match located {
            Some(files) => layout.add_entries(files),
            None if named.path == Path::new(STDIN) => {
                stdin = Some((layout.add_stdin(), request.stdin.clone()))
            }
            None => {
                let named = entries::substitute(named, &root, &packages)?;
                let boundary = request.boundary_at(&root).with(&named.base);
                layout.add_entries(locate(&named, &place, &boundary)?);
            }
        }
    }
    let mounts = layout.mounts.iter().map(|mount| (mount.at.clone(), mount.real.clone())).collect();
    let files = Rc::new(Disk::new(layout.mounts, place.folder, stdin).with_cache(request.cache.clone()));
    layout.project.shares_imports = request.cache.is_some();
    Ok(Opened {
        input: Input { files, project: layout.project, sources: place.sources },
        options: accumulate(accumulate(manifest.profile.options, config.options), request.options.clone()),
        output: output.map(|named| named.joined()),
        warnings,
        mounts,
        is_declared: entries.iter().any(|named| !named.span.is_none()),
    })
}

struct Choice {
    entries: Vec<Named>,
    /// The module from which the entries were named.
    home: PathBuf,
    /// That module's kcl.mod, when a whole module was asked for.
    manifest: Option<Manifest>,
    config: Config,
}

/// Entries come from the first of these that has any: the command line, the settings, the profile in
/// kcl.mod, the folder.
fn choose(request: &Request, place: &WorkDir, warnings: &mut Vec<Diagnostic>) -> Result<Choice> {
    let named = |path: &PathBuf| Named::new(path, &place.folder, Span::NONE);
    for entry in request.entries.iter().filter(|entry| *entry != Path::new(STDIN)) {
        request.admit(&named(entry))?;
    }
    let package = match request.entries.as_slice() {
        [] => Some(place.folder.clone()),
        [only] if place.folder.join(only).is_dir() => fs::canonicalize(place.folder.join(only)).ok(),
        _ => None,
    };
    package.iter().try_for_each(|folder| request.boundary_at(folder).admit_module(folder))?;
    let mut manifest = match &package {
        Some(folder) if has_manifest(folder) => Some(Manifest::read(folder, place)?),
        _ => None,
    };
    let profile =
        manifest.as_mut().map(|manifest| std::mem::take(&mut manifest.profile.entries)).unwrap_or_default();
    let is_settings = |named: &Named| path::is_yaml(&named.path.to_string_lossy());
    let (mut settings_files, profile): (Vec<_>, Vec<_>) = profile.into_iter().partition(is_settings);

    let folder = package.as_ref().unwrap_or(&place.folder);
    let usual = Named::new("kcl.yaml", folder, Span::NONE);
    let is_listed = settings_files.iter().any(|listed| listed.joined() == usual.joined());
    if request.settings.is_empty() && !request.only_named_settings && !is_listed && usual.joined().exists() {
        settings_files.push(usual);
    }
    let module_of = |folder: &Path| request.boundary_at(folder).module_of(folder);
    let mut config = Config::default();
    for file in settings_files.into_iter().chain(request.settings.iter().map(named)) {
        let file = entries::substitute(&file, &module_of(folder), &Packages::default())?;
        request.admit(&file)?;
        if !file.joined().exists() {
            return Err(entries::absent(&file, place).into());
        }
        settings::read(&file.joined(), place, &mut config, warnings)?;
    }

    let entries = match &package {
        None => request.entries.iter().map(named).collect(),
        Some(_) if !config.entries.is_empty() => std::mem::take(&mut config.entries),
        Some(_) if !profile.is_empty() => profile,
        Some(folder) => vec![named(folder)],
    };
    // The `output` of an implicit kcl.yaml is for its own program, not for files named on the command line.
    if package.is_none() && request.settings.is_empty() {
        config.output = None;
    }
    let declared_in = entries.first().filter(|first| !first.span.is_none() && manifest.is_none());
    let declared_in = declared_in.and_then(|first| fs::canonicalize(&first.base).ok());
    let home = module_of(declared_in.as_ref().unwrap_or(folder));
    // Settings from elsewhere may name a program that is no part of the module here.
    let is_elsewhere = |first: &Named| !first.span.is_none() && first.base != *folder;
    if entries.first().is_some_and(is_elsewhere) {
        manifest = None;
    }
    Ok(Choice { entries, home, manifest, config })
}

struct Located {
    file: PathBuf,
    module: PathBuf,
}

fn locate(named: &Named, place: &WorkDir, boundary: &Boundary) -> Result<Vec<Located>> {
    boundary.admit(named)?;
    let mut located: Vec<Located> = Vec::new();
    for file in entries::expand(named, place)? {
        boundary.admit_found(&file, named)?;
        let module = match located.last() {
            Some(last) if last.file.parent() == file.parent() => last.module.clone(),
            _ => boundary.module_of(file.parent().unwrap_or(&file)),
        };
        located.push(Located { file, module });
    }
    Ok(located)
}

/// Gives each real folder its virtual one, so that nothing that a program sees depends on a real path.
struct Layout {
    mounts: Vec<Mount>,
    project: Project,
    seen: FxHashSet<String>,
}

impl Layout {
    fn new(root: &Path, work_dir: &Path, packages: &Packages) -> Layout {
        let mut mounts = vec![Mount::new(Input::ROOT.to_owned(), root.to_owned())];
        let mut project = Project { root: Input::ROOT.to_owned(), ..Project::default() };
        project.work_dir = virtual_path(&mounts[0], work_dir);
        for Package { name, folder, .. } in &packages.found {
            // A dependency in the root's subfolder of the same name is already importable. Mounting it would make a
            // clash.
            if folder.parent() == Some(root) && folder.ends_with(name) {
                continue;
            }
            let at = format!("{PACKAGES}/{}", name.replace(['/', '.'], "_"));
            project.dependencies.push(Dependency { name: name.clone(), root: at.clone() });
            mounts.push(Mount::new(at, folder.clone()));
        }
        let missing = packages.missing.iter().cloned();
        project.missing = missing.map(|(name, hints)| MissingDependency { name, hints }).collect();
        Layout { mounts, project, seen: FxHashSet::default() }
    }

    fn add_entries(&mut self, entries: Vec<Located>) {
        for Located { file, module } in entries {
            let known = self.mounts.iter().position(|mount| mount.real == module);
            let index = known.unwrap_or_else(|| {
                let at = format!("/modules/{}", self.project.entry_roots.len() + 1);
                self.project.entry_roots.push(at.clone());
                self.mounts.push(Mount::new(at, module));
                self.mounts.len() - 1
            });
            self.add_entry(virtual_path(&self.mounts[index], &file));
        }
    }

    fn add_stdin(&mut self) -> String {
        let path = path::join(&self.project.work_dir, "<stdin>.k");
        self.add_entry(path.clone());
        path
    }

    fn add_entry(&mut self, path: String) {
        if self.seen.insert(path.clone()) {
            self.project.entries.push(path);
        }
    }
}

/// Where `real` is in `mount`, or the mount's own folder if it is not there.
fn virtual_path(mount: &Mount, real: &Path) -> String {
    path::join(&mount.at, &real.strip_prefix(&mount.real).unwrap_or(Path::new("")).to_string_lossy())
}
