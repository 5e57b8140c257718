//! KCL projects on disk. [`open`] turns what a user asked for into a [`ken::Input`], by way of kcl.mod,
//! kcl.yaml and the package store.

mod check;
pub mod codes;
mod config;
mod dependencies;
mod disk;
mod entries;
mod init;
mod listing;
mod manifest;
mod open;
mod paths;
mod settings;
mod store;
mod suites;
mod write;

pub use check::{Checked, check};
pub use config::split_argument;
pub use init::{add_schemas, init};
pub use listing::{list_files, read_file};
pub use open::{Opened, Request, open};
pub use paths::{read_regular, reason, show};
pub use store::stores;
pub use suites::{Suite, suites};
pub use write::replace_file;

type Result<T> = std::result::Result<T, Box<ken::Diagnostic>>;
