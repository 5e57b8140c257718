//! Adding places to errors as they travel outwards.

use ken_source::{Code, Diagnostic, Label, Span, Step};

use crate::{Error, Result, codes};

const LONGEST_TRACE: usize = 12;
const LONGEST_PATH: usize = 200;

#[cold]
pub fn fault(code: Code, message: impl Into<String>) -> Error {
    Diagnostic::error(code, message).into()
}

pub trait Context: Sized {
    fn amend(self, change: impl FnOnce(&mut Diagnostic)) -> Self;

    /// Gives the error this place, unless it has one.
    #[inline]
    fn at(self, span: Span) -> Self {
        self.amend(|error| {
            if error.labels.is_empty() && !span.is_none() {
                error.labels.push(Label { span, message: "here".to_owned() });
            }
        })
    }

    /// Records a call or an instance that the error passed through.
    #[inline]
    fn via(self, span: Span, message: impl FnOnce() -> String) -> Self {
        self.amend(|error| {
            let mut known = error.labels.iter().chain(&error.trace);
            if span.is_none() || known.any(|label| label.span.start == span.start) {
                return;
            }
            let label = Label { span, message: message() };
            if error.labels.is_empty() {
                return error.labels.push(label);
            }
            // The outermost frames are the user's own code, so it is the middle that is dropped.
            if error.trace.len() == LONGEST_TRACE {
                error.trace.remove(LONGEST_TRACE / 2);
            }
            error.trace.push(label);
        })
    }

    /// Puts a key or an index before the error's attribute path.
    #[inline]
    fn inside<S: Into<Step>>(self, step: impl FnOnce() -> S) -> Self {
        self.amend(|error| {
            // The path into an endless recursion would only repeat itself.
            if error.code == codes::NO_PROGRESS {
                return;
            }
            let rest = error.path.take().unwrap_or_default();
            error.path = Some(if rest.steps().len() >= LONGEST_PATH { rest } else { rest.below(step()) });
        })
    }
}

impl<T> Context for Result<T> {
    #[inline]
    fn amend(mut self, change: impl FnOnce(&mut Diagnostic)) -> Self {
        if let Err(error) = &mut self {
            out_of_line(error, change);
        }
        self
    }
}

#[cold]
#[inline(never)]
fn out_of_line(error: &mut Diagnostic, change: impl FnOnce(&mut Diagnostic)) {
    change(error);
}
