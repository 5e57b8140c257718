//! The codes of this crate. `docs/errors/export.md` explains each.

use ken_source::Code;

pub use ken::codes::NO_SCHEMA;

/// A warning: a check, a default or a type has no counterpart in the format.
pub const NOT_EXPORTED: Code = Code("not-exported");
/// The schema cannot become a CRD or an XRD that a cluster takes.
pub const CANNOT_EXPORT: Code = Code("cannot-export");
/// A warning: the definition has a made-up API group.
pub const NO_API_VERSION: Code = Code("no-api-version");
