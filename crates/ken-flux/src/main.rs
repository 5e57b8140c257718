//! The Flux controller: it reconciles KCLRun or KCLArtifact objects. See `docs/flux.md`.

mod api;
mod cluster;
mod failure;
mod flags;
mod objects;
mod publish;
mod reconcile;
mod rollout;
mod runtime;
mod secrecy;
mod source;

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::flags::{Command, Flags};

fn main() -> ExitCode {
    ken_sandbox::become_worker_if_asked();
    let flags = Flags::read();
    start_log(&flags);
    let outcome = match flags.command {
        Some(Command::Crd { kind }) => print_crd(kind),
        None => control(flags),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            tracing::error!("{message}");
            ExitCode::FAILURE
        }
    }
}

fn print_crd(kind: api::Kind) -> Result<(), String> {
    match io::stdout().write_all(kind.definition().as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("cannot print the CRD: {error}"))
        }
        _ => Ok(()),
    }
}

fn control(flags: Flags) -> Result<(), String> {
    ken_sandbox::Sandbox::new()
        .self_test()
        .map_err(|error| format!("will not run without a sandbox: {error}"))?;
    cluster::identity::install_provider();
    let temporary = std::env::temp_dir();
    let scratch = ken_project::Scratch::new(&temporary);
    let scratch = scratch
        .map_err(|error| format!("cannot make a folder in {}: {error}; set TMPDIR", temporary.display()))?;
    // Programs run in workers, so these threads mostly wait. More threads would only take memory.
    let threads = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
    let threads = threads.map_err(|error| format!("cannot start threads: {error}"))?;
    let outcome = threads.block_on(runtime::run(Arc::new(flags), scratch.path().to_owned()));
    threads.shutdown_background();
    outcome
}

fn start_log(flags: &Flags) {
    // Libraries stay silent at every level: they log responses, which can be Secrets.
    let level = flags.log_level.parse().unwrap_or(LevelFilter::INFO);
    let log = tracing_subscriber::registry().with(Targets::new().with_target(module_path!(), level));
    let format = tracing_subscriber::fmt::layer()
        .with_writer(io::stderr)
        .with_target(false)
        .log_internal_errors(false);
    match flags.log_encoding.as_str() {
        "json" => log.with(format.json().flatten_event(true)).init(),
        _ => log.with(format).init(),
    }
}

/// Locks `mutex`, even if it is poisoned. No lock here guards anything that a panic could leave half done.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
