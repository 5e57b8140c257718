//! Finds a copy of each package that deserves to be believed, or downloads one into the store.

use std::path::PathBuf;
use std::sync::PoisonError;

use ken::Diagnostic;
use ken_project::packages::{
    DefaultRegistry, Download, Kind, Record, Reference, Remote, Supplier, Supply, Wanted,
};

use crate::http::{failure, forbidden};
use crate::session::{Session, about};
use crate::store::{self};
use crate::sum::{fingerprint, sum};
use crate::{Result, codes, oci};
use ken_project::LockUse;
use ken_project::packages::{Manifest, Packages, Search, Workplace};

/// How far a copy on this machine is believed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    /// As it is. What is in the store was verified when it was put there.
    Blind,
    /// If its files have the sum that they should.
    Verified,
    /// Likewise, and only if the lock has that sum.
    Locked,
}

impl Session {
    /// All that the module in `place.folder` needs. It is an error if any is missing.
    pub fn search(
        &self,
        manifest: Manifest,
        place: &Workplace,
        boundary: &[PathBuf],
        lock: LockUse,
    ) -> Result<Packages> {
        let stores = self.stores();
        let search =
            Search { place, root: &place.folder, stores: &stores, supplier: Some(self), boundary, lock };
        let packages = search.resolve(Vec::new(), manifest.dependencies, &[])?;
        let Some((name, hints)) = packages.missing.first() else { return Ok(packages) };
        let error =
            Diagnostic::error(codes::MISSING_DEPENDENCY, format!("the dependency `{name}` is missing"));
        Err(hints.iter().fold(error, Diagnostic::hint).into())
    }

    /// A copy of `remote`, which no module needs yet.
    pub fn obtain(&self, remote: &Remote) -> Result<Download> {
        let stores = self.stores();
        let wanted = Wanted::new(remote.base_name(), remote.clone(), &stores);
        match self.supply(&Wanted { takes_kcl_folders: self.settings.offline, ..wanted })? {
            Supply::Found(download) => Ok(download),
            _ => Err(failure(format!("{remote} is not in the store, and ken is offline"))),
        }
    }

    /// What a store's index calls `remote`. In a service, a password in a URL opens only what it downloaded.
    fn source_of(&self, remote: &Remote) -> String {
        let login = remote.login.as_ref().filter(|_| self.settings.tenant.is_some());
        login.map_or_else(
            || remote.to_string(),
            |login| format!("{remote} {}", fingerprint([login.0.as_str()])),
        )
    }

    /// Downloads into the store, unless the content is not what the lock says.
    fn install(&self, wanted: &Wanted) -> Result<Download> {
        let draft = self.draft()?;
        let (remote, revision) =
            self.download(&wanted.remote, wanted.commit, draft.scratch(), &draft.content())?;
        let sum = sum(&draft.content())?;
        for (what, locked, found) in [("sum", wanted.sum, &sum), ("commit", wanted.commit, &revision)] {
            if let Some(locked) = locked.filter(|locked| locked != found) {
                return Err(mismatch(wanted, what).with_mismatch(locked, found).into());
            }
        }
        let folder = Wanted { remote: remote.clone(), ..wanted.clone() }.folder_name();
        let record = draft.install(Record { folder, source: self.source_of(&remote), sum, revision })?;
        Ok(Download { is_new: true, ..Download::recorded(&self.store, &record, &remote) })
    }

    /// The first copy that deserves to be believed.
    fn copy(&self, wanted: &Wanted) -> Result<Option<Download>> {
        let (is_online, is_pinned) =
            (!self.settings.offline, wanted.sum.is_some() || wanted.commit.is_some());
        let may_have_moved = match &wanted.remote.reference {
            Reference::Commit(_) => false,
            Reference::Tag(tag) => !oci::is_version(tag),
            Reference::Newest | Reference::Branch(_) => true,
        };
        let is_asked = self.settings.refresh && is_online && !is_pinned && may_have_moved;
        let mut current = None;
        for mut copy in wanted.copies() {
            if is_asked && copy.revision.is_some() {
                if current.is_none() {
                    current = Some(self.revision(&wanted.remote)?);
                }
                if current.iter().flatten().any(|current| Some(current) != copy.revision.as_ref()) {
                    continue;
                }
            }
            if self.trust == Trust::Blind {
                return Ok(Some(copy));
            }
            let recorded = copy.sum.as_deref().filter(|_| self.trust == Trust::Verified || !is_online);
            match wanted.sum.or(recorded) {
                Some(expected) if sum(&copy.folder)? == expected => {
                    copy.sum = Some(expected.to_owned());
                    return Ok(Some(copy));
                }
                None if !is_online => return Ok(Some(copy)),
                // A run would take this copy, so a sound one behind it is of no use.
                Some(_) if !wanted.vendored.contains(&copy.folder) => break,
                _ => {}
            }
        }
        match wanted.copies().next() {
            Some(changed) if !is_online => {
                let message = format!("the files of `{}` have changed", wanted.name);
                let error = Diagnostic::error(codes::CHECKSUM_MISMATCH, message).at(wanted.pinned_at, "");
                let hint =
                    format!("`ken mod update` replaces {}, when ken is online", changed.folder.display());
                Err(error.hint(hint).into())
            }
            _ => Ok(None),
        }
    }

