//! Finding a string's characters by position, without reading the string each time.

use std::rc::Rc;

use ken_source::{Str, gauge};

use super::Vm;
use crate::Result;

/// How many strings keep their offsets.
const MOST_KEPT: usize = 4;
/// A shorter string is quicker to read again.
const SHORTEST_KEPT: usize = 256;

/// A string, as indexes and slices see it.
pub enum Characters<'t> {
    Ascii(&'t str),
    Other(&'t str, Rc<Offsets>),
}

/// Where each character of a string starts.
pub struct Offsets(Vec<usize>);

/// The offsets of the long strings that were indexed last, and are not all ASCII.
#[derive(Default)]
pub struct RecentOffsets(Vec<(Str, Rc<Offsets>)>);

impl Characters<'_> {
    pub fn count(&self) -> usize {
        match self {
            Characters::Ascii(text) => text.len(),
            Characters::Other(_, offsets) => offsets.0.len(),
        }
    }

    /// `position` must be less than the count.
    pub fn at(&self, position: usize) -> char {
        match self {
            Characters::Ascii(text) => char::from(text.as_bytes()[position]),
            Characters::Other(text, offsets) => {
                text[offsets.0[position]..].chars().next().unwrap_or_default()
            }
        }
    }
}

impl Offsets {
    fn of(text: &str) -> Offsets {
        let offsets: Vec<usize> = text.char_indices().map(|(offset, _)| offset).collect();
        gauge::add(size_of_val(offsets.as_slice()));
        Offsets(offsets)
    }
}

impl Drop for Offsets {
    fn drop(&mut self) {
        gauge::remove(size_of_val(self.0.as_slice()));
    }
}

impl Vm<'_> {
    pub(super) fn characters<'t>(&mut self, text: &'t Str) -> Result<Characters<'t>> {
        if text.is_known_ascii() {
            return Ok(Characters::Ascii(text));
        }
        let is_this_text = |known: &Str| std::ptr::eq(known.as_str(), text.as_str());
        if let Some((_, offsets)) = self.offsets.0.iter().find(|(known, _)| is_this_text(known)) {
            return Ok(Characters::Other(text, Rc::clone(offsets)));
        }
        self.meter.glance(text)?;
        if text.note_if_ascii() {
            return Ok(Characters::Ascii(text));
        }
        self.meter.reserve(text.len(), size_of::<usize>())?;
        let offsets = Rc::new(Offsets::of(text));
        if text.len() >= SHORTEST_KEPT {
            self.offsets.0.retain(|(known, _)| known.is_shared());
            self.offsets.0.truncate(MOST_KEPT - 1);
            self.offsets.0.insert(0, (text.clone(), Rc::clone(&offsets)));
        }
        Ok(Characters::Other(text, offsets))
    }
}
