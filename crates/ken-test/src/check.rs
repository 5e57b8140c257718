//! One line of a test run.

use std::time::Duration;

use ken_source::{Diagnostic, Span};

use crate::Claim;

/// A test, a case, or an invariant over the objects of one case.
#[derive(Clone, Debug)]
pub struct Check {
    /// Its folder, as the user would name it.
    pub suite: String,
    pub name: String,
    pub span: Span,
    pub claims: Vec<Claim>,
    /// The result, or `None` until the check has run.
    pub finding: Option<Finding>,
}

/// How a check ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verdict {
    #[default]
    Pass,
    Fail,
    /// The check could not be run, as when its package does not compile.
    Error,
}

/// The result of one check.
#[derive(Clone, Debug, Default)]
pub struct Finding {
    pub verdict: Verdict,
    pub diagnostics: Vec<Diagnostic>,
    /// Lines that follow the diagnostics, such as a diff. They hold no secret value.
    pub detail: String,
    /// What the program gave to `print`.
    pub printed: String,
    pub time: Duration,
}

impl Verdict {
    /// The word that the log shows.
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Pass => "PASS",
            Verdict::Fail => "FAIL",
            Verdict::Error => "ERROR",
        }
    }
}

impl Finding {
    /// A check that ran and failed.
    pub fn failed(diagnostics: impl IntoIterator<Item = Diagnostic>) -> Finding {
        Finding {
            verdict: Verdict::Fail,
            diagnostics: diagnostics.into_iter().collect(),
            ..Finding::default()
        }
    }

    /// A check that could not be run.
    pub fn error(diagnostics: impl IntoIterator<Item = Diagnostic>) -> Finding {
        Finding { verdict: Verdict::Error, ..Finding::failed(diagnostics) }
    }

    /// Whether the check ran and passed.
    pub fn passed(&self) -> bool {
        self.verdict == Verdict::Pass
    }
}
