//! What a piece of work has to say beside its result.

use ken::{Diagnostic, Report};

use crate::Outcome;

/// What a piece of work has to say beside its result. The `ken` command writes it to standard error.
#[derive(Debug, Default)]
pub struct Messages {
    /// Warnings, and errors that did not stop the work.
    pub diagnostics: Vec<Diagnostic>,
    /// What programs gave to `print`.
    pub printed: String,
    /// Closing lines for a person, such as a count of files.
    pub notes: Vec<String>,
}

impl Messages {
    /// Keeps what a run printed and warned of, and gives its output or its errors.
    pub fn output_of(&mut self, report: Report) -> Outcome<String> {
        self.printed += &report.printed;
        let Some(output) = report.output else { return Err(report.diagnostics.into()) };
        self.diagnostics.extend(report.diagnostics);
        Ok(output)
    }
}
