//! A revision of the git repository, written to a folder of its own. The work tree, the index and the
//! repository stay as they are.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};

use ken::{Diagnostic, Validator};
use ken_project::{LockUse, Reach, Request, Scratch, checkout_of};
use ken_review::Objects;

use crate::codes::NO_REVISION;
use crate::side::{self, Contents, Side};
use crate::{Host, Messages, Outcome};

/// How many folders above the repository a relative path can still climb.
const LEVELS_ABOVE: usize = 3;

/// The files of one commit, which last as long as this does.
pub struct Revision {
    name: String,
    /// The top of the work tree.
    top: PathBuf,
    /// The top of the commit's files.
    copy: PathBuf,
    _scratch: Scratch,
}

impl Revision {
    /// Reads `name` from the repository that holds the first entry of `request`, or its working directory.
    pub fn check_out(name: &str, request: &Request) -> Outcome<Revision> {
        let subject =
            resolve(&request.work_dir, request.entries.first().map_or(Path::new(""), PathBuf::as_path));
        let folder = subject.ancestors().find(|above| above.is_dir()).unwrap_or(&request.work_dir);
        let top = output(git(folder).args(["rev-parse", "--show-toplevel"]))
            .map_err(|fault| fault.hint("`--base` needs a project in a git work tree"))?;
        let top = PathBuf::from(OsStr::from_bytes(top.strip_suffix(b"\n").unwrap_or(&top)));

        // Two steps, as a suffix would become part of a name such as `:/text`.
        let parse = |name: &str| {
            let id = output(git(&top).args(["rev-parse", "--verify", "--end-of-options", name]));
            id.map(|id| String::from_utf8_lossy(&id).trim().to_owned())
        };
        let commit = parse(name).and_then(|id| parse(&format!("{id}^{{commit}}"))).map_err(|_| {
            Diagnostic::error(NO_REVISION, format!("the repository has no commit `{name}`"))
                .hint("a CI job's clone is often shallow: fetch the base branch first")
        })?;

        let scratch = Scratch::temporary()?;
        let home = scratch.path();
        let copy = surroundings(&top, &home.join("tree")).map_err(cannot_write)?;
        write_tree(&top, &commit, &copy, &home.join("index"))?;
        // This makes the copy a checkout, which its files must stay in.
        fs::create_dir(copy.join(".git")).map_err(cannot_write)?;
        let revision = Revision { name: name.to_owned(), top, copy, _scratch: scratch };
        revision.borrow_vendored(folder).map_err(cannot_write)?;
        Ok(revision)
    }

    /// What `request` gave at this revision. What did not exist then gives no objects.
    pub fn contents(
        &self,
        host: &Host,
        request: &Request,
        validator: Validator,
        messages: &mut Messages,
    ) -> Outcome<Contents> {
        let in_revision = |path: &PathBuf| self.path_of(&request.work_dir, path);
        let named = if request.entries.is_empty() && request.settings.is_empty() {
            std::slice::from_ref(&request.work_dir)
        } else {
            &request.entries[..]
        };
        if let Some(outside) = named.iter().find(|path| !in_revision(path).starts_with(&self.copy)) {
            let message = format!("{} is not in the repository at {}", outside.display(), self.top.display());
            return Err(Diagnostic::error(NO_REVISION, message).into());
        }
        let entries: Vec<_> = named.iter().map(in_revision).filter(|path| side::has_input(path)).collect();
        if entries.is_empty() && !named.is_empty() {
            messages.notes.push(format!("{} has no such project, so every object is new", self.name));
            return Ok(Objects { schemas: validator, ..Objects::default() }.into());
        }
        let mut work_dir = in_revision(&request.work_dir);
        if !work_dir.starts_with(&self.copy) {
            work_dir.clone_from(&self.copy);
        }
        fs::create_dir_all(&work_dir).map_err(cannot_write)?;
        // A settings file or a package that git does not track is one of the flags, and the same for both sides.
        let locate = |path: &PathBuf| self.locate(&request.work_dir, path);
        let request = Request {
            entries: if request.entries.is_empty() { Vec::new() } else { entries },
            settings: request.settings.iter().map(locate).collect(),
            externals: request
                .externals
                .iter()
                .map(|(name, folder)| (name.clone(), locate(folder)))
                .collect(),
            work_dir,
            // A change may be the very one that mends a stale lock.
            lock: LockUse::Follow,
            reach: self.reach(&request.reach),
            ..request.clone()
        };
        Side::Old(&self.name).contents(host, &request, validator, messages)
    }

    /// How far the revision's files may reach: also into the work tree, from which they borrow `vendor`.
    pub fn reach(&self, given: &Reach) -> Reach {
        given.clone().with(checkout_of(&self.top).unwrap_or_else(|| self.top.clone()))
    }

    /// `path` in the revision if that has it, and otherwise on the disk.
    pub fn locate(&self, work_dir: &Path, path: &Path) -> PathBuf {
        let in_revision = self.path_of(work_dir, path);
        if in_revision.exists() { in_revision } else { work_dir.join(path).components().collect() }
    }

