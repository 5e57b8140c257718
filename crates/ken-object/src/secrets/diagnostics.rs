//! Takes the secrets out of diagnostics.

use ken_source::{Diagnostic, Step};

use super::fields::{self, Field};
use super::known::Known;
use super::source::SourceSecrets;
use super::{Secrets, SecretsBuilder, masked, merged, shapes};
use crate::Object;

/// What may stand as `found` for a secret value.
const TYPE_NAMES: [&str; 13] = [
    "int", "integer", "float", "number", "bool", "boolean", "str", "string", "list", "dict", "map", "null",
    "object",
];

impl Secrets {
    /// Keeps the secrets of `object` out of `faults`, which are about it: their texts and their source lines.
    /// It costs nothing if there is no fault.
    pub fn protect(object: &Object, faults: &mut [Diagnostic]) {
        if faults.is_empty() {
            return;
        }
        let mut builder = SecretsBuilder::default();
        let paths = builder.add_object(object);
        // A message may cut a text in the middle of its secret part, where no shape is left to go by.
        for path in paths.iter().filter(|path| faults.iter().any(|fault| fault.path.as_ref() == Some(path))) {
            builder.add_value(&Field::root(&object.data).follow(path).text().unwrap_or_default());
        }
        let secrets = builder.build();
        let is_secret = !object.kind().is_empty() && fields::is_secret(&object.data);
        for fault in faults {
            secrets.mask_diagnostic(fault);
            // Any line of the object may hold what a secret was computed from.
            fault.hide_excerpts |= is_secret || !paths.is_empty();
        }
    }

    /// Masks the secret values in all the texts of `diagnostic`.
    pub fn mask_diagnostic(&self, diagnostic: &mut Diagnostic) {
        rewrite(diagnostic, |text| self.scrub_words(text));
    }
}

impl SourceSecrets<'_> {
    /// `diagnostic` without the secrets that its own texts, and the sources that it points into, give away. Every
    /// format of diagnostics prints this, and quotes no line that [holds a secret](SourceSecrets::holds_secret).
    pub fn mask(&mut self, diagnostic: &Diagnostic) -> Diagnostic {
        let mut safe = diagnostic.clone();
        // An error about a field starts at the origins of its value, and the field's own line comes after them.
        let places = if diagnostic.path.is_some() { diagnostic.labels.len() } else { 1 };
        if diagnostic.labels.iter().take(places).any(|label| self.sets_secret(label.span)) {
            safe.found.take_if(|found| !is_type_name(found));
            // The value may come from anywhere. A fault with a path quotes the names of fields instead.
            if safe.path.is_none() {
                let labels = safe.labels.iter_mut().map(|label| &mut label.message);
                labels.chain([&mut safe.message]).for_each(|text| *text = without_strings(text));
            }
        }
        diagnostic.labels.iter().for_each(|label| self.search(label.span));
        let mut searches: Vec<(&Known, bool)> = Vec::new();
        for label in &diagnostic.labels {
            let Some(document) = self.searched(label.span) else { continue };
            let is_secret = document.sets_secret(label.span);
            let known = if is_secret { &document.suspects } else { &document.credentials };
            if searches.iter().all(|(other, _)| !std::ptr::eq(*other, known)) {
                searches.push((known, is_secret));
            }
        }
        rewrite(&mut safe, |text| {
            let mut parts = shapes::find(text);
            for (known, is_secret) in &searches {
                parts.extend(known.find(text));
                if *is_secret {
                    parts.extend(known.find_short(text));
                }
            }
            masked(text, &merged(parts))
        });
        safe
    }
}

/// `text` with a mask in each string that it quotes. Messages put names in backticks, and values in double quotes.
fn without_strings(text: &str) -> String {
    let mut strings = Vec::new();
    let mut searched = 0;
    while let Some(open) = text[searched..].find('"').map(|offset| searched + offset) {
        let Some(close) = shapes::closing_quote(text, open) else { break };
        strings.push(open + 1..close);
        searched = close + 1;
    }
    masked(text, &strings)
}

fn is_type_name(found: &str) -> bool {
    let noun = found.strip_prefix("a ").or(found.strip_prefix("an ")).unwrap_or(found);
    TYPE_NAMES.contains(&noun)
}

/// Puts each text of `diagnostic` through `mask`.
fn rewrite(diagnostic: &mut Diagnostic, mask: impl Fn(&str) -> String) {
    let Diagnostic { message, labels, path, expected, found, suggestion, hints, trace, .. } = diagnostic;
    let keys = path.iter_mut().flat_map(|path| &mut path.0).filter_map(|step| match step {
        Step::Key(key) => Some(key),
        _ => None,
    });
    let labels = labels.iter_mut().chain(trace).map(|label| &mut label.message);
    let details = [expected, found, suggestion].into_iter().flatten().chain(hints);
    for text in details.chain(keys).chain(labels).chain([message]) {
        *text = mask(text);
    }
}
