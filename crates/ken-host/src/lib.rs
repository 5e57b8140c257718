//! Opens and renders KCL projects on disk. See `docs/library.md`.
//!
//! An [`Invocation`] says what to evaluate. A [`Host`] is the machine on which that happens: it reads kcl.mod and
//! kcl.yaml, downloads packages, and gives an [`OpenProject`]. The crate [`ken`] does the evaluation, with no I/O.
//!
//! ```
//! use ken_host::{Host, Invocation};
//!
//! let host = Host::new("../../examples/terraform-seam")?;
//! let rendered = host.open(&Invocation::default())?.render_objects();
//! let origin = rendered.objects[0].place_of(&["kind"].into());
//! assert!(host.sources.locate(origin.start).is_some_and(|location| location.file.ends_with(".k")));
//! # Ok::<(), ken_host::Failure>(())
//! ```

pub mod codes;
mod failure;
mod host;
mod invocation;
mod package_source;
mod project;

pub use failure::{Failure, Outcome};
pub use host::Host;
pub use invocation::{Budgets, Invocation, Network, OutputOptions, Packages, Schemas};
pub use ken_sandbox::become_worker_if_asked;
pub use package_source::PackageSource;
pub use project::OpenProject;

// For ken's own front ends. These may change in any release.
mod amount;
#[doc(hidden)]
pub mod files;
#[doc(hidden)]
pub mod git;
#[doc(hidden)]
pub mod kclrun;
#[doc(hidden)]
pub mod krm;
mod messages;
mod policy;
#[doc(hidden)]
pub mod receipt;
mod revision;
#[doc(hidden)]
pub mod snapshot;
#[doc(hidden)]
pub mod source;

#[doc(hidden)]
pub use {
    amount::amount,
    host::{Terminal, threads},
    ken_sandbox::Sandbox,
    messages::Messages,
    policy::{PolicyReader, operator_policies},
    project::sandbox_fault,
    revision::Revision,
};

/// Has `cargo test` compile and run the examples of the manual.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
struct Manual;
