//! Helps people review Kubernetes objects. All of it starts from [`Objects`], and shows values only as
//! [`Secrets`] has masked them.

pub mod contract;
pub mod diff;
pub mod explain;
mod object;
mod redact;
pub mod report;
mod secrets;
mod yaml;

pub use ken_validate::{FieldPath, Step};
pub use object::{Identity, Object, Objects};
pub use secrets::{MASK, Secrets};
