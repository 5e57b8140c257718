//! Reads of keys that a dict does not have.

use ken_source::{Span, Str, gauge};

/// A read of a key that its dict lacks. To the program, the result is `Undefined`.
#[derive(Debug)]
pub struct MissingKey {
    /// The key that was asked for.
    pub key: Str,
    /// The expression that read it.
    pub span: Span,
    /// Whether it was read with `?.` or `?[`, which says that it may be absent.
    pub is_optional: bool,
    /// A key of the dict that is one slip away. An optional read has none.
    pub meant: Option<Str>,
}

impl MissingKey {
    pub(crate) fn new(key: Str, span: Span, is_optional: bool, meant: Option<Str>) -> MissingKey {
        gauge::add(size_of::<MissingKey>());
        MissingKey { key, span, is_optional, meant }
    }

    pub(super) fn is_more_suspect_than(&self, other: &MissingKey) -> bool {
        let rank = |missing: &MissingKey| (missing.meant.is_some(), !missing.is_optional);
        rank(self) > rank(other)
    }
}

impl Drop for MissingKey {
    fn drop(&mut self) {
        gauge::remove(size_of::<MissingKey>());
    }
}
