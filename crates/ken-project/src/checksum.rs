//! The two checksums of a package's folder.
//!
//! KCL's *sum* is SHA-256 over the files' contents, joined in the order of their paths. So `a.k = "x"` with
//! `b.k = "y"` has the same sum as `c.txt = "xy"`. It also skips each path with `.git` or `.tar` in it.
//!
//! ken's *digest* closes both gaps, and still hashes each byte once. It is SHA-256 over a list of the files, and
//! then the sum. The list has each file's name, and its size if the sum covers it, or else a hash of its content.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};

use crate::Result;
use crate::paths::cannot_read;
use crate::stamp::Stamp;

/// The files and folders that are only for git and its hosts. Flux and KCL's tools strip them from `vendor`.
const GIT_METADATA: [&str; 8] = [
    ".git",
    ".gitattributes",
    ".github",
    ".gitignore",
    ".gitkeep",
    ".gitlab",
    ".gitlab-ci.yml",
    ".gitmodules",
];

/// Limits the memory of a server that keeps seeing new folders.
const MOST_REMEMBERED_FILES: usize = 100_000;

type Listing = Vec<(PathBuf, Option<Stamp>)>;

/// The folders that this process has hashed, each with its files as they were then.
static REMEMBERED: Mutex<BTreeMap<PathBuf, (Listing, Checksums)>> = Mutex::new(BTreeMap::new());

/// The checksums of a package's files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checksums {
    /// The lock's `sum`, as KCL's tools compute it.
    pub sum: String,
    /// The lock's `ken_digest`.
    pub digest: String,
    /// A KCL file that an import would load, though the sum does not cover it.
    pub unsummed_code: Option<PathBuf>,
}

impl Checksums {
    /// Reads the files below `folder`, unless this process has read them before and none has changed since.
    pub fn of(folder: &Path) -> Result<Checksums> {
        let mut listing = Listing::new();
        for name in files_below(folder, |name| !is_git_metadata(name))? {
            let stamp = Stamp::of(&folder.join(&name));
            listing.push((name, stamp));
        }
        let remembered = || REMEMBERED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, checksums)) = remembered().get(folder).filter(|(earlier, _)| *earlier == listing) {
            return Ok(checksums.clone());
        }
        let is_settled = listing.iter().all(|(_, stamp)| stamp.as_ref().is_none_or(Stamp::is_settled));
        let checksums = Checksums::read(folder, &listing)?;
        if is_settled {
            let mut remembered = remembered();
            if remembered.values().map(|(files, _)| files.len() + 1).sum::<usize>() > MOST_REMEMBERED_FILES {
                remembered.clear();
            }
            remembered.insert(folder.to_owned(), (listing, checksums.clone()));
        }
        Ok(checksums)
    }

    fn read(folder: &Path, listing: &Listing) -> Result<Checksums> {
        let mut sum = Sha256::new();
        let mut digest = Sha256::new();
        for (name, stamp) in listing {
            let path = folder.join(name);
            let entry = if stamp.as_ref().is_some_and(|stamp| stamp.is_file) {
                read_entry(&path, name, &mut sum).map_err(|error| cannot_read(&path, &error))?
            } else {
                let target = fs::read_link(&path).unwrap_or_default();
                [b"link ", target.as_os_str().as_bytes()].concat()
            };
            // No name and no entry holds a zero byte, so the list can be read in only one way.
            for field in [name.as_os_str().as_bytes(), &entry] {
                digest.update(field);
                digest.update([0]);
            }
        }
        let sum = STANDARD.encode(sum.finalize());
        digest.update(&sum);
        let is_unsummed_code = |name: &&PathBuf| {
            name.extension().is_some_and(|extension| extension == "k")
                && is_unsummed(name)
                && !name.parent().is_some_and(is_unsummed)
        };
        let unsummed_code = listing.iter().map(|(name, _)| name).find(is_unsummed_code).cloned();
        Ok(Checksums { sum, digest: format!("v1:{}", STANDARD.encode(digest.finalize())), unsummed_code })
    }
}

/// Adds a file to `sum`, and gives its entry in the digest's list. A link to a file counts as that file.
fn read_entry(path: &Path, name: &Path, sum: &mut Sha256) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    if is_unsummed(name) {
        let mut content = Sha256::new();
        feed(&mut content, file)?;
        return Ok(format!("hash {}", STANDARD.encode(content.finalize())).into_bytes());
    }
    Ok(format!("size {}", feed(sum, file)?).into_bytes())
}

/// Feeds all of `content` to `hasher`, and returns its length.
pub fn feed(hasher: &mut impl Digest, mut content: impl Read) -> io::Result<u64> {
    let mut buffer = [0; 1 << 15];
    let mut size = 0;
    loop {
        let count = content.read(&mut buffer)?;
        if count == 0 {
            return Ok(size);
        }
        hasher.update(&buffer[..count]);
        size += count as u64;
    }
}

/// Whether KCL's tools leave this path out of sums and archives.
pub fn is_unsummed(name: &Path) -> bool {
    let name = name.to_string_lossy();
    name.contains(".git") || name.contains(".tar")
}

/// Whether this path is only for git or its hosts, and so no part of a package.
pub fn is_git_metadata(name: &Path) -> bool {
    name.iter().any(|part| GIT_METADATA.iter().any(|metadata| part == *metadata))
}

/// The sorted paths, relative to `top`, of all files and links below it. It enters neither links nor unwanted folders.
pub fn files_below(top: &Path, is_wanted: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    let mut waiting = vec![PathBuf::new()];
    let mut files = Vec::new();
    while let Some(folder) = waiting.pop() {
        let failed = |error| cannot_read(&top.join(&folder), &error);
        for entry in fs::read_dir(top.join(&folder)).map_err(failed)? {
            let entry = entry.map_err(failed)?;
            let name = folder.join(entry.file_name());
            if !is_wanted(&name) {
                continue;
            }
            if entry.file_type().map_err(failed)?.is_dir() {
                waiting.push(name);
            } else {
                files.push(name);
            }
        }
    }
    files.sort();
    Ok(files)
}
