//! KCL in, Kubernetes manifests or a hard error out.
//!
//! This crate does no I/O. It sees the world through [`Files`], and gives back output and diagnostics as
//! values. `ken-project` makes an [`Input`] from a project on disk.
//!
//! ```
//! let input = ken::Input::from_memory([("main.k", "replicas = option('zones') * 2")], &["main.k"]);
//! let mut options = ken::Options::default();
//! options.arguments.push(("zones".into(), "3".into()));
//! assert_eq!(ken::run(&input, &options).output.as_deref(), Some("replicas: 6\n"));
//! ```

pub mod codes;
mod compiled;
pub mod diagnostics;
mod digest;
mod input;
mod manifests;
mod pipeline;
mod render;
mod vet;

pub use compiled::Compiled;
pub use input::{Format, Input, Options, Report};
pub use ken_eval::Limits;
pub use ken_source::{Code, Diagnostic, DirEntry, FileError, FileKind, Files, Severity, SourceMap, Span};
pub use ken_types::{Dependency, MissingDependency, Project};
pub use ken_validate::{KubeVersion, Validator};
pub use manifests::add_definitions;
pub use pipeline::{check, run};
pub use render::render;
// For ken's own front ends. These may change in any release.
#[doc(hidden)]
pub use {
    compiled::Evaluated,
    digest::digest,
    manifests::{Vetted, vet_manifests},
    render::{baseline_objects, explain, parts, place_of, render_annotated, render_objects},
    vet::{Expectation, vet},
};
