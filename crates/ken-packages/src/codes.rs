//! The codes of faults in fetching and publishing packages.

pub use ken_project::codes::CHECKSUM_MISMATCH;
use ken_source::Code;

/// Trying again later may help with this one, and with no other.
pub const CANNOT_DOWNLOAD: Code = Code("cannot-download");
pub const LOGIN_REFUSED: Code = Code("login-refused");
pub const BAD_ARCHIVE: Code = Code("bad-archive");
pub const BAD_ADDRESS: Code = Code("bad-address");
pub const FORBIDDEN_ADDRESS: Code = Code("forbidden-address");
pub const MISSING_DEPENDENCY: Code = Code("missing-dependency");
pub const CANNOT_PUBLISH: Code = Code("cannot-publish");
