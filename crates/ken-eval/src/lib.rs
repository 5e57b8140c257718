//! The KCL evaluator: values, built-ins, budgets and output.

pub mod builtins;
pub mod codes;
mod ir;
mod lineage;
mod lower;
mod meter;
mod outcome;
pub mod output;
pub mod trace;
pub mod value;
mod vm;

pub use lineage::{Bases, Lineage};
pub use lower::Lowered;
pub use meter::{Limits, Meter};
pub use outcome::{Evaluation, Outcome, Settings, Stream, StreamOptions};
pub use vm::{Caller, Comparison, evaluate, evaluate_again, evaluate_traced};

/// Boxed, so that a result is no larger than a value.
pub type Error = Box<ken_source::Diagnostic>;
pub type Result<T, E = Error> = std::result::Result<T, E>;
