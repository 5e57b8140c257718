//! The warnings of one export. Each is given once, however often its schema is used.

use indexmap::IndexSet;
use ken_source::{Diagnostic, Span};

use crate::model::{Attribute, Check, Initial};
use crate::{Exported, codes};

/// The warnings so far.
pub struct Notes {
    /// What is being written, as in "JSON Schema".
    format: &'static str,
    warnings: IndexSet<Diagnostic>,
}

impl Notes {
    /// No warnings yet. `format` names the output in messages.
    pub fn new(format: &'static str) -> Notes {
        Notes { format, warnings: IndexSet::new() }
    }

    /// Adds a warning, unless it is there already.
    pub fn add(&mut self, warning: Diagnostic) {
        self.warnings.insert(warning);
    }

    /// Says that the format lacks `what`.
    pub fn lacks(&mut self, what: &str, span: Span, reason: &str) {
        let message = format!("the {} lacks {what}", self.format);
        self.add(Diagnostic::warning(codes::NOT_EXPORTED, message).at(span, reason));
    }

    /// Warns that the format cannot express `check`.
    pub fn lacks_check(&mut self, check: &Check, reason: &str) {
        self.lacks(&format!("the check `{}`", check.written), check.span, reason);
    }

    /// Warns of a default that only a run can work out.
    pub fn note_default(&mut self, attribute: &Attribute) {
        if let Initial::Computed(_) = attribute.initial {
            let what = format!("the default of `{}`", attribute.name);
            self.lacks(
                &what,
                attribute.span,
                "it is not a constant, so the attribute is only optional there",
            );
        }
    }

    /// Pairs `value` with the warnings, in the order of their places.
    pub fn attach_to<T>(self, value: T) -> Exported<T> {
        let mut warnings: Vec<_> = self.warnings.into_iter().collect();
        warnings.sort_by_key(Diagnostic::span);
        Exported { value, warnings }
    }
}
