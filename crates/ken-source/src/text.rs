//! The string type of names and values.

use std::borrow::Borrow;
use std::cell::Cell;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::rc::Rc;

use compact_str::CompactString;

use crate::gauge;

/// Shared text behind one thin pointer: names, dict keys and string values.
#[derive(Clone)]
pub struct Str(Rc<Shared>);

struct Shared {
    text: CompactString,
    /// Zero until first asked for, but for the bits of [`FLAGS`].
    hash: Cell<u32>,
    mark: u32,
}

const OVERHEAD: usize = 48;
const PLAIN: u32 = 1 << 31;
const ASCII: u32 = 1 << 30;
const FLAGS: u32 = PLAIN | ASCII;

impl Str {
    #[inline]
    fn from_parts(text: CompactString, mark: u32) -> Str {
        gauge::add(OVERHEAD + text.len());
        Str(Rc::new(Shared { text, hash: Cell::new(0), mark }))
    }

    #[inline]
    pub fn as_str(&self) -> &str {
        &self.0.text
    }

    /// The same number as [`Str::hash_of`], worked out once.
    #[inline]
    pub fn key_hash(&self) -> u32 {
        match self.0.hash.get() & !FLAGS {
            0 => self.first_hash(),
            hash => hash,
        }
    }

    fn first_hash(&self) -> u32 {
        let hash = Str::hash_of(self);
        self.0.hash.set(self.0.hash.get() | hash);
        hash
    }

    /// Whether a writer has noted that the text needs no quotes. Keys are written again and again.
    #[inline]
    pub fn is_known_plain(&self) -> bool {
        self.0.hash.get() & PLAIN != 0
    }

    #[inline]
    pub fn note_plain(&self) {
        self.0.hash.set(self.0.hash.get() | PLAIN);
    }

    /// Whether a reader has noted that the text is all ASCII. A long one is indexed again and again.
    #[inline]
    pub fn is_known_ascii(&self) -> bool {
        self.0.hash.get() & ASCII != 0
    }

    /// Reads the text through, and notes if it is all ASCII. Returns whether it is.
    pub fn note_if_ascii(&self) -> bool {
        if self.is_ascii() {
            self.0.hash.set(self.0.hash.get() | ASCII);
        }
        self.is_known_ascii()
    }

    /// A hash for dict keys. Never zero.
    pub fn hash_of(text: &str) -> u32 {
        let mut hasher = rustc_hash::FxHasher::default();
        hasher.write(text.as_bytes());
        (hasher.finish() as u32 & !FLAGS).max(1)
    }

    /// Whether both are the very same text, not just equal ones.
    #[inline]
    pub fn is_same(&self, other: &Str) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }

    pub fn is_shared(&self) -> bool {
        Rc::strong_count(&self.0) > 1
    }

    /// Appends in place when nothing else holds this text, so that building a string in a loop is linear.
    pub fn push_str(&mut self, more: &str) {
        if let Some(shared) = Rc::get_mut(&mut self.0) {
            gauge::add(more.len());
            shared.text.push_str(more);
            let stays_ascii = shared.hash.get() & ASCII != 0 && more.is_ascii();
            shared.hash.set(if stays_ascii { ASCII } else { 0 });
        } else {
            let mut text = CompactString::with_capacity(self.len() + more.len());
            text.push_str(self);
            text.push_str(more);
            *self = Str::from_parts(text, self.0.mark);
        }
    }

    /// Bits that the evaluator keeps with a text. They are no part of equality.
    pub fn mark(&self) -> Option<u32> {
        (self.0.mark != 0).then_some(self.0.mark)
    }

    /// The same text with another [mark](Str::mark).
    pub fn with_mark(&self, mark: u32) -> Str {
        Str::from_parts(self.0.text.clone(), mark)
    }
}

impl Drop for Shared {
    #[inline]
    fn drop(&mut self) {
        gauge::remove(OVERHEAD + self.text.len());
    }
}

impl Default for Str {
    fn default() -> Str {
        Str::from("")
    }
}

impl From<&str> for Str {
    #[inline]
    fn from(text: &str) -> Str {
        Str::from_parts(CompactString::new(text), 0)
    }
}

impl From<String> for Str {
    #[inline]
    fn from(text: String) -> Str {
        Str::from_parts(CompactString::from(text), 0)
    }
}

impl From<char> for Str {
    fn from(character: char) -> Str {
        Str::from(&*character.encode_utf8(&mut [0; 4]))
    }
}

impl Deref for Str {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl AsRef<str> for Str {
    fn as_ref(&self) -> &str {
        self
    }
}

impl Borrow<str> for Str {
    fn borrow(&self) -> &str {
        self
    }
}

impl PartialEq for Str {
    #[inline]
    fn eq(&self, other: &Str) -> bool {
        self.is_same(other) || self.as_str() == other.as_str()
    }
}

impl Eq for Str {}

impl PartialEq<str> for Str {
    fn eq(&self, other: &str) -> bool {
        self.as_str() == other
    }
}

impl PartialEq<&str> for Str {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl PartialOrd for Str {
    fn partial_cmp(&self, other: &Str) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Str {
    fn cmp(&self, other: &Str) -> std::cmp::Ordering {
        self.as_str().cmp(other)
    }
}

impl Hash for Str {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

impl fmt::Debug for Str {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(formatter)
    }
}

impl fmt::Display for Str {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn appending_leaves_other_holders_alone() {
        let original = Str::from("ab");
        let mut longer = original.clone();
        longer.push_str("c");
        longer.note_plain();
        assert_eq!((longer.key_hash(), longer.is_known_plain()), (Str::hash_of("abc"), true));
        longer.push_str("d");
        assert!(!longer.is_known_plain());
        assert_eq!((original.as_str(), longer.as_str()), ("ab", "abcd"));
        assert_eq!(longer.key_hash(), Str::hash_of("abcd"));
    }

    #[test]
    fn the_gauge_returns_to_where_it_was() {
        let before = gauge::held();
        let mut text = Str::from("x".repeat(100));
        text.push_str("y");
        assert!(gauge::held() > before + 100);
        drop(text);
        assert_eq!(gauge::held(), before);
    }
}
