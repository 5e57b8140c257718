//! The codes of the faults that loading and checking find. `docs/errors/` explains each.

use ken_source::Code;

pub const CANNOT_READ: Code = Code("cannot-read");
pub const UNKNOWN_PACKAGE: Code = Code("unknown-package");
pub const AMBIGUOUS_IMPORT: Code = Code("ambiguous-import");
pub const IMPORT_CYCLE: Code = Code("import-cycle");
pub const IMPURE: Code = Code("impure");

pub const UNKNOWN_NAME: Code = Code("unknown-name");
pub const UNKNOWN_ATTRIBUTE: Code = Code("unknown-attribute");
pub const MISSING_ATTRIBUTE: Code = Code("missing-attribute");
pub const PRIVATE_NAME: Code = Code("private-name");
pub const DUPLICATE_NAME: Code = Code("duplicate-name");
pub const IMMUTABLE: Code = Code("immutable");
pub const TYPE_MISMATCH: Code = Code("type-mismatch");
pub const BAD_TYPE: Code = Code("bad-type");
pub const BAD_ARGUMENT: Code = Code("bad-argument");
pub const BAD_OPERAND: Code = Code("bad-operand");
pub const NOT_CALLABLE: Code = Code("not-callable");
pub const DIVISION_BY_ZERO: Code = Code("division-by-zero");
pub const BAD_INHERITANCE: Code = Code("bad-inheritance");
pub const BAD_DEFINITION: Code = Code("bad-definition");

pub const UNUSED_IMPORT: Code = Code("unused-import");
pub const PARAMETER_WRITE: Code = Code("parameter-write");
