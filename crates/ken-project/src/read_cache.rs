//! What the evaluations of one command have read of their dependencies, which do not change while it runs.

use std::ffi::OsString;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};

use ken_source::DirEntry;
use rustc_hash::FxHashMap;

use crate::checksum::Checksums;

/// The code, the listings and the checksums of dependencies. Threads share it. It never looks at the disk again, so
/// it is for one command and not for a service.
///
/// It holds nothing that was reached through a link, since each project has its own bounds on where one may lead.
#[derive(Default)]
pub struct ReadCache {
    pub(crate) code: ByPath<Vec<u8>>,
    pub(crate) listings: ByPath<Vec<DirEntry>>,
    pub(crate) checksums: ByPath<Checksums>,
}

/// Shows no content, which is large.
impl fmt::Debug for ReadCache {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("ReadCache").finish_non_exhaustive()
    }
}

/// Values by their real paths, which are quicker to hash as texts than part by part.
pub(crate) struct ByPath<T>(RwLock<FxHashMap<OsString, Arc<T>>>);

impl<T> Default for ByPath<T> {
    fn default() -> ByPath<T> {
        ByPath(RwLock::default())
    }
}

impl<T: Clone> ByPath<T> {
    pub fn get(&self, real: &Path) -> Option<T> {
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner).get(real.as_os_str()).cloned();
        known.map(Arc::unwrap_or_clone)
    }

    pub fn insert(&self, real: &Path, value: T) {
        self.0.write().unwrap_or_else(PoisonError::into_inner).insert(real.into(), Arc::new(value));
    }

    /// The value for `real`, which comes from `read` unless an earlier call has succeeded.
    pub fn get_or_read<E>(&self, real: &Path, read: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        if let Some(known) = self.get(real) {
            return Ok(known);
        }
        let value = read()?;
        self.insert(real, value.clone());
        Ok(value)
    }
}
