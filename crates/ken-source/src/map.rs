//! The source map, which turns an offset into a file, a line and a column.

use std::fmt;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};

use rustc_hash::FxHashMap;

use crate::{Diagnostic, Span, codes};

/// Every text that a run has read. It only grows, and gives each file its own range of offsets.
#[derive(Debug, Default)]
pub struct SourceMap {
    files: RwLock<Vec<Arc<SourceFile>>>,
    /// The latest copy of each file that came from another map, by its name.
    copies: Mutex<FxHashMap<String, Arc<SourceFile>>>,
    /// The files that [`SourceMap::add_shared`] has added, by their names, each list in the order of its offsets.
    shared: Mutex<FxHashMap<String, Vec<Arc<SourceFile>>>>,
}

/// One text in a [`SourceMap`], with LF for every line end.
#[derive(Debug)]
pub struct SourceFile {
    name: String,
    text: String,
    base: u32,
    landmarks: OnceLock<Landmarks>,
}

/// What it takes to find a line and a column without reading the whole line, which may be the whole file.
#[derive(Debug)]
struct Landmarks {
    line_starts: Vec<u32>,
    /// How many characters start before each block of the text.
    characters_before: Vec<u32>,
}

/// The bytes in one block of [`Landmarks`].
const BLOCK: usize = 512;

impl Landmarks {
    fn of(text: &str) -> Landmarks {
        let after_breaks = text.match_indices('\n').map(|(at, _)| at as u32 + 1);
        let mut characters_before = vec![0];
        let mut total = 0;
        for start in (0..text.len()).step_by(BLOCK) {
            total += characters_in(text, start, start + BLOCK) as u32;
            characters_before.push(total);
        }
        Landmarks { line_starts: std::iter::once(0).chain(after_breaks).collect(), characters_before }
    }

    /// The number of the line that holds the byte `at`, from 1.
    fn line_of(&self, at: usize) -> usize {
        self.line_starts.partition_point(|start| *start as usize <= at)
    }

    fn characters_until(&self, text: &str, at: usize) -> usize {
        self.characters_before[at / BLOCK] as usize + characters_in(text, at - at % BLOCK, at)
    }
}

/// How many characters start in this range of bytes.
fn characters_in(text: &str, start: usize, end: usize) -> usize {
    text[text.ceil_char_boundary(start)..text.ceil_char_boundary(end)].chars().count()
}

/// A place as people count it: from 1, with columns in characters.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    pub file: String,
    pub line: usize,
    pub column: usize,
}

/// Why a [`SourceMap`] does not take a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SourceError {
    NotUtf8 {
        file: String,
        line: usize,
    },
    /// The file has the byte-order mark of UTF-16, and is something else.
    Utf16 {
        file: String,
    },
    TooLarge {
        file: String,
    },
}

impl SourceMap {
    /// A map with no files.
    pub fn new() -> SourceMap {
        SourceMap::default()
    }

    /// Adds a file as it was saved, in UTF-8 or in UTF-16 with a byte-order mark. The mark is dropped and CRLF
    /// becomes LF, as does CR in a file without LF, so that no reader has to think of them.
    pub fn add(
        &self,
        name: impl Into<String>,
        content: impl Into<Vec<u8>>,
    ) -> Result<Arc<SourceFile>, SourceError> {
        let name = name.into();
        let text = decode(&name, content.into())?;
        self.push(name, text)
    }

    /// As [`SourceMap::add`], for a file that many programs read. Gives the first earlier file with this name and text
    /// that `is_usable` accepts, if there is one.
    pub fn add_shared(
        &self,
        name: String,
        content: Vec<u8>,
        is_usable: impl Fn(&SourceFile) -> bool,
    ) -> Result<Arc<SourceFile>, SourceError> {
        let text = decode(&name, content)?;
        let mut shared = self.shared.lock().unwrap_or_else(PoisonError::into_inner);
        let mut earlier = shared.get(&name).into_iter().flatten();
        if let Some(file) = earlier.find(|file| is_usable(file) && file.text == text) {
            return Ok(Arc::clone(file));
        }
        let file = self.push(name.clone(), text)?;
        shared.entry(name).or_default().push(Arc::clone(&file));
        Ok(file)
    }

    /// Adds the text of a file in another map, unchanged. If this map has that copy already, it is used again.
    pub fn add_copy(&self, name: &str, text: &str) -> Result<Arc<SourceFile>, SourceError> {
        let mut copies = self.copies.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(copy) = copies.get(name).filter(|copy| copy.text == text) {
            return Ok(Arc::clone(copy));
        }
        let copy = self.push(name.to_owned(), text.to_owned())?;
        copies.insert(name.to_owned(), Arc::clone(&copy));
        Ok(copy)
    }

