//! Which parts of a value are written, and in what order.

use std::borrow::Cow;

use crate::value::{Dict, Entry, Op, Origin, Value};

/// The default shows all but `Undefined` and functions, which no format can hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Filter {
    pub(crate) sort_keys: bool,
    pub(crate) hide_private: bool,
    pub(crate) hide_none: bool,
    pub(crate) purpose: Purpose,
    /// Gives each instance a `_type` entry.
    pub(crate) type_paths: bool,
    /// The program's output, outside any dict. There, `hide_none` and `type_paths` do not apply yet.
    pub(crate) outermost: bool,
}

/// What a value is written for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// A text within the program, as from `yaml.encode`.
    #[default]
    Encoding,
    /// The output of `ken run`, which has the bytes of reference KCL's, down to a long float's last digits.
    Run,
    /// Objects for a cluster. A key that starts with `_` stays if it is data, and a float is written so that every
    /// YAML reader gets that very number.
    Cluster,
}

impl Filter {
    /// Whether the entry is left out as private.
    #[inline]
    pub fn is_private(self, entry: &Entry) -> bool {
        self.hide_private
            && entry.starts_with_underscore()
            && !(self.purpose == Purpose::Cluster && entry.is_data)
    }

    #[inline(always)]
    pub fn shows(self, entry: &Entry) -> bool {
        self.inside_dict().shows_value(&entry.value) && !self.is_private(entry)
    }

    /// Whether a list's item is written.
    #[inline]
    pub fn shows_value(self, value: &Value) -> bool {
        match value {
            Value::Undefined | Value::Missing(_) | Value::Function(_) => false,
            Value::None => !self.hide_none || self.outermost,
            _ => true,
        }
    }

    /// The filter for a dict's values.
    #[inline]
    pub fn inside_dict(self) -> Filter {
        Filter { outermost: false, ..self }
    }

    /// The entries that are written, in order.
    #[inline(always)]
    pub(crate) fn entries(self, dict: &Dict) -> Shown<'_> {
        if self.type_paths || self.sort_keys {
            return self.rearranged(dict);
        }
        Shown { entries: Cow::Borrowed(dict.entries()), filter: self }
    }

    /// The entries that are written, with `_type` added or sorted by key.
    #[inline(never)]
    fn rearranged(self, dict: &Dict) -> Shown<'_> {
        let type_name = dict.schema_name().filter(|_| self.type_paths && !self.outermost);
        let mut entries: Vec<Entry> =
            dict.entries().iter().filter(|entry| self.shows(entry)).cloned().collect();
        if let Some(schema) = type_name {
            let path = super::text::type_path(schema).into();
            entries.retain(|entry| entry.key() != "_type");
            entries.push(Entry::new("_type".into(), path, Op::Union, Origin::NONE));
        }
        if self.sort_keys {
            entries.sort_unstable_by(|left, right| left.key().cmp(right.key()));
        }
        Shown { entries: Cow::Owned(entries), filter: Filter::default() }
    }
}

pub(crate) struct Shown<'a> {
    entries: Cow<'a, [Entry]>,
    filter: Filter,
}

impl Shown<'_> {
    #[inline(always)]
    pub fn iter(&self) -> ShownEntries<'_> {
        ShownEntries { rest: self.entries.iter(), filter: self.filter }
    }
}

/// As `Iterator::filter`, whose search the compiler leaves as a call for each entry.
pub(crate) struct ShownEntries<'a> {
    rest: std::slice::Iter<'a, Entry>,
    filter: Filter,
}

impl<'a> Iterator for ShownEntries<'a> {
    type Item = &'a Entry;

    #[inline(always)]
    fn next(&mut self) -> Option<&'a Entry> {
        loop {
            let entry = self.rest.next()?;
            if self.filter.shows(entry) {
                return Some(entry);
            }
        }
    }
}
