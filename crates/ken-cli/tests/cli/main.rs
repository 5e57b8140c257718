//! The `ken` binary, as its users meet it.
#![allow(clippy::panic, clippy::unwrap_used, reason = "tests fail by panicking")]

mod scratch;
mod usage;
