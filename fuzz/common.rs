//! What the targets share.

use std::sync::Arc;

use ken::diagnostics::{self, Style};
use ken::{Diagnostic, Input, Limits, Options, SourceMap};
use ken_source::SourceFile;

/// `None` unless `bytes` are text.
pub fn file(name: &str, bytes: &[u8]) -> Option<(SourceMap, Arc<SourceFile>)> {
    let sources = SourceMap::new();
    let file = sources.add(name, bytes).ok()?;
    Some((sources, file))
}

pub fn program(bytes: &[u8]) -> Input {
    Input::from_memory([("main.k", bytes)], &["main.k"])
}

/// With budgets so small that a slow run means work that was not counted.
pub fn options() -> Options {
    let mut options = Options::default();
    let Limits { steps, memory, depth, output, .. } = &mut options.limits;
    (*steps, *memory, *depth, *output) = (50_000, 8 << 20, 200, 1 << 20);
    options
}

/// A span that is out of place shows only when it is drawn.
pub fn show(faults: &[Diagnostic], sources: &SourceMap) {
    let first = &faults[..faults.len().min(2)];
    assert_eq!(diagnostics::text(first, sources, Style::default()).is_empty(), first.is_empty());
    assert!(!diagnostics::json(first, "", sources).is_empty());
}
