//! Following a missing key to where its `Undefined` ends up, so that the gate can point at the read.

use std::rc::Rc;

use ken_source::{Span, Str, is_slip};
use rustc_hash::FxHashMap;

use super::Vm;
use crate::Result;
use crate::value::{Dict, Entry, MissingKey, Op, Value};

/// How a key is read.
#[derive(Clone, Copy)]
pub struct Read {
    pub span: Span,
    /// It is read with `?.` or `?[`.
    pub optional: bool,
    /// The result is only tested, so nothing can ask later why it is `Undefined`.
    pub is_tested: bool,
}

impl Read {
    /// A read whose missing key is plain `Undefined`.
    pub const UNFOLLOWED: Read = Read { span: Span::NONE, optional: false, is_tested: true };
}

/// The search for the keys that missing ones were meant to be.
#[derive(Default)]
pub struct Slips {
    pub any_found: bool,
    /// For each read, how many keys of long dicts were looked through.
    searched: FxHashMap<Span, usize>,
}

const LONGEST_SHORT_DICT: usize = 32;
/// A read that misses in long dicts again and again is a look-up that expects to miss. Going on would be quadratic.
const MOST_SEARCHED: usize = 200_000;

impl Vm<'_> {
    /// What `read` gives for a key that `dict` lacks.
    #[inline]
    pub(super) fn missing_key(&mut self, dict: &Dict, key: &Str, read: Read) -> Result<Value> {
        self.refuse_misspelt_param(dict, key, read.span)?;
        if read.is_tested {
            return Ok(Value::Undefined);
        }
        let meant = if read.optional { None } else { self.meant_key(dict, key, read.span)? };
        Ok(Value::Missing(Rc::new(MissingKey::new(key.clone(), read.span, read.optional, meant))))
    }

    #[inline(never)]
    fn meant_key(&mut self, dict: &Dict, key: &str, span: Span) -> Result<Option<Str>> {
        if dict.len() > LONGEST_SHORT_DICT {
            let searched = self.slips.searched.entry(span).or_default();
            if *searched > MOST_SEARCHED {
                return Ok(None);
            }
            *searched += dict.len();
            self.meter.steps(dict.len() / 8)?;
        }
        let meant = dict.iter().map(|(known, _)| known).find(|known| is_slip(key, known));
        self.slips.any_found |= meant.is_some();
        Ok(meant.cloned())
    }

    /// Records on `value`, if it is a list or a dict, that `missing` was merged into it.
    #[inline]
    pub(super) fn add_missing(&mut self, value: &mut Value, missing: Option<Rc<MissingKey>>) -> Result<()> {
        match value {
            _ if missing.is_none() => {}
            Value::Dict(dict) => self.unshare(dict)?.notes.add_missing(missing),
            Value::List(list) => {
                self.meter.steps(if Rc::strong_count(list) > 1 { list.len() } else { 0 })?;
                Rc::make_mut(list).notes.add_missing(missing);
            }
            _ => {}
        }
        Ok(())
    }

    /// Records on `dict` a slip in one of `entries` that may have left an earlier value standing, as
    /// `replicas: app.replcas` does.
    #[inline]
    pub(super) fn add_merged_slips(&self, dict: &mut Dict, entries: &[Entry]) {
        if self.slips.any_found {
            for entry in entries.iter().filter(|entry| entry.op == Op::Union && !entry.is_helper()) {
                if let Value::Missing(missing) = &entry.value
                    && missing.meant.is_some()
                    && dict.lookup(entry.key()).is_some_and(|value| value.missing_key().is_none())
                {
                    dict.notes.add_missing(Some(Rc::clone(missing)));
                }
            }
        }
    }
}
