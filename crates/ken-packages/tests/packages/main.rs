//! What needs no server. The tests against registries and git are in `ken-cli`, which has the binary.
#![allow(clippy::panic, clippy::unwrap_used, reason = "tests fail by panicking")]

mod archives;
mod locks;
