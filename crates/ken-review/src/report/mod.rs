//! One self-contained page that tells an auditor what is deployed. See `docs/report.md`.
//!
//! Its reader cannot check it. So where the report is in doubt it claims the wider access, and each section says what it
//! could not see.

mod access;
mod changes;
mod cloud;
mod coverage;
mod csv;
mod environments;
mod exposure;
mod fields;
mod html;
mod inventory;
mod kinds;
mod model;
mod network;
mod page;
mod part;
mod policies;
mod promises;
mod risks;
mod schedule;
mod secret_use;
mod section;
mod words;
mod workloads;

pub use self::page::{Commit, Page};
pub use self::part::Part;
use self::section::{Section, Summary};
use crate::Objects;
use crate::contract::Contract;
use crate::diff::Diff;

/// Maps a source file's name to the name on the page. The result must not reveal where the project is kept.
pub type FileNames<'a> = &'a dyn Fn(&str) -> String;

/// One target of a report.
pub struct Subject<'a> {
    /// The target's name on the page.
    pub name: &'a str,
    /// The objects that the target deploys.
    pub objects: &'a Objects,
    /// In order, the positions of the objects that install further objects, where those are not among `objects`.
    pub unopened: &'a [usize],
    /// The earlier revision that the target is compared with.
    pub base: Option<Base<'a>>,
    /// The digest of the rendered output, as a receipt has it.
    pub digest: &'a str,
    /// The names of the program's arguments.
    pub arguments: Vec<&'a str>,
    /// The project's contracts, with the results of their tests.
    pub contracts: &'a [Contract],
    /// Whether lines of source may be quoted.
    pub has_excerpts: bool,
    /// Gives each source file its name on the page.
    pub file_names: FileNames<'a>,
}

/// An earlier revision of a target.
pub struct Base<'a> {
    /// What the user calls the revision.
    pub name: &'a str,
    /// What the target had then.
    pub objects: &'a Objects,
    /// The diff from those objects to the current ones.
    pub diff: &'a Diff,
}
