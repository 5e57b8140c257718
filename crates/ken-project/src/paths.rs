//! Real paths: how they are joined and shown, and how their files are read.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use ken_source::{Diagnostic, SourceFile, SourceMap};

use crate::{Result, codes, reads};

/// No configuration is this large, and reading such a file could take all memory.
const LARGEST_FILE: u64 = 1 << 30;

/// The working directory, from which relative paths start and files are named in messages.
pub struct WorkDir {
    pub folder: PathBuf,
    pub sources: Arc<SourceMap>,
}

impl WorkDir {
    /// The name of `path` in messages.
    pub fn show(&self, path: &Path) -> String {
        show(path, &self.folder)
    }

    /// Reads a file of the project itself, such as kcl.mod.
    pub fn read_source(&self, path: &Path) -> Result<Arc<SourceFile>> {
        let content = read_regular(path, true).map_err(|error| self.cannot_read(path, &error))?;
        Ok(self.sources.add(self.show(path), content).map_err(Diagnostic::from)?)
    }

    /// The error for a `path` that cannot be read.
    pub fn cannot_read(&self, path: &Path, error: &io::Error) -> Diagnostic {
        cannot_read(Path::new(&self.show(path)), error)
    }
}

/// The error for a file or folder that cannot be read. The message shows `path` unchanged.
pub fn cannot_read(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(codes::CANNOT_READ, format!("cannot read {}: {}", path.display(), reason(error)))
}

/// The relative path from `folder` to `path`, which is `.` if they are the same. Links are not resolved.
pub fn relative(path: &Path, folder: &Path) -> PathBuf {
    let shared = shared_depth(path, folder);
    let up = std::iter::repeat_n(Component::ParentDir, folder.components().count() - shared);
    let way: PathBuf = up.chain(path.components().skip(shared)).collect();
    if way.as_os_str().is_empty() { PathBuf::from(".") } else { way }
}

/// The name of `path` in a message for a user in `folder`: the relative path, or the absolute one if it is far away.
pub fn show(path: &Path, folder: &Path) -> String {
    const MOST_STEPS_UP: usize = 5;
    let shared = shared_depth(path, folder);
    let steps_up = folder.components().count() - shared;
    let is_far = steps_up > MOST_STEPS_UP || (steps_up > 0 && shared <= 1);
    if is_far || !path.is_absolute() {
        return path.display().to_string();
    }
    relative(path, folder).display().to_string()
}

fn shared_depth(path: &Path, folder: &Path) -> usize {
    path.components().zip(folder.components()).take_while(|(left, right)| left == right).count()
}

/// An I/O error's text without its number.
pub fn reason(error: &io::Error) -> String {
    let text = error.to_string();
    let mut text = text.split(" (os error").next().unwrap_or(&text).to_owned();
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_lowercase();
    }
    text
}

/// Reads a regular file. A pipe or a device is refused, without waiting for it.
pub fn read_regular(path: &Path, follow_link: bool) -> io::Result<Vec<u8>> {
    let flags = libc::O_NONBLOCK | libc::O_NOCTTY | if follow_link { 0 } else { libc::O_NOFOLLOW };
    let file = OpenOptions::new().read(true).custom_flags(flags).open(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        let what = if metadata.is_dir() { "it is a folder" } else { "it is a pipe or a device, not a file" };
        return Err(io::Error::other(what));
    }
    reads::note(path, &metadata);
    // Stopping at the known length saves the read that would find the end.
    read_bounded(file.take(metadata.len()), metadata.len())
}

/// Reads a file or a pipe that a user has named.
pub fn read_stream(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    reads::note(path, &metadata);
    read_bounded(&file, metadata.len())
}

/// All of `source`, which is known to have at least `length` bytes.
pub fn read_bounded(source: impl Read, length: u64) -> io::Result<Vec<u8>> {
    let mut content = Vec::new();
    if length <= LARGEST_FILE {
        content.try_reserve_exact(length as usize)?;
        source.take(LARGEST_FILE + 1).read_to_end(&mut content)?;
    }
    if length.max(content.len() as u64) > LARGEST_FILE {
        return Err(io::Error::other("it is larger than 1 GiB"));
    }
    Ok(content)
}

/// The nearest folder at or above `folder` that has a kcl.mod, or else `folder` itself.
pub fn module_of(folder: &Path) -> PathBuf {
    folder.ancestors().find(|above| has_manifest(above)).unwrap_or(folder).to_owned()
}

/// Whether `folder` has a kcl.mod.
pub fn has_manifest(folder: &Path) -> bool {
    fs::metadata(folder.join("kcl.mod")).is_ok_and(|metadata| !metadata.is_dir())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_shown_from_the_working_directory_when_that_is_near() {
        let from_app = |path: &str| show(Path::new(path), Path::new("/home/app"));
        assert_eq!(from_app("/home/app/dev/main.k"), "dev/main.k");
        assert_eq!(from_app("/home/base/base.k"), "../base/base.k");
        assert_eq!(from_app("/home/app"), ".");
        assert_eq!(from_app("/opt/k8s/a.k"), "/opt/k8s/a.k");
    }
}
