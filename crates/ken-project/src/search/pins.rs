//! The lock's part in a search: when it decides, when it is stale, and when it is written.

use std::rc::Rc;

use ken_source::{Diagnostic, Severity};

use super::{Dependent, Search, Walk};
use crate::dependencies::Package;
use crate::lock::{Lock, LockUse, Pin};
use crate::manifest::{Origin, Requirement};
use crate::remote::Remote;
use crate::{Result, replace_file};

impl Walk<'_> {
    pub(super) fn old_lock(&mut self) -> Result<Rc<Lock>> {
        let lock = match (&self.lock, self.search.lock) {
            (Some(lock), _) => Rc::clone(lock),
            (None, LockUse::Ignore) => Rc::default(),
            (None, _) => Rc::new(Lock::read(self.search.root, self.search.place)?),
        };
        Ok(Rc::clone(self.lock.insert(lock)))
    }

    /// Whether the lock decides which version `requirement` gets.
    pub(super) fn is_binding(
        &self,
        pin: &Pin,
        requirement: &Requirement,
        remote: &Remote,
        dependent: &Dependent,
    ) -> bool {
        let fits = pin.fits(&requirement.origin);
        let has_address = matches!(requirement.origin, Origin::Remote(_));
        let is_chosen_by_another = || {
            let mut rivals = self.waiting.iter().filter(|(rival, _)| rival.name == requirement.name);
            rivals.any(|(rival, by)| by.depth == dependent.depth && pin.fits(&rival.origin))
        };
        match self.search.lock {
            LockUse::Renew if remote.reference.moves() => false,
            // A pin without an address or a sum is that of a path dependency.
            LockUse::Require if has_address && !pin.is_remote() && pin.get("sum").is_none() => false,
            _ if fits => true,
            _ if pin.reference_in(&requirement.origin).is_none() => false,
            LockUse::Renew => is_chosen_by_another(),
            _ => dependent.is_pinned || is_chosen_by_another(),
        }
    }

    /// Checks or updates the lock after the search. `is_whole` says that no package was given in place of kcl.mod's.
    pub(super) fn settle_lock(&mut self, is_whole: bool) -> Result<()> {
        let Search { root, place, lock: lock_use, .. } = *self.search;
        let is_whole = is_whole && self.packages.missing.is_empty();
        let is_new = |package: &Package| {
            package.download.as_ref().is_some_and(|download| download.is_new)
                && self.packages.lock.pins.contains_key(&package.key)
        };
        if lock_use == LockUse::Require && is_whole {
            let old = self.old_lock()?;
            if let Some((name, pin)) = old.pins.iter().find(|(name, _)| !self.packages.knows(name)) {
                return Err(Lock::stale(&format!("nothing needs `{name}`"), pin.span).into());
            }
        } else if lock_use == LockUse::Extend && self.packages.found.iter().any(is_new) {
            let old = self.old_lock()?;
            let mut lock = if is_whole { Lock::default() } else { Lock::clone(&old) };
            lock.pins.extend(self.packages.lock.pins.clone());
            if lock != *old {
                match replace_file(&root.join(Lock::FILE), lock.to_string().as_bytes()) {
                    // A receipt lists the files that were read, and the next run will read this one.
                    Ok(()) => drop(Lock::read(root, place)?),
                    Err(mut error) => {
                        error.severity = Severity::Warning;
                        self.packages.warnings.push(*error);
                    }
                }
            }
        }
        Ok(())
    }
}

pub(super) fn unpinned(requirement: &Requirement, old: Option<&Pin>) -> Diagnostic {
    let Requirement { name, span, .. } = requirement;
    match old {
        Some(old) => Lock::stale(&format!("it pins another `{name}`"), *span).at(old.span, "pinned here"),
        None => Lock::stale(&format!("it lacks `{name}`"), *span),
    }
}
