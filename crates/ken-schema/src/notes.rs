//! Collects diagnostics. One that repeats is reported once, at its first place, with a count.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use ken_source::{Diagnostic, Severity};

use crate::document::{At, Places};
use crate::{Language, codes};

/// The diagnostics of one import.
#[derive(Debug, Default)]
pub struct Notes {
    lenient: bool,
    /// The diagnostics, by their messages.
    notes: IndexMap<String, Note>,
    /// The diagnostics that already have their spans.
    placed: Vec<Diagnostic>,
    /// The rules that the generated code does not check, by what they are called.
    unchecked: BTreeMap<String, (At, usize)>,
}

#[derive(Debug)]
struct Note {
    diagnostic: Diagnostic,
    at: At,
    count: usize,
}

impl Notes {
    /// No diagnostics yet. With `lenient`, a malformed schema is only a warning.
    pub fn new(lenient: bool) -> Notes {
        Notes { lenient, ..Notes::default() }
    }

    /// Adds a diagnostic at `at`, or counts it if an earlier one has the same message.
    pub fn add(&mut self, diagnostic: Diagnostic, at: &At) {
        let message = diagnostic.message.clone();
        self.notes.entry(message).or_insert_with(|| Note { diagnostic, at: at.clone(), count: 0 }).count += 1;
    }

    /// Adds a diagnostic that has its place, and is told however many others say the same.
    pub fn add_placed(&mut self, diagnostic: Diagnostic) {
        self.placed.push(diagnostic);
    }

    /// An error that `--skip-validation` turns into a warning.
    pub fn malformed(&mut self, mut diagnostic: Diagnostic, at: &At) {
        if self.lenient {
            diagnostic.severity = Severity::Warning;
        } else {
            diagnostic = diagnostic.hint("`--skip-validation` imports the rest without it");
        }
        self.add(diagnostic, at);
    }

    /// Warns that a part of the input is not imported.
    pub fn left_out(&mut self, message: impl Into<String>, at: &At) {
        self.add(Diagnostic::warning(codes::NOT_IMPORTED, message), at);
    }

    /// Records that the generated code does not check `rule`.
    pub fn unchecked(&mut self, rule: &str, at: &At) {
        self.unchecked.entry(rule.to_owned()).or_insert_with(|| (at.clone(), 0)).1 += 1;
    }

    /// Whether any diagnostic is an error.
    pub fn has_errors(&self) -> bool {
        self.notes.values().any(|note| note.diagnostic.is_error())
            || self.placed.iter().any(Diagnostic::is_error)
    }

    /// Makes one line of the unchecked rules, of which CRDs have many.
    pub fn sum_up_unchecked(&mut self, language: Language) {
        let rules = std::mem::take(&mut self.unchecked);
        if !rules.is_empty() {
            let rules: Vec<_> = rules.iter().map(|(rule, (_, count))| format!("{rule} ({count})")).collect();
            let message = format!("the generated code does not check {}", rules.join(", "));
            let warning = Diagnostic::warning(codes::RULE_NOT_GENERATED, message).hint(match language {
                Language::Kcl => "`ken render` checks them, from the CRDs that are kept beside the code",
                Language::Rust | Language::Python => "the API server and `ken vet` check them",
            });
            self.add(warning, &At::default());
        }
    }

    /// The finished diagnostics, with their places and counts.
    pub fn into_diagnostics(mut self) -> Vec<Diagnostic> {
        let unchecked = self.unchecked.into_iter().map(|(rule, (at, count))| {
            let message = format!("the generated code does not check {rule}");
            (
                message.clone(),
                Note { diagnostic: Diagnostic::warning(codes::RULE_NOT_GENERATED, message), at, count },
            )
        });
        self.notes.extend(unchecked);
        let places = Places::new(self.notes.values().map(|note| &note.at));
        let located = self.notes.values().map(|Note { diagnostic, at, count }| {
            let label =
                if *count > 1 { format!("here, and in {} more places", count - 1) } else { "here".into() };
            diagnostic.clone().at(places.span_of(at), label).with_path(at.path())
        });
        self.placed.into_iter().chain(located).collect()
    }
}
