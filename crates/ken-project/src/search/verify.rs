//! Holds the copies of packages to the lock: those in `vendor` always, and those in a store if the lock is required.

use std::path::Path;

use ken_source::Diagnostic;

use super::Search;
use crate::Result;
use crate::checksum::Checksums;
use crate::lock::LockUse;
use crate::supply::{Download, Supply, Wanted};

impl Search<'_> {
    /// Gives a copy of `wanted` that may be used. One that was changed is an error.
    pub(super) fn supply_verified(&self, wanted: &Wanted) -> Result<Supply> {
        match self.supply(wanted)? {
            Supply::Found(copy) => self.verify(wanted, copy).map(Supply::Found),
            other => Ok(other),
        }
    }

    fn supply(&self, wanted: &Wanted) -> Result<Supply> {
        if let Some(supplier) = self.supplier {
            return supplier.supply(wanted);
        }
        Ok(wanted.copies().next().map_or(Supply::Absent("it is not downloaded".to_owned()), Supply::Found))
    }

    fn verify(&self, wanted: &Wanted, copy: Download) -> Result<Download> {
        let is_vendored = wanted.vendored.contains(&copy.folder);
        if !is_vendored && self.lock != LockUse::Require {
            return Ok(copy);
        }
        let expected = copy.clone().held_to(wanted);
        if expected.is_intact_by(|folder| self.checksums(folder))? {
            return Ok(copy);
        }
        // KCL's store, and a `vendor` that is a link, are shared. A folder there may be another project's package.
        let is_shared = if is_vendored {
            self.root.join("vendor").is_symlink()
        } else {
            wanted.takes_kcl_folders && copy.revision.is_none()
        };
        let is_undecided = expected.digest.is_none() && copy.may_have_published_sum();
        if is_shared || is_undecided {
            let own = Wanted { vendored: Vec::new(), takes_kcl_folders: false, ..wanted.clone() };
            let Supply::Found(genuine) = self.supply(&own)? else {
                return Err(self.mismatch(wanted, &expected, is_undecided).into());
            };
            if genuine.digest == Some(self.checksums(&copy.folder)?.digest) {
                return Ok(copy);
            }
            if is_shared {
                return self.verify(&own, genuine);
            }
        }
        Err(self.mismatch(wanted, &expected, false).into())
    }

    fn checksums(&self, folder: &Path) -> Result<Checksums> {
        match self.cache {
            Some(cache) => cache.checksums.get_or_read(folder, || Checksums::of(folder)),
            None => Checksums::of(folder),
        }
    }

    /// The error for a changed copy. `is_undecided` says that only the registry could tell whether it was changed.
    fn mismatch(&self, wanted: &Wanted, copy: &Download, is_undecided: bool) -> Diagnostic {
        let folder = self.place.show(&copy.folder);
        if is_undecided {
            return wanted.unverifiable(&folder);
        }
        if !wanted.vendored.contains(&copy.folder) {
            return wanted.changed().hint(format!("`ken mod update` replaces {folder}"));
        }
        wanted
            .changed()
            .hint(format!("`ken mod vendor` restores {folder}"))
            .hint("to keep a change, move the package out of `vendor` and make it a `path` dependency")
    }
}
