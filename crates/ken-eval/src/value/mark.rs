//! The mark on a text that holds something which its author can hardly have meant, as `web:None` does.

use ken_source::{Span, Str};

use super::Value;

/// What went wrong when a text was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Flaw {
    /// `Undefined` was formatted into it.
    Undefined,
    /// `None` was formatted into it.
    None,
    /// It encodes data that lacks a field, because a key was misspelt.
    MisspeltKey,
}

impl Flaw {
    /// The flaw of a text that `value` is written into, if that is `None` or `Undefined`.
    pub(crate) fn of_absent(value: &Value) -> Option<Flaw> {
        match value {
            Value::None => Some(Flaw::None),
            Value::Undefined | Value::Missing(_) => Some(Flaw::Undefined),
            _ => None,
        }
    }
}

/// A flaw and its place. It is no part of a text's equality.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mark {
    /// What is wrong with the text.
    pub flaw: Flaw,
    /// The expression that formatted the value, or that read the misspelt key.
    pub span: Span,
}

/// A text has 32 bits for its mark. These many hold the flaw, and the others the source offset.
const FLAW_BITS: u32 = 2;
const FLAWS: [Flaw; 3] = [Flaw::Undefined, Flaw::None, Flaw::MisspeltKey];
/// Stands for an offset that is absent or too large.
const NOWHERE: u32 = u32::MAX >> FLAW_BITS;

impl Mark {
    /// The mark that `text` bears.
    #[inline]
    pub fn of(text: &Str) -> Option<Mark> {
        let bits = text.mark()?;
        let offset = bits >> FLAW_BITS;
        let span = if offset == NOWHERE { Span::NONE } else { Span::point(offset) };
        Some(Mark { flaw: *FLAWS.get(bits as usize % (1 << FLAW_BITS))?, span })
    }

    /// Marks `text`, unless it bears a mark already.
    pub(crate) fn put_on(self, text: &mut Str) {
        if Mark::of(text).is_none() {
            let offset = if self.span.is_none() { NOWHERE } else { self.span.start.min(NOWHERE) };
            *text = text.with_mark(offset << FLAW_BITS | self.flaw as u32);
        }
    }
}
