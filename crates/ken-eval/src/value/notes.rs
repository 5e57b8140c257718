//! What a few lists and dicts know beyond their members. The rest pay one empty pointer for it.

use std::cell::Cell;
use std::fmt;
use std::rc::Rc;

use super::MissingKey;
use crate::ir::Type;

/// Facts about a collection that are no part of its value.
#[derive(Default)]
pub(crate) struct Notes(Cell<Option<Box<Facts>>>);

#[derive(Default)]
struct Facts {
    /// A type, and how many of the first members are known to fit it. It keeps passing a growing collection to a
    /// typed parameter linear.
    checked: Option<(Type, usize)>,
    /// A missing key that was spread or merged into the collection, and so added nothing.
    missing: Option<Rc<MissingKey>>,
}

/// Checking fewer members again is quicker than remembering them.
const FEWEST_CHECKED: usize = 32;

impl Notes {
    #[inline]
    fn read<T>(&self, read: impl FnOnce(&Facts) -> Option<T>) -> Option<T> {
        let facts = self.0.take()?;
        let result = read(&facts);
        self.0.set(Some(facts));
        result
    }

    fn write(&self, write: impl FnOnce(&mut Facts)) {
        let mut facts = self.0.take().unwrap_or_default();
        write(&mut facts);
        self.0.set(Some(facts));
    }

    /// How many of the first members are known to fit `ty`.
    #[inline]
    pub fn checked(&self, ty: &Type) -> usize {
        let count = self.read(|facts| {
            let (known, count) = facts.checked.as_ref()?;
            known.is_surely(ty).then_some(*count)
        });
        count.unwrap_or(0)
    }

    /// Records that the first `count` members fit `ty`.
    #[inline]
    pub fn set_checked(&self, ty: &Type, count: usize) {
        if count >= FEWEST_CHECKED {
            self.write(|facts| facts.checked = Some((ty.clone(), count)));
        }
    }

    /// Records that the member at `position`, and all after it, may change.
    #[inline]
    pub fn uncheck_from(&mut self, position: usize) {
        if let Some(facts) = self.0.get_mut()
            && let Some((_, count)) = &mut facts.checked
        {
            *count = position.min(*count);
        }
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
        copy.add_missing(self.missing());
        copy
    }
}

impl fmt::Debug for Notes {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Notes")
    }
}
