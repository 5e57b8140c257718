//! From a source's artifact to rendered objects.

mod artifacts;
mod credentials;
mod download;
mod invocation;
mod policies;
mod render;
pub mod sops;

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value as Json;

pub use self::artifacts::{Artifacts, Unpacked};
pub use self::render::{Program, Renderer};

pub const GROUP: &str = "source.toolkit.fluxcd.io";
pub const VERSION: &str = "v1";

/// How long a download may keep its slot.
const DOWNLOAD_GRACE: Duration = Duration::from_millis(500);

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
    /// Of an OCI artifact, it may name the commit that it was made from.
    pub metadata: BTreeMap<String, String>,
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
