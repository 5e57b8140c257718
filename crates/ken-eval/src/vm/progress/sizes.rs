//! The size of a value: its nodes, plus the bytes of its strings and keys.
//!
//! The calls of a recursion share most of their data, and a value can hold one list many times. So the size of each
//! list and dict is counted once, and remembered by its address.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::value::Value;
use crate::{Meter, Result};

/// The sizes of the lists and dicts that the calls on the stack were given.
#[derive(Default)]
pub(super) struct Sizes {
    by_address: FxHashMap<usize, u64>,
    /// In the order in which they were counted. While one is held here it cannot change, or give up its address.
    counted: Vec<Value>,
}

impl Sizes {
    /// How many sizes are remembered.
    pub fn count(&self) -> usize {
        self.counted.len()
    }

    /// Forgets all but the first `count` sizes.
    pub fn truncate(&mut self, count: usize) {
        for address in self.counted.drain(count..).filter_map(|collection| address(&collection)) {
            self.by_address.remove(&address);
        }
    }

    /// The size of an argument. One that was not given has none.
    pub fn of(&mut self, value: &Value, meter: &mut Meter) -> Result<u64> {
        if value.is_undefined() {
            return Ok(0);
        }
        // A collection waits here until the sizes of its members are known.
        let mut waiting = vec![value];
        while let Some(&next) = waiting.last() {
            if self.known(next).is_some() {
                waiting.pop();
                continue;
            }
            let items = next.as_list().unwrap_or_default();
            let entries = next.as_dict().map_or(&[][..], |dict| dict.entries());
            meter.steps(1 + (items.len() + entries.len()) / 4)?;
            let height = waiting.len();
            let mut size = 1 + entries.iter().map(|entry| entry.key().len() as u64).sum::<u64>();
            for member in items.iter().chain(entries.iter().map(|entry| &entry.value)) {
                match self.known(member) {
                    Some(known) => size = size.saturating_add(known),
                    None => waiting.push(member),
                }
            }
            if waiting.len() == height {
                self.by_address.extend(address(next).map(|address| (address, size)));
                self.counted.push(next.clone());
            }
        }
        Ok(self.known(value).unwrap_or(0))
    }

    /// The size of `value`, unless it is a collection that has not been counted.
    fn known(&self, value: &Value) -> Option<u64> {
        match value {
            Value::List(_) | Value::Dict(_) => self.by_address.get(&address(value)?).copied(),
            Value::Str(text) => Some(1 + text.len() as u64),
            Value::Function(function) => Some(1 + function.nesting()),
            _ => Some(1),
        }
    }
}

fn address(value: &Value) -> Option<usize> {
    match value {
        Value::List(list) => Some(Rc::as_ptr(list).addr()),
        Value::Dict(dict) => Some(Rc::as_ptr(dict).addr()),
        _ => None,
    }
}
