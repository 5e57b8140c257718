//! Diagnostics as SARIF, for code scanning.

use std::collections::BTreeSet;

use ken_source::{Diagnostic, Label, SourceMap};
use serde_json::{Value, json};

use super::place::Place;
use super::{masked, severity, summary};

/// A SARIF 2.1.0 log, which code scanning services read.
///
/// GitHub refuses a log in which a result has no location, and shows none that is outside the repository. So a result is
/// at its first place in a file with a relative name, or else at the top of the first such file that was read.
pub fn sarif(diagnostics: &[Diagnostic], sources: &SourceMap) -> String {
    let files = sources.files();
    let first_file = files.iter().map(|file| file.name()).find(|name| is_in_repository(name));
    let fallback = json!({"physicalLocation": {
        "artifactLocation": {"uri": uri(first_file.unwrap_or("."))},
        "region": {"startLine": 1},
    }});
    let results = masked(diagnostics, sources).map(|diagnostic| {
        let labels = diagnostic.labels.iter().chain(&diagnostic.trace);
        let mut places: Vec<_> =
            labels.filter_map(|label| Some((label, Place::of(label.span, sources)?))).collect();
        let first = match places.iter().position(|(_, place)| is_in_repository(place.file.name())) {
            Some(position) => location(places.remove(position)),
            None => fallback.clone(),
        };
        // Related locations must differ, and the frames of a recursion do not without a number.
        let related = places.into_iter().map(location).enumerate().map(|(id, mut location)| {
            location["id"] = id.into();
            location
        });
        json!({
            "ruleId": diagnostic.code.0,
            "level": severity(&diagnostic),
            "message": {"text": summary(&diagnostic)},
            "locations": [first],
            "relatedLocations": related.collect::<Value>(),
        })
    });
    let codes: BTreeSet<_> = diagnostics.iter().map(|diagnostic| diagnostic.code.0).collect();
    let rules: Value = codes.into_iter().map(|code| json!({"id": code})).collect();
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "ken", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "columnKind": "unicodeCodePoints",
            "results": results.collect::<Value>(),
        }],
    });
    format!("{log:#}\n")
}

/// Texts that are no files, such as standard input, have their names in angle brackets.
fn is_in_repository(name: &str) -> bool {
    !name.is_empty() && !name.starts_with(['/', '<']) && !name.starts_with("../")
}

fn location((label, place): (&Label, Place)) -> Value {
    let end = place.end();
    let mut location = json!({"physicalLocation": {
        "artifactLocation": {"uri": uri(&place.start.file)},
        "region": {
            "startLine": place.start.line,
            "startColumn": place.start.column,
            "endLine": end.line,
            "endColumn": end.column,
        },
    }});
    if !label.message.is_empty() {
        location["message"] = json!({"text": label.message});
    }
    location
}

fn uri(path: &str) -> String {
    let mut uri = String::from(if path.starts_with('/') { "file://" } else { "" });
    for byte in path.bytes() {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            uri.push(char::from(byte));
        } else {
            uri.push_str(&format!("%{byte:02X}"));
        }
    }
    uri
}
