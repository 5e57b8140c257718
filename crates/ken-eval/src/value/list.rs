use std::ops::{Deref, DerefMut};

use ken_source::gauge;

use super::{Notes, Value, release};

/// A list whose size the memory gauge follows.
#[derive(Debug)]
pub struct List {
    items: Vec<Value>,
    pub(crate) notes: Notes,
}

const OVERHEAD: usize = 48;

impl List {
    #[inline]
    pub fn new(items: Vec<Value>) -> List {
        gauge::add(OVERHEAD + size_of_val(items.as_slice()));
        List { items, notes: Notes::default() }
    }

    #[inline]
    pub fn push(&mut self, item: Value) {
        gauge::add(size_of::<Value>());
        self.items.push(item);
    }

    #[inline]
    pub fn extend(&mut self, more: &List) {
        gauge::add(size_of_val(more.items.as_slice()));
        self.items.extend_from_slice(more);
        self.notes.add_missing(more.notes.missing());
    }

    /// Changes the list in a way that may change its length.
    #[inline]
    pub fn edit<T>(&mut self, change: impl FnOnce(&mut Vec<Value>) -> T) -> T {
        gauge::remove(size_of_val(self.items.as_slice()));
        self.notes.uncheck_from(0);
        let result = change(&mut self.items);
        gauge::add(size_of_val(self.items.as_slice()));
        result
    }
}

impl Clone for List {
    fn clone(&self) -> List {
        let mut copy = List::new(self.items.clone());
        copy.notes = self.notes.clone();
        copy
    }
}

impl Drop for List {
    #[inline]
    fn drop(&mut self) {
        gauge::remove(OVERHEAD + size_of_val(self.items.as_slice()));
        release::release(self.items.iter_mut());
    }
}

impl Deref for List {
    type Target = [Value];

    #[inline]
    fn deref(&self) -> &[Value] {
        &self.items
    }
}

impl DerefMut for List {
    #[inline]
    fn deref_mut(&mut self) -> &mut [Value] {
        self.notes.uncheck_from(0);
        &mut self.items
    }
}
