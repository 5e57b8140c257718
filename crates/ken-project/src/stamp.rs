//! Tells whether a file has changed, without reading it.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// What the file system knows of a file. Every write, rename and swap of a link changes it.
#[derive(Debug, PartialEq, Eq)]
pub struct Stamp {
    pub(crate) is_file: bool,
    device: u64,
    inode: u64,
    size: u64,
    changed: Duration,
}

impl Stamp {
    /// The stamp of what `path` leads to, if that exists.
    pub fn of(path: &Path) -> Option<Stamp> {
        let file = fs::metadata(path).ok()?;
        let changed =
            Duration::new(file.ctime().try_into().unwrap_or(0), file.ctime_nsec().try_into().unwrap_or(0));
        Some(Stamp {
            is_file: file.is_file(),
            device: file.dev(),
            inode: file.ino(),
            size: file.size(),
            changed,
        })
    }

    /// Whether the next write is sure to change the stamp. A second write within one tick of the file system's
    /// clock would leave it as it is.
    pub fn is_settled(&self) -> bool {
        let tick = Duration::from_millis(if self.changed.subsec_nanos() == 0 { 2000 } else { 20 });
        SystemTime::now().duration_since(UNIX_EPOCH).is_ok_and(|now| now.abs_diff(self.changed) > tick)
    }
}
