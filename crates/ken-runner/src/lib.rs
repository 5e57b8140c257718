//! The disk and the threads behind `ken test`. `ken-test` decides what passes.
//!
//! A [`Plan`] finds the checks in some folders, and the jobs that decide them. Running it gives a [`Run`].

mod case;
mod contracts;
mod folder;
mod golden;
mod loaded;
mod plan;
mod results;
mod run;
mod subject;
mod upbound;
mod worker;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use ken::{SourceMap, Validator};
use ken_host::{Host, Invocation, OpenProject, Outcome};
use ken_project::Request;

pub use self::case::{CaseReader, Command};
pub use self::contracts::contracts;
pub use self::plan::Plan;
pub use self::results::Results;
pub use self::run::Run;

/// What holds for a whole run.
pub struct Setup {
    /// Writes the golden files that are missing or differ.
    pub update: bool,
    /// Stops at the first check that does not pass.
    pub fail_fast: bool,
    /// How many jobs run at one time.
    pub threads: NonZeroUsize,
    /// Whether a diff may quote source lines.
    pub has_excerpts: bool,
    /// Tests that ran elsewhere, which count for the promises that they name.
    pub results: Arc<Results>,
    host: Host,
    /// What each case's own invocation is laid over.
    inherited: Invocation,
    /// The run's own invocation, resolved. It has no entries, and its paths hold in any folder.
    request: Request,
    read_case: CaseReader,
    /// A project, and a render of it for which its invariants must hold too.
    reported: Option<(PathBuf, Request)>,
}

impl Setup {
    /// Tests and invariants get all of `invocation`, which has no entries. A case gets only its budgets, schemas,
    /// packages and network, since a case says itself all that its output depends on.
    pub fn new(host: &Host, mut invocation: Invocation, read_case: CaseReader) -> Outcome<Setup> {
        let externals = invocation.packages.externals.iter_mut().map(|(_, folder)| folder);
        for path in invocation.settings.iter_mut().flatten().chain(externals) {
            *path = host.work_dir().join(&path);
        }
        for policy in &mut invocation.schemas.policies {
            // A policy that is not a path is a dependency's name, or an address.
            if host.work_dir().join(&policy).exists() {
                *policy = host.work_dir().join(&policy);
            }
        }
        // The arguments of the run are for all its tests.
        invocation.shared_arguments.extend(invocation.arguments.iter().map(|(name, _)| name.clone()));
        let host = host.for_many_runs();
        Ok(Setup {
            update: false,
            fail_fast: false,
            threads: ken_host::threads(),
            has_excerpts: true,
            results: Arc::default(),
            inherited: invocation.surroundings(),
            request: host.request(&invocation)?,
            host,
            read_case,
            reported: None,
        })
    }

    /// The host of one job. Each job has a source map of its own, so that memory does not grow with the run.
    fn host_of_job(&self, folder: &Path) -> Host {
        let mut host = self.host.in_folder(folder).without_terminal();
        host.sources = Arc::new(SourceMap::new());
        host
    }
}

/// Opens one project at a time, or each thread would download a missing package for itself.
fn open(host: &Host, request: &Request, validator: Validator) -> Outcome<OpenProject> {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _guard = ONE_AT_A_TIME.lock();
    host.open_request(request, validator)
}
