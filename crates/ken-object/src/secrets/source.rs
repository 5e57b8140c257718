//! Which lines of KCL or YAML may hold a secret, going by their text.
//!
//! A fault can come before any object exists, as a syntax error does. So the source is searched for shapes, like
//! any other text. Then variables are followed: in
//!
//! ```text
//! _word = "abc"
//! login = Secret {stringData.a = _word}
//! ```
//!
//! the second line sets a Secret's data. It reads `_word`, so a second search takes that name as secret too, and
//! finds the first line.

use std::collections::BTreeMap;
use std::ops::Range;

use ken_source::{SourceFile, SourceMap, Span};
use rustc_hash::FxHashSet;

use super::known::{Known, Values};
use super::names::{self, Secrecy};
use super::shapes::settings::{self, Setting};
use super::{merged, shapes};

/// How many variables in a row are followed.
const MOST_HOPS: usize = 3;

/// A declaration such as `password: str` holds no value.
const TYPES: [&str; 5] = ["any", "bool", "int", "str", "str:str"];

/// Knows which lines of some sources may hold a secret. It searches a document when first asked about it.
pub struct SourceSecrets<'a> {
    sources: &'a SourceMap,
    /// By their first offsets.
    documents: BTreeMap<u32, Document>,
}

/// A KCL file, or one document of a YAML file.
pub(super) struct Document {
    span: Span,
    /// The lines that may hold a secret, in order, as bytes of the document.
    holding: Vec<Range<usize>>,
    /// As `holding`, with the lines that only compute a secret, as `password = option("password")` does.
    setting: Vec<Range<usize>>,
    /// The literals under names such as `password`, and in a Secret's data.
    pub credentials: Known,
    /// All the literals that may be secret.
    pub suspects: Known,
}

impl<'a> SourceSecrets<'a> {
    pub fn new(sources: &'a SourceMap) -> SourceSecrets<'a> {
        SourceSecrets { sources, documents: BTreeMap::new() }
    }

    /// Whether the line on which `span` starts may hold a secret.
    pub fn holds_secret(&mut self, span: Span) -> bool {
        self.search(span);
        self.searched(span).is_some_and(|document| document.holds_secret(span))
    }

    /// As [`SourceSecrets::holds_secret`], and also if the line only computes a secret from other values.
    pub(super) fn sets_secret(&mut self, span: Span) -> bool {
        self.search(span);
        self.searched(span).is_some_and(|document| document.sets_secret(span))
    }

    /// Searches the document in which `span` starts, unless that is done.
    pub(super) fn search(&mut self, span: Span) {
        if self.searched(span).is_none()
            && let Some(file) = self.sources.file_at(span.start)
        {
            let document = Document::around(span.start, &file);
            self.documents.insert(document.span.start, document);
        }
    }

    pub(super) fn searched(&self, span: Span) -> Option<&Document> {
        let (_, document) = self.documents.range(..=span.start).next_back()?;
        (span.start <= document.span.end).then_some(document)
    }
}

impl Document {
    /// Whether the line on which `span` starts may spell out a secret.
    pub fn holds_secret(&self, span: Span) -> bool {
        self.is_on_one_of(&self.holding, span)
    }

    /// Whether the value that the line sets may be secret, wherever it comes from.
    pub fn sets_secret(&self, span: Span) -> bool {
        self.is_on_one_of(&self.setting, span)
    }

    fn is_on_one_of(&self, lines: &[Range<usize>], span: Span) -> bool {
        let offset = (span.start - self.span.start) as usize;
        lines.get(lines.partition_point(|line| line.end < offset)).is_some_and(|line| line.start <= offset)
    }

    fn around(offset: u32, file: &SourceFile) -> Document {
        let is_kcl = file.name().ends_with(".k");
        let bytes = if is_kcl {
            0..file.text().len()
        } else {
            yaml_document(file.text(), (offset - file.base()) as usize)
        };
        let span = Span::new(file.base() + bytes.start as u32, file.base() + bytes.end as u32);
        let text = &file.text()[bytes];

        let mut credentials = Values::default();
        let mut suspects = Values::default();
        let mut spelt = shapes::find_apart_from_settings(text);
        let mut computed = Vec::new();
        for Setting { range, secrecy } in secret_settings(text) {
            let literals = literals(text, range.clone(), is_kcl);
            for literal in &literals {
                suspects.add(literal);
                if secrecy >= Secrecy::Credential {
                    credentials.add(literal);
                }
            }
            let is_computed =
                literals.is_empty() && secrecy != Secrecy::Data && is_code(&text[range.clone()]);
            if is_computed { computed.push(range) } else { spelt.push(range) }
        }
        let credentials = Known::new(credentials);
        spelt.extend(credentials.find(text));
        spelt.extend(crowded_secrets(text));
        let holding = whole_lines(text, spelt);
        let setting = whole_lines(text, [holding.as_slice(), &computed].concat());
        Document { span, holding, setting, credentials, suspects: Known::new(suspects) }
    }
}

/// Whether `value` is a private variable or a call. A bare word may be a password in a comment or a long string.
fn is_code(value: &str) -> bool {
    let is_variable = value.starts_with('_')
        && value.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_.".contains(&byte));
    is_variable || value.ends_with(')') && value.contains('(') && !value.contains('#')
}

/// The bytes between the `---` before `offset` and the one after it.
fn yaml_document(text: &str, offset: usize) -> Range<usize> {
    let offset = text.floor_char_boundary(offset);
    let start =
        text[..text.floor_char_boundary(offset + 3)].rfind("\n---").map_or(0, |line_feed| line_feed + 1);
    start.min(offset)..text[offset..].find("\n---").map_or(text.len(), |length| offset + length)
}

/// The secret settings in `text`, and those of the variables that they read.
fn secret_settings(text: &str) -> Vec<Setting> {
    let mut variables = Variables::default();
    let mut found = settings::find(text, None);
    for hop in 0..=MOST_HOPS {
        // `"${_word}"` is no secret itself, but it is made from one.
        found.retain(|Setting { range, secrecy }| {
            let value = &text[range.clone()];
            let is_made_from_one = *secrecy >= Secrecy::Doubtful && value.contains("${");
            !TYPES.contains(&value) && (secrecy.covers(value) || is_made_from_one)
        });
        let known = variables.count();
        for setting in found.iter().filter(|setting| setting.secrecy.covers_entries()) {
            variables.add_read_in(text, setting.range.clone());
        }
        if variables.count() == known || hop == MOST_HOPS {
            break;
        }
        found = settings::find(text, Some(&|name, is_at_margin| variables.has(name, is_at_margin)));
    }
    found
}

/// The names that secret values are made from.
#[derive(Default)]
struct Variables<'a> {
    /// As `_word`.
    whole: FxHashSet<&'a str>,
    /// As `pin` in `_settings.pin`.
    fields: FxHashSet<&'a str>,
}

