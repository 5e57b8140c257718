//! The faults of a file's program, less those that only follow from another.

use std::collections::BTreeMap;
use std::sync::Arc;

use ken_source::{Diagnostic, SourceFile, Span};
use ken_types::codes::{MISSING_ATTRIBUTE, UNKNOWN_ATTRIBUTE, UNKNOWN_NAME, UNKNOWN_PACKAGE, UNUSED_IMPORT};
use lsp_types::{DiagnosticRelatedInformation, DiagnosticSeverity, DiagnosticTag, NumberOrString};
use rustc_hash::FxHashSet;

use super::is_word_character;
use crate::project::{Document, Loaded, Place, Workspace};

/// Diagnostics, by the path of the file that they are in.
pub type Found = BTreeMap<String, Vec<lsp_types::Diagnostic>>;

const MOST_IN_A_FILE: usize = 200;
const MOST_RELATED: usize = 16;

/// Checks the program of the open file at `path`. Also returns the folders that the program's files are in.
pub fn diagnostics(workspace: &Workspace, path: &str) -> (Found, FxHashSet<String>) {
    let Some(document) = workspace.document(path) else { return Default::default() };
    let loaded = Loaded::of(workspace, document);
    let mut collector = Collector { loaded: &loaded, path, found: Found::new() };

    for fault in &loaded.layout.faults {
        collector.add(fault, |span| loaded.place_in(span, &loaded.layout.sources));
    }
    if loaded.layout.is_bare
        && let Some(fault) = loaded.layout.faults.iter().rfind(|fault| fault.is_error())
        && let Some(place) = loaded.place_in(fault.span(), &loaded.layout.sources)
    {
        let message = format!("dependencies are unknown, as {} has a fault: {}", place.path, fault.message);
        collector.add(&Diagnostic::warning(fault.code, message), |_| None);
    }
    if let Some((place, how)) = &loaded.clash {
        let message = format!("this file is checked alone, since as one package with those beside it {how}");
        let warning = Diagnostic::warning(ken_project::codes::SEPARATE_PROGRAMS, message);
        collector.add(&warning, |_| place.clone());
    }
    if is_broken(document)
        && let Some(source) = document.source()
    {
        let local = |offset: u32| offset.saturating_sub(source.base()) as usize;
        for error in ken_syntax::parse(&source).errors {
            collector.add(&error, |span| {
                Some(Place { path: path.to_owned(), bytes: local(span.start)..local(span.end) })
            });
        }
    }

    let follow_ons = FollowOnFaults::of(&loaded);
    let checked = loaded.analysis().diagnostics;
    for fault in loaded.errors.iter().chain(&loaded.program.warnings).chain(&checked) {
        let is_own = || loaded.place(fault.span()).is_some_and(|place| place.path == path);
        if (fault.is_error() || is_own()) && !follow_ons.has(fault) {
            collector.add(fault, |span| loaded.place(span));
        }
    }
    let folder = |file: &Arc<SourceFile>| ken_source::path::parent(file.name()).to_owned();
    (collector.found, loaded.program.sources.files().iter().map(folder).collect())
}

fn is_broken(document: &Document) -> bool {
    !document.mended().changed().is_empty()
}

struct Collector<'a> {
    loaded: &'a Loaded,
    path: &'a str,
    found: Found,
}

impl Collector<'_> {
    /// A fault that has no place is shown at the top of the open file.
    fn add(&mut self, fault: &Diagnostic, place_of: impl Fn(Span) -> Option<Place>) {
        let place =
            place_of(fault.span()).unwrap_or_else(|| Place { path: self.path.to_owned(), bytes: 0..0 });
        let in_file = self.found.entry(place.path.clone()).or_default();
        if in_file.len() >= MOST_IN_A_FILE {
            return;
        }
        let related = fault.labels.iter().skip(1).take(MOST_RELATED).filter_map(|label| {
            let location = self.loaded.location(&place_of(label.span)?)?;
            Some(DiagnosticRelatedInformation { location, message: label.message.clone() })
        });
        let related: Vec<_> = related.collect();
        let diagnostic = lsp_types::Diagnostic {
            range: self.loaded.range(&place).unwrap_or_default(),
            severity: Some(if fault.is_error() {
                DiagnosticSeverity::ERROR
            } else {
                DiagnosticSeverity::WARNING
            }),
            code: Some(NumberOrString::String(fault.code.to_string())),
            source: Some("ken".to_owned()),
            message: message(fault),
            related_information: (!related.is_empty()).then_some(related),
            tags: (fault.code == UNUSED_IMPORT).then(|| vec![DiagnosticTag::UNNECESSARY]),
            ..Default::default()
        };
        // A file is read twice if it is both an entry and imported.
        if !in_file.contains(&diagnostic) {
            in_file.push(diagnostic);
        }
    }
}

fn message(fault: &Diagnostic) -> String {
    let expected = fault
        .expected
        .iter()
        .filter(|expected| !fault.message.contains(*expected))
        .map(|expected| format!("expected {expected}"));
    let suggestion = fault.suggestion.iter().map(|name| format!("did you mean `{name}`?"));
    let details = expected.chain(suggestion).chain(fault.hints.iter().cloned());
    std::iter::once(fault.message.clone()).chain(details).collect::<Vec<_>>().join("\n")
}

/// Recognises the faults that only follow from a syntax error or a failed import.
struct FollowOnFaults<'a> {
    loaded: &'a Loaded,
    /// The words that may be defined in text that was dropped, or by an import that failed.
    lost: FxHashSet<String>,
    is_any_broken: bool,
}

impl FollowOnFaults<'_> {
    fn of(loaded: &Loaded) -> FollowOnFaults<'_> {
        let mut lost = FxHashSet::default();
        let mut is_any_broken = false;
        let mut lose = |text: &str| {
            lost.extend(text.split(|character| !is_word_character(character)).map(str::to_owned))
        };
        for file in loaded.program.sources.files() {
            let Some(document) = loaded.workspace().document(file.name()) else { continue };
            for range in document.mended().changed() {
                is_any_broken = true;
                lose(document.text().as_str().get(range.clone()).unwrap_or_default());
            }
        }
        for error in &loaded.errors {
            let statement = loaded.program.sources.snippet(error.span());
            if statement.starts_with("import") {
                lose(statement.rsplit(|character| !is_word_character(character)).next().unwrap_or_default());
            }
        }
        FollowOnFaults { loaded, lost, is_any_broken }
    }

    fn has(&self, fault: &Diagnostic) -> bool {
        let is_lost =
            || self.lost.contains(self.loaded.program.sources.snippet(fault.span()).trim_start_matches('$'));
        match fault.code {
            UNKNOWN_NAME | UNKNOWN_ATTRIBUTE if is_lost() => true,
            UNUSED_IMPORT | MISSING_ATTRIBUTE if self.is_any_broken => true,
            UNKNOWN_PACKAGE if self.loaded.layout.is_bare => true,
            _ => self.is_any_broken && self.touches_mended_text(fault),
        }
    }

    fn touches_mended_text(&self, fault: &Diagnostic) -> bool {
        let Some(place) = self.loaded.place(fault.span()) else { return false };
        let Some(document) = self.loaded.workspace().document(&place.path) else { return false };
        let mut changed = document.mended().changed().iter();
        changed.any(|range| range.start <= place.bytes.end && place.bytes.start <= range.end)
    }
}
