//! The codes of the faults that evaluation finds. Those of single built-ins are in `builtins`.

use ken_source::Code;

pub const BUDGET_EXCEEDED: Code = Code("budget-exceeded");
pub const NO_PROGRESS: Code = Code("no-progress");
pub const IMPURE: Code = Code("impure");
pub const TYPE_MISMATCH: Code = Code("type-mismatch");
pub const BAD_ARGUMENT: Code = Code("bad-argument");
pub const BAD_OPERAND: Code = Code("bad-operand");
pub const OVERFLOW: Code = Code("overflow");
pub const DIVISION_BY_ZERO: Code = Code("division-by-zero");
pub const MERGE_CONFLICT: Code = Code("merge-conflict");
pub const UNKNOWN_NAME: Code = Code("unknown-name");
pub const UNKNOWN_ATTRIBUTE: Code = Code("unknown-attribute");
pub const MISSING_ATTRIBUTE: Code = Code("missing-attribute");
pub const CHECK_FAILED: Code = Code("check-failed");
pub const ASSERT_FAILED: Code = Code("assert-failed");
pub const DEPRECATED: Code = Code("deprecated");
pub const CYCLE: Code = Code("cycle");
pub const OUT_OF_RANGE: Code = Code("out-of-range");
pub const NOT_CALLABLE: Code = Code("not-callable");
pub const WRITES_OUTER: Code = Code("writes-outer-variable");
