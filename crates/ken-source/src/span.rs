//! Places in source text.

use serde::{Deserialize, Serialize};

/// A range of bytes in the [`SourceMap`](crate::SourceMap), where all files share one run of offsets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// No place. Offset 0 belongs to no file.
    pub const NONE: Span = Span { start: 0, end: 0 };

    pub const fn new(start: u32, end: u32) -> Span {
        Span { start, end }
    }

    /// A place whose end is unknown. It is shown as far as the end of its line.
    pub const fn point(offset: u32) -> Span {
        Span { start: offset, end: offset }
    }

    pub const fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }

    pub const fn is_none(self) -> bool {
        self.start == 0
    }
}
