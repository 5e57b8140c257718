//! One line of a Composition serves many XRs, so its fault is told once, with all that have it.

use std::collections::HashMap;

use ken_review::Secrets;
use ken_source::{Code, Diagnostic, Span};

const MOST_NAMED: usize = 5;

#[derive(Default)]
pub struct Findings {
    /// Each with what it holds for.
    found: Vec<(Diagnostic, Vec<String>)>,
    positions: HashMap<(Code, Span, Option<String>, String), usize>,
}

impl Findings {
    /// Adds a fault whose message does not name its `subject`. That may be empty.
    pub fn add(&mut self, subject: &str, diagnostic: Diagnostic) {
        let key = (diagnostic.code, diagnostic.span(), diagnostic.path.clone(), diagnostic.message.clone());
        let position = *self.positions.entry(key).or_insert(self.found.len());
        match self.found.get_mut(position) {
            Some((_, subjects)) if subjects.last().is_some_and(|last| last == subject) => {}
            Some((_, subjects)) => subjects.push(subject.to_owned()),
            None => self.found.push((diagnostic, vec![subject.to_owned()])),
        }
    }

    pub fn extend(&mut self, subject: &str, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        diagnostics.into_iter().for_each(|diagnostic| self.add(subject, diagnostic));
    }

    /// Adds a hint to the last error.
    pub fn hint(&mut self, hint: String) {
        if let Some((error, _)) = self.found.iter_mut().rfind(|(diagnostic, _)| diagnostic.is_error()) {
            error.hints.push(hint);
        }
    }

    pub fn has_errors(&self) -> bool {
        self.found.iter().any(|(diagnostic, _)| diagnostic.is_error())
    }

    /// Warnings come first, so that the errors are what stays on the screen.
    pub fn finish(self, secrets: &Secrets) -> Vec<Diagnostic> {
        let finish = |(mut diagnostic, subjects): (Diagnostic, Vec<String>)| {
            let optional = [&mut diagnostic.expected, &mut diagnostic.found].into_iter().flatten();
            let labels = diagnostic.labels.iter_mut().chain(&mut diagnostic.trace).map(|it| &mut it.message);
            for text in optional.chain([&mut diagnostic.message]).chain(&mut diagnostic.hints).chain(labels) {
                *text = secrets.scrub_words(text);
            }
            let Some((first, others)) = subjects.split_first().filter(|(first, _)| !first.is_empty()) else {
                return diagnostic;
            };
            diagnostic.message = format!("{first}: {}", diagnostic.message);
            let named = others[..others.len().min(MOST_NAMED)].join(", ");
            match others.len() {
                0 => diagnostic,
                1..=MOST_NAMED => diagnostic.hint(format!("the same holds for {named}")),
                all => diagnostic.hint(format!("the same holds for {named} and {} more", all - MOST_NAMED)),
            }
        };
        let mut all: Vec<_> = self.found.into_iter().map(finish).collect();
        all.sort_by_key(|diagnostic| diagnostic.severity);
        all
    }
}
