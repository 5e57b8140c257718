//! The disk and the threads behind `ken test`. `ken-test` decides what passes.

mod case;
mod contracts;
mod folder;
mod golden;
mod places;
mod plan;
mod run;
mod subject;
mod switches;
mod worker;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use ken::{Diagnostic, SourceMap};
use ken_project::{Opened, Request};

pub use self::contracts::contracts;
pub use self::plan::Plan;
pub use self::switches::Switches;
use crate::console::Console;
use crate::schema_args::{SchemaArgs, threads};

/// What holds for a whole run.
pub struct Setup {
    /// Has no entries. Its paths are absolute, so that they hold in any folder.
    pub request: Request,
    pub schemas: SchemaArgs,
    pub switches: Switches,
    /// A project, and a render of it for which its invariants must hold too.
    pub reported: Option<(PathBuf, Request)>,
    pub update: bool,
    pub fail_fast: bool,
    pub threads: NonZeroUsize,
    pub has_excerpts: bool,
}

impl Setup {
    pub fn new(mut request: Request, schemas: &SchemaArgs, switches: Switches, console: &Console) -> Setup {
        let externals = request.externals.iter_mut().map(|(_, folder)| folder);
        request.settings.iter_mut().chain(externals).for_each(|path| *path = request.work_dir.join(&path));
        request.entries.clear();
        request.options.leak = false;
        Setup {
            request,
            schemas: schemas.clone(),
            switches,
            reported: None,
            update: false,
            fail_fast: false,
            threads: threads(),
            has_excerpts: console.shows_excerpts(),
        }
    }
}

/// Opens one project at a time, or each thread would download a missing package for itself.
fn open(request: &Request, sources: &Arc<SourceMap>) -> Result<Opened, Box<Diagnostic>> {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    ken_project::open(request, sources)
}
