//! The codes of the faults that built-ins and output find.

use ken_source::Code;
pub use ken_types::codes::CANNOT_READ;

pub const PATH_NOT_FOUND: Code = Code("path-not-found");
pub const MISSING_OPTION: Code = Code("missing-option");
pub const BAD_FORMAT: Code = Code("bad-format");
pub const BAD_PATTERN: Code = Code("bad-pattern");
pub const BAD_TEMPLATE: Code = Code("bad-template");
pub const CANNOT_DECODE: Code = Code("cannot-decode");
