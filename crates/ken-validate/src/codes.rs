//! The stable names of faults. `docs/errors/validation.md` explains each.

use ken_source::Code;
pub use ken_source::codes::OUT_OF_RANGE;

/// The API version has no such kind, and no schema defines one.
pub const UNKNOWN_KIND: Code = Code("unknown-kind");
/// The release no longer serves the API version.
pub const REMOVED_API: Code = Code("removed-api");
/// The type has no such field.
pub const UNKNOWN_FIELD: Code = Code("unknown-field");
/// A required field is absent or empty.
pub const MISSING_FIELD: Code = Code("missing-field");
/// The field cannot be set here.
pub const FORBIDDEN_FIELD: Code = Code("forbidden-field");
/// The value has the wrong type.
pub const WRONG_FIELD_TYPE: Code = Code("wrong-field-type");
/// The value is not among those that the field allows.
pub const UNSUPPORTED_VALUE: Code = Code("unsupported-value");
/// The value has the right type, but breaks a rule.
pub const INVALID_VALUE: Code = Code("invalid-value");
/// A name or a key does not have the required form.
pub const INVALID_NAME: Code = Code("invalid-name");
/// A list repeats an item that must be unique.
pub const DUPLICATE_ENTRY: Code = Code("duplicate-entry");
/// A field names something that the object does not declare.
pub const DANGLING_REFERENCE: Code = Code("dangling-reference");
/// A workload's selector does not match its own pods.
pub const SELECTOR_MISMATCH: Code = Code("selector-mismatch");
/// The object breaks a CEL rule of its CRD.
pub const FAILED_RULE: Code = Code("failed-rule");
/// The server would refuse a CEL expression itself.
pub const INVALID_RULE: Code = Code("invalid-rule");
/// The pod breaks the Pod Security Standard of its namespace.
pub const POD_SECURITY: Code = Code("pod-security");
/// A ValidatingAdmissionPolicy objects to the request.
pub const ADMISSION_POLICY: Code = Code("admission-policy");
/// A LimitRange of the namespace does not allow the resources.
pub const LIMIT_RANGE: Code = Code("limit-range");

/// A warning: the API version is still served, and has a successor.
pub const DEPRECATED_API: Code = Code("deprecated-api");
/// A warning: the field, label or annotation has a successor, or no longer works.
pub const DEPRECATED_FIELD: Code = Code("deprecated-field");
/// A warning: the value is valid, but probably does not do what was meant.
pub const DOUBTFUL_VALUE: Code = Code("doubtful-value");
/// A warning: no release was named, and only the latest ones refuse the value.
pub const STRICTER_RELEASE: Code = Code("stricter-release");
