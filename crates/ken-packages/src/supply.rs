//! Finds a trustworthy copy of each package, or downloads one into the store.

use std::path::PathBuf;
use std::sync::PoisonError;

use ken::Diagnostic;
use ken_project::LockUse;
use ken_project::packages::{
    Checksums, DefaultRegistry, Download, Index, Kind, Manifest, Packages, Record, Reference, Remote, Search,
    Supplier, Supply, Wanted, WorkDir, folder_name,
};

use crate::http::{failure, forbidden};
use crate::outage::{is_outage, stale_copy};
use crate::session::{Arrival, Session, about};
use crate::sum::fingerprint;
use crate::{Result, codes, oci, store};

/// How far a copy on this machine is trusted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    /// Use the copy as it is, unless the settings verify the store. The search verifies what is vendored.
    Blind,
    /// Use the copy if its files have the expected checksums. A changed one is skipped, and then replaced.
    Verified,
    /// Like `Verified`, but only the lock's checksums count.
    Locked,
}

impl Session {
    /// All that the module in `place.folder` needs. It is an error if any is missing.
    pub fn search(
        &self,
        manifest: Manifest,
        place: &WorkDir,
        boundary: &[PathBuf],
        lock: LockUse,
    ) -> Result<Packages> {
        let stores = self.stores();
        let search = Search {
            place,
            root: &place.folder,
            stores: &stores,
            supplier: Some(self),
            boundary,
            reach: &self.settings.reach,
            lock,
            cache: None,
        };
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

    /// The name of `remote` in a store's index. In a service it includes a hash of the URL's login, so that only the
    /// same login finds the download again.
    fn source_of(&self, remote: &Remote) -> String {
        match &remote.login {
            Some(login) if self.settings.tenant.is_some() => {
                format!("{remote} {}", fingerprint([login.0.as_str()]))
            }
            _ => remote.to_string(),
        }
    }

    /// Downloads into the store, unless the content is not what the lock says.
    fn install(&self, wanted: &Wanted) -> Result<Download> {
        let draft = self.draft()?;
        let Arrival { remote, revision, published_sum } =
            self.download(&wanted.remote, wanted.commit, draft.scratch(), &draft.content())?;
        let Checksums { sum, digest, .. } = Checksums::of(&draft.content())?;
        let mut record = Record {
            folder: Wanted { remote: remote.clone(), ..wanted.clone() }.folder_name(),
            source: self.source_of(&remote),
            sum,
            revision,
            digest: Some(digest.clone()),
            published_sum: None,
        };
        let unpacked =
            Download { folder: draft.content(), ..Download::recorded(&self.store, &record, &remote) };
        if unpacked.may_have_published_sum() {
            record.published_sum = published_sum;
        }
        let checks = [
            ("sum", wanted.sum.filter(|sum| !record.has_sum(sum)), &record.sum),
            ("commit", wanted.commit, &record.revision),
            ("digest", wanted.digest, &digest),
        ];
        for (what, locked, found) in checks {
            if let Some(locked) = locked.filter(|locked| locked != found) {
                return Err(mismatch(wanted, what).with_mismatch(locked, found).into());
            }
        }
        let record = draft.install(record, !wanted.is_pinned())?;
        Ok(Download { is_new: true, ..Download::recorded(&self.store, &record, &remote) }.held_to(wanted))
    }

    /// Whether only the server can tell which version `wanted` stands for now.
    fn must_ask(&self, wanted: &Wanted) -> bool {
        let may_have_moved = match &wanted.remote.reference {
            Reference::Commit(_) => false,
            Reference::Tag(tag) => !oci::is_version(tag),
            Reference::Newest | Reference::Branch(_) => true,
        };
        self.settings.refresh && !self.settings.offline && !wanted.is_pinned() && may_have_moved
    }

    /// The copies of `wanted`, without those that its branch or tag has left behind.
    fn current_copies(&self, wanted: &Wanted) -> Result<Vec<Download>> {
        let mut copies: Vec<_> = wanted.copies().collect();
        let is_recorded = copies.first().is_some_and(|first| first.revision.is_some());
        // A vendored copy wins in a run, but `ken mod` may pass over it.
        let may_be_recorded =
            is_recorded || self.trust != Trust::Blind && copies.iter().any(|copy| copy.revision.is_some());
        if !may_be_recorded || !self.must_ask(wanted) {
            return Ok(copies);
        }
        let Some(current) = self.revision(&wanted.remote)? else { return Ok(copies) };
        let is_current = |copy: &Download| copy.revision.as_ref() == Some(&current);
        if let Some(position @ 1..) = copies.iter().position(is_current) {
            store::mark_current(&copies[position].folder, &wanted.folder_name());
        }
        copies.retain(|copy| copy.revision.is_none() || is_current(copy));
        Ok(copies)
    }

    /// The first of `copies` that can be trusted.
    fn choose(&self, wanted: &Wanted, copies: &[Download]) -> Result<Option<Download>> {
        let is_online = !self.settings.offline;
        let mut changed = None;
        for copy in copies {
            let is_vendored = wanted.vendored.contains(&copy.folder);
            if self.trust == Trust::Blind && (is_vendored || !self.settings.verifies_store) {
                return Ok(Some(copy.clone()));
            }
            let mut copy = copy.clone();
            if self.trust == Trust::Locked && is_online {
                copy.sum = None;
                copy.digest = None;
            }
            let copy = copy.held_to(wanted);
            if copy.sum.is_none() && is_online && self.trust != Trust::Blind {
                continue;
            }
            if copy.is_intact()? {
                return Ok(Some(copy));
            }
            changed.get_or_insert(copy);
            // A run would take this copy, so a sound one behind it is of no use.
            if !is_vendored {
                break;
            }
        }
        if is_online {
            return Ok(None);
        }
        let Some(changed) = changed else { return Ok(None) };
        let folder = changed.folder.display().to_string();
        if changed.digest.is_none() && changed.may_have_published_sum() {
            return Err(wanted.unverifiable(&folder).into());
        }
        Err(wanted.changed().hint(format!("`ken mod update` replaces {folder}, when ken is online")).into())
    }

    /// What the server of `wanted` was last seen to have, if `error` says that it is down now.
    fn last_seen(&self, wanted: &Wanted, error: &Diagnostic) -> Option<Download> {
        if !is_outage(error) || !self.must_ask(wanted) {
            return None;
        }
        let warnings = self.warnings.as_ref()?;
        let mut remote = wanted.remote.clone();
        if remote.kind == Kind::Oci && remote.reference == Reference::Newest {
            remote.reference = Reference::Tag(self.newest_in_store(&remote)?);
        }
        let source = self.source_of(&remote);
        let wanted =
            Wanted { remote, source, takes_kcl_folders: false, vendored: Vec::new(), ..wanted.clone() };
        let last = wanted.copies().next()?;
        let copy = self.choose(&wanted, &[last]).ok()??;
        let mut warning = stale_copy(error);
        if !wanted.span.is_none() {
            warning = warning.at(wanted.span, "");
        }
        warnings.lock().unwrap_or_else(PoisonError::into_inner).push(warning);
        Some(copy)
    }

    /// The highest tag of a registry's repository that has been downloaded.
    fn newest_in_store(&self, remote: &Remote) -> Option<String> {
        let records = Index::records_with_prefix(&self.store, &folder_name(remote.base_name(), Some("")));
        let tag_of = |record: &Record| {
            let tag = record.source.strip_prefix(&format!("{remote}:"))?.split(' ').next()?.to_owned();
            (record.source == self.source_of(&remote.at(Reference::Tag(tag.clone())))).then_some(tag)
        };
        oci::highest(&records.iter().filter_map(tag_of).collect::<Vec<_>>())
    }

    fn find(&self, wanted: &Wanted) -> Result<Supply> {
        let remote = &wanted.remote;
        let wanted = Wanted { source: self.source_of(remote), ..wanted.clone() };
        if let Some(copy) = self.choose(&wanted, &self.current_copies(&wanted)?)? {
            if self.trust != Trust::Locked || self.settings.offline || copy.digest.is_some() {
                return Ok(Supply::Found(copy));
            }
            // The lock is to gain a digest. The sum says nothing of this copy's names, so only a download will do.
            return match self.download_once(&wanted) {
                Err(error) if [codes::CANNOT_DOWNLOAD, codes::LOGIN_REFUSED].contains(&error.code) => {
                    Ok(Supply::Found(copy))
                }
                outcome => outcome.map(Supply::Found),
            };
        }
        if self.settings.offline {
            let has_other =
                Wanted { sum: None, digest: None, commit: None, ..wanted }.copies().next().is_some();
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
        let fits = |earlier: &Download| {
            wanted.sum.is_none_or(|sum| earlier.sum.as_deref() == Some(sum))
                && wanted.digest.is_none_or(|digest| earlier.digest.as_deref() == Some(digest))
                && wanted.commit.is_none_or(|commit| earlier.revision.as_deref() == Some(commit))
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

        let supply =
            self.find(wanted).or_else(|error| self.last_seen(wanted, &error).map(Supply::Found).ok_or(error));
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

    fn take_warnings(&self) -> Vec<Diagnostic> {
        let Some(warnings) = &self.warnings else { return Vec::new() };
        std::mem::take(&mut warnings.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

fn mismatch(wanted: &Wanted, what: &str) -> Diagnostic {
    let Wanted { name, remote, .. } = wanted;
    let message = format!("{remote} does not have the {what} that kcl.mod.lock has for `{name}`");
    let hint = if remote.reference.moves() {
        "it has moved on: `ken mod update` takes what it is now".to_owned()
    } else {
        format!(
            "it was changed after it was locked; if you trust the change, delete `{name}` from the lock and run \
             `ken mod update`"
        )
    };
    Diagnostic::error(codes::CHECKSUM_MISMATCH, message).at(wanted.pinned_at, "").hint(hint)
}
