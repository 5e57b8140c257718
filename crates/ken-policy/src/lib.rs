//! A project's own rules for its objects. See `docs/policy.md`.
//!
//! A host reads each `--policy` into a [`Policy`], which is plain data and so can go to a worker. An [`Enforcer`]
//! loads them, and is the last stage of the gate. `ken test` runs the same [`invariant`]s one by one.

mod admission;
pub mod codes;
mod enforcer;
pub mod form;
pub mod invariant;
mod judge;
pub mod lambdas;
mod package;
mod placement;
mod policy;
mod rulebook;
mod snapshot;
mod waiver;

pub use enforcer::{Batch, Enforcer, Judgement};
pub use package::invariants_of;
pub use placement::Placement;
pub use policy::{Owner, Policies, Policy, Text};
pub use snapshot::{Snapshot, SnapshotRecorder};

type Result<T> = std::result::Result<T, Box<ken_source::Diagnostic>>;
