//! The codes of this crate, and those that two crates give which have no other crate in common.

use crate::Code;

/// A file is not UTF-8, or is too large.
pub const UNREADABLE_TEXT: Code = Code("unreadable-text");
/// A number is beyond what the language or a schema allows.
pub const OUT_OF_RANGE: Code = Code("out-of-range");
