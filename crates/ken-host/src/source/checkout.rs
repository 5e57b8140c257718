//! A source's files, in a folder that lasts as long as something uses them.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ken::Diagnostic;
use ken_packages::{Fetcher, Source, is_outage, stale_copy};
use ken_project::Scratch;
use ken_project::packages::cannot_write;

use super::Result;

/// The downloaded or inline source of a program, in a scratch folder.
#[derive(Debug)]
pub struct Checkout {
    _folder: Scratch,
    /// The canonical path of the files.
    pub root: PathBuf,
    /// The file or folder to run.
    pub entry: PathBuf,
    revision: String,
}

impl Checkout {
    /// Writes inline code to a folder. `known` is an earlier checkout of the same code, which is used again.
    pub fn of_code(code: &str, known: Option<&Arc<Checkout>>, scratch: &Path) -> Result<Arc<Checkout>> {
        if let Some(known) = known.filter(|known| known.entry.exists()) {
            return Ok(Arc::clone(known));
        }
        let (_folder, root) = new_folder(scratch)?;
        let entry = root.join(ken_krm::Source::INLINE_FILE);
        // Without a kcl.mod of its own, one in a folder above would make that folder its module.
        let written = fs::write(root.join("kcl.mod"), "").and_then(|()| fs::write(&entry, code));
        written.map_err(|error| cannot_write(scratch, &error))?;
        Ok(Arc::new(Checkout { _folder, root, entry, revision: String::new() }))
    }

    /// Gives `known` itself if the source has not moved since, or with a warning if its server is down.
    pub fn of_remote(
        source: &Source,
        known: Option<&Arc<Checkout>>,
        fetcher: &Fetcher,
        scratch: &Path,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Arc<Checkout>> {
        let known = known.filter(|known| known.entry.exists());
        match (Checkout::current(source, known, fetcher, scratch), known) {
            (Err(error), Some(known)) if is_outage(&error) => {
                warnings.push(stale_copy(&error));
                Ok(Arc::clone(known))
            }
            (outcome, _) => outcome,
        }
    }

    fn current(
        source: &Source,
        known: Option<&Arc<Checkout>>,
        fetcher: &Fetcher,
        scratch: &Path,
    ) -> Result<Arc<Checkout>> {
        if let Some(known) = known
            && fetcher.revision(source)?.is_some_and(|now| now == known.revision)
        {
            return Ok(Arc::clone(known));
        }
        let (_folder, root) = new_folder(scratch)?;
        let fetched = fetcher.fetch(source, &root)?;
        // A web server tells no revision beforehand.
        let same = known.filter(|known| known.revision == fetched.revision).cloned();
        Ok(same.unwrap_or_else(|| {
            Arc::new(Checkout { _folder, root, entry: fetched.entry, revision: fetched.revision })
        }))
    }
}

/// The files go one level down, since a download takes the place of its folder and of that folder's permissions.
fn new_folder(scratch: &Path) -> Result<(Scratch, PathBuf)> {
    let make = || {
        let folder = Scratch::new(scratch)?;
        let root = folder.path().join("source");
        fs::create_dir(&root).map(|()| (folder, root))
    };
    Ok(make().map_err(|error| cannot_write(scratch, &error))?)
}
