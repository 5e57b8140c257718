//! The type checker.

use ken_source::Diagnostic;

use crate::Program;

/// How much of a program to check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// The main package, and of the others what a run can reach. Errors only.
    Reachable,
    /// Every definition of the main package and of the packages that it uses, with warnings.
    Everything,
}

/// The program's faults, in the order of their places.
pub fn check(_program: &Program, _depth: Depth) -> Vec<Diagnostic> {
    Vec::new()
}
