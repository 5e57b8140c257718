use std::ops::{Deref, DerefMut};

use ken_source::gauge;

use super::{Value, release};

/// A list whose size the memory gauge follows.
#[derive(Debug)]
pub struct List(Vec<Value>);

const OVERHEAD: usize = 48;

impl List {
    #[inline]
    pub fn new(items: Vec<Value>) -> List {
        gauge::add(OVERHEAD + size_of_val(items.as_slice()));
        List(items)
    }

    #[inline]
    pub fn push(&mut self, item: Value) {
        gauge::add(size_of::<Value>());
        self.0.push(item);
    }

    /// Changes the list in a way that may change its length.
    #[inline]
    pub fn edit<T>(&mut self, change: impl FnOnce(&mut Vec<Value>) -> T) -> T {
        gauge::remove(size_of_val(self.0.as_slice()));
        let result = change(&mut self.0);
        gauge::add(size_of_val(self.0.as_slice()));
        result
    }
}

impl Clone for List {
    fn clone(&self) -> List {
        List::new(self.0.clone())
    }
}

impl Drop for List {
    #[inline]
    fn drop(&mut self) {
        gauge::remove(OVERHEAD + size_of_val(self.0.as_slice()));
        release::release(self.0.iter_mut());
    }
}

impl Deref for List {
    type Target = [Value];

    #[inline]
    fn deref(&self) -> &[Value] {
        &self.0
    }
}

impl DerefMut for List {
    #[inline]
    fn deref_mut(&mut self) -> &mut [Value] {
        &mut self.0
    }
}
