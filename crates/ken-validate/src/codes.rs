//! The stable names of faults. `docs/errors/validation.md` explains each.

use ken_source::Code;
pub use ken_source::codes::OUT_OF_RANGE;

pub const UNKNOWN_KIND: Code = Code("unknown-kind");
pub const REMOVED_API: Code = Code("removed-api");
pub const UNKNOWN_FIELD: Code = Code("unknown-field");
pub const MISSING_FIELD: Code = Code("missing-field");
pub const FORBIDDEN_FIELD: Code = Code("forbidden-field");
pub const WRONG_FIELD_TYPE: Code = Code("wrong-field-type");
pub const UNSUPPORTED_VALUE: Code = Code("unsupported-value");
pub const INVALID_VALUE: Code = Code("invalid-value");
pub const INVALID_NAME: Code = Code("invalid-name");
pub const DUPLICATE_ENTRY: Code = Code("duplicate-entry");
pub const DANGLING_REFERENCE: Code = Code("dangling-reference");
pub const SELECTOR_MISMATCH: Code = Code("selector-mismatch");
pub const FAILED_RULE: Code = Code("failed-rule");
pub const INVALID_RULE: Code = Code("invalid-rule");
pub const POD_SECURITY: Code = Code("pod-security");
pub const ADMISSION_POLICY: Code = Code("admission-policy");
pub const LIMIT_RANGE: Code = Code("limit-range");

/// A warning: the API version is still served, and has a successor.
pub const DEPRECATED_API: Code = Code("deprecated-api");
/// A warning: the field, label or annotation has a successor, or no longer works.
pub const DEPRECATED_FIELD: Code = Code("deprecated-field");
/// A warning: the value is valid, but probably does not do what was meant.
pub const DOUBTFUL_VALUE: Code = Code("doubtful-value");
/// A warning: no release was named, and only the latest ones refuse the value.
pub const STRICTER_RELEASE: Code = Code("stricter-release");
