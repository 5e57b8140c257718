//! Why a host could not do what it was asked.

use std::fmt;

use ken::{Diagnostic, SourceError};

use crate::codes::USAGE;

/// The result of work that can end in a [`Failure`].
pub type Outcome<T = ()> = Result<T, Failure>;

/// Why a host could not do what it was asked. `?` makes one from diagnostics.
#[derive(Clone, Debug)]
pub enum Failure {
    /// A program or one of its inputs is faulty. The `ken` command exits with 1.
    Faults(Vec<Diagnostic>),
    /// What was asked for makes no sense, whatever the files hold. The `ken` command exits with 2.
    Usage(String),
}

impl Failure {
    /// A [`Failure::Usage`] with this message.
    pub fn usage(message: impl Into<String>) -> Failure {
        Failure::Usage(message.into())
    }

    /// Adds a hint to each error that says that it is on the old side of a comparison, which is called `name`.
    #[doc(hidden)]
    #[must_use]
    pub fn on_old_side(mut self, name: &str) -> Failure {
        if let Failure::Faults(faults) = &mut self {
            for fault in faults.iter_mut().filter(|fault| fault.is_error()) {
                fault.hints.push(format!("this is on the old side, {name}"));
            }
        }
        self
    }

    /// The errors, of which there is at least one.
    pub fn into_diagnostics(self) -> Vec<Diagnostic> {
        match self {
            Failure::Faults(faults) => faults,
            Failure::Usage(message) => vec![Diagnostic::error(USAGE, message)],
        }
    }
}

/// Shows the messages alone. [`ken::diagnostics::text`] adds their places and hints.
impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let messages: Vec<_> =
            self.clone().into_diagnostics().into_iter().map(|fault| fault.message).collect();
        formatter.write_str(&messages.join("\n"))
    }
}

impl std::error::Error for Failure {}

impl From<Vec<Diagnostic>> for Failure {
    fn from(diagnostics: Vec<Diagnostic>) -> Failure {
        Failure::Faults(diagnostics)
    }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Failure {
        Failure::Faults(vec![diagnostic])
    }
}

impl From<Box<Diagnostic>> for Failure {
    fn from(diagnostic: Box<Diagnostic>) -> Failure {
        Failure::from(*diagnostic)
    }
}

impl From<SourceError> for Failure {
    fn from(error: SourceError) -> Failure {
        Failure::from(Diagnostic::from(error))
    }
}
