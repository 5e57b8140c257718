//! Finds what a GitOps repository deploys. See `docs/repositories.md`.

pub mod tool;
