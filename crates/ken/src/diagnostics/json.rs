//! Diagnostics as JSON, for other programs.

use ken_source::{Diagnostic, Label, SourceMap};
use serde_json::{Value, json};

use super::place::Place;
use super::{masked, severity};

/// One line of JSON, as `schemas/diagnostics.schema.json` describes it. `printed` is what the program gave
/// to `print`.
pub fn json(diagnostics: &[Diagnostic], printed: &str, sources: &SourceMap) -> String {
    let places =
        |labels: &[Label]| labels.iter().filter_map(|label| place(label, sources)).collect::<Value>();
    let diagnostics = masked(diagnostics, sources).map(|diagnostic| {
        json!({
            "severity": severity(&diagnostic),
            "code": diagnostic.code.0,
            "message": diagnostic.message,
            "labels": places(&diagnostic.labels),
            "path": diagnostic.path.as_ref().map(ToString::to_string),
            "expected": diagnostic.expected,
            "found": diagnostic.found,
            "suggestion": diagnostic.suggestion,
            "hints": diagnostic.hints,
            "trace": places(&diagnostic.trace),
        })
    });
    format!("{}\n", json!({"version": 1, "diagnostics": diagnostics.collect::<Value>(), "printed": printed}))
}

fn place(label: &Label, sources: &SourceMap) -> Option<Value> {
    let place = Place::of(label.span, sources)?;
    let end = place.end();
    Some(json!({
        "file": place.start.file,
        "line": place.start.line,
        "column": place.start.column,
        "end_line": end.line,
        "end_column": end.column,
        "message": label.message,
    }))
}
