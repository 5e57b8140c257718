//! From the editor's files and the disk to a loaded program.

mod document;
mod layout;
mod loaded;
mod overlay;
mod workspace;

pub use document::Document;
pub use layout::Layout;
pub use loaded::{Loaded, Place};
pub use workspace::Workspace;
