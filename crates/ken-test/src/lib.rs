//! Tests, golden renders, invariants and contracts. See `docs/testing.md`.
//!
//! This crate decides and describes. Finding files, running threads and writing goldens are left to its host.

mod answer;
pub mod cases;
mod check;
pub mod codes;
mod comparison;
pub mod contract;
mod culprits;
mod declared;
mod form;
pub mod golden;
mod invariant;
pub mod junit;
mod kinds;
mod package;
pub mod text;
mod tree;

pub use check::{Check, Claim, Finding, Verdict};
pub use declared::{Declared, Role, declared};
pub use package::Package;

type Result<T> = std::result::Result<T, Box<ken::Diagnostic>>;
