//! Errors and warnings as data. A host renders them.

use std::fmt;

use crate::{FieldPath, Span};

/// The stable name of a kind of fault, such as `unknown-attribute`. Each crate lists its own in `codes.rs`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Code(pub &'static str);

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    Warning,
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    pub span: Span,
    pub message: String,
}

/// A fault as data. Front ends turn it into text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Diagnostic {
    pub severity: Severity,
    pub code: Code,
    pub message: String,
    /// The first is where the fault is. The others are related places.
    pub labels: Vec<Label>,
    /// The attribute that the fault is about, as in `spec.containers[0].image`.
    pub path: Option<FieldPath>,
    pub expected: Option<String>,
    pub found: Option<String>,
    /// The nearest valid name or value, shown as "did you mean".
    pub suggestion: Option<String>,
    /// Ways out.
    pub hints: Vec<String>,
    /// The calls and instances that led here, innermost first.
    pub trace: Vec<Label>,
    /// The source near these places may hold a secret, so front ends name the places and quote nothing.
    pub hide_excerpts: bool,
}

impl Diagnostic {
    pub fn error(code: Code, message: impl Into<String>) -> Diagnostic {
        Diagnostic {
            severity: Severity::Error,
            code,
            message: message.into(),
            labels: Vec::new(),
            path: None,
            expected: None,
            found: None,
            suggestion: None,
            hints: Vec::new(),
            trace: Vec::new(),
            hide_excerpts: false,
        }
    }

    pub fn warning(code: Code, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, ..Diagnostic::error(code, message) }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn span(&self) -> Span {
        self.labels.first().map_or(Span::NONE, |label| label.span)
    }

    /// Adds a place. [`Span::NONE`] is passed over.
    pub fn at(mut self, span: Span, message: impl Into<String>) -> Diagnostic {
        if !span.is_none() {
            self.labels.push(Label { span, message: message.into() });
        }
        self
    }

    /// Names the attribute that the fault is about. The root names none.
    pub fn with_path(mut self, path: impl Into<FieldPath>) -> Diagnostic {
        self.path = Some(path.into()).filter(|path| !path.is_root());
        self
    }

    pub fn with_mismatch(mut self, expected: impl Into<String>, found: impl Into<String>) -> Diagnostic {
        self.expected = Some(expected.into());
        self.found = Some(found.into());
        self
    }

    /// Suggests the candidate nearest to `wrong`, if one is near enough to be a slip.
    pub fn suggest<S: AsRef<str>>(mut self, wrong: &str, candidates: impl IntoIterator<Item = S>) -> Self {
        self.suggestion = nearest(wrong, candidates).map(|name| name.as_ref().to_owned());
        self
    }

    /// Has front ends name the places and quote no source line, for input that may hold anything.
    pub fn without_excerpts(mut self) -> Diagnostic {
        self.hide_excerpts = true;
        self
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Diagnostic {
        self.hints.push(hint.into());
        self
    }
}

/// The candidate that `wrong` most likely misspells. Case costs nothing, and the first of equals wins.
pub fn nearest<S: AsRef<str>>(wrong: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    const LONGEST: usize = 256;
    if wrong.len() > LONGEST {
        return None;
    }
    let lower = wrong.to_lowercase();
    let allowed = (lower.chars().count() / 3).max(1);
    candidates
        .into_iter()
        .filter(|name| name.as_ref() != wrong && name.as_ref().len().abs_diff(wrong.len()) <= allowed * 4)
        .map(|name| (strsim::osa_distance(&lower, &name.as_ref().to_lowercase()), name))
        .filter(|(distance, _)| *distance <= allowed && *distance < lower.len())
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, name)| name)
}

#[cfg(test)]
mod tests {
    use super::nearest;

    #[test]
    fn suggests_slips_and_nothing_else() {
        assert_eq!(nearest("paht", ["port", "path"]), Some("path"));
        assert_eq!(nearest("IMAGE", ["image"]), Some("image"));
        assert_eq!(nearest("colour", ["number"]), None);
        assert_eq!(nearest("a", ["b"]), None);
    }
}
