//! Replaces a file in one step.

use std::fs::{self, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use ken_source::Diagnostic;
use tempfile::NamedTempFile;

use crate::paths::reason;
use crate::scratch::{claim, remove_if_abandoned};
use crate::{Result, codes};

/// Gives a file new content in one step, so that a failure leaves the old content in place. A link is
/// followed, and the file keeps its permissions. Its folder must exist.
pub fn replace_file(path: &Path, content: &[u8]) -> Result<()> {
    Draft::new(path, content)?.commit()
}

/// The first half of [`replace_file`]: new content that is on the disk, and not yet in its place.
pub struct Draft<'a> {
    path: PathBuf,
    content: &'a [u8],
    /// The draft, and the file that it replaces. A device or a pipe, such as /dev/stdout, has none.
    replacement: Option<(NamedTempFile, PathBuf)>,
}

impl<'a> Draft<'a> {
    /// Writes `content` beside the file at `path`.
    pub fn new(path: &Path, content: &'a [u8]) -> Result<Draft<'a>> {
        let replacement = prepare(path, content).map_err(|error| cannot_write(path, &error))?;
        Ok(Draft { path: path.to_owned(), content, replacement })
    }

    /// Puts the content in its place.
    pub fn commit(self) -> Result<()> {
        let written = match self.replacement {
            Some((draft, target)) => draft.persist(target).map(drop).map_err(|failure| failure.error),
            None => OpenOptions::new()
                .write(true)
                .open(&self.path)
                .and_then(|mut device| device.write_all(self.content)),
        };
        Ok(written.map_err(|error| cannot_write(&self.path, &error))?)
    }
}

/// The error for a file that cannot be written.
pub fn cannot_write(path: &Path, error: &io::Error) -> Diagnostic {
    let message = format!("cannot write {}: {}", path.display(), reason(error));
    let diagnostic = Diagnostic::error(codes::CANNOT_WRITE, message);
    match error.kind() {
        ErrorKind::NotFound => diagnostic.hint("create its folder first"),
        _ => diagnostic,
    }
}

fn prepare(path: &Path, content: &[u8]) -> io::Result<Option<(NamedTempFile, PathBuf)>> {
    let old = match fs::metadata(path) {
        Ok(old) if old.is_dir() => return Err(ErrorKind::IsADirectory.into()),
        Ok(old) if !old.is_file() => return Ok(None),
        Ok(old) => Some(old),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let mut target = std::path::absolute(path)?;
    while let Ok(next) = fs::read_link(&target) {
        target = target.with_file_name(next);
    }
    let permissions = old.as_ref().map_or(Permissions::from_mode(0o666), fs::Metadata::permissions);
    let mut draft = draft_for(&target, permissions)?;
    if let Some(old) = old {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file_mut().write_all(content)?;
    Ok(Some((draft, target)))
}

/// A file's draft always has the same name, so the next write finds one that a killed run has left. Only a
/// second writer at the same time takes a random name.
fn draft_for(target: &Path, permissions: Permissions) -> io::Result<NamedTempFile> {
    let folder = target.parent().unwrap_or(target);
    fs::metadata(folder)?;
    let usual = format!(".ken-{}.draft", target.file_name().unwrap_or_default().display());
    remove_if_abandoned(&folder.join(&usual), |path| fs::remove_file(path));
    let mut builder = tempfile::Builder::new();
    builder.permissions(permissions);
    if let Ok(mut draft) = builder.clone().prefix(&usual).rand_bytes(0).tempfile_in(folder) {
        if claim(draft.as_file(), draft.path()) {
            return Ok(draft);
        }
        // The name is now another writer's.
        draft.disable_cleanup(true);
    }
    builder.prefix(".ken-").tempfile_in(folder)
}
