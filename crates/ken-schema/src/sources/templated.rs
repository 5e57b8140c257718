//! CRDs from a Helm chart, which often have a template for a label or for their webhook's namespace.

use std::sync::Arc;

use ken_source::{Diagnostic, SourceFile, SourceMap};
use ken_yaml::Dialect;

use super::{crd, stored};
use crate::document::{self, At, Document};
use crate::notes::Notes;
use crate::{Result, codes};

const HOLE: char = '\u{FFFD}';

/// The documents of `file`. A value such as `{{ name }}` is let through where it has no bearing on a schema.
pub fn read(file: &Arc<SourceFile>, notes: &mut Notes) -> Result<Vec<Document>> {
    document::read(file, Dialect::KUBERNETES_DATA).or_else(|faults| {
        let documents = without_templates(file).ok_or(faults)?;
        let message =
            format!("{} has `{{{{ }}}}` templates outside its schemas, which are passed over", file.name());
        notes.add(Diagnostic::warning(codes::NOT_IMPORTED, message), &At::default());
        Ok(documents)
    })
}

/// The documents of `file` with their templates blanked. `None` unless they are all CRDs, and none has a template
/// where it matters.
pub fn without_templates(file: &SourceFile) -> Option<Vec<Document>> {
    const TEMPLATED_VALUE: &str = ": {{";
    if !file.text().contains(TEMPLATED_VALUE) {
        return None;
    }
    let blank = |line: &str| match line.split_once(TEMPLATED_VALUE) {
        Some((key, rest)) if rest.trim_end().ends_with("}}") => {
            let room = line.len() - key.len() - ": ".len() - HOLE.len_utf8();
            format!("{key}: {HOLE}{}", " ".repeat(room))
        }
        _ => line.to_owned(),
    };
    let text = file.text().split('\n').map(blank).collect::<Vec<_>>().join("\n");
    let copy = SourceMap::new().add(file.name(), text).ok()?;
    let documents = document::read_copy(&copy, file, Dialect::KUBERNETES_DATA).ok()?;
    let is_whole = |Document { value, .. }: &Document| {
        value["kind"] == crd::CRD
            && !stored::for_validation(&stored::upgrade(value.clone())).to_string().contains(HOLE)
    };
    documents.iter().all(is_whole).then_some(documents)
}
