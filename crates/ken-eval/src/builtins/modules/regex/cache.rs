//! The compiled patterns of a run. They count towards its memory.

use ken_source::Str;
use rustc_hash::FxHashMap;

use super::pattern::Pattern;
use crate::Result;
use crate::builtins::Call;

/// The patterns that are not in use take at most this part of the memory budget.
const SHARE_OF_MEMORY: usize = 4;

/// Patterns by their text. The cache starts afresh when it is full.
#[derive(Default)]
pub(in crate::builtins) struct Patterns {
    by_text: FxHashMap<Str, Box<Pattern>>,
    bytes: usize,
    /// A loop uses one pattern again and again, and this spares it the search.
    latest: Option<Box<Pattern>>,
}

impl Patterns {
    /// Takes the pattern out of the cache, or else compiles it.
    pub(super) fn take(call: &mut Call<'_>, text: &Str) -> Result<Box<Pattern>> {
        let most_bytes = call.meter().limits().memory / SHARE_OF_MEMORY;
        match call.runtime.state().patterns.remove(text, most_bytes) {
            Some(pattern) => Ok(pattern),
            None => Pattern::new(text, call.meter()).map(Box::new),
        }
    }

    /// Puts a pattern back after its use.
    pub(super) fn keep(&mut self, pattern: Box<Pattern>) {
        self.latest = Some(pattern);
    }

    fn remove(&mut self, text: &Str, most_bytes: usize) -> Option<Box<Pattern>> {
        if let Some(latest) = self.latest.take() {
            if latest.text() == text {
                return Some(latest);
            }
            self.bytes += latest.bytes();
            self.by_text.insert(latest.text().clone(), latest);
        }
        let found = self.by_text.remove(text).inspect(|pattern| self.bytes -= pattern.bytes());
        if self.bytes > most_bytes {
            *self = Patterns::default();
        }
        found
    }
}
