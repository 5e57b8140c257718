use std::ops::{Deref, DerefMut};

use ken_source::gauge;

use super::{Value, Vouched, release};

/// A list whose size the memory gauge follows.
#[derive(Debug)]
pub struct List {
    items: Vec<Value>,
    pub(crate) vouched: Vouched,
}

const OVERHEAD: usize = 48;

impl List {
    #[inline]
    pub fn new(items: Vec<Value>) -> List {
        gauge::add(OVERHEAD + size_of_val(items.as_slice()));
        List { items, vouched: Vouched::default() }
    }

    #[inline]
    pub fn push(&mut self, item: Value) {
        gauge::add(size_of::<Value>());
        self.items.push(item);
    }

    #[inline]
    pub fn extend(&mut self, more: &[Value]) {
        gauge::add(size_of_val(more));
        self.items.extend_from_slice(more);
    }

    /// Changes the list in a way that may change its length.
    #[inline]
    pub fn edit<T>(&mut self, change: impl FnOnce(&mut Vec<Value>) -> T) -> T {
        gauge::remove(size_of_val(self.items.as_slice()));
        self.vouched.forget_from(0);
        let result = change(&mut self.items);
        gauge::add(size_of_val(self.items.as_slice()));
        result
    }
}

impl Clone for List {
    fn clone(&self) -> List {
        List::new(self.items.clone())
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
        self.vouched.forget_from(0);
        &mut self.items
    }
}
