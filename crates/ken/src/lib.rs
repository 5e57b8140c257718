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

pub use compiled::{Compiled, Evaluated};
pub use digest::digest;
pub use input::{Format, Input, Options, Report};
pub use ken_eval::Limits;
pub use ken_source::{Diagnostic, Files, SourceMap};
pub use ken_types::{Dependency, MissingDependency, Project};
pub use ken_validate::{KubeVersion, Validator};
pub use manifests::{Vetted, add_definitions, vet_manifests};
pub use pipeline::{check, run};
#[doc(hidden)]
pub use render::parts;
pub use render::{baseline_objects, explain, place_of, render, render_annotated, render_objects};
pub use vet::{Expectation, vet};
