//! KCL in, Kubernetes manifests or a hard error out.
//!
//! This crate does no I/O. It sees the world through [`Files`], and gives back output and diagnostics as
//! values. `ken-project` makes an [`Input`] from a project on disk.

pub mod diagnostics;
mod input;
mod pipeline;

pub use input::{Format, Input, Options, Report};
pub use ken_eval::Limits;
pub use ken_source::{Diagnostic, Files, SourceMap};
pub use ken_types::{Dependency, Project};
pub use pipeline::run;
