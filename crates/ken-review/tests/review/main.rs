//! Reviews of objects that come from YAML.
#![allow(clippy::panic, clippy::unwrap_used, reason = "tests fail by panicking")]

mod diff;
mod rollout;
