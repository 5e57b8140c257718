//! The codes of the faults that evaluation finds. Those of single built-ins are in `builtins`.

use ken_source::Code;
pub use ken_source::codes::OUT_OF_RANGE;
pub use ken_types::codes::{
    BAD_ARGUMENT, BAD_OPERAND, DIVISION_BY_ZERO, IMPURE, MISSING_ATTRIBUTE, NOT_CALLABLE, TYPE_MISMATCH,
    UNKNOWN_ATTRIBUTE, UNKNOWN_NAME,
};

pub const BUDGET_EXCEEDED: Code = Code("budget-exceeded");
pub const NO_PROGRESS: Code = Code("no-progress");
pub const OVERFLOW: Code = Code("overflow");
pub const NOT_TOML: Code = Code("not-toml");
pub const MERGE_CONFLICT: Code = Code("merge-conflict");
pub const CHECK_FAILED: Code = Code("check-failed");
pub const ASSERT_FAILED: Code = Code("assert-failed");
pub const DEPRECATED: Code = Code("deprecated");
pub const CYCLE: Code = Code("cycle");
pub const WRITES_OUTER: Code = Code("writes-outer-variable");
