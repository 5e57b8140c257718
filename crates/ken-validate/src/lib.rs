//! Would the Kubernetes API server accept this object? The standard is a strict server-side apply.

pub mod codes;
mod custom;
mod fault;
mod metadata;
mod path;
mod validator;
mod version;

pub use custom::crds_of_xrd;
pub use fault::{Blame, Fault, Report, Unchecked};
pub use path::{FieldPath, Step};
pub use validator::Validator;
pub use version::{KubeVersion, UnknownVersion};
