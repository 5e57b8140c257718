//! From a command's paths and flags to the sides that it works on, and the targets that may be in each.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ken::{Diagnostic, Validator};
use ken_host::files::{is_code, is_stdin};
use ken_host::{Failure, Host, Invocation, Outcome, Revision, git};
use ken_project::codes::NO_INPUT;
use ken_project::{LockUse, Request, cannot_read, checkout_of};

use crate::charts::{self, Charts};
use crate::checkout::Checkout;
use crate::config::Config;
use crate::discover::{Area, Scope};
use crate::exclude::Excluded;
use crate::kustomize::Builds;
use crate::select::{self, Selection};
use crate::target::Target;
use crate::tool::Permissions;

/// What a command wants of a repository.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    /// To print objects. A folder is one target, unless it is written as `DIR/...`.
    #[default]
    Render,
    /// To describe them. A folder that is no target itself stands for everything below it.
    Report,
    /// To validate manifests. KCL programs count only below a `DIR/...`, or as targets of ken.yaml.
    Vet,
    /// To compare. Everything below a folder counts.
    Compare,
    /// To compare with one cluster. All below a folder is one target.
    Live,
}

impl Purpose {
    /// Whether a folder that is a target stands for that alone.
    pub(crate) fn takes_folder_alone(self) -> bool {
        matches!(self, Purpose::Render | Purpose::Report)
    }
}

/// The flags that, beside the paths, select what a command works on.
#[derive(Clone, Debug, Default)]
pub struct Choices {
    /// What the command wants of the repository.
    pub purpose: Purpose,
    /// The names of `--target`.
    pub targets: Vec<String>,
    /// Whether HelmReleases are expanded.
    pub charts: bool,
    /// The git revision that is the old side. Without one, [`Purpose::Compare`] takes the first of two paths.
    pub base: Option<String>,
    /// The patterns of `--exclude`.
    pub exclude: Vec<String>,
}

/// What a command works on.
pub struct Repository {
    pub(crate) purpose: Purpose,
    pub(crate) new: Side,
    pub(crate) old: Option<Side>,
    /// The checked-out old revision. Its files are removed when this is dropped.
    pub(crate) revision: Option<Revision>,
    pub(crate) excluded: Excluded,
}

/// One side, with what was found in it.
pub struct Side {
    /// Its files.
    pub checkout: Checkout,
    /// The folders in which plain manifests count too.
    pub areas: Vec<Area>,
    /// The folders whose targets are all named, so that they are only searched for unseen changes.
    pub watched: Vec<Area>,
    /// All that may be a target, but for plain manifests.
    pub targets: Vec<Target>,
    /// The manifests that the user has named.
    pub files: Vec<PathBuf>,
    /// The name of the first of `files`.
    pub files_name: Option<String>,
    /// How many of the named paths were excluded.
    pub excluded: usize,
    /// Whether a report takes the manifests in its areas that no target applies.
    pub has_plain_manifests: bool,
    /// Which targets were asked for.
    pub selection: Selection,
}

