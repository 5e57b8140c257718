//! Builds Kustomizations with the real kustomize.
//!
//! [`Plan`] first finds every file that a build names. Only those are copied to a scratch folder, where kustomize
//! runs. So a build cannot read beyond its checkout, ken knows which files it has accounted for, and equal plans are
//! built once.

mod origins;
mod plan;
mod stage;

pub use origins::Tracer;
pub use plan::{Plan, file_in, is_kustomization};
pub use stage::{Build, Builds};
