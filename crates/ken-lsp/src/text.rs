//! Between byte offsets and the protocol's positions, whose columns count UTF-16 units.

use std::ops::Range;

use lsp_types::Position;

pub const BYTE_ORDER_MARK: char = '\u{feff}';

/// A text with an index of its lines.
pub struct Text {
    content: String,
    line_starts: Vec<usize>,
    /// The columns that the editor has before the first line: 1 if it kept a byte-order mark.
    lead: u32,
}

impl Text {
    /// Indexes `content` as it is. LF, CRLF and CR each end a line.
    pub fn verbatim(content: String) -> Text {
        let bytes = content.as_bytes();
        let ends_line =
            |at: &usize| bytes[*at] == b'\n' || bytes[*at] == b'\r' && bytes.get(at + 1) != Some(&b'\n');
        let line_starts =
            std::iter::once(0).chain((0..bytes.len()).filter(ends_line).map(|at| at + 1)).collect();
        Text { content, line_starts, lead: 0 }
    }

    /// An editor's text as the compiler reads it, with the positions that it has in the editor.
    pub fn normalised(typed: &str) -> Text {
        let plain = typed.trim_start_matches(BYTE_ORDER_MARK);
        let lead = typed[..typed.len() - plain.len()].chars().count() as u32;
        Text { lead, ..Text::verbatim(plain.replace("\r\n", "\n").replace('\r', "\n")) }
    }

    pub fn as_str(&self) -> &str {
        &self.content
    }

    /// The byte offset of `position`. One past the end of its line, or of the text, stands for that end.
    pub fn offset(&self, position: Position) -> usize {
        let Some(&start) = self.line_starts.get(position.line as usize) else { return self.content.len() };
        let mut left = position.character.saturating_sub(if start == 0 { self.lead } else { 0 }) as usize;
        for (at, character) in self.content[start..].char_indices() {
            if matches!(character, '\n' | '\r') || left < character.len_utf16() {
                return start + at;
            }
            left -= character.len_utf16();
        }
        self.content.len()
    }

    pub fn position(&self, offset: usize) -> Position {
        let offset = self.content.floor_char_boundary(offset);
        let line = self.line(offset);
        let before = &self.content[self.line_starts[line]..offset];
        let column = if before.is_ascii() { before.len() } else { before.encode_utf16().count() };
        Position::new(line as u32, column as u32 + if line == 0 { self.lead } else { 0 })
    }

    fn line(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|start| *start <= offset) - 1
    }

    pub fn range(&self, bytes: &Range<usize>) -> lsp_types::Range {
        lsp_types::Range::new(self.position(bytes.start), self.position(bytes.end.max(bytes.start)))
    }

    /// The line of `offset`, up to it.
    pub fn line_before(&self, offset: usize) -> &str {
        &self.content[self.line_starts[self.line(offset)]..offset]
    }
}

/// `typed` after an editor's changes.
pub fn edited(typed: &str, changes: Vec<lsp_types::TextDocumentContentChangeEvent>) -> String {
    changes.into_iter().fold(typed.to_owned(), |typed, change| {
        let Some(range) = change.range else { return change.text };
        let text = Text::verbatim(typed);
        let start = text.offset(range.start);
        let end = text.offset(range.end);
        [&text.as_str()[..start], &change.text, &text.as_str()[end.max(start)..]].concat()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_utf16_units_and_the_mark() {
        let text = Text::normalised("\u{feff}a = '😀é'\r\nb\rc");
        assert_eq!(text.as_str(), "a = '😀é'\nb\nc");
        for (offset, line, column) in [(0, 0, 1), (9, 0, 8), (11, 0, 9), (13, 1, 0), (16, 2, 1)] {
            assert_eq!(text.position(offset), Position::new(line, column));
            assert_eq!(text.offset(Position::new(line, column)), offset);
        }
        assert_eq!(text.offset(Position::new(0, 7)), 5, "inside a pair");
        assert_eq!(text.offset(Position::new(1, u32::MAX)), 14);
        assert_eq!(text.offset(Position::new(u32::MAX, 0)), 16);
    }
}
