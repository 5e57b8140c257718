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

const LARGE_STACK: usize = if cfg!(debug_assertions) { 1 << 30 } else { 256 << 20 };

/// Runs `work` on a stack large enough for the deepest input that the limits let through, so that no
/// verdict depends on the caller's stack. Untouched pages cost nothing.
pub fn with_large_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(LARGE_STACK / 2, LARGE_STACK, work)
}

/// A thread with the stack of [`with_large_stack`]. Under a cap on address space it may fail to start, which the
/// caller can do without. Growing the stack later would panic instead.
pub fn large_stack_thread() -> std::thread::Builder {
    std::thread::Builder::new().stack_size(LARGE_STACK)
}
