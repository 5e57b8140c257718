//! A folder's program together with its tests, in this process or in the sandbox.

use std::time::Instant;

use ken::{Diagnostic, Validator};
use ken_host::{Host, OpenProject, Sandbox, sandbox_fault};
use ken_project::Request;
use ken_review::Objects;
use ken_source::path;
use ken_test::{Finding, Package};

use crate::folder::Folder;

/// A folder's program together with its tests.
pub enum Loaded {
    /// It is compiled once, for all its checks.
    Compiled(Box<Package>),
    /// Each check has a worker compile it.
    Sandboxed(Box<OpenProject>, Sandbox),
    /// It cannot be opened, or does not compile.
    Broken(Vec<Diagnostic>),
}

impl Loaded {
    /// As in `kcl test`, a folder's files are the program whatever kcl.mod and kcl.yaml name, and it reads files
    /// from that folder.
    pub fn new(folder: &Folder, request: Request, host: &Host) -> Loaded {
        let request =
            Request { entries: folder.entries(), only_named_settings: true, policies: Vec::new(), ..request };
        let mut opened = match crate::open(host, &request, Validator::default()) {
            Ok(opened) => opened,
            Err(failure) => return Loaded::Broken(failure.into_diagnostics()),
        };
        let project = &mut opened.input.project;
        if let Some(first) = project.entries.first() {
            project.work_dir = path::parent(first).to_owned();
        }
        if let Some(sandbox) = host.sandbox_for(opened.options.limits) {
            return Loaded::Sandboxed(Box::new(opened), sandbox);
        }
        Package::load(&opened.input, &opened.options)
            .map_or_else(Loaded::Broken, |package| Loaded::Compiled(Box::new(package)))
    }

    /// Runs the test `name`, or with `objects` the invariant.
    pub fn check(&self, name: &str, objects: Option<&Objects>) -> Finding {
        let started = Instant::now();
        let finding = match (self, objects) {
            (Loaded::Compiled(package), None) => package.test(name),
            (Loaded::Compiled(package), Some(objects)) => {
                package.invariant(name, &objects.items, &objects.schemas)
            }
            (Loaded::Sandboxed(project, sandbox), _) => sandbox
                .check(&project.input, &project.options, name, objects)
                .unwrap_or_else(|error| Finding::error([sandbox_fault(error)])),
            (Loaded::Broken(errors), _) => Finding::error(errors.clone()),
        };
        Finding { time: started.elapsed(), ..finding }
    }
}
