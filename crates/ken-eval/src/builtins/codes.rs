//! The codes of the faults that built-ins and output find.

use ken_source::Code;

pub const PATH_NOT_FOUND: Code = Code("path-not-found");
