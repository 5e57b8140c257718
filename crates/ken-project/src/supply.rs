//! Remote packages: their copies on this machine, and the trait that downloads one when there is none.

use std::fmt;
use std::path::{Path, PathBuf};

use ken_source::{Diagnostic, Span};

use crate::Result;
use crate::checksum::Checksums;
use crate::codes::CHECKSUM_MISMATCH;
use crate::manifest::Manifest;
use crate::paths::{WorkDir, has_manifest};
use crate::remote::{DefaultRegistry, Kind, Reference, Remote};
use crate::store::{Index, Record, folder_name};

/// Gives the packages that a project names. `ken-packages` has the one that downloads.
pub trait Supplier: fmt::Debug + Send + Sync {
    /// The registry of dependencies that name none.
    fn default_registry(&self) -> DefaultRegistry;
    /// Finds or downloads a copy of `wanted`.
    fn supply(&self, wanted: &Wanted) -> Result<Supply>;

    /// Gives the warnings that have come up since this was last asked.
    fn take_warnings(&self) -> Vec<Diagnostic> {
        Vec::new()
    }
}

/// The answer of a [`Supplier`].
pub enum Supply {
    Found(Download),
    /// There is no copy and no download was tried, for this reason.
    Absent(String),
    /// The download failed. That matters only to a program that imports the package.
    Failed(Diagnostic),
}

/// A remote package that a search needs, with what the lock says of it.
#[derive(Clone, Debug)]
pub struct Wanted<'a> {
    /// What kcl.mod calls it.
    pub name: &'a str,
    pub remote: Remote,
    /// The source as a store's [`Index`] has it.
    pub source: String,
    /// What the lock says of its content.
    pub sum: Option<&'a str>,
    pub digest: Option<&'a str>,
    pub commit: Option<&'a str>,
    /// Where it is asked for, and where it is pinned.
    pub span: Span,
    pub pinned_at: Span,
    /// Whether the requiring package may name a repository on this machine's disk.
    pub may_use_disk: bool,
    /// Whether a folder that KCL's tools left is acceptable. Only its name is known, which any registry's package may
    /// have.
    pub takes_kcl_folders: bool,
    /// Where a vendored copy would be.
    pub vendored: Vec<PathBuf>,
    pub stores: &'a [PathBuf],
}

/// A copy of a whole artifact or repository.
#[derive(Clone, Debug)]
pub struct Download {
    pub folder: PathBuf,
    /// The source, with the newest version of a registry resolved to its tag.
    pub remote: Remote,
    /// The checksums and the revision are known only for ken's own downloads.
    pub sum: Option<String>,
    pub digest: Option<String>,
    pub revision: Option<String>,
    /// Whether it was downloaded just now.
    pub is_new: bool,
}

impl Download {
    /// The copy in `store` that `record` describes.
    pub fn recorded(store: &Path, record: &Record, remote: &Remote) -> Download {
        Download {
            folder: store.join(&record.folder),
            remote: remote.clone(),
            sum: Some(record.sum.clone()),
            digest: record.digest.clone(),
            revision: Some(record.revision.clone()),
            is_new: false,
        }
    }

    /// This copy with the checksums that the lock has, and with its own where the lock has none.
    pub fn held_to(self, wanted: &Wanted) -> Download {
        let sum = wanted.sum.map(str::to_owned).or(self.sum);
        let digest = wanted.digest.map(str::to_owned).or(self.digest);
        Download { sum, digest, ..self }
    }

    /// Whether the files in `folder` have `sum` and `digest`, as far as those are known.
    pub fn is_intact(&self) -> Result<bool> {
        self.is_intact_by(Checksums::of)
    }

    /// As [`Download::is_intact`], with another way to get the checksums of a folder.
    pub(crate) fn is_intact_by(&self, checksums: impl Fn(&Path) -> Result<Checksums>) -> Result<bool> {
        if self.sum.is_none() && self.digest.is_none() {
            return Ok(true);
        }
        let found = checksums(&self.folder)?;
        let has_sum = self.sum.as_ref().is_none_or(|sum| *sum == found.sum);
        Ok(match &self.digest {
            Some(digest) => *digest == found.digest && (has_sum || self.may_have_published_sum()),
            // No download from a registry has such a file, so it was added.
            None => has_sum && (self.remote.kind == Kind::Git || found.unsummed_code.is_none()),
        })
    }