    /// Makes `diagnostics`, which point into `from`, point at the same places in this map. Only the files that they
    /// point into are copied, so `from` can be dropped with all its other texts. `rename` names each copy.
    pub fn adopt(&self, diagnostics: &mut [Diagnostic], from: &SourceMap, rename: impl Fn(&str) -> String) {
        let mut new_bases = FxHashMap::default();
        let mut moved = |span: Span| {
            let file = from.file_at(span.start)?;
            let copy = || Some(self.add_copy(&rename(&file.name), &file.text).ok()?.base);
            let base = (*new_bases.entry(file.base).or_insert_with(copy))?;
            let end = span.end.clamp(span.start, file.span().end);
            Some(Span::new(span.start - file.base + base, end - file.base + base))
        };
        for diagnostic in diagnostics {
            for label in diagnostic.labels.iter_mut().chain(&mut diagnostic.trace) {
                label.span = moved(label.span).unwrap_or(Span::NONE);
            }
        }
    }

    /// A map with the same texts at the same offsets, under the names that `rename` gives.
    pub fn renamed(&self, rename: impl Fn(&str) -> String) -> SourceMap {
        let copy = |file: Arc<SourceFile>| {
            let name = rename(&file.name);
            Arc::new(SourceFile {
                name,
                text: file.text.clone(),
                base: file.base,
                landmarks: OnceLock::new(),
            })
        };
        SourceMap { files: RwLock::new(self.files().into_iter().map(copy).collect()), ..SourceMap::default() }
    }

    fn push(&self, name: String, text: String) -> Result<Arc<SourceFile>, SourceError> {
        let mut files = self.files.write().unwrap_or_else(PoisonError::into_inner);
        // The gap of one gives the end of each file an offset of its own.
        let base = files.last().map_or(1, |last| last.span().end + 1);
        if text.len() as u64 + u64::from(base) >= u64::from(u32::MAX) {
            return Err(SourceError::TooLarge { file: name });
        }
        let file = Arc::new(SourceFile { name, text, base, landmarks: OnceLock::new() });
        files.push(Arc::clone(&file));
        Ok(file)
    }

    /// All files so far, in the order in which they were added.
    pub fn files(&self) -> Vec<Arc<SourceFile>> {
        self.files.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The file that holds `offset`.
    pub fn file_at(&self, offset: u32) -> Option<Arc<SourceFile>> {
        let files = self.files.read().unwrap_or_else(PoisonError::into_inner);
        let after = files.partition_point(|file| file.base <= offset);
        files[..after].last().filter(|file| offset <= file.span().end).cloned()
    }

    /// The file, line and column of `offset`.
    pub fn locate(&self, offset: u32) -> Option<Location> {
        self.file_at(offset).map(|file| file.locate(offset))
    }

    /// The text under `span`, or the empty string if it is in no file.
    pub fn snippet(&self, span: Span) -> String {
        self.file_at(span.start).map(|file| file.slice(span).to_owned()).unwrap_or_default()
    }
}

fn decode(name: &str, mut bytes: Vec<u8>) -> Result<String, SourceError> {
    if bytes.starts_with(&[0xFF, 0xFE]) || bytes.starts_with(&[0xFE, 0xFF]) {
        bytes = from_utf16(&bytes).ok_or_else(|| SourceError::Utf16 { file: name.to_owned() })?.into_bytes();
    }
    if bytes.starts_with(&[0xEF, 0xBB, 0xBF]) {
        bytes.drain(..3);
    }
    match String::from_utf8(bytes) {
        Ok(text) if memchr::memchr(b'\r', text.as_bytes()).is_some() => Ok(with_line_feeds(&text)),
        Ok(text) => Ok(text),
        Err(error) => {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = valid.iter().filter(|byte| **byte == b'\n').count() + 1;
            Err(SourceError::NotUtf8 { file: name.to_owned(), line })
        }
    }
}

/// `bytes` start with a byte-order mark. UTF-32 starts with the same one, and shows by its NULs.
fn from_utf16(bytes: &[u8]) -> Option<String> {
    let (pairs, []) = bytes.as_chunks() else { return None };
    let unit = if bytes.starts_with(&[0xFF]) { u16::from_le_bytes } else { u16::from_be_bytes };
    let units: Vec<u16> = pairs.iter().copied().map(unit).collect();
    String::from_utf16(&units).ok().filter(|text| !text.contains('\0'))
}

/// A file that was converted twice has two CRs before each LF.
fn with_line_feeds(text: &str) -> String {
    let Some((lines, last)) = text.rsplit_once('\n') else { return text.replace('\r', "\n") };
    lines.split('\n').flat_map(|line| [line.trim_end_matches('\r'), "\n"]).chain([last]).collect()
}

impl SourceFile {
    /// What messages call the file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The whole text, without a byte-order mark.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The offset of the file's first byte.
    pub fn base(&self) -> u32 {
        self.base
    }

    /// The offsets of the whole text.
    pub fn span(&self) -> Span {
        Span::new(self.base, self.base + self.text.len() as u32)
    }

    /// The text under `span`, or the empty string if that is not in this file.
    pub fn slice(&self, span: Span) -> &str {
        let local = |offset: u32| offset.wrapping_sub(self.base) as usize;
        self.text.get(local(span.start)..local(span.end)).unwrap_or("")
    }

