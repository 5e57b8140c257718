//! What a folder declares, and which folders above it matter to it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ken::{Diagnostic, SourceMap};
use ken_project::{Reach, Suite, cannot_read, read_regular, show};
use ken_source::SourceFile;
use ken_test::cases::{self, Case};
use ken_test::contract;

/// Reads files under the names that a user in `work_dir` would give them.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub work_dir: &'a Path,
    pub sources: &'a SourceMap,
    pub reach: &'a Reach,
}

impl Reader<'_> {
    /// The name of `path` in messages.
    pub fn name(self, path: &Path) -> String {
        show(path, self.work_dir)
    }

    /// Reads a regular file, unless a link takes it out of its checkout.
    pub fn read(self, path: &Path) -> Result<Arc<SourceFile>, Vec<Diagnostic>> {
        let name = self.name(path);
        self.reach.admit_links(Path::new(&name), self.work_dir).map_err(|error| vec![*error])?;
        let content =
            read_regular(path, true).map_err(|error| vec![cannot_read(Path::new(&name), &error)])?;
        self.sources.add(name, content).map_err(|error| vec![error.into()])
    }

    /// The cases in the `ken-test.yaml` of `folder`, if it has one.
    pub fn cases(self, folder: &Path) -> Result<Vec<Case>, Vec<Diagnostic>> {
        if !has(folder, cases::FILE) {
            return Ok(Vec::new());
        }
        cases::read(&*self.read(&folder.join(cases::FILE))?).map_err(|error| vec![*error])
    }
}

/// A suite, with the folders that it belongs to.
pub struct Folder {
    pub suite: Suite,
    /// The folder whose objects its invariants hold for.
    pub project: PathBuf,
    /// The folder whose contract covers it.
    pub contract: Option<PathBuf>,
}

impl Folder {
    /// Outside a module, the search upwards stays within `tops`.
    pub fn new(suite: Suite, tops: &[PathBuf]) -> Folder {
        let is_within = |folder: &&Path| match &suite.module {
            Some(module) => folder.starts_with(module),
            None => tops.iter().any(|top| folder.starts_with(top)),
        };
        let nearest = |names: &[&str]| {
            let mut upwards = suite.folder.ancestors().take_while(is_within);
            upwards.find(|folder| names.iter().any(|name| has(folder, name))).map(Path::to_owned)
        };
        let project = nearest(&[cases::FILE, "kcl.mod", "kcl.yaml", "main.k"]);
        Folder {
            project: project.unwrap_or(suite.folder.clone()),
            contract: nearest(&[contract::FILE]),
            suite,
        }
    }

    /// The main package of its tests.
    pub fn entries(&self) -> Vec<PathBuf> {
        [&self.suite.program[..], &self.suite.tests].concat()
    }
}

/// Whether `folder` has an entry `name`. A broken link counts, so that it is reported and no test is silently missed.
fn has(folder: &Path, name: &str) -> bool {
    folder.join(name).symlink_metadata().is_ok()
}
