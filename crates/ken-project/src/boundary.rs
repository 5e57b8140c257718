//! Stops paths in a project's files from reaching other places on this machine.

use std::fs;
use std::path::{Component, Path, PathBuf};

use ken_source::{Diagnostic, Span};

use crate::config::Named;
use crate::lock::Lock;
use crate::paths::{has_manifest, show};
use crate::reach::{Reach, resolve};
use crate::{Result, codes};

/// The folders in which the paths that one file names must stay. With none, all paths are allowed.
#[derive(Clone, Debug)]
pub struct Boundary {
    folders: Vec<PathBuf>,
    /// Whether the project was downloaded or is a tenant's. Such a project must not even learn what exists outside.
    is_foreign: bool,
}

impl Boundary {
    /// The boundary of the file or folder at `path`: the `foreign` folders if there are any, or else its checkout.
    pub(crate) fn at(path: &Path, foreign: &[PathBuf], reach: &Reach) -> Boundary {
        if foreign.is_empty() { reach.boundary_of(path) } else { Boundary::foreign(foreign.to_vec()) }
    }

    pub(crate) fn foreign(folders: Vec<PathBuf>) -> Boundary {
        Boundary { folders, is_foreign: true }
    }

    pub(crate) fn of_checkout(folders: Vec<PathBuf>) -> Boundary {
        Boundary { folders, is_foreign: false }
    }

    /// Whether all paths are allowed.
    pub fn is_open(&self) -> bool {
        self.folders.is_empty()
    }

    /// Whether the absolute `path` leads to a place inside. The place need not exist.
    pub fn holds(&self, path: &Path) -> bool {
        if self.is_open() {
            return true;
        }
        if self.is_foreign {
            return self.never_leaves(path);
        }
        // Git's own folder has credentials and hooks, and is no part of what is checked out.
        let is_checked_out = |inside: &Path| inside.components().all(|part| part.as_os_str() != ".git");
        let resolved = resolve(path);
        resolved.is_whole()
            && self.folders.iter().any(|folder| resolved.real.strip_prefix(folder).is_ok_and(is_checked_out))
    }

    /// Whether `path` stays inside once it has entered. The answer never reveals whether an outside place exists.
    fn never_leaves(&self, path: &Path) -> bool {
        let is_inside = |path: &Path| self.folders.iter().any(|folder| path.starts_with(folder));
        let mut real = PathBuf::new();
        let mut has_entered = false;
        for component in path.components() {
            match component {
                Component::ParentDir => drop(real.pop()),
                // A pattern's `**` may stand for no folder at all.
                Component::Normal(name) if name == "**" => {}
                _ => real.push(component),
            }
            if real.is_symlink() {
                let Ok(target) = fs::canonicalize(&real) else { return false };
                real = target;
            }
            if has_entered && !is_inside(&real) {
                return false;
            }
            has_entered = is_inside(&real);
        }
        has_entered
    }

    /// Also allows what is in `folder`, which must be a canonical path.
    #[must_use]
    pub fn with(mut self, folder: &Path) -> Boundary {
        if !self.is_open() {
            self.folders.push(folder.to_owned());
        }
        self
    }

    /// Checks a path that is written at `span`, relative to the folder `base`. It may be a `file://` address.
    pub fn admit_path(&self, path: &Path, base: &Path, span: Span) -> Result<()> {
        let is_inside = match path.to_str().and_then(|text| text.split_once("file://")) {
            // Git would decode an escape, or take a first part for a host.
            Some((_, file)) => {
                self.is_open() || (file.starts_with('/') && !file.contains('%') && self.holds(file.as_ref()))
            }
            None => self.holds(&base.join(path)),
        };
        if is_inside { Ok(()) } else { Err(self.outside(&path.display().to_string(), span).into()) }
    }

    pub(crate) fn admit(&self, named: &Named) -> Result<()> {
        self.admit_path(&named.path, &named.base, named.span)
    }

    /// Checks a `file` that was found through the folder or pattern `named`.
    pub(crate) fn admit_found(&self, file: &Path, named: &Named) -> Result<()> {
        if self.holds(file) {
            return Ok(());
        }
        let name = if self.is_foreign { named.path.display().to_string() } else { show(file, &named.base) };
        Err(self.outside(&name, named.span).into())
    }

    /// Checks the module's kcl.mod and lock, which could be links to the outside.
    pub fn admit_module(&self, folder: &Path) -> Result<()> {
        ["kcl.mod", Lock::FILE]
            .iter()
            .try_for_each(|file| self.admit_path(Path::new(file), folder, Span::NONE))
    }

    /// The nearest folder inside, at or above `folder`, that has a kcl.mod, or else `folder` itself.
    pub fn module_of(&self, folder: &Path) -> PathBuf {
        let nearest = folder.ancestors().find(|above| has_manifest(above));
        nearest.filter(|module| self.holds(module)).unwrap_or(folder).to_owned()
    }

    /// The error for a path that is not inside.
    pub fn outside(&self, what: &str, span: Span) -> Diagnostic {
        let hint = if self.is_foreign {
            "a project that was downloaded can use only its own files, and packages from registries and git"
        } else {
            "a project's files and links must stay in its git checkout; to allow another folder, pass `--within FOLDER`"
        };
        Diagnostic::error(codes::OUTSIDE_PROJECT, format!("{what} leads outside the project"))
            .at(span, "")
            .hint(hint)
    }
}

/// Refuses a module that is not within `boundary`.
pub fn admit_module(folder: &Path, boundary: &[PathBuf]) -> Result<()> {
    Boundary::foreign(boundary.to_vec()).admit_module(folder)
}
