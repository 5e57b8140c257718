//! Lists, which count their items against the memory budget.

use std::ops::{Deref, DerefMut};

use hashbrown::HashTable;
use ken_source::gauge;

use super::{Notes, Value, equal, release};
use crate::{Meter, Result};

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
        self.notes.append(self.items.len(), &more.notes);
        self.items.extend_from_slice(more);
    }

    /// The item at `position`, to change it.
    #[inline]
    pub fn item_mut(&mut self, position: usize) -> &mut Value {
        self.notes.change_one(position);
        &mut self.items[position]
    }

    /// What `item in list` gives. A long list that is searched again and again gets an index.
    pub fn contains(&self, item: &Value, meter: &mut Meter) -> Result<bool> {
        if self.len() >= SHORTEST_INDEXED
            && let Some(found) = self.notes.with_lookup(|lookup| lookup.find(self, item, meter))?
        {
            return Ok(found);
        }
        any_equals(self.iter(), item, meter)
    }

    /// Changes the list in a way that may change its length.
    #[inline]
    pub fn edit<T>(&mut self, change: impl FnOnce(&mut Vec<Value>) -> T) -> T {
        gauge::remove(size_of_val(self.items.as_slice()));
        self.notes.move_all();
        let result = change(&mut self.items);
        gauge::add(size_of_val(self.items.as_slice()));
        result
    }
}

const SHORTEST_INDEXED: usize = 32;
const SCANS_BEFORE_INDEXING: usize = 8;

fn any_equals<'v>(items: impl Iterator<Item = &'v Value>, item: &Value, meter: &mut Meter) -> Result<bool> {
    for candidate in items {
        if equal(item, candidate, meter)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The hashes of a list's first items. It stays right while items are appended.
#[derive(Default)]
pub(super) struct Lookup {
    scans: usize,
    /// How many items it has seen.
    indexed: usize,
    /// The hash and position of each, without those that repeat an earlier one.
    table: HashTable<(u64, usize)>,
    has_inexact_hash: bool,
}

impl Lookup {
    /// Whether `items` holds `item`, or `None` if they must be scanned to tell.
    fn find(&mut self, items: &[Value], item: &Value, meter: &mut Meter) -> Result<Option<bool>> {
        self.scans += 1;
        if self.scans <= SCANS_BEFORE_INDEXING {
            return Ok(None);
        }
        while let Some(next) = items.get(self.indexed) {
            let hashed = next.content_hash(meter)?;
            self.has_inexact_hash |= !hashed.is_exact;
            if !self.holds(items, next, hashed.hash, meter)? {
                gauge::add(size_of::<(u64, usize)>());
                self.table.insert_unique(hashed.hash, (hashed.hash, self.indexed), |(hash, _)| *hash);
            }
            self.indexed += 1;
        }
        let hashed = item.content_hash(meter)?;
        if self.has_inexact_hash || !hashed.is_exact {
            return Ok(None);
        }
        self.holds(items, item, hashed.hash, meter).map(Some)
    }

    fn holds(&self, items: &[Value], item: &Value, hash: u64, meter: &mut Meter) -> Result<bool> {
        let alike = self.table.iter_hash(hash).filter(|(other, _)| *other == hash);
        any_equals(alike.map(|(_, at)| &items[*at]), item, meter)
    }
}

impl Drop for Lookup {
    fn drop(&mut self) {
        gauge::remove(self.table.len() * size_of::<(u64, usize)>());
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
        self.notes.change_all();
        &mut self.items
    }
}
