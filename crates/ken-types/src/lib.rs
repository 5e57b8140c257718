//! Packages, name resolution and type checking.

mod program;

pub use program::{Definition, Dependency, File, Import, ImportTarget, Package, PackageId, Program, Project};
