//! The codes of the faults in reading a cluster. `docs/errors/snapshots.md` and `docs/errors/live.md` explain each.

use ken_source::Code;

/// kubectl is missing, or the cluster did not give what was asked for.
pub const CANNOT_READ_CLUSTER: Code = Code("cannot-read-cluster");
/// A snapshot lacks something that the cluster judges by.
pub const NOT_RECORDED: Code = Code("not-recorded");
/// The cluster would not take an object.
pub const DRY_RUN_REFUSED: Code = Code("dry-run-refused");
/// ken cannot tell which objects a Flux controller would delete.
pub const PRUNE_UNKNOWN: Code = Code("prune-unknown");
/// An object was not compared in full, or perhaps not with the right one.
pub const NOT_COMPARED: Code = Code("not-compared");
