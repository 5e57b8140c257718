//! Artifacts on disk. The runs of one source share a copy, which lasts as long as one of them uses it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use ken_packages::Limits;
use tempfile::TempDir;
use tokio::sync::OnceCell;

use super::download::{DownloadError, Downloader};
use super::{Artifact, DOWNLOAD_GRACE};
use crate::api::reason::ARTIFACT_FAILED;
use crate::failure::{Failure, Halt, Retry};
use crate::flags::Flags;
use crate::locked;
use crate::runtime::{Input, TaskHandle};

/// The bound on an artifact's files grows with that on its size.
const BYTES_PER_FILE: u64 = 2048;
const FIRST_WAIT: Duration = Duration::from_secs(5);
const LONGEST_WAIT: Duration = Duration::from_secs(30);

/// The folder of one artifact. The first run that needs it fills it.
struct Folder {
    files: OnceCell<TempDir>,
    wanted_since: Instant,
}

/// An artifact on disk. Its folder is deleted when the last clone is dropped.
#[derive(Clone)]
pub struct Unpacked {
    pub root: PathBuf,
    _in_use: Arc<Folder>,
}

/// Downloads and unpacks artifacts, once for all the runs of a source.
pub struct Artifacts {
    downloader: Downloader,
    folder: PathBuf,
    retries: u32,
    /// The folders by source and digest. With the digest alone, a tenant could name another tenant's artifact.
    in_use: Mutex<HashMap<(Input, String), Weak<Folder>>>,
}

impl Artifacts {
    pub fn new(http: reqwest::Client, folder: PathBuf, flags: &Flags) -> Artifacts {
        let host = std::env::var("SOURCE_CONTROLLER_LOCALHOST").ok().filter(|host| !host.is_empty());
        let downloader = Downloader { http, host, most_bytes: flags.max_artifact_size };
        Artifacts { downloader, folder, retries: flags.http_retry, in_use: Mutex::default() }
    }

    /// Returns the artifact's files, downloading them if no other run has. An outage is retried `--http-retry` times.
    pub async fn fetch(
        &self,
        source: &Input,
        artifact: &Artifact,
        timeout: Duration,
        task: &mut TaskHandle,
    ) -> Result<Unpacked, Halt> {
        let cell = self.cell(source, artifact);
        let mut retries = 0..self.retries;
        let mut wait = FIRST_WAIT;
        loop {
            // The runs that join a slow download need not each find out that it is slow.
            let grace = DOWNLOAD_GRACE.saturating_sub(cell.wanted_since.elapsed());
            let unpacked = cell.files.get_or_try_init(|| self.unpack(artifact, timeout));
            let missed = match task.download(grace, unpacked).await? {
                Ok(folder) => return Ok(Unpacked { root: folder.path().to_owned(), _in_use: cell }),
                Err(missed) => missed,
            };
            if !missed.is_outage || retries.next().is_none() {
                return Err(missed.failure.into());
            }
            tracing::info!(source = %source, "{}; trying again in {wait:?}", missed.failure.message);
            task.pause(wait).await?;
            wait = LONGEST_WAIT.min(wait * 2);
        }
    }

    fn cell(&self, source: &Input, artifact: &Artifact) -> Arc<Folder> {
        let mut in_use = locked(&self.in_use);
        let key = (source.clone(), artifact.digest.clone());
        in_use.get(&key).and_then(Weak::upgrade).unwrap_or_else(|| {
            let cell = Arc::new(Folder { files: OnceCell::new(), wanted_since: Instant::now() });
            in_use.retain(|_, cell| cell.strong_count() > 0);
            in_use.insert(key, Arc::downgrade(&cell));
            cell
        })
    }

    async fn unpack(&self, artifact: &Artifact, timeout: Duration) -> Result<TempDir, DownloadError> {
        let archive = self.downloader.download(artifact, &self.folder, timeout).await?;
        let fail =
            |why: String| Failure::new(ARTIFACT_FAILED, format!("cannot unpack {}: {why}", artifact.url));
        let folder =
            TempDir::new_in(&self.folder).map_err(|error| fail(error.to_string()).retried(Retry::Soon))?;
        let bytes = self.downloader.most_bytes;
        let limits =
            Limits { bytes, files: usize::try_from(bytes / BYTES_PER_FILE).unwrap_or(usize::MAX).max(1000) };
        let unpack = move || ken_packages::unpack(archive, folder.path(), limits).map(|()| folder);
        let unpacked = tokio::task::spawn_blocking(unpack).await.map_err(|error| fail(error.to_string()))?;
        Ok(unpacked.map_err(|error| fail(error.message))?)
    }
}
