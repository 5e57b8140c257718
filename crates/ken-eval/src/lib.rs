//! The KCL evaluator: values, built-ins, budgets and output.

pub mod builtins;
pub mod codes;
mod meter;
mod outcome;
pub mod output;
pub mod value;

pub use meter::{Limits, Meter};
pub use outcome::{Evaluation, Outcome, Settings, Stream, StreamOptions};

/// Boxed, so that a result is no larger than a value.
pub type Error = Box<ken_source::Diagnostic>;
pub type Result<T, E = Error> = std::result::Result<T, E>;
