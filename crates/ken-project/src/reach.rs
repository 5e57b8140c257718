//! Keeps a project in its git checkout.
//!
//! Whoever can change a checkout, such as the author of a pull request, chooses the paths in its kcl.mod and its
//! settings, and where its links lead. So a file in a checkout may name only what is in that checkout. A user who
//! names a path decides for that path alone: the files there are held to their own checkout in turn.

use std::fs;
use std::path::{Component, Path, PathBuf};

use ken_source::Span;

use crate::Result;
use crate::boundary::Boundary;
use crate::paths::module_of;

/// As in Linux, a path with more links than this leads nowhere.
const MOST_LINKS: usize = 40;

/// How far a project's own files may reach. The default holds each project to its git checkout.
#[derive(Clone, Debug, Default)]
pub struct Reach {
    /// The canonical folders of `--within`.
    within: Vec<PathBuf>,
}

impl Reach {
    /// Lets a project name any file.
    pub fn anywhere() -> Reach {
        Reach::default().with("/".into())
    }

    /// Also lets every project name what is in `folder`, which has no link in it. For a project that is itself in
    /// `folder`, this takes the place of its checkout.
    #[must_use]
    pub fn with(mut self, folder: PathBuf) -> Reach {
        self.within.push(folder);
        self
    }

    /// The folders that were added by [`Reach::with`].
    pub fn folders(&self) -> &[PathBuf] {
        &self.within
    }

    /// The boundary for the file or folder at the absolute `path`. A checkout that holds a link on the way takes
    /// precedence over the checkout of the link's target.
    pub fn boundary_of(&self, path: &Path) -> Boundary {
        let Resolved { real, links } = resolve(path);
        let mut folders = self.within.clone();
        for place in links.iter().filter_map(|link| link.parent()).chain([real.as_path()]) {
            if self.within.iter().any(|folder| place.starts_with(folder)) {
                return Boundary::of_checkout(folders);
            }
            if let Some(checkout) = checkout_of(place) {
                folders.push(checkout);
                return Boundary::of_checkout(folders);
            }
        }
        if !folders.is_empty() {
            let folder = if real.is_dir() { &real } else { real.parent().unwrap_or(&real) };
            folders.push(module_of(folder));
        }
        Boundary::of_checkout(folders)
    }

    /// Admits a path that the user has named, unless a link in a checkout takes it out of that checkout.
    pub fn admit_links(&self, path: &Path, work_dir: &Path) -> Result<()> {
        let whole = work_dir.join(path);
        if resolve(&whole).links.is_empty() {
            return Ok(());
        }
        self.boundary_of(&whole).admit_path(path, work_dir, Span::NONE)
    }
}

/// The top of the git checkout that holds `real`, which has no link in it. A submodule is a part of its parent's.
pub fn checkout_of(real: &Path) -> Option<PathBuf> {
    let mut found = None;
    for folder in real.ancestors().filter(|folder| folder.join(".git").symlink_metadata().is_ok()) {
        found = Some(folder.to_owned());
        let is_submodule =
            fs::read_to_string(folder.join(".git")).is_ok_and(|text| text.contains(".git/modules/"));
        if !is_submodule {
            break;
        }
    }
    found
}

/// Where a path leads.
pub(crate) struct Resolved {
    /// The path without links or `..`. It need not exist.
    pub real: PathBuf,
    /// The links that were followed, in order.
    pub links: Vec<PathBuf>,
}

/// Resolves an absolute path as the kernel would, and continues lexically where nothing exists.
pub(crate) fn resolve(path: &Path) -> Resolved {
    let mut resolved = Resolved { real: PathBuf::new(), links: Vec::new() };
    resolved.follow(path);
    resolved
}

impl Resolved {
    fn follow(&mut self, path: &Path) {
        for component in path.components() {
            match component {
                Component::ParentDir => drop(self.real.pop()),
                Component::CurDir => {}
                _ => {
                    self.real.push(component);
                    if self.links.len() < MOST_LINKS
                        && let Ok(target) = fs::read_link(&self.real)
                    {
                        self.links.push(self.real.clone());
                        self.real.pop();
                        self.follow(&target);
                    }
                }
            }
        }
    }

    /// Whether all links on the way were followed.
    pub fn is_whole(&self) -> bool {
        self.links.len() < MOST_LINKS
    }
}
