//! What every other crate of ken shares: text, places in it, diagnostics, and the one door to files.

pub mod codes;
mod diagnostic;
mod field_path;
mod files;
pub mod gauge;
pub mod kept_schemas;
mod map;
mod memory;
pub mod path;
pub mod provenance;
mod slip;
mod span;
pub mod stored_crds;
mod text;

pub use diagnostic::{Code, Diagnostic, Label, Severity, nearest};
pub use field_path::{FieldPath, Step};
pub use files::{DirEntry, FileError, FileKind, Files};
pub use map::{Location, SourceError, SourceFile, SourceMap};
pub use memory::MemoryFiles;
pub use slip::is_slip;
pub use span::Span;
pub use text::Str;

/// Runs `work` on a stack large enough for the deepest input that the limits let through, so that no
/// verdict depends on the caller's stack. Untouched pages cost nothing.
pub fn with_large_stack<T>(work: impl FnOnce() -> T) -> T {
    const SIZE: usize = if cfg!(debug_assertions) { 1 << 30 } else { 256 << 20 };
    stacker::maybe_grow(SIZE / 2, SIZE, work)
}
