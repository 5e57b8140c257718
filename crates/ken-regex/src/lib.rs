//! What regular expressions cost, in work and memory.
//!
//! The usual engines neither tell how much a search did, nor stop when a budget is spent. [`Size`] estimates a
//! pattern's cost before it is compiled, and [`Scanner`] runs a search and counts its work. Both count in steps,
//! which are the same on every machine and take roughly ten nanoseconds each.

mod scanner;
mod size;

pub use scanner::{Extent, Scan, Scanner, Stopped};
pub use size::Size;
