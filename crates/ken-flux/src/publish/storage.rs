//! The published archives on disk, laid out as source-watcher has them: `externalartifact/NAMESPACE/NAME/SHA256.tar.gz`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use reqwest::Url;
use tempfile::NamedTempFile;

use crate::api::Key;
use crate::flags::Flags;

const FOLDER: &str = "externalartifact";
const SUFFIX: &str = ".tar.gz";

/// One controller's archives. A file is named by its digest, so each can be verified by itself.
pub struct Storage {
    root: PathBuf,
    /// The scheme, host and port under which others reach the files.
    origin: String,
    retention: Duration,
    most_kept: usize,
}

impl Storage {
    /// Opens the storage at `root`, creating the folder if needed. Consumers reach it at `host`.
    pub fn open(root: PathBuf, host: &str, flags: &Flags) -> Result<Storage, String> {
        let origin = format!("http://{host}");
        if !Url::parse(&origin).is_ok_and(|url| url.path() == "/") || host.ends_with('/') {
            return Err(format!("--storage-adv-addr must be HOST or HOST:PORT, and is {host:?}"));
        }
        fs::create_dir_all(root.join(FOLDER))
            .map_err(|error| format!("cannot use {} as --storage-path: {error}", root.display()))?;
        let most_kept = flags.artifact_retention_records.into();
        Ok(Storage { root, origin, retention: flags.artifact_retention_ttl, most_kept })
    }

    /// The `path` of the artifact of `key` that has `digest`.
    pub fn path_of(key: &Key, digest: &str) -> String {
        format!("{FOLDER}/{key}/{}{SUFFIX}", digest.trim_start_matches("sha256:"))
    }

    /// The `url` of the artifact at `path`.
    pub fn url_of(&self, path: &str) -> String {
        format!("{}/{path}", self.origin)
    }

    /// The archive at a request's `path`, unless it has changed since it was stored. Nothing else is ever served.
    pub async fn read(&self, path: &str) -> Option<Vec<u8>> {
        let parts: Vec<_> = path.trim_start_matches('/').split('/').collect();
        let [FOLDER, _, _, name] = parts[..] else { return None };
        if parts.iter().any(|part| part.starts_with('.')) {
            return None;
        }
        let expected = name.strip_suffix(SUFFIX)?;
        let archive = tokio::fs::read(self.root.join(parts.join("/"))).await.ok()?;
        (ken::digest(&archive).strip_prefix("sha256:") == Some(expected)).then_some(archive)
    }

    /// Stores `archive` at `path`, unless it is already there. The write is atomic.
    pub async fn write(&self, path: &str, archive: &[u8]) -> io::Result<()> {
        if self.read(path).await.is_some() {
            return Ok(());
        }
        let file = self.root.join(path);
        let folder = file.parent().unwrap_or(&self.root);
        tokio::task::block_in_place(|| {
            fs::create_dir_all(folder)?;
            let mut draft = NamedTempFile::new_in(folder)?;
            draft.write_all(archive)?;
            draft.as_file().sync_all()?;
            draft.persist(&file).map(drop).map_err(|error| error.error)
        })
    }

    /// Starts the retention of an archive that another has just replaced. A consumer may be about to download it.
    pub fn retire(&self, key: &Key, digest: &str) {
        let name = Storage::path_of(key, digest);
        if !digest.contains('/')
            && let Ok(file) = File::open(self.root.join(name))
        {
            file.set_modified(SystemTime::now()).ok();
        }
    }

    /// Deletes the files of `key` that are too old or too many, but never the `current` one.
    pub fn collect_garbage(&self, key: &Key, current: &str) -> io::Result<()> {
        let current = self.root.join(current);
        let mut others = Vec::new();
        for entry in fs::read_dir(self.folder_of(key))? {
            let entry = entry?;
            if entry.path() != current {
                others.push((entry.metadata()?.modified()?.elapsed().unwrap_or_default(), entry.path()));
            }
        }
        others.sort();
        let is_garbage = |(newer, (age, _)): &(usize, &(Duration, PathBuf))| {
            newer + 1 >= self.most_kept || *age > self.retention
        };
        others.iter().enumerate().filter(is_garbage).try_for_each(|(_, (_, file))| fs::remove_file(file))
    }

    /// Deletes all the files of `key`.
    pub fn remove(&self, key: &Key) -> io::Result<()> {
        match fs::remove_dir_all(self.folder_of(key)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed,
        }
    }

    fn folder_of(&self, key: &Key) -> PathBuf {
        [&self.root, Path::new(FOLDER), Path::new(&key.namespace), Path::new(&key.name)].iter().collect()
    }
}
