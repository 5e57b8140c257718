//! What a KCLArtifact publishes: the archive, what must stay out of it, and where it is kept. See `docs/artifacts.md`.

pub mod archive;
pub mod plain;
mod storage;

pub use self::storage::Storage;
