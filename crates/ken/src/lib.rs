//! KCL in, Kubernetes manifests or a hard error out.
//!
//! This crate does no I/O. It sees the world through [`Files`], and gives back output and diagnostics as
//! values. `ken-host` makes an [`Input`] from a project on disk.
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
mod fields;
#[doc(hidden)]
pub mod gate;
mod history;
mod input;
mod manifests;
#[doc(hidden)]
pub mod notice;
mod pipeline;
#[doc(hidden)]
pub mod policy;
mod render;
mod rerun;
mod unread;
mod vet;
mod written;

pub use compiled::Compiled;
pub use digest::digest;
pub use gate::Rules;
pub use input::{Format, Input, Options, Report};
pub use ken_eval::Limits;
pub use ken_object::{Blame, Identity, Object, Origins, Scopes};
pub use ken_source::{
    Code, Diagnostic, DirEntry, FieldPath, FileError, FileKind, Files, Label, Location, Severity,
    SourceError, SourceFile, SourceMap, Span, Step,
};
pub use ken_types::{Dependency, MissingDependency, Project};
pub use ken_validate::{
    Delivery, Fault, ItemIdentity, KubeVersion, NewerCluster, Operation, Report as Validity, SchemaCursor,
    ServedApi, ServedKind, Unchecked, UnknownVersion, Validator,
};
pub use manifests::{Vetted, add_definitions, vet_manifests};
pub use pipeline::{check, run, run_as_toml};
pub use render::{Rendered, explain, explain_uses, render, render_annotated, render_objects};
/// The data of an [`Object`], and what a [`Validator`] takes.
pub use serde_json::Value as Json;
pub use vet::{Expectation, vet};
// For ken's own front ends. These may change in any release.
#[doc(hidden)]
pub use {
    compiled::Evaluated,
    fields::Fields,
    history::History,
    manifests::{admit_objects, objects_in, parallel, read_objects},
    rerun::trace_documents,
    vet::vet_against,
};