    /// Whether a lock may rightly have another sum than its files have. `kcl mod push` publishes the sum of the
    /// whole folder, with the files that `include` and `exclude` leave out, and `kcl` copies that into locks.
    pub fn may_have_published_sum(&self) -> bool {
        let place = WorkDir { folder: self.folder.clone(), sources: Default::default() };
        let has_patterns = |manifest: Manifest| !manifest.include.is_empty() || !manifest.exclude.is_empty();
        // The patterns can leave out kcl.mod itself.
        self.remote.kind == Kind::Oci
            && (!has_manifest(&self.folder) || Manifest::read(&self.folder, &place).is_ok_and(has_patterns))
    }
}

impl<'a> Wanted<'a> {
    /// A package with nothing pinned and nothing vendored.
    pub fn new(name: &'a str, remote: Remote, stores: &'a [PathBuf]) -> Wanted<'a> {
        Wanted {
            name,
            source: remote.to_string(),
            remote,
            sum: None,
            digest: None,
            commit: None,
            span: Span::NONE,
            pinned_at: Span::NONE,
            may_use_disk: true,
            takes_kcl_folders: true,
            vendored: Vec::new(),
            stores,
        }
    }

    /// Whether the lock says what its content is.
    pub fn is_pinned(&self) -> bool {
        self.sum.is_some() || self.digest.is_some() || self.commit.is_some()
    }

    /// The error for a copy that does not have its checksums.
    pub fn changed(&self) -> Diagnostic {
        let message = format!("the files of `{}` have changed", self.name);
        Diagnostic::error(CHECKSUM_MISMATCH, message).at(self.pinned_at, "")
    }

    /// The error for a copy in `folder` that lacks the lock's sum, where that may be a published one.
    pub fn unverifiable(&self, folder: &str) -> Diagnostic {
        let message = format!("the files of `{}` in {folder} do not have the lock's sum", self.name);
        Diagnostic::error(CHECKSUM_MISMATCH, message)
            .at(self.pinned_at, "")
            .hint("if the package has `include` or `exclude`, only its registry can tell whether they are genuine")
            .hint("`ken mod update` asks it, and adds a digest to the lock that needs no registry")
    }

    /// KCL's name for its folder in a store.
    pub fn folder_name(&self) -> String {
        folder_name(self.remote.base_name(), self.remote.reference.name())
    }

    /// The copies on this machine, best first: vendored ones, ken's downloads from this source that agree with the
    /// lock, and downloads of KCL's tools. No content is read.
    pub fn copies(&self) -> impl Iterator<Item = Download> {
        let unrecorded = |folder: PathBuf| Download {
            folder,
            remote: self.remote.clone(),
            sum: None,
            digest: None,
            revision: None,
            is_new: false,
        };
        let in_store = move |store: &PathBuf| {
            let index = Index::read(store, &self.folder_name());
            let own = index.records.iter().filter(|record| self.accepts(record));
            let mut copies: Vec<_> =
                own.map(|record| Download::recorded(store, record, &self.remote)).collect();
            let kcl_folder = if self.takes_kcl_folders { self.kcl_folder(store, &index) } else { None };
            copies.extend(kcl_folder.map(unrecorded));
            copies
        };
        let vendored = self.vendored.iter().cloned().map(unrecorded);
        vendored.chain(self.stores.iter().flat_map(in_store)).filter(|copy| copy.folder.is_dir())
    }

    fn accepts(&self, record: &Record) -> bool {
        record.source == self.source
            && self.sum.is_none_or(|sum| record.has_sum(sum))
            && self.digest.zip(record.digest.as_deref()).is_none_or(|(locked, recorded)| locked == recorded)
            && self.commit.is_none_or(|commit| commit == record.revision)
    }

    fn kcl_folder(&self, store: &Path, index: &Index) -> Option<PathBuf> {
        let name = self.folder_name();
        // A slash in the name of a branch or a tag makes folders within folders.
        let nested = match &self.remote.reference {
            Reference::Tag(reference) | Reference::Branch(reference) => reference.split_once('/'),
            _ => None,
        };
        let Some((first, rest)) = nested else { return (!index.lists(&name)).then(|| store.join(name)) };
        let top = folder_name(self.remote.base_name(), Some(first));
        let is_plain = rest.split('/').all(|part| !part.is_empty() && !part.starts_with('.'));
        (is_plain && !Index::read(store, &top).lists(&top)).then(|| store.join(top).join(rest))
    }
}
