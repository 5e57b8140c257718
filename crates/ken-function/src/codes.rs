//! The codes of the faults that a composition step can have. `docs/errors/crossplane.md` explains each.

use ken_source::Code;

pub use ken::codes::BAD_META_RESOURCE;

pub const BAD_REQUEST: Code = Code("bad-request");
pub const DUPLICATE_KEY: Code = Code("duplicate-resource-key");
pub const BAD_PATCH: Code = Code("bad-patch");
pub const BAD_ANNOTATION: Code = Code("bad-annotation");
pub const VALUE_CHANGED: Code = Code("value-changed");
