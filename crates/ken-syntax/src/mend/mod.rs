//! Makes half-typed code parse, for an editor.
//!
//! The text is changed and not the parser, which stays strict and fast. Text is only ever inserted or turned
//! into spaces, so each place in the result leads back to one in the original.

mod brackets;
mod patches;

use std::ops::Range;

use ken_source::SourceMap;

use self::patches::Tokens;
use crate::Stop;

/// The name that stands wherever something is missing.
pub(crate) const GAP: &str = "__gap__";
/// A round parses the text, and mends the first fault of each top-level statement.
const MOST_ROUNDS: usize = 24;
/// Fewer rounds are spent on a large text, so that all of them read no more than this many bytes.
const MOST_READ: usize = 16 << 20;

/// A text that parses, or comes nearer to that than the original.
#[derive(Clone, Debug)]
pub struct Mended {
    text: String,
    /// In order, as ranges of `text`.
    inserted: Vec<Range<usize>>,
    /// As ranges of the original.
    changed: Vec<Range<usize>>,
    gap: Option<usize>,
}

enum Patch {
    Insert(usize, String),
    Blank(Range<usize>),
}

/// `text` has LF line ends and no byte-order mark, as that of a `SourceFile`. A name is put at `gap`, so that
/// there is a word under the cursor, and one that is no keyword.
pub fn mend(text: &str, gap: Option<usize>) -> Mended {
    let mut mended = Mended { text: text.to_owned(), inserted: Vec::new(), changed: Vec::new(), gap: None };
    let gap = gap.map(|at| text.floor_char_boundary(at));
    mended.apply(Vec::from_iter(gap.map(|at| Patch::Insert(at, GAP.to_owned()))));
    mended.gap = gap;
    for _ in 0..(MOST_READ / text.len().max(1)).clamp(1, MOST_ROUNDS) {
        let patches = patches_for(&mended.text);
        if patches.is_empty() {
            break;
        }
        mended.apply(patches);
    }
    mended
}

/// Strings come first and brackets next, since one that is left open makes nonsense of all that follows.
fn patches_for(text: &str) -> Vec<Patch> {
    let file = SourceMap::new().add("", text).ok().filter(|file| file.text().len() == text.len());
    let Some(file) = file else { return Vec::new() };
    let parsed = crate::parse(&file);
    if parsed.errors.is_empty() {
        return Vec::new();
    }
    let tokens = Tokens::of(text);
    let mut patches = tokens.close_strings();
    if patches.is_empty() {
        patches = brackets::balance(&tokens);
    }
    if patches.is_empty() {
        let local = |offset: u32| offset.saturating_sub(file.base()) as usize;
        let mend = |stop: &Stop| match *stop {
            Stop::Unexpected { offset, found, expected } => tokens.get_past(local(offset), found, expected),
            Stop::Refused { offset } => tokens.get_past_refusal(local(offset)),
        };
        patches = parsed.stops.iter().flat_map(mend).collect();
    }
    patches
}

impl Mended {
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The parts of the original that were dropped, and the empty ranges at which something was inserted.
    pub fn changed(&self) -> &[Range<usize>] {
        &self.changed
    }

    pub fn to_original(&self, offset: usize) -> usize {
        let before = self.inserted.iter().take_while(|range| range.start < offset);
        offset - before.map(|range| range.end.min(offset) - range.start).sum::<usize>()
    }

    /// The start of the gap if that was asked for at `offset`, or else the place before what was inserted there.
    pub fn from_original(&self, offset: usize) -> usize {
        if let Some(gap) = self.gap.filter(|gap| self.to_original(*gap) == offset) {
            return gap;
        }
        self.inserted.iter().fold(offset, |at, range| if range.start < at { at + range.len() } else { at })
    }

    fn apply(&mut self, patches: Vec<Patch>) {
        let mut insertions = Vec::new();
        for patch in patches {
            let range = match patch {
                Patch::Insert(at, text) => {
                    insertions.push((at, text));
                    at..at
                }
                Patch::Blank(range) => {
                    let blank = |byte| if byte == b'\n' { '\n' } else { ' ' };
                    let spaces: String = self.text[range.clone()].bytes().map(blank).collect();
                    self.text.replace_range(range.clone(), &spaces);
                    range
                }
            };
            self.changed.push(self.to_original(range.start)..self.to_original(range.end));
        }
        insertions.sort_by_key(|(at, _)| *at);
        for (at, text) in insertions.into_iter().rev() {
            self.insert(at, &text);
        }
    }

    fn insert(&mut self, at: usize, text: &str) {
        self.text.insert_str(at, text);
        self.gap = self.gap.map(|gap| if at <= gap { gap + text.len() } else { gap });
        let mut later = self.inserted.partition_point(|range| range.end < at);
        match self.inserted.get_mut(later).filter(|range| range.start <= at) {
            Some(touched) => touched.end += text.len(),
            None => self.inserted.insert(later, at..at + text.len()),
        }
        later += 1;
        for range in &mut self.inserted[later..] {
            *range = range.start + text.len()..range.end + text.len();
        }
    }
}
