//! The codes of the faults in reading a cluster. `docs/errors/snapshots.md` explains each.

use ken_source::Code;

/// kubectl is missing, or the cluster did not give what was asked for.
pub const CANNOT_READ_CLUSTER: Code = Code("cannot-read-cluster");
/// A snapshot lacks something that the cluster judges by.
pub const NOT_RECORDED: Code = Code("not-recorded");
