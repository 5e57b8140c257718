//! Charts and the runner of tools, with the real helm and kustomize, and servers on loopback.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

mod downloads;
mod local;
mod noise;
mod repository;
mod scratch;
#[allow(dead_code, reason = "the tests of packages use the rest")]
#[path = "../../../ken-cli/tests/cli/packages/servers.rs"]
mod servers;
#[cfg(target_os = "linux")]
mod tools;
mod values;

use std::io::Write;
use std::process::{Command, Stdio};

/// Whether `program` can be started. A missing one fails the test in CI.
fn has(program: &str) -> bool {
    let is_there = Command::new(program).arg("--help").stdin(Stdio::null()).output().is_ok();
    if !is_there {
        assert!(std::env::var_os("CI").is_none(), "`{program}` is missing: see tests/setup");
        std::io::stderr().write_all(format!("SKIPPED: `{program}` is missing\n").as_bytes()).unwrap();
    }
    is_there
}
