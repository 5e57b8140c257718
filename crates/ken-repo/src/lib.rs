//! Finds what a GitOps repository deploys. See `docs/repositories.md`.

pub mod charts;
pub mod codes;
pub mod tool;
