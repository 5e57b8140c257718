//! The codes of the faults that `ken test` finds. `docs/errors/testing.md` explains each.

pub use ken_policy::codes::{BAD_TEST, INVARIANT_BROKEN};
use ken_source::Code;

pub const NO_TESTS: Code = Code("no-tests");
pub const RESULT_IGNORED: Code = Code("result-ignored");
pub const BAD_CASE: Code = Code("bad-case");
pub const CASE_FAILED: Code = Code("case-failed");
pub const GOLDEN_DIFFERS: Code = Code("golden-differs");
pub const BAD_CONTRACT: Code = Code("bad-contract");
pub const BAD_RESULTS: Code = Code("bad-results");
pub const UNKNOWN_GUARANTEE: Code = Code("unknown-guarantee");
pub const UNPROVEN_GUARANTEE: Code = Code("unproven-guarantee");
