//! The faults that this crate reports. `docs/errors/syntax.md` describes each.

use ken_source::Code;

pub const SYNTAX: Code = Code("syntax");
pub const BAD_INDENTATION: Code = Code("bad-indentation");
pub const BAD_NUMBER: Code = Code("bad-number");
pub const BAD_STRING: Code = Code("bad-string");
pub const NESTING_TOO_DEEP: Code = Code("nesting-too-deep");
pub const FILE_TOO_LARGE: Code = Code("file-too-large");
pub const RUN_ON_LINE: Code = Code("run-on-line");
pub const BAD_OVERRIDE: Code = Code("bad-override");
pub const UNMATCHED_OVERRIDE: Code = Code("unmatched-override");
pub const CANNOT_FORMAT: Code = Code("cannot-format");
pub const NOT_FORMATTED: Code = Code("not-formatted");
