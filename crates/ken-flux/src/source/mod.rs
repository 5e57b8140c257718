//! From a source's artifact to rendered objects.

mod artifacts;
mod download;
mod invocation;
mod policies;
mod render;

use serde::Deserialize;
use serde_json::Value as Json;

pub use self::artifacts::{Artifacts, Unpacked};
pub use self::render::{Program, Renderer};

pub const GROUP: &str = "source.toolkit.fluxcd.io";
pub const VERSION: &str = "v1";

/// Each kind of source, with its plural.
pub const KINDS: [(&str, &str); 4] = [
    ("GitRepository", "gitrepositories"),
    ("OCIRepository", "ocirepositories"),
    ("Bucket", "buckets"),
    ("ExternalArtifact", "externalartifacts"),
];

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Artifact {
    pub url: String,
    pub revision: String,
    pub digest: String,
}

impl Artifact {
    pub fn of(source: &Json) -> Option<Artifact> {
        Option::deserialize(&source["status"]["artifact"]).ok().flatten()
    }

    /// What must change in a source for its runs to be woken.
    pub fn version_in(source: &Json) -> String {
        Artifact::of(source).map(|it| format!("{} {} {}", it.revision, it.digest, it.url)).unwrap_or_default()
    }
}
