//! Real workers. This binary is their program, so it has a `main` of its own, which runs the tests.
#![allow(clippy::panic, clippy::unwrap_used, reason = "tests fail by panicking")]
#![allow(clippy::explicit_write, reason = "the print macros are banned")]

#[cfg(target_os = "linux")]
mod confinement;
mod handler;
mod lasting;
mod render;

use std::io::Write;
use std::process::ExitCode;
use std::time::{Duration, Instant};

type Test = (&'static str, fn());

macro_rules! tests {
    ($($test:ident),* $(,)?) => {
        pub const TESTS: &[crate::Test] = &[$((concat!(module_path!(), "::", stringify!($test)), $test)),*];
    };
}
use tests;

#[cfg(target_os = "linux")]
fn main() -> ExitCode {
    ken_sandbox::become_worker_if_asked_with(handler::make);
    confinement::become_host_if_asked();
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let mut code = ExitCode::SUCCESS;
    for (name, test) in [confinement::TESTS, lasting::TESTS, render::TESTS].concat() {
        if name.contains(&filter) {
            let passed = std::panic::catch_unwind(test).is_ok();
            writeln!(std::io::stdout(), "test {name} ... {}", if passed { "ok" } else { "FAILED" }).unwrap();
            code = if passed { code } else { ExitCode::FAILURE };
        }
    }
    code
}

#[cfg(not(target_os = "linux"))]
fn main() {
    writeln!(std::io::stderr(), "SKIPPED: the sandbox needs Linux").unwrap();
}

#[track_caller]
fn eventually(mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(120), "it never came about");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A field of `/proc/ID/status`, or nothing once the process is gone.
fn status(id: u32, field: &str) -> Option<String> {
    let status = std::fs::read_to_string(format!("/proc/{id}/status")).ok()?;
    Some(status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'))?.trim().to_owned())
}

fn has_ended(id: u32) -> bool {
    status(id, "State").is_none_or(|state| state.starts_with('Z'))
}
