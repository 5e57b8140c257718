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
