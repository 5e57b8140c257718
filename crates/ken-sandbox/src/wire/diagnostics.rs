//! Diagnostics on their way from a worker's source map to its host's.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use ken::{Diagnostic, SourceMap};
use ken_source::{Code, FieldPath, Label, Severity, SourceFile, Step};
use serde::{Deserialize, Serialize};

use super::places::{At, FileTable, span_in};
use crate::codes;

/// The most bytes of diagnostics. They take some 20 times that in the host.
const MOST_BYTES: usize = 4 << 20;
/// What is kept free for the note that others were left out.
const SPARE: usize = 1 << 10;

/// Diagnostics, with the files that they point into. Each list is its items one after another, so that the
/// host can see its size before it decodes any.
#[derive(Serialize, Deserialize)]
pub struct Faults<'a> {
    #[serde(serialize_with = "super::bytes")]
    files: &'a [u8],
    #[serde(serialize_with = "super::bytes")]
    diagnostics: &'a [u8],
}

#[derive(Serialize, Deserialize)]
struct Fault {
    is_error: bool,
    code: String,
    message: String,
    labels: Vec<Place>,
    path: Option<FieldPath>,
    expected: Option<String>,
    found: Option<String>,
    suggestion: Option<String>,
    hints: Vec<String>,
    trace: Vec<Place>,
    hide_excerpts: bool,
}

#[derive(Serialize, Deserialize)]
struct Place {
    at: At,
    message: String,
}

impl Faults<'_> {
    /// Packs as many `diagnostics` as fit, and passes the result to `send`.
    pub fn pack<T>(
        diagnostics: &[Diagnostic],
        sources: &SourceMap,
        send: impl FnOnce(Faults<'_>) -> T,
    ) -> postcard::Result<T> {
        let mut packer = Packer(FileTable::new(sources));
        let mut packed = Vec::new();
        let mut left_out = Vec::new();
        for diagnostic in diagnostics {
            let before = packed.len();
            packed = postcard::to_extend(&packer.fault(diagnostic), packed)?;
            if packed.len() > MOST_BYTES - SPARE {
                packed.truncate(before);
                left_out.push(diagnostic.severity);
            }
        }
        if let Some(worst) = left_out.iter().max() {
            let message =
                format!("{} more errors and warnings do not fit the sandbox's reply", left_out.len());
            let mut note = Diagnostic::error(codes::TOO_MANY_FAULTS, message);
            note.severity = *worst;
            packed = postcard::to_extend(&packer.fault(&note), packed)?;
        }
        let mut files = packer.0.files.iter().map(|file| (file.name(), file.text()));
        let files = files.try_fold(Vec::new(), |files, file| postcard::to_extend(&file, files))?;
        Ok(send(Faults { files: &files, diagnostics: &packed }))
    }

    /// Adds the files to `sources`, and returns diagnostics that point into them. Returns `None` if any is malformed.
    pub fn unpack(&self, sources: &SourceMap) -> Option<Vec<Diagnostic>> {
        const MOST_FILES: usize = 100_000;
        let mut files = Vec::new();
        let mut rest = self.files;
        while !rest.is_empty() && files.len() < MOST_FILES {
            let (name, text): (&str, &str);
            ((name, text), rest) = postcard::take_from_bytes(rest).ok()?;
            files.push(sources.add_copy(name, text).ok()?);
        }
        let mut diagnostics = Vec::new();
        let mut rest = self.diagnostics;
        while (1..=MOST_BYTES).contains(&rest.len()) {
            let fault: Fault;
            (fault, rest) = postcard::take_from_bytes(rest).ok()?;
            diagnostics.push(fault.unpack(&files)?);
        }
        rest.is_empty().then_some(diagnostics)
    }
}

/// [`Faults`] that own their bytes, for a message that has several lists.
#[derive(Serialize, Deserialize)]
pub struct PackedFaults(Vec<u8>);

impl PackedFaults {
    pub fn pack(diagnostics: &[Diagnostic], sources: &SourceMap) -> postcard::Result<PackedFaults> {
        Faults::pack(diagnostics, sources, |faults| postcard::to_extend(&faults, Vec::new()))?
            .map(PackedFaults)
    }

    pub fn unpack(&self, sources: &SourceMap) -> Option<Vec<Diagnostic>> {
        super::decode::<Faults>(&self.0)?.unpack(sources)
    }
}

struct Packer<'a>(FileTable<'a>);

impl Packer<'_> {
    fn fault(&mut self, diagnostic: &Diagnostic) -> Fault {
        Fault {
            is_error: diagnostic.is_error(),
            code: diagnostic.code.0.to_owned(),
            message: clipped(&diagnostic.message),
            labels: diagnostic.labels.iter().map(|label| self.place(label)).collect(),
            path: diagnostic.path.as_ref().map(|path| path.steps().iter().map(clipped_step).collect()),
            expected: diagnostic.expected.as_deref().map(clipped),
            found: diagnostic.found.as_deref().map(clipped),
            suggestion: diagnostic.suggestion.clone(),
            hints: diagnostic.hints.iter().map(|hint| clipped(hint)).collect(),
            trace: diagnostic.trace.iter().map(|label| self.place(label)).collect(),
            hide_excerpts: diagnostic.hide_excerpts,
        }
    }

    fn place(&mut self, label: &Label) -> Place {
        Place { at: self.0.at(label.span), message: clipped(&label.message) }
    }
}

