//! The codes of the faults in rules, and of the objects that break them. `docs/errors/testing.md` and
//! `docs/errors/policy.md` explain each.

use ken_source::Code;

/// A test or an invariant cannot be called, or cannot fail.
pub const BAD_TEST: Code = Code("bad-test");
/// An object breaks an invariant.
pub const INVARIANT_BROKEN: Code = Code("invariant-broken");
/// A policy cannot be used.
pub const BAD_POLICY: Code = Code("bad-policy");
/// A waiver is malformed, or names no rule.
pub const BAD_WAIVER: Code = Code("bad-waiver");
/// A rule could not be checked in full.
pub const POLICY_NOT_CHECKED: Code = Code("policy-not-checked");
