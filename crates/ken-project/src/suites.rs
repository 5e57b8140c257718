//! Folders as `ken test` sees them.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::Result;
use crate::check::gather;
use crate::entries::{is_test, kcl_files};
use crate::paths::{WorkDir, has_manifest, module_of};

/// The KCL files of one folder. All paths are absolute, and no folder on them is a link.
#[derive(Clone, Debug)]
pub struct Suite {
    pub folder: PathBuf,
    /// The nearest folder with a kcl.mod, if there is one.
    pub module: Option<PathBuf>,
    pub program: Vec<PathBuf>,
    /// The files that end in `_test.k`.
    pub tests: Vec<PathBuf>,
}

/// The folder `top`, and with `is_recursive` those below it, sorted.
pub fn suites(top: &Path, is_recursive: bool, work_dir: &Path) -> Result<Vec<Suite>> {
    let place = WorkDir { folder: work_dir.to_owned(), sources: Arc::default() };
    let top = work_dir.join(top);
    let top = fs::canonicalize(&top).map_err(|error| place.cannot_read(&top, &error))?;
    let mut folders = Vec::new();
    if is_recursive {
        gather(top, &place, &mut folders)?;
    } else {
        folders.push(top);
    }
    let suite = |folder: PathBuf| {
        let files = kcl_files(&folder).map_err(|error| place.cannot_read(&folder, &error))?;
        let (tests, program) = files.into_iter().partition(|file| is_test(file));
        Ok(Suite {
            module: Some(module_of(&folder)).filter(|module| has_manifest(module)),
            folder,
            program,
            tests,
        })
    };
    folders.into_iter().map(suite).collect()
}
