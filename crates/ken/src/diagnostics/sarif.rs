use std::collections::BTreeSet;

use ken_source::{Diagnostic, Label, SourceMap};
use serde_json::{Value, json};

use super::place::Place;
use super::{masked, severity, summary};

/// A SARIF 2.1.0 log, which code scanning services read.
pub fn sarif(diagnostics: &[Diagnostic], sources: &SourceMap) -> String {
    let results = masked(diagnostics, sources).map(|diagnostic| {
        let labels = diagnostic.labels.iter().chain(&diagnostic.trace);
        let mut locations = labels.filter_map(|label| location(label, sources));
        let first: Value = locations.next().into_iter().collect();
        // Related locations must differ, and the frames of a recursion do not without a number.
        let related = locations.enumerate().map(|(id, mut location)| {
            location["id"] = id.into();
            location
        });
        json!({
            "ruleId": diagnostic.code.0,
            "level": severity(&diagnostic),
            "message": {"text": summary(&diagnostic)},
            "locations": first,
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

fn location(label: &Label, sources: &SourceMap) -> Option<Value> {
    let place = Place::of(label.span, sources)?;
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
    Some(location)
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
