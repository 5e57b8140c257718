//! What a few lists and dicts know beyond their members. The rest pay one empty pointer for it.

use std::cell::Cell;
use std::fmt;
use std::rc::Rc;

use super::list::Lookup;
use super::{MissingKey, Origin};
use crate::ir::Type;

/// Facts about a collection that are no part of its value.
#[derive(Default)]
pub(crate) struct Notes(Cell<Option<Box<Facts>>>);

#[derive(Default)]
struct Facts {
    /// They keep passing a growing collection to a typed parameter linear. The latest is last.
    checked: Vec<Checked>,
    /// What keeps `item in list` quick.
    lookup: Lookup,
    /// A missing key that was spread or merged into the collection, and so added nothing.
    missing: Option<Rc<MissingKey>>,
    /// In a traced run, the origins of a list's first items.
    item_origins: Vec<Origin>,
}

/// Checking fewer members again is quicker than remembering them.
const FEWEST_CHECKED: usize = 32;
const MOST_TYPES: usize = 4;
const MOST_CHANGED: usize = 32;

/// The first `count` members fit the type, but for those that changed since.
struct Checked {
    ty: Type,
    count: usize,
    changed: Vec<usize>,
}

impl Notes {
    #[inline]
    fn read<T>(&self, read: impl FnOnce(&Facts) -> Option<T>) -> Option<T> {
        let facts = self.0.take()?;
        let result = read(&facts);
        self.0.set(Some(facts));
        result
    }

    fn write<T>(&self, write: impl FnOnce(&mut Facts) -> T) -> T {
        let mut facts = self.0.take().unwrap_or_default();
        let result = write(&mut facts);
        self.0.set(Some(facts));
        result
    }

    /// Of `length` members, the positions of those that are not known to fit `ty`, in order.
    #[inline]
    pub fn unchecked(&self, ty: &Type, length: usize) -> impl Iterator<Item = usize> + use<> {
        let known = self.read(|facts| {
            let checked = facts.checked.iter().rfind(|checked| checked.ty.is_surely(ty))?;
            Some((checked.changed.clone(), checked.count))
        });
        let (changed, count) = known.unwrap_or_default();
        changed.into_iter().chain(count..length)
    }

    /// Records that the first `count` members fit `ty`.
    #[inline]
    pub fn set_checked(&self, ty: &Type, count: usize) {
        if count < FEWEST_CHECKED {
            return;
        }
        self.write(|facts| {
            facts.checked.retain(|checked| !checked.ty.is_surely(ty));
            if facts.checked.len() == MOST_TYPES {
                facts.checked.remove(0);
            }
            facts.checked.push(Checked { ty: ty.clone(), count, changed: Vec::new() });
        });
    }

    /// Records that the member at `position` may change.
    #[inline]
    pub fn change_one(&mut self, position: usize) {
        let Some(facts) = self.0.get_mut() else { return };
        facts.lookup = Lookup::default();
        facts.checked.retain(|checked| checked.changed.len() < MOST_CHANGED);
        for checked in facts.checked.iter_mut().filter(|checked| position < checked.count) {
            if let Err(place) = checked.changed.binary_search(&position) {
                checked.changed.insert(place, position);
            }
        }
    }

    /// Records that any member may change, or go.
    #[inline]
    pub fn change_all(&mut self) {
        if let Some(facts) = self.0.get_mut() {
            facts.checked.clear();
            facts.lookup = Lookup::default();
        }
    }

    /// Records that any item may change its position.
    #[inline]
    pub fn move_all(&mut self) {
        self.change_all();
        if let Some(facts) = self.0.get_mut() {
            facts.item_origins.clear();
        }
    }

    /// The origin of a list's item. Only a traced run has them.
    pub fn item_origin(&self, position: usize) -> Option<Origin> {
        self.read(|facts| facts.item_origins.get(position).copied())
    }

    pub fn set_item_origin(&mut self, position: usize, origin: Origin) {
        self.write(|facts| {
            facts.item_origins.resize(facts.item_origins.len().max(position + 1), Origin::NONE);
            facts.item_origins[position] = origin;
        });
    }

    /// Takes over what is known of a collection whose members are added to this one's, from `position` on.
    #[inline]
    pub fn append(&mut self, position: usize, other: &Notes) {
        other.read(|facts| {
            self.append_facts(position, facts);
            Some(())
        });
    }

    #[inline(never)]
    fn append_facts(&mut self, position: usize, other: &Facts) {
        self.add_missing(other.missing.clone());
        if !other.item_origins.is_empty() {
            self.write(|facts| {
                facts.item_origins.resize(position, Origin::NONE);
                facts.item_origins.extend_from_slice(&other.item_origins);
            });
        }
    }

    /// Runs `search` with what earlier searches of the list have learnt.
    pub(super) fn with_lookup<T>(&self, search: impl FnOnce(&mut Lookup) -> T) -> T {
        let mut lookup = self.write(|facts| std::mem::take(&mut facts.lookup));
        let result = search(&mut lookup);
        self.write(|facts| facts.lookup = lookup);
        result
    }

    /// The missing key that was spread or merged into the collection.
    #[inline]
    pub fn missing(&self) -> Option<Rc<MissingKey>> {
        self.read(|facts| facts.missing.clone())
    }

    /// Records a missing key, if there is one. Of several, the one that is most likely a mistake is kept.
    #[inline]
    pub fn add_missing(&mut self, missing: Option<Rc<MissingKey>>) {
        let Some(missing) = missing else { return };
        if self.missing().is_none_or(|known| missing.is_more_suspect_than(&known)) {
            self.write(|facts| facts.missing = Some(missing));
        }
    }
}

impl Clone for Notes {
    /// A copy is made to be changed, so it starts unchecked.
    #[inline]
    fn clone(&self) -> Notes {
        let mut copy = Notes::default();
        copy.append(0, self);
        copy
    }
}

impl fmt::Debug for Notes {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Notes")
    }
}