    /// Where the revision would have `path`. A path outside the repository stays as it is.
    pub fn path_of(&self, work_dir: &Path, path: &Path) -> PathBuf {
        let real = resolve(work_dir, path);
        real.strip_prefix(&self.top).map_or(real.clone(), |inside| self.copy.join(inside))
    }

    /// Links the work tree's `vendor` folders into the copy. They are seldom committed, and the name of each package
    /// in them holds its version, so they serve an old revision too.
    fn borrow_vendored(&self, project: &Path) -> std::io::Result<()> {
        for inside in project.ancestors().map_while(|above| above.strip_prefix(&self.top).ok()) {
            let vendor = self.top.join(inside).join("vendor");
            let copy = self.copy.join(inside);
            if vendor.is_dir()
                && is_within(&copy, &self.copy)
                && fs::symlink_metadata(copy.join("vendor")).is_err()
            {
                symlink(vendor, copy.join("vendor"))?;
            }
        }
        Ok(())
    }
}

/// A link in the revision can lead anywhere, so this is asked before writing below one.
fn is_within(folder: &Path, top: &Path) -> bool {
    folder.is_dir() && folder.canonicalize().is_ok_and(|real| real.starts_with(top))
}

/// An absolute path, with the links resolved in as much of it as exists.
fn resolve(work_dir: &Path, path: &Path) -> PathBuf {
    path.components().fold(work_dir.to_owned(), |mut real, component| {
        match component {
            Component::ParentDir => drop(real.pop()),
            _ => real.push(component),
        }
        real.canonicalize().unwrap_or(real)
    })
}

/// Makes the folder for the copy of `top`, amid links to its neighbours, so that a path dependency outside
/// the repository is still found where `--within` allows it.
fn surroundings(top: &Path, home: &Path) -> std::io::Result<PathBuf> {
    let mut copy = home.to_owned();
    let way: Vec<_> = top.ancestors().take(LEVELS_ABOVE).collect();
    for (parent, name) in way.into_iter().rev().filter_map(|folder| folder.parent().zip(folder.file_name())) {
        fs::create_dir_all(&copy)?;
        for neighbour in fs::read_dir(parent).into_iter().flatten().flatten() {
            if neighbour.file_name() != name && neighbour.path().is_dir() {
                symlink(neighbour.path(), copy.join(neighbour.file_name()))?;
            }
        }
        copy.push(name);
    }
    fs::create_dir_all(&copy).map(|()| copy)
}

/// Writes a commit's files as a checkout would, with those of the submodules that are present.
fn write_tree(top: &Path, commit: &str, copy: &Path, index: &Path) -> Outcome {
    let indexed = || {
        let mut command = git(top);
        command.env("GIT_INDEX_FILE", index);
        command
    };
    let mut prefix = OsStr::new("--prefix=").to_owned();
    prefix.extend([copy.as_os_str(), OsStr::new("/")]);
    output(indexed().args(["read-tree", "--no-recurse-submodules", commit]))?;
    output(indexed().args(["checkout-index", "--all"]).arg(prefix))?;
    let listing = output(indexed().args(["ls-files", "--stage", "-z"]))?;
    fs::remove_file(index).map_err(cannot_write)?;
    // A submodule is listed as `160000 COMMIT STAGE<tab>PATH`.
    for entry in listing.split(|byte| *byte == 0).filter_map(|entry| entry.strip_prefix(b"160000 ")) {
        let mut parts = entry.splitn(2, |byte| *byte == b'\t');
        let (Some(head), Some(path)) = (parts.next(), parts.next().map(OsStr::from_bytes)) else { continue };
        let head = String::from_utf8_lossy(head);
        if top.join(path).join(".git").exists() && is_within(&copy.join(path), copy) {
            write_tree(&top.join(path), head.split(' ').next().unwrap_or_default(), &copy.join(path), index)?;
        }
    }
    Ok(())
}

fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.arg("-C").arg(folder).stdin(Stdio::null());
    for setting in ["sparseCheckout=false", "splitIndex=false", "fsmonitor=false", "hooksPath=/dev/null"] {
        command.args(["-c", &format!("core.{setting}")]);
    }
    // A hook sets these for its own folder.
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    command
}

fn output(command: &mut Command) -> Result<Vec<u8>, Box<Diagnostic>> {
    let fault = |message: String| Box::new(Diagnostic::error(NO_REVISION, message));
    let output = command
        .output()
        .map_err(|error| fault(format!("cannot run git: {}", ken_project::reason(&error))))?;
    if !output.status.success() {
        return Err(fault(format!("git says: {}", String::from_utf8_lossy(&output.stderr).trim())));
    }
    Ok(output.stdout)
}

fn cannot_write(error: std::io::Error) -> Diagnostic {
    let message = format!("cannot write the revision to a temporary folder: {}", ken_project::reason(&error));
    Diagnostic::error(ken_project::codes::CANNOT_WRITE, message).hint("set TMPDIR to a folder with room")
}