impl<'a> Variables<'a> {
    fn count(&self) -> usize {
        self.whole.len() + self.fields.len()
    }

    /// Any other `name = …` is more likely a field than the variable of that name.
    fn has(&self, name: &str, is_at_margin: bool) -> bool {
        let last = name.rsplit('.').next().unwrap_or(name);
        self.fields.contains(last) || (is_at_margin || name.starts_with('_')) && self.whole.contains(name)
    }

    fn add_read_in(&mut self, text: &'a str, value: Range<usize>) {
        for (piece, is_string) in pieces(text, value) {
            if is_string {
                piece
                    .split("${")
                    .skip(1)
                    .filter_map(|rest| rest.split('}').next())
                    .for_each(|code| self.add(code));
            } else {
                self.add(piece);
            }
        }
    }

    fn add(&mut self, code: &'a str) {
        let is_gap = |character: char| !character.is_alphanumeric() && !"_.".contains(character);
        for piece in code.split_inclusive(is_gap) {
            let mut chain = piece.trim_end_matches(is_gap);
            if piece.ends_with('(') {
                // A method is called on the value, which a function is not.
                chain = chain.rsplit_once('.').map_or("", |(value, _)| value);
            }
            match chain.rsplit_once('.') {
                _ if !chain.starts_with(|first: char| first.is_alphabetic() || "_.".contains(first)) => {}
                Some((_, field)) if names::is_detail(field) || field.is_empty() => {}
                Some((_, field)) => self.fields.extend([field]),
                None => self.whole.extend([chain]),
            }
        }
    }
}

/// The code and the strings that `value` is made of, each with whether it is a string.
fn pieces(text: &str, value: Range<usize>) -> impl Iterator<Item = (&str, bool)> {
    let is_string = text[..value.start].ends_with(['"', '\'']);
    let is_quote = move |character: char| !is_string && "\"'".contains(character);
    text[value].split(is_quote).enumerate().map(move |(index, piece)| (piece, is_string || index % 2 == 1))
}

/// What `value` spells out. In KCL that is its strings and numbers, but not the name that `option` takes.
fn literals(text: &str, value: Range<usize>, is_kcl: bool) -> Vec<&str> {
    if !is_kcl {
        return vec![&text[value]];
    }
    let mut literals = Vec::new();
    let mut is_argument_name = false;
    for (piece, is_string) in pieces(text, value) {
        if !is_string {
            let words = piece.split(|character: char| !character.is_alphanumeric() && character != '_');
            literals.extend(words.filter(|word| word.starts_with(|first: char| first.is_ascii_digit())));
        } else if !is_argument_name {
            literals.push(piece);
        }
        is_argument_name = piece.ends_with("option(");
    }
    literals
}

/// The lines that hold a Secret and much else, as minified JSON does. Its data may stand under a misspelt key.
fn crowded_secrets(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut next = 0;
    text.split_inclusive('\n').filter_map(move |line| {
        let start = next;
        next += line.len();
        let has_kind =
            line.contains("kind") && (line.contains("\"Secret\"") || line.contains("kind: Secret"));
        (has_kind && line.matches('{').count() > 1).then(|| start..start + 1)
    })
}

/// `parts` in order, widened to the lines that they touch.
fn whole_lines(text: &str, parts: Vec<Range<usize>>) -> Vec<Range<usize>> {
    let mut lines: Vec<Range<usize>> = Vec::new();
    for part in merged(parts) {
        if lines.last().is_some_and(|last| part.end <= last.end) {
            continue;
        }
        let start = text[..part.start].rfind('\n').map_or(0, |line_feed| line_feed + 1);
        lines.push(start..text[part.end..].find('\n').map_or(text.len(), |length| part.end + length));
    }
    merged(lines)
}
