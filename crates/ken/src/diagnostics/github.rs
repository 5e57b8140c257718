//! Diagnostics as GitHub Actions annotations.

use ken_source::{Diagnostic, SourceMap};

use super::place::Place;
use super::{harmless, masked, severity, summary};

/// Workflow commands, one a line, which GitHub Actions shows beside the code.
pub fn github(diagnostics: &[Diagnostic], sources: &SourceMap) -> String {
    masked(diagnostics, sources).map(|diagnostic| annotation(&diagnostic, sources)).collect()
}

fn annotation(diagnostic: &Diagnostic, sources: &SourceMap) -> String {
    let mut properties = String::new();
    if let Some(place) = Place::of(diagnostic.span(), sources) {
        let start = &place.start;
        let end = place.end();
        let file = escape(&start.file).replace(':', "%3A").replace(',', "%2C");
        properties = format!("file={file},line={},endLine={},", start.line, end.line);
        // GitHub takes columns only within one line.
        if start.line == end.line {
            properties += &format!("col={},endColumn={},", start.column, end.column);
        }
    }
    let mut message = summary(diagnostic);
    for label in diagnostic.labels.iter().skip(1) {
        if let Some(location) = sources.locate(label.span.start) {
            message += &format!("\n{location}: {}", label.message);
        }
    }
    format!("::{} {properties}title={}::{}\n", severity(diagnostic), diagnostic.code, escape(&message))
}

fn escape(text: &str) -> String {
    harmless(text).replace('%', "%25").replace('\n', "%0A")
}
