//! Tests, golden renders, invariants and contracts. See `docs/testing.md`.
//!
//! This crate decides and describes. Finding files, running threads and writing goldens are left to its host.

pub mod cases;
mod check;
pub mod codes;
pub mod contract;
pub mod golden;
mod invariant;
pub mod junit;
mod package;
pub mod parts;
pub mod results;
pub mod text;
pub mod upbound;

pub use check::{Check, Finding, Verdict};
pub use ken_policy::lambdas::{Claim, Declared, Role, declared};
pub use package::Package;

type Result<T> = std::result::Result<T, Box<ken::Diagnostic>>;
