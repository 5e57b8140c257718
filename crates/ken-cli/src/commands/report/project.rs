//! Where the files of a report are. The page names them by their places in the project, and names the commit.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use ken_host::{Invocation, git};
use ken_project::packages::{has_manifest, module_of};
use ken_project::{before_dots, checkout_of, reads};
use ken_review::report::Commit;

pub struct Project {
    work_dir: PathBuf,
    /// The folder that names start at.
    top: PathBuf,
    /// Whether that is a git checkout, and holds all that the user has named.
    is_in_git: bool,
    /// The names so far. Each is needed once for each finding, and costs a look at the disk.
    names: Mutex<HashMap<String, String>>,
}

impl Project {
    /// The project of a report. Its top is that of its checkout. Without git, it is the working directory, or the
    /// module if that is far from there.
    pub fn of(invocation: &Invocation, work_dir: &Path) -> Project {
        let mut entries: Vec<_> =
            invocation.entries.iter().map(|entry| before_dots(entry).unwrap_or(entry)).collect();
        if entries.is_empty() {
            entries.push(Path::new("."));
        }
        // An address or standard input has no path.
        let paths: Vec<_> = entries.iter().map(|entry| work_dir.join(entry).canonicalize().ok()).collect();
        let first = paths[0].as_deref().unwrap_or(work_dir);
        let folder = first.ancestors().find(|above| above.is_dir()).unwrap_or(first);
        let checkout = checkout_of(folder);
        let is_in_git = paths.iter().all(|path| {
            path.as_ref().zip(checkout.as_ref()).is_some_and(|(path, top)| path.starts_with(top))
        });
        let is_near = stays_below(entries[0]) && work_dir.parent().is_some();
        let module = module_of(folder);
        let top = checkout.unwrap_or(if is_near && module.starts_with(work_dir) {
            work_dir.to_owned()
        } else {
            module
        });
        Project { work_dir: work_dir.to_owned(), top, is_in_git, names: Mutex::default() }
    }

    /// What the page calls a file that messages call `name`. What is no path, such as a target of ken.yaml, stays.
    pub fn name_of(&self, name: &str) -> String {
        let mut names = self.names.lock().unwrap_or_else(PoisonError::into_inner);
        names.entry(name.to_owned()).or_insert_with(|| self.find_name(Path::new(name))).clone()
    }

    fn find_name(&self, name: &Path) -> String {
        let path = self.work_dir.join(name);
        if stays_below(name) && !path.exists() {
            return name.display().to_string();
        }
        // A file that only the old side has is not on the disk, but a folder above it is.
        let resolved = path
            .ancestors()
            .find_map(|above| Some(above.canonicalize().ok()?.join(path.strip_prefix(above).ok()?)));
        let path = resolved.unwrap_or(path);
        let shown = match path.strip_prefix(&self.top) {
            Ok(inside) if inside.as_os_str().is_empty() => self.top.file_name().unwrap_or_default().into(),
            Ok(inside) => inside.components().collect(),
            // A dependency is known by the folder of its package, and any other file by its own name.
            Err(_) => {
                let package = path.ancestors().find(|above| has_manifest(above)).unwrap_or(&path);
                let rest = package
                    .parent()
                    .and_then(|parent| path.strip_prefix(parent).ok())
                    .unwrap_or(Path::new(""));
                Path::new("…").join(rest).components().collect::<PathBuf>()
            }
        };
        shown.display().to_string()
    }

    /// The commit that the report is about. Call it once all is read. An earlier report at `destination` is not an
    /// edit.
    pub fn commit(&self, destination: Option<&Path>) -> Option<Commit> {
        if !self.is_in_git {
            return None;
        }
        let id = git::head(&self.top)?;
        let report = destination.and_then(|path| self.work_dir.join(path).canonicalize().ok());
        let counts = |(path, is_tracked): &(PathBuf, bool)| {
            Some(path) != report.as_ref() && (*is_tracked || reads::includes(path))
        };
        Some(Commit { id, is_edited: git::edited(&self.top).is_none_or(|files| files.iter().any(counts)) })
    }
}

fn stays_below(path: &Path) -> bool {
    path.components().all(|component| matches!(component, Component::Normal(_) | Component::CurDir))
}
