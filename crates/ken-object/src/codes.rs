//! The faults that any set of objects can have. `docs/errors` explains each.

use ken_source::Code;

pub const NOT_AN_OBJECT: Code = Code("not-an-object");
pub const DUPLICATE_OBJECT: Code = Code("duplicate-object");
