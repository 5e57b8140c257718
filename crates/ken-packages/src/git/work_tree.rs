//! Asks git which files of a folder it ignores. Only git knows which files are tracked in spite of a rule.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use ken::Diagnostic;
use ken_project::packages::files_below;

use super::process::LOCAL_VARIABLES;
use crate::{Result, codes};

/// The files below a module's folder, as paths from there.
#[derive(Default)]
pub struct WorkTree {
    /// The files that git tracks, or would track after `git add`.
    pub kept: Vec<PathBuf>,
    /// The KCL files among the rest.
    pub ignored_code: Vec<PathBuf>,
    /// Whether its repository ignores the module itself. Then only the rules within the module count.
    pub is_ignored: bool,
}

impl WorkTree {
    /// Reads the module in `root`. Outside a repository, its `.gitignore` files hold all the same.
    pub fn read(root: &Path) -> Result<WorkTree> {
        let mut tree = WorkTree::default();
        if root.ancestors().any(|above| above.join(".git").exists()) {
            let git = Git { folder: root, repository: None };
            let answer = git.output(&["check-ignore", "--quiet", "kcl.mod"])?;
            tree.is_ignored = answer.status.success();
            // Not every folder that is named `.git` is a repository.
            let is_outside = answer.stderr.starts_with(b"fatal: not a git repository (or any");
            if !tree.is_ignored && !is_outside {
                tree.add(&git, Path::new(""))?;
                return Ok(tree);
            }
        }
        let files = files_below(root, |name| !name.ends_with(".git"))?;
        if !files.iter().any(|name| name.ends_with(".gitignore")) {
            return Ok(WorkTree { kept: files, ..tree });
        }
        let empty = ken_project::Scratch::temporary()?;
        let git = Git { folder: root, repository: Some(empty.path()) };
        git.list(&["init", "--quiet", "--template="])?;
        tree.add(&git, Path::new(""))?;
        Ok(tree)
    }

    /// Adds the files of the folder that `git` runs in, which is at `place` in the module.
    fn add(&mut self, git: &Git, place: &Path) -> Result<()> {
        let ignored =
            git.list(&["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", "*.k"])?;
        self.ignored_code.extend(ignored.iter().map(|name| place.join(name)));
        for name in git.list(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"])? {
            let path = git.folder.join(&name);
            // Git also lists the tracked files that were deleted.
            let Ok(metadata) = path.symlink_metadata() else { continue };
            if !metadata.is_dir() {
                self.kept.push(place.join(name));
            } else if path.join(".git").exists() {
                // A submodule or a nested repository has rules of its own.
                self.add(&Git { folder: &path, repository: None }, &place.join(name))?;
            }
        }
        Ok(())
    }
}

struct Git<'a> {
    folder: &'a Path,
    /// Stands in for the repository that `folder` lacks.
    repository: Option<&'a Path>,
}

impl Git<'_> {
    /// The paths that git prints. If git fails, nothing may be packed, since it could be a secret.
    fn list(&self, arguments: &[&str]) -> Result<Vec<PathBuf>> {
        let Output { status, stdout, stderr } = self.output(arguments)?;
        if !status.success() {
            return Err(cannot_ask(String::from_utf8_lossy(&stderr).trim()));
        }
        let names = stdout.split(|byte| *byte == 0).filter(|name| !name.is_empty());
        Ok(names.map(|name| OsStr::from_bytes(name).into()).collect())
    }

    fn output(&self, arguments: &[&str]) -> Result<Output> {
        let mut command = Command::new("git");
        LOCAL_VARIABLES.iter().fold(&mut command, Command::env_remove).env_remove("GIT_DIR");
        if let Some(repository) = self.repository {
            command.env("GIT_DIR", repository).env("GIT_WORK_TREE", self.folder);
        }
        command.args(["-c", "core.fsmonitor=false"]).args(arguments).env("LC_ALL", "C");
        let output = command.current_dir(self.folder).stdin(Stdio::null()).output();
        output.map_err(|error| cannot_ask(&format!("git cannot be run: {}", ken_project::reason(&error))))
    }
}

fn cannot_ask(why: &str) -> Box<Diagnostic> {
    Diagnostic::error(codes::CANNOT_PUBLISH, format!("cannot tell which files git ignores: {why}"))
        .hint("`git status` must work in the module's folder")
        .into()
}
