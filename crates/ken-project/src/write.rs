use std::fs::{self, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use ken_source::Diagnostic;

use crate::paths::reason;
use crate::{Result, codes};

/// Gives a file new content in one step, so that a failure leaves the old content in place. A link is
/// followed, and the file keeps its permissions. Its folder must exist.
pub fn replace_file(path: &Path, content: &[u8]) -> Result<()> {
    Ok(replace(path, content).map_err(|error| cannot_write(path, &error))?)
}

pub fn cannot_write(path: &Path, error: &io::Error) -> Diagnostic {
    let message = format!("cannot write {}: {}", path.display(), reason(error));
    let diagnostic = Diagnostic::error(codes::CANNOT_WRITE, message);
    match error.kind() {
        ErrorKind::NotFound => diagnostic.hint("create its folder first"),
        _ => diagnostic,
    }
}

fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    let old = match fs::metadata(path) {
        // A device or a pipe, such as /dev/stdout, has no content to keep and must not be replaced.
        Ok(old) if !old.is_file() => return OpenOptions::new().write(true).open(path)?.write_all(content),
        Ok(old) => Some(old),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let mut target = std::path::absolute(path)?;
    while let Ok(next) = fs::read_link(&target) {
        target = target.with_file_name(next);
    }
    let folder = target.parent().unwrap_or(&target);
    fs::metadata(folder)?;
    let permissions = old.as_ref().map_or(Permissions::from_mode(0o666), fs::Metadata::permissions);
    let mut draft = tempfile::Builder::new().prefix(".ken-").permissions(permissions).tempfile_in(folder)?;
    if let Some(old) = old {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file_mut().write_all(content)?;
    draft.persist(&target).map(drop).map_err(|failure| failure.error)
}
