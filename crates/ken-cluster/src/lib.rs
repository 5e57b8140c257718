//! Reads a live cluster through kubectl, and takes snapshots of what it judges by. See `docs/snapshots.md`.
//!
//! | File | What it does |
//! |---|---|
//! | `kubectl` | Sends requests, and pages through lists |
//! | `api` | Finds the release, the kinds that are served, and their OpenAPI |
//! | `snapshot` | Chooses the objects to record, and what to keep of each |
//! | `parameters` | Finds the parameters of admission policies, and keeps secrets out |
//! | `folder` | Puts a snapshot in the place of the last one |
//!
//! `ken-host` reads snapshots, since the servers link that too.

mod api;
pub mod codes;
mod folder;
mod kubectl;
mod parameters;
mod snapshot;

pub use kubectl::{Kubectl, Resource, Target};
pub use snapshot::Snapshot;

/// A value, or the error to show the user.
pub type Result<T> = std::result::Result<T, Box<ken_source::Diagnostic>>;
