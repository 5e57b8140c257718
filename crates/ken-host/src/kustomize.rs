//! Kustomizations among the YAML of a comparison.
//!
//! ken compares the files beside a kustomization, and does not build it. So a change to the kustomization itself
//! would show as no change, though dropping a line from its `resources` deletes objects. Such a change is refused.
//! The one change that the files do show is a resource that is added or removed together with its file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use ken::{Diagnostic, Json, SourceFile, Span};

use crate::codes::KUSTOMIZATION_CHANGED;

/// The YAML files of one side.
pub struct Layout {
    /// The files and folders that the user named.
    entries: Vec<PathBuf>,
    files: BTreeSet<PathBuf>,
    /// By their folders.
    kustomizations: BTreeMap<PathBuf, Arc<SourceFile>>,
}

/// Whether `path` is kustomize's own file, which is not applied to a cluster.
pub fn is_kustomization(path: &Path) -> bool {
    path.file_stem().is_some_and(|stem| stem == "kustomization")
}

impl Layout {
    /// A side with no files yet.
    pub fn new(entries: Vec<PathBuf>) -> Layout {
        Layout { entries, files: BTreeSet::new(), kustomizations: BTreeMap::new() }
    }

    /// Adds a file that was found in a folder. Its name is its path.
    pub fn add(&mut self, file: &Arc<SourceFile>) {
        let path = Path::new(file.name());
        if is_kustomization(path) {
            self.kustomizations.insert(path.with_file_name(""), Arc::clone(file));
        }
        self.files.insert(path.to_owned());
    }

    /// An error for each kustomization whose change from `self` to `new` the files do not show.
    pub fn hidden_changes(&self, new: &Layout) -> Vec<Diagnostic> {
        // OLD and NEW are folders of different names. With a revision, both sides have the same paths.
        match (&self.entries[..], &new.entries[..]) {
            ([old_top], [new_top]) => self.seen_from(old_top).differences(&new.seen_from(new_top)),
            _ => self.differences(new),
        }
    }

    fn seen_from(&self, top: &Path) -> Layout {
        let inside = |path: &PathBuf| path.strip_prefix(top).unwrap_or(path).to_owned();
        Layout {
            entries: Vec::new(),
            files: self.files.iter().map(inside).collect(),
            kustomizations: self
                .kustomizations
                .iter()
                .map(|(folder, file)| (inside(folder), file.clone()))
                .collect(),
        }
    }

    fn differences(&self, new: &Layout) -> Vec<Diagnostic> {
        let mut errors = Vec::new();
        let all: BTreeMap<_, _> = self.kustomizations.iter().chain(&new.kustomizations).collect();
        for (folder, file) in all {
            // A folder that comes or goes as a whole shows in its files.
            if self.has(folder) && new.has(folder) && self.unshown(folder, new) != new.unshown(folder, self) {
                let message = format!("{} differs between the sides, and ken does not build it", file.name());
                let error = Diagnostic::error(KUSTOMIZATION_CHANGED, message)
                    .at(Span::point(file.base()), "")
                    .hint("compare what it makes, as in `ken diff <(kustomize build old) <(kustomize build new)`");
                errors.push(error);
            }
        }
        errors
    }

    /// The kustomization in `folder`, without the resources whose files only this side has.
    fn unshown(&self, folder: &Path, other: &Layout) -> Option<Json> {
        let file = self.kustomizations.get(folder)?;
        let Ok([object]) = <[_; 1]>::try_from(ken_object::read::objects(file).unwrap_or_default()) else {
            return Some(file.text().into());
        };
        let mut data = object.data;
        if let Some(resources) = data.get_mut("resources").and_then(Json::as_array_mut) {
            resources.retain(|resource| {
                let path = within(folder, resource.as_str().unwrap_or_default());
                !self.has(&path) || other.has(&path)
            });
            // Their order does not change what is applied.
            resources.sort_by_cached_key(Json::to_string);
        }
        Some(data)
    }

    /// Whether there is a file at or below `path`.
    fn has(&self, path: &Path) -> bool {
        self.files.range(path.to_owned()..).next().is_some_and(|first| first.starts_with(path))
    }
}

/// Where `resource` leads from `folder`, without `.`, and without `..` where that can be resolved.
fn within(folder: &Path, resource: &str) -> PathBuf {
    let mut path = folder.to_owned();
    for component in Path::new(resource).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if path.file_name().is_some() => drop(path.pop()),
            _ => path.push(component),
        }
    }
    path
}
