//! The Crossplane composition function. See `docs/crossplane.md`.
//!
//! The server reads a request's input, finds its program (`cache`) and hands the request, without
//! credentials, to a sandboxed worker (`pool`). The worker (`job`) does all the rest, and sends back the
//! encoded response.

mod cache;
mod definitions;
mod flags;
mod function;
mod job;
mod metrics;
mod pool;
mod server;

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;

/// The whole of the binary's `main`.
pub fn main() -> ExitCode {
    ken_sandbox::become_worker_if_asked_with(job::handler);
    let flags = flags::Flags::parse().checked();
    let level = if flags.debug { tracing::Level::DEBUG } else { tracing::Level::INFO };
    // The libraries' own events can quote headers and addresses.
    let own_events = tracing_subscriber::filter::Targets::new().with_target(module_path!(), level);
    let log = tracing_subscriber::fmt().json().flatten_event(true).with_target(false).with_max_level(level);
    let log =
        tracing_subscriber::layer::SubscriberExt::with(log.with_writer(std::io::stderr).finish(), own_events);
    let _ = tracing::subscriber::set_global_default(log);
    match server::run(&flags) {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            let _ = writeln!(std::io::stderr(), "ken-crossplane: {}", message.trim_end());
            ExitCode::FAILURE
        }
    }
}
