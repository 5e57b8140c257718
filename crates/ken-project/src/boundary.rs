//! Keeps what others wrote from naming places on this machine.

use std::fs;
use std::path::{Component, Path, PathBuf};

use ken_source::{Diagnostic, Span};

use crate::config::Named;
use crate::lock::Lock;
use crate::paths::has_manifest;
use crate::{Result, codes};

/// The folders in which paths must stay. With none, all paths are allowed.
#[derive(Clone, Copy)]
pub struct Boundary<'a>(pub &'a [PathBuf]);

impl Boundary<'_> {
    /// The answer is the same whether or not anything is at a place outside.
    pub fn holds(self, path: &Path) -> bool {
        if self.0.is_empty() {
            return true;
        }
        let is_inside = |path: &Path| self.0.iter().any(|folder| path.starts_with(folder));
        let (mut real, mut has_entered) = (PathBuf::new(), false);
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

    pub fn with(self, folder: &Path) -> Vec<PathBuf> {
        self.0.iter().cloned().chain((!self.0.is_empty()).then(|| folder.to_owned())).collect()
    }

    pub fn admit(self, named: &Named) -> Result<()> {
        if self.0.is_empty() { Ok(()) } else { self.admit_as(&named.joined(), named) }
    }

    /// Admits `path`, to which `named` led.
    pub fn admit_as(self, path: &Path, named: &Named) -> Result<()> {
        if self.holds(path) {
            Ok(())
        } else {
            Err(outside(&named.path.display().to_string(), named.span).into())
        }
    }

    /// Admits the files that ken reads for itself in a module.
    pub fn admit_module(self, folder: &Path, span: Span) -> Result<()> {
        let files = if self.0.is_empty() { &[][..] } else { &["kcl.mod", Lock::FILE] };
        files.iter().try_for_each(|file| self.admit(&Named::new(file, folder, span)))
    }

    /// The nearest folder at or above `folder` that has a kcl.mod, or else `folder` itself.
    pub fn module_of(self, folder: &Path) -> PathBuf {
        let mut above = folder.ancestors().take_while(|above| self.holds(above));
        above.find(|above| has_manifest(above)).unwrap_or(folder).to_owned()
    }
}

pub fn outside(what: &str, span: Span) -> Diagnostic {
    Diagnostic::error(codes::OUTSIDE_PROJECT, format!("{what} leads outside the project")).at(span, "").hint(
        "a project that was downloaded can use only its own files, and packages from registries and git",
    )
}

/// Refuses a module that is not within `boundary`.
pub fn admit_module(folder: &Path, boundary: &[PathBuf]) -> Result<()> {
    Boundary(boundary).admit_module(folder, Span::NONE)
}
