//! Puts a snapshot in the place of the last one, and touches no file that ken did not write.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use ken_host::snapshot::{INDEX, Index};
use ken_host::{Host, Outcome};
use ken_project::codes::FILE_IN_THE_WAY;
use ken_project::generated::wait_for_turn;
use ken_project::packages::cannot_write;
use ken_project::{Scratch, read_regular};
use ken_source::Diagnostic;

use crate::Snapshot;
use crate::snapshot::to_text;

impl Snapshot {
    /// Writes the files into `folder`, and tells whether any changed.
    ///
    /// Every file is on the disk before the first is put in its place, so a full disk leaves the old snapshot whole.
    pub fn write(&self, host: &Host, folder: &Path) -> Outcome<bool> {
        host.admit(folder)?;
        let real = host.work_dir().join(folder);
        let _turn = wait_for_turn(&real, true)?;
        let old = Index::read(host, folder)?;
        let mut stale: BTreeSet<&str> = old.iter().flat_map(Index::files).collect();
        let index = to_text(serde_json::json!(self.index));

        // The index comes last, so that it never lists a file which is not there yet.
        let mut changed = Vec::new();
        for (name, text) in
            self.files.iter().map(|(name, text)| (name.as_str(), text)).chain([(INDEX, &index)])
        {
            let is_ours = stale.remove(name) || name == INDEX;
            let path = real.join(name);
            if !is_plain(&real, name) {
                return Err(in_the_way(&folder.join(name)).into());
            }
            match read_regular(&path, true) {
                Ok(content) if is_same(&content, text) => {}
                Ok(_) if !is_ours => return Err(in_the_way(&folder.join(name)).into()),
                _ => changed.push((name, text)),
            }
        }
        replace(&real, &changed).map_err(|error| cannot_write(folder, &error))?;
        for name in stale.iter().filter(|name| is_plain(&real, name) && real.join(name).exists()) {
            let path = real.join(name);
            fs::remove_file(&path).map_err(|error| cannot_write(&folder.join(name), &error))?;
            // Only an empty folder can be removed.
            let _ = path.parent().map(fs::remove_dir);
        }
        Ok(!changed.is_empty())
    }
}

fn replace(folder: &Path, files: &[(&str, &String)]) -> std::io::Result<()> {
    let drafts = Scratch::new(folder)?;
    let draft = |number: usize| drafts.path().join(number.to_string());
    for (number, (name, text)) in files.iter().enumerate() {
        fs::write(draft(number), text)?;
        fs::create_dir_all(folder.join(name).parent().unwrap_or(folder))?;
    }
    files.iter().enumerate().try_for_each(|(number, (name, _))| fs::rename(draft(number), folder.join(name)))
}

/// Whether `name` leads through real folders to a regular file, or to nothing. A link could lead anywhere.
fn is_plain(folder: &Path, name: &str) -> bool {
    let found = |path: &Path| fs::symlink_metadata(folder.join(path)).ok();
    let mut parents = Path::new(name).ancestors().skip(1).filter(|parent| !parent.as_os_str().is_empty());
    parents.all(|parent| found(parent).is_none_or(|entry| entry.is_dir()))
        && found(Path::new(name)).is_none_or(|entry| entry.is_file())
}

/// Whether a file has `text`. Git may have checked it out with CRLF, and an editor may have added a byte-order mark.
fn is_same(content: &[u8], text: &str) -> bool {
    let content = content.strip_prefix("\u{feff}".as_bytes()).unwrap_or(content);
    content.iter().copied().filter(|byte| *byte != b'\r').eq(text.bytes())
}

fn in_the_way(path: &Path) -> Diagnostic {
    Diagnostic::error(FILE_IN_THE_WAY, format!("{} is in the way, and no snapshot wrote it", path.display()))
        .hint("move it, or name another folder with `-o`")
}
