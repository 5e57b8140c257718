//! The codes of the faults that a host finds itself. `docs/errors` explains each.

use ken::Code;

/// The flags or fields of an invocation do not fit together.
pub const USAGE: Code = Code("usage");
/// A folder is not a snapshot that this ken can read.
pub const BAD_SNAPSHOT: Code = Code("bad-snapshot");
/// The git revision to compare with cannot be read.
pub const NO_REVISION: Code = Code("no-revision");
