//! What validation reports: faults, warnings, and the parts that were not checked.

use std::fmt;

use ken_object::Blame;
pub use ken_object::Unchecked;
use ken_source::{Code, Diagnostic, FieldPath, Span, nearest};

/// One reason for which the API server would refuse an object, or warn of it. It never holds a Secret's values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Fault {
    pub code: Code,
    pub path: FieldPath,
    pub blame: Blame,
    /// What is wrong. The message names neither the object nor the whole path.
    pub message: String,
    pub expected: Option<String>,
    pub found: Option<String>,
    /// The nearest valid name or value, shown as "did you mean".
    pub suggestion: Option<String>,
    /// How to fix the fault.
    pub hint: Option<String>,
    /// The values that the CEL expression may have read, if one found the fault.
    pub(crate) reads: Vec<FieldPath>,
}

impl Fault {
    /// A fault of the value at `path`.
    pub fn new(code: Code, path: FieldPath, message: impl Into<String>) -> Fault {
        Fault {
            code,
            path,
            blame: Blame::Value,
            message: message.into(),
            expected: None,
            found: None,
            suggestion: None,
            hint: None,
            reads: Vec::new(),
        }
    }

    /// Blames the field's key, and not its value.
    pub fn on_key(mut self) -> Fault {
        self.blame = Blame::Key;
        self
    }

    /// Adds what was expected and what was found.
    pub fn with_mismatch(mut self, expected: impl Into<String>, found: impl Into<String>) -> Fault {
        self.expected = Some(expected.into());
        self.found = Some(found.into());
        self
    }

    /// Suggests the candidate nearest to `wrong`, if one is near enough to be a slip.
    pub fn suggest<S: AsRef<str>>(mut self, wrong: &str, candidates: impl IntoIterator<Item = S>) -> Fault {
        self.suggestion = nearest(wrong, candidates).map(|name| name.as_ref().to_owned());
        self
    }

    /// Adds advice on how to fix the fault.
    pub fn with_hint(mut self, hint: impl Into<String>) -> Fault {
        self.hint = Some(hint.into());
        self
    }

    /// The fault as an error at `span`, where a front end found [`Fault::path`] to have been set.
    pub fn into_diagnostic(self, span: Span, label: impl Into<String>) -> Diagnostic {
        let mut diagnostic = Diagnostic::error(self.code, self.message).at(span, label).with_path(self.path);
        diagnostic.expected = self.expected;
        diagnostic.found = self.found;
        diagnostic.suggestion = self.suggestion;
        diagnostic.hints.extend(self.hint);
        diagnostic
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_root() {
            write!(formatter, "{}: ", self.path)?;
        }
        formatter.write_str(&self.message)
    }
}

/// The verdict on one object.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// Why the server would refuse the object.
    pub faults: Vec<Fault>,
    /// What the server would warn of, while it takes the object all the same.
    pub warnings: Vec<Fault>,
    /// The parts of the object that only a cluster can judge.
    pub unchecked: Vec<Unchecked>,
}

impl Report {
    /// Whether the server would take the object, with or without warnings.
    pub fn is_valid(&self) -> bool {
        self.faults.is_empty()
    }
}
