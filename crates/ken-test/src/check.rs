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
    /// None until it has run.
    pub finding: Option<Finding>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verdict {
    #[default]
    Pass,
    Fail,
    /// It could not be run, as when its package does not compile.
    Error,
}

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
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Pass => "PASS",
            Verdict::Fail => "FAIL",
            Verdict::Error => "ERROR",
        }
    }
}

impl Finding {
    pub fn failed(diagnostics: impl IntoIterator<Item = Diagnostic>) -> Finding {
        Finding {
            verdict: Verdict::Fail,
            diagnostics: diagnostics.into_iter().collect(),
            ..Finding::default()
        }
    }

    pub fn error(diagnostics: impl IntoIterator<Item = Diagnostic>) -> Finding {
        Finding { verdict: Verdict::Error, ..Finding::failed(diagnostics) }
    }

    pub fn passed(&self) -> bool {
        self.verdict == Verdict::Pass
    }
}
