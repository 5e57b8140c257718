//! The disk and the threads behind `ken test`. `ken-test` decides what passes.

mod case;
mod folder;
mod golden;
mod places;
mod plan;
mod run;
mod subject;
mod worker;

use std::num::NonZeroUsize;

use ken_project::Request;

pub use self::plan::Plan;
use crate::console::Console;
use crate::schema_args::{SchemaArgs, threads};

/// What holds for a whole run.
pub struct Setup {
    /// Has no entries. Its paths are absolute, so that they hold in any folder.
    pub request: Request,
    pub schemas: SchemaArgs,
    pub update: bool,
    pub fail_fast: bool,
    pub threads: NonZeroUsize,
    pub has_excerpts: bool,
}

impl Setup {
    pub fn new(mut request: Request, schemas: &SchemaArgs, console: &Console) -> Setup {
        let externals = request.externals.iter_mut().map(|(_, folder)| folder);
        request.settings.iter_mut().chain(externals).for_each(|path| *path = request.work_dir.join(&path));
        request.entries.clear();
        request.options.leak = false;
        Setup {
            request,
            schemas: schemas.clone(),
            update: false,
            fail_fast: false,
            threads: threads(),
            has_excerpts: console.shows_excerpts(),
        }
    }
}
