//! Dicts, whose entries keep their order, their merge operator and their origin.

use std::cell::Cell;

use hashbrown::HashTable;
use ken_source::{Span, Str, gauge};

use super::{Instance, Notes, SchemaName, Value, release};

/// The source offset of the key or statement that set a field. It is no part of equality.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Origin(pub u32);

impl Origin {
    pub const NONE: Origin = Origin(0);

    pub fn span(self) -> Span {
        Span::point(self.0)
    }
}

impl From<Span> for Origin {
    fn from(span: Span) -> Origin {
        Origin(span.start)
    }
}

/// How an entry meets the value that it is merged into.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Op {
    #[default]
    Union,
    Override,
    Insert,
    /// `key[0] += items`, where nothing before it set the key.
    Prepend,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub value: Value,
    key: Str,
    pub origin: Origin,
    /// Part of the key's hash, so that a scan rarely follows a pointer.
    tag: u8,
    pub op: Op,
    /// The key was quoted, computed or decoded, as in `"_helpers.tpl" = ...`.
    pub(crate) is_data: bool,
    /// In an instance: the config gave it, so it stays when a merge works the defaults out again.
    pub(crate) configured: bool,
}

impl Entry {
    #[inline]
    pub fn new(key: Str, value: Value, op: Op, origin: Origin) -> Entry {
        Entry { value, tag: key.key_hash() as u8, key, origin, op, is_data: false, configured: false }
    }

    /// This entry with another value.
    #[inline]
    pub fn holding(&self, value: Value) -> Entry {
        Entry { value, key: self.key.clone(), ..*self }
    }

    #[inline]
    pub fn key(&self) -> &Str {
        &self.key
    }

    /// The key, whose text must stay as it is.
    pub(crate) fn key_for_marking(&mut self) -> &mut Str {
        &mut self.key
    }

    /// Whether the program wrote the key as a name, which it did not if the dict was decoded or passed in.
    pub fn has_bare_key(&self) -> bool {
        !self.is_data
    }

    /// Whether the key is a bare name that starts with `_`.
    #[inline]
    pub fn is_helper(&self) -> bool {
        self.starts_with_underscore() && !self.is_data
    }

    #[inline]
    pub(crate) fn starts_with_underscore(&self) -> bool {
        self.key.as_bytes().first() == Some(&b'_')
    }

    /// In an instance: whether the config set the attribute, and not the schema alone.
    pub fn is_configured(&self) -> bool {
        self.configured
    }
}

/// Entries in the order of their first insertion. Short dicts are scanned, and long ones indexed.
#[derive(Debug)]
pub struct Dict {
    entries: Vec<Entry>,
    index: Option<Box<HashTable<u32>>>,
    pub(crate) instance: Option<Instance>,
    pub(crate) notes: Notes,
    /// What the [`Lineage`](crate::Lineage) knows it by, or zero.
    pub(crate) number: Cell<u64>,
}

const OVERHEAD: usize = 80;
const LONGEST_SCAN: usize = 32;

