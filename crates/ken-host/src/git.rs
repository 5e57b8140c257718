//! Asks git about a repository. Nothing here changes one.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use ken::Diagnostic;

use crate::codes::NO_REVISION;

/// The addresses of the remotes of the repository that holds `folder`. Without git or a repository there are none.
pub fn remotes(folder: &Path) -> Vec<String> {
    let listing =
        output(command(folder).args(["config", "--get-regexp", r"^remote\..*\.url$"])).unwrap_or_default();
    String::from_utf8_lossy(&listing)
        .lines()
        .filter_map(|line| Some(line.split_once(' ')?.1.to_owned()))
        .collect()
}

/// The files and folders of the work tree at `top` that git ignores and does not track.
pub fn ignored(top: &Path) -> HashSet<PathBuf> {
    let listing = output(command(top).args([
        "ls-files",
        "-z",
        "--others",
        "--ignored",
        "--exclude-standard",
        "--directory",
    ]));
    paths_in(&listing.unwrap_or_default()).map(|path| top.join(path).components().collect()).collect()
}

/// The id of the commit that is checked out at `top`, if there is one.
pub fn head(top: &Path) -> Option<String> {
    let id = output(command(top).args(["rev-parse", "--verify", "HEAD^{commit}"])).ok()?;
    Some(String::from_utf8_lossy(&id).trim().to_owned())
}

/// The files of the work tree at `top` that differ from its commit, each with whether git tracks it.
pub fn edited(top: &Path) -> Option<Vec<(PathBuf, bool)>> {
    let flags = ["--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching"];
    let listing = output(command(top).args(["--no-optional-locks", "status"]).args(flags)).ok()?;
    // Each entry is two letters of status, a space and the path.
    let entries = listing.split(|byte| *byte == 0).filter_map(|entry| entry.split_at_checked(3));
    Some(
        entries
            .map(|(status, path)| (top.join(OsStr::from_bytes(path)), !b"?!".contains(&status[0])))
            .collect(),
    )
}

/// The paths in the output of a command that was given `-z`.
pub(crate) fn paths_in(listing: &[u8]) -> impl Iterator<Item = &Path> {
    listing
        .split(|byte| *byte == 0)
        .filter(|path| !path.is_empty())
        .map(|path| Path::new(OsStr::from_bytes(path)))
}

pub(crate) fn command(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.arg("-C").arg(folder).stdin(Stdio::null());
    for setting in ["sparseCheckout=false", "splitIndex=false", "fsmonitor=false", "hooksPath=/dev/null"] {
        command.args(["-c", &format!("core.{setting}")]);
    }
    // A hook sets these for its own folder.
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    command
}

pub(crate) fn output(command: &mut Command) -> Result<Vec<u8>, Box<Diagnostic>> {
    let fault = |message: String| Box::new(Diagnostic::error(NO_REVISION, message));
    let output = command
        .output()
        .map_err(|error| fault(format!("cannot run git: {}", ken_project::reason(&error))))?;
    if !output.status.success() {
        return Err(fault(format!("git says: {}", String::from_utf8_lossy(&output.stderr).trim())));
    }
    Ok(output.stdout)
}