/// A program chooses the message of its `assert`, and a huge one must not cost the error its place.
fn clipped(text: &str) -> String {
    text[..text.floor_char_boundary(MOST_BYTES / 16)].to_owned()
}

fn clipped_step(step: &Step) -> Step {
    const LONGEST_KEY: usize = 1 << 10;
    match step {
        Step::Key(key) => key[..key.floor_char_boundary(LONGEST_KEY)].into(),
        other => other.clone(),
    }
}

impl Fault {
    fn unpack(self, files: &[Arc<SourceFile>]) -> Option<Diagnostic> {
        let labels =
            |places: Vec<Place>| places.into_iter().map(|place| place.unpack(files)).collect::<Option<_>>();
        let mut diagnostic = Diagnostic::error(intern(&self.code)?, self.message);
        diagnostic.severity = if self.is_error { Severity::Error } else { Severity::Warning };
        diagnostic.labels = labels(self.labels)?;
        diagnostic.path = self.path;
        diagnostic.expected = self.expected;
        diagnostic.found = self.found;
        diagnostic.suggestion = self.suggestion;
        diagnostic.hints = self.hints;
        diagnostic.trace = labels(self.trace)?;
        diagnostic.hide_excerpts = self.hide_excerpts;
        Some(diagnostic)
    }
}

impl Place {
    fn unpack(self, files: &[Arc<SourceFile>]) -> Option<Label> {
        Some(Label { span: span_in(files, self.at)?, message: self.message })
    }
}

/// Interns an error code. Interned codes are never freed, so a worker may add only a limited number.
fn intern(name: &str) -> Option<Code> {
    const MOST: usize = 1024;
    static KNOWN: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    if !(1..=64).contains(&name.len()) || !name.bytes().all(is_plain) {
        return None;
    }
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if !known.contains(name) && known.len() < MOST {
        known.insert(name.to_owned().leak());
    }
    Some(known.get(name).map_or(codes::WORKER_FAILED, |name| Code(name)))
}

#[cfg(test)]
mod tests {
    use ken_source::Span;

    use super::*;

    fn carried(diagnostics: &[Diagnostic], from: &SourceMap, to: &SourceMap) -> Vec<Diagnostic> {
        Faults::pack(diagnostics, from, |faults| faults.unpack(to)).unwrap().unwrap()
    }

    #[test]
    fn places_move_to_the_other_map() {
        let worker = SourceMap::new();
        let host = SourceMap::new();
        worker.add("unused.k", "a = 1").unwrap();
        let file = worker.add("main.k", "\u{feff}\u{feff}a\r\r\nb = wrong").unwrap();
        let start = file.base() + file.text().find("wrong").unwrap() as u32;
        let error = Diagnostic::error(Code("unknown-name"), "no").at(Span::new(start, start + 5), "here");
        let span = carried(&[error], &worker, &host)[0].span();
        assert_eq!(host.snippet(span), "wrong");
        assert_eq!(host.locate(span.start).unwrap().to_string(), "main.k:2:5");
        assert_eq!(host.files().len(), 1);
    }

    #[test]
    fn an_error_that_does_not_fit_is_still_an_error() {
        let mut diagnostics = vec![Diagnostic::warning(Code("long"), "w".repeat(1 << 20)); 20];
        diagnostics.push(Diagnostic::error(Code("long"), "e".repeat(1 << 20)));
        let last = carried(&diagnostics, &SourceMap::new(), &SourceMap::new()).pop().unwrap();
        assert_eq!((last.code, last.is_error()), (codes::TOO_MANY_FAULTS, true));
    }

    #[test]
    fn damaged_replies_are_refused_or_safe_to_print() {
        let worker = SourceMap::new();
        let file = worker.add("main.k", "é = 1\nb = 2").unwrap();
        let error = Diagnostic::error(Code("syntax"), "no").at(file.span(), "here").hint("so");
        let whole = Faults::pack(&[error], &worker, |faults| postcard::to_extend(&faults, Vec::new()));
        let whole = whole.unwrap().unwrap();
        let mut refused = 0;
        for (at, byte) in (0..whole.len()).flat_map(|at| [0, 1, 2, 27, 127, 255].map(|byte| (at, byte))) {
            let mut damaged = whole.clone();
            let host = SourceMap::new();
            damaged[at] = byte;
            match crate::wire::decode::<Faults>(&damaged).and_then(|faults| faults.unpack(&host)) {
                Some(faults) => {
                    assert!(!ken::diagnostics::text(&faults, &host, Default::default()).contains('\x1b'))
                }
                None => refused += 1,
            }
        }
        assert!(refused > whole.len());
    }
}