impl Repository {
    /// Finds what the entries of `invocation` stand for. `config` is the work tree's ken.yaml.
    pub fn open(
        host: &Host,
        invocation: &Invocation,
        config: Option<Config>,
        choices: &Choices,
    ) -> Outcome<Repository> {
        let is_pair = choices.purpose == Purpose::Compare && choices.base.is_none();
        let stdin_users =
            invocation.entries.iter().chain(&invocation.schemas.crds).filter(|path| is_stdin(path));
        if choices.purpose == Purpose::Compare && stdin_users.count() > usize::from(is_pair) {
            return Err(Failure::usage("standard input can hold only one of OLD and NEW"));
        }
        if !choices.targets.is_empty() && !invocation.entries.is_empty() && !is_pair {
            return Err(Failure::usage("name either paths or `--target`"));
        }
        let request = host.request(invocation)?;
        let vet_config = if choices.purpose == Purpose::Vet { config.as_ref() } else { None };
        let excluded = Excluded::new(&choices.exclude, vet_config, host.work_dir())?;
        let wants_charts = choices.charts
            || config.as_ref().is_some_and(|config| config.charts && choices.purpose != Purpose::Render);
        let maker = Maker {
            host,
            invocation,
            builds: Arc::default(),
            wants_charts,
            config_folder: config.as_ref().map(|config| config.folder.clone()),
        };
        let mut paths: Vec<_> =
            request.entries.iter().map(|entry| Named::new(entry, host.work_dir())).collect();
        let finder = select::Finder {
            choices,
            excluded: &excluded,
            untracked: HashSet::new(),
            is_whole: choices.purpose == Purpose::Live,
        };

        let (old, new, revision) = match (&choices.base, is_pair) {
            (Some(base), _) => {
                let subject = Request {
                    entries: paths.iter().map(|named| named.path.clone()).collect(),
                    ..request.clone()
                };
                let revision = Revision::check_out(base, &subject)?;
                let old_host = revision.host(host)?;
                let old_config = Config::find(&old_host).map_err(|failure| failure.on_old_side(base))?;
                let old_paths: Vec<_> =
                    paths.iter().map(|named| named.in_revision(&revision)).collect::<Outcome<_>>()?;
                let old = maker.checkout(
                    old_host,
                    Some(base),
                    revision.request(&request)?,
                    old_config,
                    Some(&revision),
                )?;
                let new = maker.checkout(host.clone(), None, request, config, None)?;
                let old =
                    finder.side(old, old_paths, Some(&new)).map_err(|failure| failure.on_old_side(base))?;
                let finder = select::Finder { untracked: git::ignored(revision.work_tree()), ..finder };
                let new = finder.side(new, paths, Some(&old.checkout))?;
                (Some(old), new, Some(revision))
            }
            (None, true) => {
                let (Some(new_path), Some(mut old_path), None) = (paths.pop(), paths.pop(), paths.pop())
                else {
                    return Err(Failure::usage("name OLD and NEW, or pass `--base GIT_REV` or `--live`"));
                };
                if !choices.targets.is_empty() {
                    return Err(Failure::usage("`--target` needs `--base GIT_REV` or `--live`"));
                }
                let old_name = old_path.name.display().to_string();
                // A file has no targets, so all in a folder is compared with it as one.
                let finder =
                    select::Finder { is_whole: !old_path.path.is_dir() || !new_path.path.is_dir(), ..finder };
                old_path.name.clone_from(&new_path.name);
                let has_dots = old_path.has_dots || new_path.has_dots;
                let old =
                    maker.checkout(host.clone(), Some(&old_name), request.clone(), config.clone(), None)?;
                let old = finder
                    .side_of_pair(old, Named { has_dots, ..old_path })
                    .map_err(|failure| failure.on_old_side(&old_name))?;
                let new = maker.checkout(host.clone(), None, request, config, None)?;
                (Some(old), finder.side_of_pair(new, Named { has_dots, ..new_path })?, None)
            }
            (None, false) => (
                None,
                finder.side(maker.checkout(host.clone(), None, request, config, None)?, paths, None)?,
                None,
            ),
        };
        let mut repository = Repository { purpose: choices.purpose, new, old, revision, excluded };
        if repository.sides().iter().any(|side| side.targets.len() > 1) {
            for side in repository.old.iter_mut().chain([&mut repository.new]) {
                side.checkout.host = side.checkout.host.for_many_runs();
                side.checkout.request.options.leak = false;
            }
        }
        Ok(repository)
    }

    /// The old side, if there is one, and the new.
    pub(crate) fn sides(&self) -> Vec<&Side> {
        self.old.iter().chain([&self.new]).collect()
    }

    /// The validator for `target` of the new side.
    pub(crate) fn validator(
        &self,
        target: Option<&Target>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Outcome<Validator> {
        let checkout = &self.new.checkout;
        checkout.validator(
            &checkout.invocation(target.and_then(|target| target.flags.as_ref())).schemas,
            warnings,
        )
    }

    /// Writes the lock of the charts, if it has grown. Call it once all has gone well.
    pub(crate) fn finish(&self) -> Outcome {
        self.new.checkout.charts.iter().try_for_each(Charts::finish)
    }

    /// The error for a new side in which nothing was found.
    pub(crate) fn nothing_found(&self, what: &str) -> Diagnostic {
        let areas = self.new.areas.iter().chain(&self.new.watched);
        let place = areas
            .clone()
            .next()
            .map_or_else(|| ".".to_owned(), |area| self.new.checkout.name_of(&area.scope.root));
        let fault = Diagnostic::error(NO_INPUT, format!("there is no {what} in {place}"));
        match areas.flat_map(|area| &area.survey.charts).next() {
            Some(chart) => fault.hint(format!(
                "{} is a chart: give ken what `helm template` makes of it, or a HelmRelease",
                self.new.checkout.name_of(chart)
            )),
            None => fault,
        }
    }
}

/// A path that the user has named, on one side.
#[derive(Clone)]
pub struct Named {
    /// As it was written, without any `...`.
    pub name: PathBuf,
    /// The absolute path, unless it stands for standard input.
    pub path: PathBuf,
    /// Whether it was written as `DIR/...`.
    pub has_dots: bool,
}

impl Named {
    /// What `entry` names from `work_dir`.
    pub fn new(entry: &Path, work_dir: &Path) -> Named {
        let folder = ken_project::before_dots(entry);
        let name: PathBuf = folder.unwrap_or(entry).components().collect();
        let mut path: PathBuf =
            if is_stdin(entry) { name.clone() } else { work_dir.join(&name).components().collect() };
        // Only the disk knows where `..` leads after a link.
        if let Some(climb) = path.ancestors().find(|above| above.ends_with("..")).map(Path::to_owned)
            && let (Ok(real), Ok(rest)) = (climb.canonicalize(), path.strip_prefix(&climb))
        {
            path = real.join(rest).components().collect();
        }
        Named { name, path, has_dots: folder.is_some() }
    }

