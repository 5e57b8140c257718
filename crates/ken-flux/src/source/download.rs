//! One attempt at downloading an artifact and checking its digest.

use std::fs::File;
use std::io::{Seek, Write};
use std::path::Path;
use std::time::Duration;

use reqwest::{StatusCode, Url};
use sha2::{Digest, Sha256, Sha384, Sha512};

use super::Artifact;
use crate::api::reason::ARTIFACT_FAILED;
use crate::cluster::describe;
use crate::failure::{Failure, Retry};

/// A failed download.
pub struct DownloadError {
    pub failure: Failure,
    /// The server could not be reached or had a fault of its own, so `--http-retry` applies.
    pub is_outage: bool,
}

impl From<Failure> for DownloadError {
    fn from(failure: Failure) -> DownloadError {
        DownloadError { failure, is_outage: false }
    }
}

/// Downloads artifacts from source-controller.
pub struct Downloader {
    pub http: reqwest::Client,
    /// Replaces the host and port of each URL, for a controller that runs outside the cluster.
    pub host: Option<String>,
    pub most_bytes: u64,
}

impl Downloader {
    /// The verified archive, in a file of `folder` that has no name.
    pub async fn download(
        &self,
        artifact: &Artifact,
        folder: &Path,
        timeout: Duration,
    ) -> Result<File, DownloadError> {
        let fail =
            |why: String| Failure::new(ARTIFACT_FAILED, format!("cannot download {}: {why}", artifact.url));
        let outage = |why: String| DownloadError { failure: fail(why).retried(Retry::Soon), is_outage: true };
        let lost = |error: reqwest::Error| outage(describe(&error.without_url()));
        let disk = |error: std::io::Error| fail(error.to_string()).retried(Retry::Soon);

        let (algorithm, expected) = artifact.digest.split_once(':').unwrap_or(("sha256", &artifact.digest));
        let hasher = if expected.is_empty() { None } else { Hasher::named(algorithm) };
        let mut hasher = hasher.ok_or_else(|| {
            fail(format!("its digest {:?} is none of sha256, sha384, sha512 and blake3", artifact.digest))
        })?;
        let url = self.url(&artifact.url).ok_or_else(|| fail("that is no HTTP address".to_owned()))?;
        let mut response = self.http.get(url).timeout(timeout).send().await.map_err(lost)?;
        match response.status() {
            StatusCode::OK => {}
            StatusCode::NOT_FOUND => {
                return Err(fail("it is not there yet".to_owned()).retried(Retry::Dependency).into());
            }
            code if code.is_server_error() || code == StatusCode::TOO_MANY_REQUESTS => {
                return Err(outage(code.to_string()));
            }
            code => return Err(fail(code.to_string()).retried(Retry::Soon).into()),
        }

        let mut file = tempfile::tempfile_in(folder).map_err(disk)?;
        let mut size = 0;
        while let Some(chunk) = response.chunk().await.map_err(lost)? {
            size += chunk.len() as u64;
            if size > self.most_bytes {
                return Err(fail(format!(
                    "it has more than the {} bytes of --max-artifact-size",
                    self.most_bytes
                ))
                .into());
            }
            hasher.update(&chunk);
            file.write_all(&chunk).map_err(disk)?;
        }
        let found = hasher.finish();
        if found != expected {
            let why = format!("its digest is {algorithm}:{found}, and the source says {}", artifact.digest);
            return Err(fail(why).retried(Retry::Soon).into());
        }
        file.rewind().map_err(disk)?;
        Ok(file)
    }

    fn url(&self, written: &str) -> Option<Url> {
        let url = Url::parse(written).ok().filter(|url| ["http", "https"].contains(&url.scheme()))?;
        let Some(host) = &self.host else { return Some(url) };
        let mut moved = Url::parse(&format!("{}://{host}", url.scheme())).ok()?;
        moved.set_path(url.path());
        moved.set_query(url.query());
        Some(moved)
    }
}

enum Hasher {
    Sha256(Sha256),
    Sha384(Sha384),
    Sha512(Sha512),
    Blake3(Box<blake3::Hasher>),
}

impl Hasher {
    fn named(algorithm: &str) -> Option<Hasher> {
        match algorithm {
            "sha256" => Some(Hasher::Sha256(Sha256::new())),
            "sha384" => Some(Hasher::Sha384(Sha384::new())),
            "sha512" => Some(Hasher::Sha512(Sha512::new())),
            "blake3" => Some(Hasher::Blake3(Box::default())),
            _ => None,
        }
    }

    fn update(&mut self, bytes: &[u8]) {
        match self {
            Hasher::Sha256(state) => state.update(bytes),
            Hasher::Sha384(state) => state.update(bytes),
            Hasher::Sha512(state) => state.update(bytes),
            Hasher::Blake3(state) => _ = state.update(bytes),
        }
    }

    fn finish(self) -> String {
        let bytes = match self {
            Hasher::Sha256(state) => state.finalize().to_vec(),
            Hasher::Sha384(state) => state.finalize().to_vec(),
            Hasher::Sha512(state) => state.finalize().to_vec(),
            Hasher::Blake3(state) => state.finalize().as_bytes().to_vec(),
        };
        bytes.iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::Hasher;

    #[test]
    fn each_algorithm_gives_its_published_digest() {
        for (algorithm, start) in [
            ("sha256", "ba7816bf8f01"),
            ("sha384", "cb00753f45a3"),
            ("sha512", "ddaf35a19361"),
            ("blake3", "6437b3ac3846"),
        ] {
            let mut hasher = Hasher::named(algorithm).unwrap();
            hasher.update(b"abc");
            assert!(hasher.finish().starts_with(start), "{algorithm}");
        }
        assert!(Hasher::named("sha1").is_none());
    }
}
