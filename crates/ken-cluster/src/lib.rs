//! Reads a live cluster through kubectl, to compare with it and to take snapshots of what it judges by. See
//! `docs/live.md` and `docs/snapshots.md`.
//!
//! | File | What it does |
//! |---|---|
//! | `kubectl` | Sends requests, and pages through lists |
//! | `proxy` | Sends many requests, and dry runs, through one kubectl |
//! | `live` | Compares objects with those in the cluster |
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
pub mod live;
mod parameters;
mod proxy;
mod snapshot;

pub use kubectl::{Kubectl, Resource, Target};
pub use snapshot::Snapshot;

/// A value, or the error to show the user.
pub type Result<T> = std::result::Result<T, Box<ken_source::Diagnostic>>;
