//! The folders of `vendor` that may hold a package. Nothing in them records their source, so a name that could belong
//! to another package or version is skipped.

use std::path::PathBuf;

use super::Walk;
use crate::dependencies::import_name;
use crate::manifest::Requirement;
use crate::remote::{Reference, Remote};
use crate::store::folder_name;

impl Walk<'_> {
    /// The candidate folders: first ken's name, then those of KCL's tools. `is_repinned` says that kcl.mod now asks for
    /// something other than the lock has.
    pub(super) fn vendored(
        &self,
        requirement: &Requirement,
        remote: &Remote,
        is_repinned: bool,
    ) -> Vec<PathBuf> {
        let reference = remote.reference.name();
        let key = requirement.name.as_str();
        let name = requirement.package.as_deref().unwrap_or(key);
        // People change a `tag` and leave the `version` beside it.
        let is_current = |version: &&str| !is_repinned && !is_other_version(&remote.reference, version);
        let version = requirement.version.as_deref().filter(is_current).or(reference);
        let boundary = self.search.boundary_at(self.search.root);
        let mut folders = Vec::new();
        for (name, version) in
            [(key, reference), (name, version), (name, reference), (remote.base_name(), reference)]
        {
            let folder = self.search.root.join("vendor").join(folder_name(name, version));
            let is_free = import_name(name) == import_name(key) || !self.is_dependency(name);
            if is_free && !folders.contains(&folder) && boundary.holds(&folder) {
                folders.push(folder);
            }
        }
        folders
    }

    fn is_dependency(&self, name: &str) -> bool {
        self.packages.knows(name)
            || self.waiting.iter().any(|(other, _)| other.name == name)
            || self.lock.as_ref().is_some_and(|lock| lock.pins.contains_key(name))
    }
}

fn is_other_version(reference: &Reference, version: &str) -> bool {
    let Reference::Tag(tag) = reference else { return false };
    let [tag, version] = [tag, version].map(|text| text.trim_start_matches('v'));
    tag.starts_with(|first: char| first.is_ascii_digit()) && tag != version
}
