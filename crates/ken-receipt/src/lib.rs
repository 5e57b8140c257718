//! Receipts: what went into a render and what came out, as digests. See `docs/receipts.md`.
//!
//! This crate has the stored format and the comparison, and does no I/O. `ken-host` runs the renders.

pub mod codes;
mod compare;
mod format;
mod recorder;

pub use compare::Differences;
pub use format::{Command, Inputs, KEN, OutputFormat, Receipt};
pub use recorder::{Recorder, Trace};
