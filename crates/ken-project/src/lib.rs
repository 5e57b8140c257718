//! KCL projects on disk. [`open`] turns what a user asked for into a [`ken::Input`], by way of kcl.mod,
//! kcl.yaml and the package store.

mod boundary;
mod check;
mod checksum;
pub mod codes;
mod config;
mod dependencies;
mod disk;
mod entries;
pub mod generated;
mod init;
mod listing;
mod lock;
mod manifest;
mod open;
mod paths;
mod policy;
mod reach;
mod read_cache;
pub mod reads;
mod remote;
mod scratch;
mod search;
mod settings;
mod stamp;
mod store;
mod suites;
mod supply;
mod write;

pub use boundary::Boundary;
pub use check::{Checked, check};
pub use config::split_argument;
pub use init::{add_schemas, init, init_composition};
pub use listing::{before_dots, list_files, read_file};
pub use lock::LockUse;
pub use open::{Opened, Request, open};
pub use paths::{cannot_read, read_bounded, read_regular, read_stream, reason, relative, show};
pub use policy::{PolicyFiles, PolicyPlace};
pub use reach::{Reach, checkout_of};
pub use read_cache::ReadCache;
pub use scratch::Scratch;
pub use stamp::Stamp;
pub use store::stores;
pub use suites::{Suite, suites};
pub use write::{Draft, replace_file};

/// What `ken-packages` builds on.
pub mod packages {
    pub use crate::boundary::admit_module;
    pub use crate::checksum::{Checksums, feed, files_below, is_git_metadata, is_unsummed};
    pub use crate::dependencies::{Package, Packages, exact_package_within, import_name};
    pub use crate::lock::{Lock, Pin};
    pub use crate::manifest::{Manifest, Origin, Requirement};
    pub use crate::paths::{WorkDir, has_manifest, module_of};
    pub use crate::remote::{DefaultRegistry, Kind, Login, Reference, Remote};
    pub use crate::search::Search;
    pub use crate::store::{Index, Record, folder_name};
    pub use crate::supply::{Download, Supplier, Supply, Wanted};
    pub use crate::write::cannot_write;
}

type Result<T> = std::result::Result<T, Box<ken::Diagnostic>>;