    fn find(&self, wanted: &Wanted) -> Result<Supply> {
        let (remote, source) = (&wanted.remote, self.source_of(&wanted.remote));
        let wanted = Wanted { source, ..wanted.clone() };
        if let Some(copy) = self.copy(&wanted)? {
            return Ok(Supply::Found(copy));
        }
        if self.settings.offline {
            let has_other = Wanted { sum: None, commit: None, ..wanted }.copies().next().is_some();
            let why = if has_other { "the store's copy does not agree with the lock, and " } else { "" };
            return Ok(Supply::Absent(format!("{why}ken is offline")));
        }
        if remote.kind == Kind::Git || remote.reference != Reference::Newest {
            return self.download_once(&wanted).map(Supply::Found);
        }
        let newest = oci::connect(self, remote).and_then(|mut registry| registry.newest());
        let remote = remote.at(Reference::Tag(newest.map_err(|error| about(&remote.to_string(), error))?));
        // The choice is new even if the copy is not, and a lock should keep it.
        Ok(match self.find(&Wanted { remote, ..wanted })? {
            Supply::Found(download) => Supply::Found(Download { is_new: true, ..download }),
            other => other,
        })
    }

    /// Downloads `wanted`, unless this session has.
    fn download_once(&self, wanted: &Wanted) -> Result<Download> {
        let mut downloads = self.downloads.lock().unwrap_or_else(PoisonError::into_inner);
        let key = self.source_of(&wanted.remote);
        let fits = |it: &Download| {
            wanted.sum.is_none_or(|sum| it.sum.as_deref() == Some(sum))
                && wanted.commit.is_none_or(|commit| it.revision.as_deref() == Some(commit))
        };
        let earlier = downloads.get(&key).filter(|earlier| earlier.as_ref().map_or(true, fits)).cloned();
        let outcome = earlier.unwrap_or_else(|| self.install(wanted));
        match &outcome {
            Ok(download) => drop(downloads.insert(self.source_of(&download.remote), outcome.clone())),
            Err(error) if error.labels.is_empty() => drop(downloads.insert(key, outcome.clone())),
            Err(_) => {}
        }
        outcome
    }
}

impl Supplier for Session {
    fn default_registry(&self) -> DefaultRegistry {
        self.settings.default_registry.clone()
    }

    fn supply(&self, wanted: &Wanted) -> Result<Supply> {
        if wanted.remote.is_on_disk() && !wanted.may_use_disk {
            let why =
                format!("`{}` is a repository on this machine, which a download may not use", wanted.name);
            return Err(forbidden(why).at(wanted.span, "").into());
        }

        let supply = self.find(wanted);
        if let Ok(Supply::Found(copy)) = &supply
            && self.settings.tenant.is_some()
            && copy.folder.starts_with(&self.store)
        {
            store::touch(&copy.folder);
        }
        supply.or_else(|error| {
            let error = if error.labels.is_empty() { error.at(wanted.span, "") } else { *error };
            let is_attack = [codes::CHECKSUM_MISMATCH, codes::BAD_ARCHIVE].contains(&error.code);
            if self.is_lenient && !is_attack { Ok(Supply::Failed(error)) } else { Err(error.into()) }
        })
    }
}

fn mismatch(wanted: &Wanted, what: &str) -> Diagnostic {
    let Wanted { name, remote, .. } = wanted;
    let message = format!("{remote} does not have the {what} that kcl.mod.lock has for `{name}`");
    let hint = match remote.reference.moves() {
        true => "it has moved on: `ken mod update` takes what it is now".to_owned(),
        false => format!(
            "it was changed after it was locked; if you trust the change, delete `{name}` from the lock and run \
             `ken mod update`"
        ),
    };
    Diagnostic::error(codes::CHECKSUM_MISMATCH, message).at(wanted.pinned_at, "").hint(hint)
}
