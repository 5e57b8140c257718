//! Helps people review Kubernetes objects: diff, explain and report. All of it starts from [`Objects`], and shows
//! values only as [`Secrets`](ken_object::Secrets) has masked them.

pub mod contract;
pub mod diff;
pub mod explain;
pub mod live;
mod objects;
pub mod origins;
pub mod policy;
mod rbac;
pub mod report;
pub mod rollout;
pub mod trace;

pub use objects::Objects;
