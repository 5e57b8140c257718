//! The faults that this crate reports. `docs/errors/syntax.md` describes each.

use ken_source::Code;

pub const SYNTAX: Code = Code("syntax");
pub const BAD_INDENTATION: Code = Code("bad-indentation");
pub const BAD_NUMBER: Code = Code("bad-number");
pub const BAD_STRING: Code = Code("bad-string");
pub const NESTING_TOO_DEEP: Code = Code("nesting-too-deep");
