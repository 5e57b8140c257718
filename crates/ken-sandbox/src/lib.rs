//! Evaluation in a process that the kernel keeps from I/O. See `docs/sandbox.md`.
//!
//! The worker is the running binary, started again under the name `ken-sandbox`. It sees the program only by
//! asking its host, which answers from its [`ken::Files`] and trusts nothing that the worker says.
//!
//! ```no_run
//! // The first line of `main`.
//! ken_sandbox::become_worker_if_asked();
//!
//! let sandbox = ken_sandbox::Sandbox::new();
//! sandbox.self_test()?;
//! let code = "account = {apiVersion = 'v1', kind = 'ServiceAccount', metadata.name = 'web'}";
//! let input = ken::Input::from_memory([("main.k", code)], &["main.k"]);
//! let report = sandbox.render(&input, &ken::Options::default(), &ken::Validator::default())?;
//! # Ok::<(), ken_sandbox::Error>(())
//! ```

pub mod codes;
mod error;
mod host;
mod probe;
mod size;
mod task;
mod wire;
mod worker;

pub use error::Error;
pub use host::{Call, Sandbox, Worker};
#[doc(hidden)]
pub use task::Task;
pub use worker::{become_worker_for_tasks, become_worker_if_asked, become_worker_if_asked_with};

/// The name under which a binary is a worker.
const WORKER_NAME: &str = "ken-sandbox";
