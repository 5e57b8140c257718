//! Puts downloads into a store, so that whatever stops ken, a folder there is whole or absent.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use ken_project::Scratch;
use ken_project::packages::{Checksums, Index, Record, cannot_write};

use crate::sum::fingerprint;
use crate::{Result, Settings};

const TENANTS: &str = "tenants";

/// The store of the user, or the part of it that is for this tenant with these credentials.
pub fn folder_for(settings: &Settings) -> PathBuf {
    let Some(tenant) = &settings.tenant else { return settings.store.clone() };
    let Settings { plain_http, skip_tls_verify, allowed_hosts, .. } = settings;
    let trust = format!("{plain_http:?} {skip_tls_verify} {allowed_hosts:?}");
    let logins =
        settings.credentials.iter().flat_map(|login| [&login.host, &login.username, &login.password]);
    settings
        .store
        .join(TENANTS)
        .join(fingerprint([tenant, &trust].into_iter().chain(logins).map(String::as_str)))
}

/// Notes for [`prune`] that a package is in use, and so is the tenant's part that holds it.
pub fn touch(package: &Path) {
    for folder in package.ancestors().take(2) {
        let _ = File::open(folder).and_then(|folder| folder.set_modified(SystemTime::now()));
    }
}

/// Notes that the server has gone back to `package`, an earlier download with the folder name `name`.
pub fn mark_current(package: &Path, name: &str) {
    let Some(store) = package.parent() else { return };
    // A read-only store is still usable, so errors are ignored.
    let Ok(_lock) = lock(store) else { return };
    let mut index = Index::read(store, name);
    if let Some(position @ 1..) = index.records.iter().position(|record| package.ends_with(&record.folder)) {
        index.records[..=position].rotate_right(1);
        let _ = index.write();
    }
}

/// Removes from a service's store the packages that no tenant has used for this long.
pub fn prune(store: &Path, unused_for: Duration) -> Result<()> {
    let list = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let is_idle = |folder: &PathBuf| {
        let modified = fs::metadata(folder).and_then(|metadata| metadata.modified());
        let age = modified.ok().and_then(|time| time.elapsed().ok());
        age.is_some_and(|age| age >= unused_for) && !folder.ends_with(Index::FOLDER)
    };
    for part in list(&store.join(TENANTS)) {
        let idle = if is_idle(&part) { vec![part] } else { list(&part).filter(is_idle).collect() };
        for folder in idle {
            let bin = Draft::new(store)?;
            fs::rename(folder, bin.content()).map_err(|error| cannot_write(store, &error))?;
        }
    }
    Ok(())
}

/// A folder to download into. It is in the store, so that its content can be moved into place.
pub struct Draft {
    folder: Scratch,
    store: PathBuf,
}

impl Draft {
    /// Makes a draft in `store`, which must be writable.
    pub fn new(store: &Path) -> Result<Draft> {
        let create = || {
            let own = store.join(Index::FOLDER);
            fs::create_dir_all(&own)?;
            Ok(Draft { folder: Scratch::new(&own)?, store: store.to_owned() })
        };
        let hint = "`KCL_PKG_PATH` names the store, which must be writable";
        Ok(create().map_err(|error: io::Error| cannot_write(store, &error).hint(hint))?)
    }

    /// A folder for temporary files of the download.
    pub fn scratch(&self) -> &Path {
        self.folder.path()
    }

    /// Where the package goes.
    pub fn content(&self) -> PathBuf {
        self.folder.path().join("content")
    }

    /// Moves the content into the store, as `record.folder` if that is free. Returns the record as it was saved.
    /// `is_current` says that this is what the server has now, and not an older version that a lock asked for.
    pub fn install(self, mut record: Record, is_current: bool) -> Result<Record> {
        let store = &self.store;
        let failed = |error: io::Error| cannot_write(store, &error);
        let _lock = lock(store).map_err(failed)?;
        let mut index = Index::read(store, &record.folder);
        index.records.retain(|old| store.join(&old.folder).is_dir());
        let identity = |record: &Record| {
            fingerprint([&record.source, &record.sum, &record.revision].map(String::as_str))
        };
        let same = index.records.iter().position(|old| identity(old) == identity(&record));
        if let Some(same) = same {
            record.folder = index.records.remove(same).folder;
        } else if fs::symlink_metadata(store.join(&record.folder)).is_ok() {
            record.folder = format!("{}@{}", record.folder, &identity(&record)[..16]);
        }
        // The record comes first, so that the folder never passes for a download of KCL's tools.
        let position = if is_current { 0 } else { same.unwrap_or(index.records.len()) };
        index.records.insert(position, record.clone());
        index.write()?;
        let target = store.join(&record.folder);
        if target.exists() {
            // Another run may be reading it, so it stays unless it is damaged.
            if Checksums::of(&target).is_ok_and(|found| Some(found.digest) == record.digest) {
                return Ok(record);
            }
            fs::rename(&target, self.scratch().join("damaged")).map_err(failed)?;
        }
        fs::rename(self.content(), &target).map_err(failed)?;
        Ok(record)
    }
}

/// Locks the store. The lock is held only while names change, never during a download.
fn lock(store: &Path) -> io::Result<File> {
    let own = store.join(Index::FOLDER);
    fs::create_dir_all(&own)?;
    let file = File::options().append(true).create(true).open(own.join("lock"))?;
    file.lock()?;
    Ok(file)
}
