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
pub use self::render::{Renderer, RunProgram};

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

/// The `status.artifact` of a Flux source.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Artifact {
    pub url: String,
    pub revision: String,
    pub digest: String,
    /// For an OCI artifact, this may name the commit that it was made from.
    pub metadata: BTreeMap<String, String>,
}

impl Artifact {
    /// The artifact of `source`, if it has one yet.
    pub fn of(source: &Json) -> Option<Artifact> {
        Option::deserialize(&source["status"]["artifact"]).ok().flatten()
    }

    /// A summary of the source's artifact. A change in it wakes the source's runs.
    pub fn version_in(source: &Json) -> String {
        match Artifact::of(source) {
            Some(Artifact { revision, digest, url, .. }) => format!("{revision} {digest} {url}"),
            None => String::new(),
        }
    }
}
