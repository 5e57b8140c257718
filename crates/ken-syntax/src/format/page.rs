//! The text being written, and the source's comments that wait for their place in it.

use std::collections::VecDeque;

use ken_source::{SourceFile, Span};

use crate::lexer::lex;

const INDENT: &str = "    ";

pub(super) struct Page<'a> {
    file: &'a SourceFile,
    line_starts: Vec<u32>,
    comments: VecDeque<Span>,
    text: String,
    depth: usize,
}

impl<'a> Page<'a> {
    pub fn new(file: &'a SourceFile) -> Page<'a> {
        let breaks = memchr::memchr_iter(b'\n', file.text().as_bytes()).map(|at| at as u32 + 1);
        Page {
            file,
            line_starts: std::iter::once(0).chain(breaks).map(|start| file.base() + start).collect(),
            comments: lex(file.text(), file.base()).comments.into(),
            text: String::with_capacity(file.text().len()),
            depth: 0,
        }
    }

    pub fn finish(mut self) -> String {
        self.text.truncate(self.text.trim_end_matches('\n').len());
        self.end_line();
        while let Some(comment) = self.comments.pop_front() {
            self.comment(comment);
        }
        self.text
    }

    pub fn source(&self, span: Span) -> &'a str {
        self.file.slice(span)
    }

    pub fn line_of(&self, offset: u32) -> usize {
        self.line_starts.partition_point(|start| *start <= offset).saturating_sub(1)
    }

    pub fn on_one_line(&self, first: u32, second: u32) -> bool {
        self.line_of(first) == self.line_of(second)
    }

    pub fn column_of(&self, offset: u32) -> u32 {
        offset - self.line_starts[self.line_of(offset)]
    }

    pub fn has_blank_line(&self, start: u32, end: u32) -> bool {
        let mut lines = self.source(Span::new(start, end)).split('\n');
        lines.next_back();
        lines.skip(1).any(|line| line.trim().is_empty())
    }

    /// The offset of the first thing after `offset` that is no space, comma, comment or line break.
    pub fn next_code(&self, offset: u32) -> u32 {
        let end = self.file.span().end;
        let mut rest = self.source(Span::new(offset, end));
        loop {
            rest = rest.trim_start_matches([' ', '\t', '\r', '\x0c', '\n', '\\', ',']);
            if !rest.starts_with('#') {
                return end - rest.len() as u32;
            }
            rest = &rest[rest.find('\n').unwrap_or(rest.len())..];
        }
    }

    pub fn write(&mut self, text: &str) {
        if self.text.ends_with('\n') {
            self.text.extend(std::iter::repeat_n(INDENT, self.depth));
        }
        self.text.push_str(text);
    }

    /// The place at which the next text will stand.
    pub fn mark(&mut self) -> usize {
        self.write("");
        self.text.len()
    }

    pub fn written_since(&self, mark: usize) -> &str {
        &self.text[mark..]
    }

    pub fn take_back(&mut self, mark: usize) -> String {
        self.text.split_off(mark)
    }

    pub fn copy(&mut self, span: Span) {
        self.write(self.source(span));
    }

    pub fn separated<T>(&mut self, items: &[T], separator: &str, mut each: impl FnMut(&mut Self, &T)) {
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                self.write(separator);
            }
            each(self, item);
        }
    }

    pub fn end_line(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.text.push('\n');
        }
    }

    pub fn blank_line(&mut self) {
        self.end_line();
        self.text.push('\n');
    }

    pub fn indented(&mut self, body: impl FnOnce(&mut Self)) {
        self.end_line();
        self.depth += 1;
        body(self);
        self.depth -= 1;
        self.end_line();
    }

    /// Whether a comment that is yet to be written starts between the two offsets.
    pub fn has_comment(&self, start: u32, end: u32) -> bool {
        let first = self.comments.partition_point(|comment| comment.start < start);
        self.comments.get(first).is_some_and(|comment| comment.start < end)
    }

    /// Writes the comments that start before `offset`, each on a line.
    pub fn comments_before(&mut self, offset: u32) {
        self.comments_while(|_, comment| comment.start < offset);
    }

    /// Writes the comments below a block's last line, which ends at `end`, that are indented as deep as it.
    pub fn comments_closing(&mut self, end: u32, column: u32) {
        if self.comments.is_empty() {
            return;
        }
        let limit = self.next_code(end);
        let deeper = limit == self.file.span().end || self.column_of(limit) < column;
        self.comments_while(|page, comment| {
            deeper && comment.start < limit && page.column_of(comment.start) >= column
        });
    }

    fn comments_while(&mut self, wanted: impl Fn(&Self, Span) -> bool) {
        let mut previous: Option<Span> = None;
        while let Some(&comment) = self.comments.front().filter(|comment| wanted(self, **comment)) {
            self.comments.pop_front();
            if let Some(previous) =
                previous.filter(|previous| self.has_blank_line(previous.end, comment.start))
            {
                // The reference indents this blank line. Either way is left as it is.
                if !self.source(previous.to(comment)).contains("\n\n") && self.depth > 0 {
                    self.write("\n");
                } else {
                    self.blank_line();
                }
            }
            self.comment(comment);
            previous = Some(comment);
        }
    }

    fn comment(&mut self, comment: Span) {
        self.end_line();
        self.write(self.source(comment).trim_end_matches('\r'));
        self.end_line();
    }

    /// Ends the line, with the comment that stood beside the code that ends at `end`.
    pub fn end_line_after(&mut self, end: u32) {
        let beside = |comment: &Span| {
            comment.start >= end
                && self.source(Span::new(end, comment.start)).bytes().all(|byte| b" \t,:".contains(&byte))
        };
        if let Some(comment) = self.comments.front().copied().filter(beside)
            && !self.text.ends_with('\n')
        {
            self.comments.pop_front();
            self.write(" ");
            self.write(self.source(comment).trim_end_matches('\r'));
        }
        self.end_line();
    }
}
