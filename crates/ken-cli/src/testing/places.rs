//! Each job reads its files into a source map of its own, so that memory does not grow with the run.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use ken::{Diagnostic, SourceMap};
use ken_source::{SourceFile, Span, path};

/// `sources`, whose names start at `folder`, with the same offsets and names that start at `work_dir`.
pub fn seen_from(work_dir: &Path, folder: &Path, sources: &Arc<SourceMap>) -> Arc<SourceMap> {
    if work_dir == folder {
        return Arc::clone(sources);
    }
    let renamed = SourceMap::new();
    for file in sources.files() {
        let whole = path::join(&folder.to_string_lossy(), file.name());
        let is_file = Path::new(&whole).is_file();
        let name =
            if is_file { ken_project::show(Path::new(&whole), work_dir) } else { file.name().to_owned() };
        if renamed.add(name, file.text()).ok().is_none_or(|copy| copy.span() != file.span()) {
            return Arc::clone(sources);
        }
    }
    Arc::new(renamed)
}

/// Moves diagnostics into the source map that outlives the jobs.
pub struct Keeper {
    sources: Arc<SourceMap>,
    copies: HashMap<String, Arc<SourceFile>>,
}

impl Keeper {
    pub fn new(sources: Arc<SourceMap>) -> Keeper {
        Keeper { sources, copies: HashMap::new() }
    }

    pub fn keep(&mut self, diagnostics: &mut [Diagnostic], from: &SourceMap) {
        for label in diagnostics.iter_mut().flat_map(|fault| fault.labels.iter_mut().chain(&mut fault.trace))
        {
            label.span = self.moved(label.span, from).unwrap_or(Span::NONE);
        }
    }

    fn moved(&mut self, span: Span, from: &SourceMap) -> Option<Span> {
        let file = from.file_at(span.start)?;
        if self.copies.get(file.name()).is_none_or(|copy| copy.text() != file.text()) {
            self.copies.insert(file.name().to_owned(), self.sources.add(file.name(), file.text()).ok()?);
        }
        let base = self.copies.get(file.name())?.base();
        let shifted = |offset: u32| offset.max(span.start) - file.base() + base;
        Some(Span::new(shifted(span.start), shifted(span.end)))
    }
}
