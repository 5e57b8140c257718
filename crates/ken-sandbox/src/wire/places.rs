//! Spans on their way from one source map to another.

use std::collections::HashMap;
use std::sync::Arc;

use ken::SourceMap;
use ken_source::{SourceFile, Span};

/// An index into the files that were sent, and two offsets in that file. It is `None` for no place.
pub type At = Option<(usize, u32, u32)>;

/// The files that some spans point into, which must be sent with them.
pub struct FileTable<'a> {
    sources: &'a SourceMap,
    pub files: Vec<Arc<SourceFile>>,
    /// The index of each file, by its first offset.
    indices: HashMap<u32, usize>,
}

impl<'a> FileTable<'a> {
    pub fn new(sources: &'a SourceMap) -> FileTable<'a> {
        FileTable { sources, files: Vec::new(), indices: HashMap::new() }
    }

    pub fn index_of(&mut self, file: &Arc<SourceFile>) -> usize {
        *self.indices.entry(file.base()).or_insert_with(|| {
            self.files.push(Arc::clone(file));
            self.files.len() - 1
        })
    }

    pub fn at(&mut self, span: Span) -> At {
        let file = self.sources.file_at(span.start)?;
        let Span { start, end } = file.span();
        Some((self.index_of(&file), span.start - start, span.end.clamp(span.start, end) - start))
    }
}

/// The span of `at` among the receiver's copies of the files, unless it is malformed.
pub fn span_in(files: &[Arc<SourceFile>], at: At) -> Option<Span> {
    let Some((index, start, end)) = at else { return Some(Span::NONE) };
    let file = files.get(index).filter(|file| start <= end && end as usize <= file.text().len())?;
    Some(Span::new(file.base() + start, file.base() + end))
}
