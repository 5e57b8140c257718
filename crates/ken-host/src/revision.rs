//! A revision of the git repository, written to a folder of its own. The work tree, the index and the
//! repository stay as they are.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};

use ken::Diagnostic;
use ken_project::{LockUse, Reach, Request, Scratch, checkout_of};
use walkdir::{DirEntry, WalkDir};

use crate::codes::NO_REVISION;
use crate::git::{self, command as git, output};
use crate::{Host, Outcome};

/// How many folders above the repository a relative path can still climb.
const LEVELS_ABOVE: usize = 3;

/// The files of one commit, which last as long as this does.
pub struct Revision {
    commit: String,
    /// The top of the work tree.
    top: PathBuf,
    /// The top of the commit's files.
    copy: PathBuf,
    _scratch: Scratch,
}

impl Revision {
    /// Reads `name` from the repository that holds the first entry of `request`, or its working directory.
    pub fn check_out(name: &str, request: &Request) -> Outcome<Revision> {
        let subject = request.work_dir.join(request.entries.first().map_or(Path::new(""), PathBuf::as_path));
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
        let revision = Revision { commit, top, copy, _scratch: scratch };
        revision.borrow_vendored().map_err(cannot_write)?;
        Ok(revision)
    }

    /// The id of its commit.
    pub fn commit(&self) -> &str {
        &self.commit
    }

    /// The top of the work tree.
    pub fn work_tree(&self) -> &Path {
        &self.top
    }

    /// `host`, in the revision's form of its working directory.
    pub fn host(&self, host: &Host) -> Outcome<Host> {
        host.in_folder(&self.work_dir(host.work_dir())?).reaching(self.checkout())
    }

    /// `request` with its flags as they apply to the revision. Its entries are left as they are.
    pub fn request(&self, request: &Request) -> Outcome<Request> {
        // A settings file or a package that git does not track is one of the flags, and the same for both sides.
        let locate = |path: &PathBuf| self.locate(&request.work_dir, path);
        let externals = request.externals.iter().map(|(name, folder)| (name.clone(), locate(folder)));
        Ok(Request {
            settings: request.settings.iter().map(locate).collect(),
            externals: externals.collect(),
            work_dir: self.work_dir(&request.work_dir)?,
            // A change may be the very one that mends a stale lock.
            lock: LockUse::Follow,
            reach: self.reach(&request.reach),
            ..request.clone()
        })
    }

    /// Where the revision would have the absolute `path`, which the user calls `name`. It must be in the repository.
    pub fn own_path(&self, name: &Path, path: &Path) -> Outcome<PathBuf> {
        let own = self.path_of(Path::new("/"), path);
        if !own.starts_with(&self.copy) {
            let message = format!("{} is not in the repository at {}", name.display(), self.top.display());
            return Err(Diagnostic::error(NO_REVISION, message).into());
        }
        Ok(own)
    }

    /// Where the work tree would have `path` of the revision.
    pub fn in_work_tree(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.copy).map_or(path.to_owned(), |inside| self.top.join(inside))
    }

    /// The files of the revision that the work tree lacks.
    pub fn deleted_files(&self) -> Vec<PathBuf> {
        let listing = output(git(&self.top).args(["ls-tree", "-r", "-z", "--name-only", &self.commit]))
            .unwrap_or_default();
        let deleted = git::paths_in(&listing).filter(|path| self.top.join(path).symlink_metadata().is_err());
        deleted.map(|path| self.copy.join(path)).collect()
    }

    /// The revision's form of the working directory, which is made if the revision lacks it.
    fn work_dir(&self, work_dir: &Path) -> Outcome<PathBuf> {
        let own = self.path_of(work_dir, Path::new(""));
        let nearest = own.ancestors().find(|above| above.symlink_metadata().is_ok());
        if !nearest.is_some_and(|nearest| is_within(nearest, &self.copy)) {
            return Ok(self.copy.clone());
        }
        Ok(fs::create_dir_all(&own).and_then(|()| own.canonicalize()).map_err(cannot_write)?)
    }

    fn checkout(&self) -> PathBuf {
        checkout_of(&self.top).unwrap_or_else(|| self.top.clone())
    }

    /// How far the revision's files may reach: also into the work tree, from which they borrow `vendor`.
    pub fn reach(&self, given: &Reach) -> Reach {
        given.clone().with(self.checkout())
    }

    /// `path` in the revision if that has it, and otherwise on the disk.
    pub fn locate(&self, work_dir: &Path, path: &Path) -> PathBuf {
        let in_revision = self.path_of(work_dir, path);
        if in_revision.exists() { in_revision } else { work_dir.join(path).components().collect() }
    }

    /// Where the revision would have `path`. A path outside the repository stays as it is. A link inside it is the
    /// revision's own, and may lead elsewhere than it does today.
    pub fn path_of(&self, work_dir: &Path, path: &Path) -> PathBuf {
        let mut way = PathBuf::new();
        for component in work_dir.join(path).components() {
            let is_inside = way.starts_with(&self.top);
            if component == Component::ParentDir {
                way = way.canonicalize().unwrap_or(way);
                way.pop();
            } else {
                way.push(component);
            }
            if !is_inside {
                way = way.canonicalize().unwrap_or(way);
            }
        }
        let Ok(inside) = way.strip_prefix(&self.top) else { return way };
        let own: PathBuf = self.copy.join(inside).components().collect();
        // An absolute link of the revision leads into the work tree, and would show today's files.
        let today = own.canonicalize().ok().filter(|real| !real.starts_with(&self.copy));
        let was = today.and_then(|real| Some(self.copy.join(real.strip_prefix(&self.top).ok()?)));
        was.unwrap_or(own)
    }

    /// Links the work tree's `vendor` folders into the copy. They are seldom committed, and the name of each package
    /// in them holds its version, so they serve an old revision too.
    fn borrow_vendored(&self) -> std::io::Result<()> {
        let files = WalkDir::new(&self.copy).into_iter().flatten();
        let manifests: Vec<_> =
            files.filter(|entry| entry.file_name() == "kcl.mod").map(DirEntry::into_path).collect();
        for copy in manifests.iter().map(|manifest| manifest.with_file_name("vendor")) {
            let vendor = self.in_work_tree(&copy);
            if vendor.is_dir() && fs::symlink_metadata(&copy).is_err() {
                symlink(vendor, copy)?;
            }
        }
        Ok(())
    }
}

/// Whether `folder` is really inside `top`. A link in the revision can lead anywhere, so check before writing.
fn is_within(folder: &Path, top: &Path) -> bool {
    folder.is_dir() && folder.canonicalize().is_ok_and(|real| real.starts_with(top))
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

fn cannot_write(error: std::io::Error) -> Diagnostic {
    let message = format!("cannot write the revision to a temporary folder: {}", ken_project::reason(&error));
    Diagnostic::error(ken_project::codes::CANNOT_WRITE, message).hint("set TMPDIR to a folder with room")
}
