//! Packages, name resolution and type checking.

mod check;
pub mod codes;
mod load;
pub mod params;
mod program;
pub mod stdlib;
mod ty;

pub use check::{Analysis, Call, Cursor, Depth, Mention, Offer, OfferKind, Site, check};
pub use program::{
    Definition, Dependency, File, Import, ImportTarget, MissingDependency, Package, PackageId, Program,
    Project,
};
