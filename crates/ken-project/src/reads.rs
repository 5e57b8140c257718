//! The files that this process has read, so that a command does not write its output over one of its inputs.
//!
//! They are known by device and inode, which no link or other spelling of a path can disguise.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashSet;

static READ: OnceLock<Mutex<FxHashSet<(u64, u64)>>> = OnceLock::new();

/// Notes each file from now on. The list only grows, so this is for a command and not for a service.
pub fn start_recording() {
    READ.get_or_init(Mutex::default);
}

/// Whether `path` leads to a regular file that was read.
pub fn includes(path: &Path) -> bool {
    let (Some(read), Ok(file)) = (READ.get(), path.metadata()) else { return false };
    file.is_file() && read.lock().unwrap_or_else(PoisonError::into_inner).contains(&(file.dev(), file.ino()))
}

pub(crate) fn note(file: &Metadata) {
    if let Some(read) = READ.get() {
        read.lock().unwrap_or_else(PoisonError::into_inner).insert((file.dev(), file.ino()));
    }
}
