//! The real binary, on loopback. What a call does to a desired state is tested in ken-function.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a test may panic, also in a helper")]

mod clients;
mod harness;
mod local_sources;
mod package;
mod policies;
mod registry;
mod remote_sources;
mod serving;
mod validation;
mod workers;
