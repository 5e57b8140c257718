//! A span as a file, lines and columns.

use std::ops::Range;
use std::sync::Arc;

use ken_source::{Location, SourceFile, SourceMap, Span};

/// A span, found in its file.
pub struct Place {
    pub file: Arc<SourceFile>,
    /// Bytes of the file's text. An empty span reaches to the end of its line.
    pub bytes: Range<usize>,
    pub start: Location,
}

impl Place {
    pub fn of(span: Span, sources: &SourceMap) -> Option<Place> {
        let file = sources.file_at(span.start)?;
        let text = file.text();
        let local = |offset: u32| text.floor_char_boundary(offset.saturating_sub(file.base()) as usize);
        let start = local(span.start);
        let end = local(span.end);
        let end = if end > start {
            end
        } else {
            start + text[start..line_around(&file, start).end].trim_end().len()
        };
        Some(Place { start: file.locate(span.start), bytes: start..end, file })
    }

    /// The place just after the last character.
    pub fn end(&self) -> Location {
        self.file.locate(self.file.base() + self.bytes.end as u32)
    }

    /// The bytes of the line on which it starts.
    pub fn line(&self) -> Range<usize> {
        line_around(&self.file, self.bytes.start)
    }
}

/// The bytes of the line that holds the byte `at`.
fn line_around(file: &SourceFile, at: usize) -> Range<usize> {
    let offset = file.base() + at as u32;
    let line = file.whole_lines(Span::new(offset, offset));
    (line.start - file.base()) as usize..(line.end - file.base()) as usize
}
