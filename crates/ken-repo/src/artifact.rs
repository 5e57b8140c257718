//! The files that a build can see: a folder on disk, or an artifact that Flux assembles from parts of one.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use ken_project::Boundary;

const SOURCE_IGNORE: &str = ".sourceignore";
/// The files that Flux leaves out of an artifact by default, as far as they could pass for manifests.
const USUALLY_IGNORED: &str = ".github/\n.circleci/\n.travis.yml\n.gitlab-ci.yml\nappveyor.yml\n.drone.yml\n\
    cloudbuild.yaml\ncodeship-services.yml\ncodeship-steps.yml\n.goreleaser.yml\n.sops.yaml\n.flux.yaml";

/// A tree of files. Paths in it are absolute, and have no `.` or `..`.
pub struct Artifact {
    /// Where the `path` of a Flux object starts.
    pub root: PathBuf,
    /// Where the real files must be.
    pub boundary: Boundary,
    content: Content,
}

enum Content {
    /// The artifact's paths are those of the disk.
    Disk(Option<SourceIgnore>),
    /// The real file behind each path.
    Copies(BTreeMap<PathBuf, PathBuf>),
}

/// What is at a path of an [`Artifact`], once links are followed.
pub enum Entry {
    /// A file with its path in the artifact, and on the disk.
    File { path: PathBuf, real: PathBuf },
    /// A folder with its path in the artifact.
    Folder(PathBuf),
    /// Nothing, or a file that the source leaves out.
    Missing,
    /// Something that the checkout may not name.
    Outside,
}

impl Artifact {
    /// The disk, as plain `kustomize build` sees it.
    pub fn disk(boundary: Boundary) -> Artifact {
        Artifact { root: "/".into(), boundary, content: Content::Disk(None) }
    }

    /// The folder `root` as a Flux source has it, whose `spec.ignore` is `rules`.
    pub fn of_source(root: PathBuf, boundary: Boundary, rules: &str) -> Artifact {
        let has_rules = !rules.trim().is_empty() || root.join(SOURCE_IGNORE).exists();
        let own = matcher(&root, if has_rules { rules } else { USUALLY_IGNORED });
        let ignore = SourceIgnore { own, by_folder: Mutex::default() };
        Artifact { root, boundary, content: Content::Disk(Some(ignore)) }
    }

    /// An artifact of copies, given as their paths in it and their real files.
    pub fn of_copies(copies: BTreeMap<PathBuf, PathBuf>, boundary: Boundary) -> Artifact {
        Artifact { root: "/".into(), boundary, content: Content::Copies(copies) }
    }

    /// Whether the artifact's paths are those of the disk.
    pub fn is_on_disk(&self) -> bool {
        matches!(self.content, Content::Disk(_))
    }

    /// Where the `path` of a Flux object leads. As in Flux, it cannot climb above the root.
    pub fn path_of(&self, path: &str) -> PathBuf {
        normalised(&self.root.join(ken_source::path::join("/", path).trim_start_matches('/')))
    }

    /// What is at `path`.
    pub fn entry(&self, path: &Path) -> Entry {
        let ignore = match &self.content {
            Content::Disk(ignore) => ignore,
            Content::Copies(copies) => {
                return match copies.range(path.to_owned()..).next() {
                    Some((first, real)) if first == path => {
                        Entry::File { path: first.clone(), real: real.clone() }
                    }
                    Some((first, _)) if first.starts_with(path) => Entry::Folder(path.to_owned()),
                    _ => Entry::Missing,
                };
            }
        };
        if !self.boundary.holds(path) {
            return Entry::Outside;
        }
        match path.canonicalize() {
            Ok(real) if real.is_dir() => Entry::Folder(real),
            Ok(_) if ignore.as_ref().is_some_and(|ignore| ignore.leaves_out(path, self)) => Entry::Missing,
            Ok(real) => Entry::File { path: real.clone(), real },
            Err(_) => Entry::Missing,
        }
    }

    /// The paths directly in `folder`, sorted. Links to folders are left out, as Flux does not walk them.
    pub fn list(&self, folder: &Path) -> BTreeSet<PathBuf> {
        match &self.content {
            Content::Disk(_) => {
                let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
                paths
                    .filter(|path| !(path.ends_with(".git") || (path.is_symlink() && path.is_dir())))
                    .collect()
            }
            Content::Copies(copies) => {
                let below =
                    copies.range(folder.to_owned()..).map_while(|(path, _)| path.strip_prefix(folder).ok());
                below.filter_map(|rest| Some(folder.join(rest.iter().next()?))).collect()
            }
        }
    }

    /// Each file at or below `path`, with the real file behind it.
    pub fn files_below(&self, path: &Path) -> Vec<(PathBuf, PathBuf)> {
        match self.entry(path) {
            Entry::File { real, .. } => vec![(path.to_owned(), real)],
            Entry::Folder(_) => self.list(path).iter().flat_map(|inner| self.files_below(inner)).collect(),
            Entry::Missing | Entry::Outside => Vec::new(),
        }
    }
}

/// The rules by which a Flux source leaves files out.
struct SourceIgnore {
    /// The rules in the source's `spec.ignore`. They win over those in files.
    own: Gitignore,
    by_folder: Mutex<HashMap<PathBuf, Gitignore>>,
}

impl SourceIgnore {
    fn leaves_out(&self, file: &Path, artifact: &Artifact) -> bool {
        if !file.starts_with(&artifact.root) {
            return false;
        }
        let verdict = |rules: &Gitignore| match rules.matched_path_or_any_parents(file, false) {
            Match::None => None,
            matched => Some(matched.is_ignore()),
        };
        let read = |folder: &PathBuf| {
            let path = folder.join(SOURCE_IGNORE);
            let content = artifact.boundary.holds(&path).then(|| ken_project::read_regular(&path, true).ok());
            matcher(folder, &String::from_utf8_lossy(&content.flatten().unwrap_or_default()))
        };
        let mut by_folder = self.by_folder.lock().unwrap_or_else(PoisonError::into_inner);
        let mut folders = file.ancestors().skip(1).take_while(|folder| folder.starts_with(&artifact.root));
        let of_files = || {
            folders.find_map(|folder| verdict(by_folder.entry(folder.to_owned()).or_insert_with_key(read)))
        };
        verdict(&self.own).or_else(of_files).unwrap_or(false)
    }
}

/// A rule that is no pattern matches nothing, as in git.
fn matcher(folder: &Path, rules: &str) -> Gitignore {
    let mut builder = GitignoreBuilder::new(folder);
    for line in rules.trim_start_matches('\u{feff}').lines() {
        let _ = builder.add_line(None, line);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

/// `path` without `.` and `..`. Links are not looked at, as kustomize too joins paths by their text.
pub fn normalised(path: &Path) -> PathBuf {
    let mut clean = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(clean.pop()),
            _ => clean.push(component),
        }
    }
    clean
}