/// The table wants entropy in the top bits too.
fn spread(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

impl Dict {
    pub fn new() -> Dict {
        Dict::with_capacity(0)
    }

    #[inline]
    pub fn with_capacity(capacity: usize) -> Dict {
        gauge::add(OVERHEAD);
        Dict {
            entries: Vec::with_capacity(capacity),
            index: None,
            instance: None,
            notes: Notes::default(),
            number: Cell::new(0),
        }
    }

    /// The schema's name, if this is an instance.
    pub fn schema_name(&self) -> Option<&SchemaName> {
        self.instance.as_ref().map(|instance| &instance.schema.name)
    }

    /// Counts entries that hold `Undefined` too.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    #[inline]
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    #[inline]
    pub fn entries_mut(&mut self) -> &mut [Entry] {
        self.notes.change_all();
        &mut self.entries
    }

    #[inline]
    pub fn entry_mut(&mut self, position: usize) -> &mut Entry {
        self.notes.change_one(position);
        &mut self.entries[position]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Str, &Value)> {
        self.entries.iter().map(|entry| (&entry.key, &entry.value))
    }

    #[inline(never)]
    fn find(&self, hash: u32, is_key: impl Fn(&Str) -> bool) -> Option<usize> {
        let matches = |entry: &Entry| entry.tag == hash as u8 && is_key(&entry.key);
        match &self.index {
            None => self.entries.iter().position(matches),
            Some(index) => {
                index.find(spread(hash), |at| matches(&self.entries[*at as usize])).map(|at| *at as usize)
            }
        }
    }

    #[inline]
    pub fn position(&self, key: &Str) -> Option<usize> {
        let hash = key.key_hash();
        if self.index.is_none() {
            // The common cases need no call: the key is absent, or the program's keys share one text.
            let first = self.entries.iter().position(|entry| entry.tag == hash as u8)?;
            if self.entries[first].key.is_same(key) {
                return Some(first);
            }
        }
        self.find(hash, |other| other == key)
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.find(Str::hash_of(key), |other| other == key).map(|at| &self.entries[at])
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.entry(key).map(|entry| &entry.value)
    }

    /// As [`Dict::get`], for a key that knows its hash.
    #[inline]
    pub fn lookup(&self, key: &Str) -> Option<&Value> {
        self.position(key).map(|at| &self.entries[at].value)
    }

    /// Adds an entry whose key the dict does not have yet.
    #[inline]
    pub fn push(&mut self, entry: Entry) {
        gauge::add(size_of::<Entry>());
        self.entries.push(entry);
        if self.entries.len() > LONGEST_SCAN {
            self.index_new_entries();
        }
    }

    fn index_new_entries(&mut self) {
        let entries = &self.entries;
        let hash_at = |at: &u32| spread(entries[*at as usize].key.key_hash());
        let index = self.index.get_or_insert_with(|| Box::new(HashTable::with_capacity(entries.capacity())));
        for at in index.len() as u32..entries.len() as u32 {
            index.insert_unique(hash_at(&at), at, hash_at);
        }
    }

    /// Adds an entry, or puts it in the place of the one with its key.
    #[inline]
    pub fn set(&mut self, entry: Entry) {
        match self.position(&entry.key) {
            Some(at) => *self.entry_mut(at) = entry,
            None => self.push(entry),
        }
    }

    /// Sets a key of plain data, which has no operator or origin of its own.
    pub fn insert(&mut self, key: impl Into<Str>, value: Value) {
        self.set(Entry::new(key.into(), value, Op::Union, Origin::NONE));
    }

    /// Removes the entry at `position`. The last entry takes its place.
    pub fn swap_remove(&mut self, position: usize) {
        self.notes.change_all();
        let last = self.entries.len() - 1;
        if let Some(index) = &mut self.index {
            let hash_at = |at: usize| spread(self.entries[at].key.key_hash());
            if let Ok(removed) = index.find_entry(hash_at(position), |at| *at as usize == position) {
                removed.remove();
            }
            if let Some(moved) = index.find_mut(hash_at(last), |at| *at as usize == last) {
                *moved = position as u32;
            }
        }
        gauge::remove(size_of::<Entry>());
        self.entries.swap_remove(position);
        if self.entries.len() <= LONGEST_SCAN {
            self.index = None;
        }
    }

    /// Drops or reorders entries.
    pub fn rearrange(&mut self, change: impl FnOnce(&mut Vec<Entry>)) {
        gauge::remove(size_of_val(self.entries.as_slice()));
        self.notes.change_all();
        change(&mut self.entries);
        gauge::add(size_of_val(self.entries.as_slice()));
        self.index = None;
        if self.entries.len() > LONGEST_SCAN {
            self.index_new_entries();
        }
    }
}

impl Default for Dict {
    fn default() -> Dict {
        Dict::new()
    }
}

impl Clone for Dict {
    fn clone(&self) -> Dict {
        gauge::add(OVERHEAD + size_of_val(self.entries.as_slice()));
        Dict {
            entries: self.entries.clone(),
            index: self.index.clone(),
            instance: self.instance.clone(),
            notes: self.notes.clone(),
            number: Cell::new(0),
        }
    }
}

impl Drop for Dict {
    #[inline]
    fn drop(&mut self) {
        gauge::remove(OVERHEAD + size_of_val(self.entries.as_slice()));
        release::release(self.entries.iter_mut().map(|entry| &mut entry.value));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn order_and_lookup_hold_on_both_sides_of_the_index() {
        let mut dict = Dict::new();
        for round in 0..2 {
            (0..100).for_each(|n| dict.insert(format!("k{n}"), Value::Int(n + round)));
        }
        dict.rearrange(|entries| entries.retain(|entry| entry.key() != "k0"));
        assert_eq!(dict.len(), 99);
        assert_eq!(dict.entries()[0].key(), "k1");
        assert!(matches!(dict.get("k99"), Some(Value::Int(100))));
        assert!(dict.get("k0").is_none());
    }

    #[test]
    fn lookup_holds_while_entries_are_removed() {
        let mut dict = Dict::new();
        (0..50).for_each(|n| dict.insert(format!("k{n}"), Value::Int(n)));
        for removed in 0..50 {
            dict.swap_remove(dict.position(&format!("k{removed}").into()).unwrap());
            assert!((0..50).all(|n| dict.get(&format!("k{n}")).is_some() == (n > removed)));
        }
    }
}