    /// `span`, widened to the start of its first line and the end of its last.
    pub fn whole_lines(&self, span: Span) -> Span {
        let landmarks = self.landmarks();
        let start = landmarks.line_starts[landmarks.line_of(self.local(span.start)) - 1];
        let next_line = landmarks.line_starts.get(landmarks.line_of(self.local(span.end)));
        Span::new(self.base + start, next_line.map_or(self.span().end, |next| self.base + next - 1))
    }

    /// The line and column of `offset`, which is an offset of the map.
    pub fn locate(&self, offset: u32) -> Location {
        let landmarks = self.landmarks();
        let local = self.local(offset);
        let line = landmarks.line_of(local);
        let start = landmarks.line_starts[line - 1] as usize;
        let before = if local - start < BLOCK {
            characters_in(&self.text, start, local)
        } else {
            landmarks.characters_until(&self.text, local) - landmarks.characters_until(&self.text, start)
        };
        Location { file: self.name.clone(), line, column: before + 1 }
    }

    fn landmarks(&self) -> &Landmarks {
        self.landmarks.get_or_init(|| Landmarks::of(&self.text))
    }

    /// Where in the text the character at `offset` starts.
    fn local(&self, offset: u32) -> usize {
        self.text.floor_char_boundary(offset.saturating_sub(self.base) as usize)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl From<SourceError> for Diagnostic {
    fn from(error: SourceError) -> Diagnostic {
        let (message, hint) = match error {
            SourceError::NotUtf8 { file, line } => {
                (format!("{file}:{line} is not UTF-8 text"), "save the file as UTF-8")
            }
            SourceError::Utf16 { file } => {
                (format!("{file} starts as UTF-16 text, but is not"), "save the file as UTF-8")
            }
            SourceError::TooLarge { file } => {
                (format!("{file} takes the input past 4 GiB"), "split the input over several runs")
            }
        };
        Diagnostic::error(codes::UNREADABLE_TEXT, message).hint(hint)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_lead_back_to_files_and_lines() {
        let map = SourceMap::new();
        map.add("a.k", "a = 1\n").unwrap();
        let second = map.add("b.k", "\u{feff}x = 1\r\né = 2").unwrap();
        assert_eq!(SourceMap::new().add("c.k", "a\r\r\n\rb\r\n").unwrap().text(), "a\n\rb\n");
        assert_eq!(second.text(), "x = 1\né = 2");
        assert_eq!(map.locate(second.base() + 9).unwrap().to_string(), "b.k:2:3");
        assert_eq!(map.locate(1).unwrap().to_string(), "a.k:1:1");
        assert_eq!(map.locate(0), None);
    }

    #[test]
    fn columns_count_characters_all_along_a_long_line() {
        let text = format!("ab\n{}\nc", "aé語".repeat(1000));
        let file = SourceMap::new().add("a.json", text.as_str()).unwrap();
        for (characters, (at, _)) in text.char_indices().enumerate().skip(3).take(3001) {
            let offset = file.base() + at as u32;
            assert_eq!((file.locate(offset).line, file.locate(offset).column), (2, characters - 2));
            assert_eq!(file.whole_lines(Span::new(offset, offset)), Span::new(4, 6004));
        }
    }

    #[test]
    fn adopted_diagnostics_keep_their_places_and_share_one_copy() {
        let lasting = SourceMap::new();
        lasting.add("other.k", "a = 1").unwrap();
        for text in ["\u{feff}\u{feff}a\nb = wrong", "\u{feff}\u{feff}a\nb = wrong", "\nc = wrong"] {
            let brief = SourceMap::new();
            brief.add("unused.k", "").unwrap();
            let end = brief.add("main.k", text).unwrap().span().end;
            let mut errors = [Diagnostic::error(codes::OUT_OF_RANGE, "no").at(Span::new(end - 5, end), "")];
            lasting.adopt(&mut errors, &brief, |name| format!("app/{name}"));
            assert_eq!(lasting.snippet(errors[0].span()), "wrong");
            assert_eq!(lasting.locate(errors[0].span().start).unwrap().to_string(), "app/main.k:2:5");
        }
        assert_eq!(lasting.files().len(), 3);
    }

    #[test]
    fn other_encodings_are_named() {
        let map = SourceMap::new();
        assert_eq!(
            map.add("a", *b"a\n\xE9").unwrap_err(),
            SourceError::NotUtf8 { file: "a".into(), line: 2 }
        );
        for broken in [&b"\xFF\xFEa"[..], b"\xFF\xFE\0\xD8", b"\xFF\xFE\0\0a\0\0\0"] {
            assert_eq!(map.add("a", broken).unwrap_err(), SourceError::Utf16 { file: "a".into() });
        }
    }

    #[test]
    fn utf16_is_read_in_both_byte_orders() {
        for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            let content: Vec<u8> = "\u{feff}a: é\r\nb: 😀\r\n".encode_utf16().flat_map(to_bytes).collect();
            assert_eq!(SourceMap::new().add("a.yaml", content).unwrap().text(), "a: é\nb: 😀\n");
        }
    }
}
