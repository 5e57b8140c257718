//! The codes of the faults in rules, and of the objects that break them. `docs/errors/testing.md` and
//! `docs/errors/policy.md` explain each.

use ken_source::Code;

pub const BAD_TEST: Code = Code("bad-test");
pub const INVARIANT_BROKEN: Code = Code("invariant-broken");
pub const BAD_POLICY: Code = Code("bad-policy");
pub const BAD_WAIVER: Code = Code("bad-waiver");
pub const POLICY_NOT_CHECKED: Code = Code("policy-not-checked");
