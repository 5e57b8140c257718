//! Cuts a file where one document cannot depend on another.

use ken_source::{Diagnostic, SourceFile, Span};
use serde::de::IgnoredAny;

use crate::{Dialect, Node, build};

/// Aliases may expand a file to this many times its size, or to `EXPANSION_FLOOR` bytes if that is more.
const EXPANSION_RATIO: usize = 100;
const EXPANSION_FLOOR: usize = 16 << 20;

/// Where a file with a byte-order mark was appended to another.
const JOINED_FILE: &str = "---\n\u{feff}";

/// A part of a file that can be read alone, on any thread. A fault in one leaves the others readable.
#[derive(Clone, Copy, Debug)]
pub struct Section<'a> {
    pub(crate) text: &'a str,
    pub(crate) base: u32,
    pub(crate) is_json: bool,
    /// This section's share of what the file's aliases may copy.
    pub(crate) expansion_limit: usize,
}

/// Where a [`Section`] is, for a reader that comes back to it later.
#[derive(Clone, Copy, Debug)]
pub struct Bookmark {
    span: Span,
    is_json: bool,
    expansion_limit: usize,
}

impl Bookmark {
    /// The section that this was made from, given its file.
    pub fn open(self, file: &SourceFile) -> Section<'_> {
        let Bookmark { span, is_json, expansion_limit } = self;
        Section { text: file.slice(span), base: span.start, is_json, expansion_limit }
    }
}

impl<'a> Section<'a> {
    pub fn bookmark(&self) -> Bookmark {
        Bookmark { span: self.span(), is_json: self.is_json, expansion_limit: self.expansion_limit }
    }

    pub fn text(&self) -> &'a str {
        self.text
    }

    pub fn span(&self) -> Span {
        Span::new(self.base, self.base + self.text.len() as u32)
    }

    /// The documents here: nearly always one.
    pub fn read(&self, dialect: Dialect) -> Result<Vec<Node<'a>>, Box<Diagnostic>> {
        build::documents(self, dialect)
    }
}

/// Cuts `file` at each `---` line, or between JSON objects that follow one another as `jq` prints them.
pub fn sections(file: &SourceFile) -> Vec<Section<'_>> {
    let text = file.text();
    let json_ends = json_ends(text);
    let is_json = json_ends.is_some();
    let mut ends = json_ends.unwrap_or_else(|| yaml_ends(text));
    ends.push(text.len());
    let ratio = EXPANSION_RATIO.max(EXPANSION_FLOOR / text.len().max(1));
    let mut start = 0;
    let sections = ends.into_iter().map(|end| {
        let mut start = std::mem::replace(&mut start, end);
        if text[start..end].starts_with(JOINED_FILE) {
            start += JOINED_FILE.len();
        }
        let expansion_limit = (end - start).saturating_mul(ratio);
        Section { text: &text[start..end], base: file.base() + start as u32, is_json, expansion_limit }
    });
    sections.filter(|section| !section.text.trim_ascii_start().is_empty()).collect()
}

fn json_ends(text: &str) -> Option<Vec<usize>> {
    if !text.trim_ascii_start().starts_with('{') {
        return None;
    }
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    let mut ends = Vec::new();
    while let Some(value) = values.next() {
        value.ok()?;
        ends.push(values.byte_offset());
    }
    Some(ends)
}

fn yaml_ends(text: &str) -> Vec<usize> {
    memchr::memmem::find_iter(text.as_bytes(), "\n---")
        .filter(|at| matches!(text.as_bytes().get(at + 4), None | Some(b'\n' | b' ' | b'\t')))
        .filter(|at| !ends_in_directive(&text[..*at]))
        .map(|at| at + 1)
        .collect()
}

/// A directive such as `%YAML 1.1` belongs to the document after it.
fn ends_in_directive(text: &str) -> bool {
    let mut lines = text.rsplit('\n');
    let last = lines.find(|line| !matches!(line.trim_ascii_start().bytes().next(), None | Some(b'#')));
    last.is_some_and(|line| line.starts_with('%'))
}