    /// Whether it is a KCL file, or a folder that `ken run` could run.
    pub fn is_program(&self) -> bool {
        let is_part =
            |path: PathBuf| is_code(&path) || path.ends_with("kcl.mod") || path.ends_with("kcl.yaml");
        match std::fs::read_dir(&self.path) {
            Ok(entries) => entries.flatten().any(|entry| is_part(entry.path())),
            Err(_) => is_code(&self.path),
        }
    }

    /// The folder as a scope. It must exist.
    pub fn scope(&self) -> Outcome<Scope> {
        std::fs::read_dir(&self.path).map_err(|error| cannot_read(&self.name, &error))?;
        Ok(Scope { name: self.name.clone(), root: self.path.clone(), has_dots: self.has_dots })
    }

    fn in_revision(&self, revision: &Revision) -> Outcome<Named> {
        Ok(Named { path: revision.own_path(&self.name, &self.path)?, ..self.clone() })
    }
}

/// Makes the checkouts of a command.
struct Maker<'a> {
    host: &'a Host,
    invocation: &'a Invocation,
    builds: Arc<Builds>,
    wants_charts: bool,
    config_folder: Option<PathBuf>,
}

impl Maker<'_> {
    fn checkout(
        &self,
        host: Host,
        old_name: Option<&str>,
        mut request: Request,
        config: Option<Config>,
        revision: Option<&Revision>,
    ) -> Outcome<Checkout> {
        let work_dir = self.host.work_dir();
        let first = self
            .invocation
            .entries
            .last()
            .map(|entry| Named::new(entry, work_dir).path)
            .filter(|path| path.is_dir());
        let work_tree = first
            .and_then(|folder| checkout_of(&folder.canonicalize().ok()?))
            .or_else(|| checkout_of(work_dir))
            .unwrap_or_else(|| work_dir.to_owned());
        let sandbox = host.sandbox_for(request.options.limits).map(|sandbox| sandbox.timeout);
        let permissions =
            Permissions { is_offline: host.fetcher(self.invocation.network).settings().offline, sandbox };

        let mut flags =
            Invocation { entries: Vec::new(), source: Default::default(), ..self.invocation.clone() };
        flags.settings = flags.settings.map(|_| request.settings.clone());
        flags.packages.externals.clone_from(&request.externals);
        request.entries.clear();

        let mut charts = None;
        if self.wants_charts {
            let top = self.config_folder.clone().unwrap_or_else(|| work_tree.clone());
            let is_locked = config.as_ref().is_some_and(|config| config.flags.packages.locked);
            let lock = match request.lock {
                _ if old_name.is_some() => LockUse::Follow,
                _ if is_locked => LockUse::Require,
                lock => lock,
            };
            let own_top = revision.map_or(top.clone(), |revision| revision.path_of(work_dir, &top));
            let settings = charts::Settings {
                top: own_top,
                network: self.invocation.network,
                lock,
                fallback_lock: revision.map(|_| top),
                permissions,
            };
            charts = Some(Charts::new(&host, settings)?);
        }
        let old_name = old_name.map(str::to_owned);
        Ok(Checkout {
            host,
            old_name,
            flags,
            request,
            config,
            permissions,
            builds: Arc::clone(&self.builds),
            charts,
            work_tree,
            caches: Default::default(),
        })
    }
}
