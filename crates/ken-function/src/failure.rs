//! A step that cannot finish. Its response leaves the desired state as it came, so nothing is deleted.

use ken::diagnostics::{self, Style};
use ken::{Diagnostic, SourceMap};

use crate::Redactor;
use crate::proto::{self, ResponseMeta, RunFunctionRequest, RunFunctionResponse, Severity};

const TTL_SECONDS: i64 = 60;
/// A result becomes an event and a condition's message, which have little room.
const MOST_SHOWN: usize = 5;

/// The part of a call that failed. It decides how the message begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// Reading the request and its `KCLInput`.
    Input,
    /// Loading, checking and evaluating the program.
    Evaluation,
    /// Applying its output to the desired state.
    Output,
    /// Holding composed resources against their schemas.
    Validation,
    /// Holding them to the policies of the server.
    Policy,
}

/// Why a call ends in a fatal result.
#[derive(Clone, Debug)]
pub struct Failure {
    pub stage: Stage,
    /// The diagnostics may quote secret values. See [`Redactor::diagnostic`].
    pub diagnostics: Vec<Diagnostic>,
}

impl Failure {
    /// A failure with one error.
    pub fn new(stage: Stage, error: Diagnostic) -> Failure {
        Failure { stage, diagnostics: vec![error] }
    }

    /// A response with one fatal result, which names the places in `sources` and holds no secret of `request`.
    pub fn response(&self, request: &RunFunctionRequest, sources: &SourceMap) -> RunFunctionResponse {
        let results = vec![result(Severity::Fatal, self.message(request, sources))];
        RunFunctionResponse { results, ..unchanged(request) }
    }

    pub(crate) fn message(&self, request: &RunFunctionRequest, sources: &SourceMap) -> String {
        let errors: Vec<_> = self.diagnostics.iter().filter(|fault| fault.is_error()).collect();
        let text = describe(&errors, &Redactor::of(request), sources);
        // The first three begin as function-kcl's do, which alerts may match on.
        match self.stage {
            Stage::Input => {
                format!("invalid function input: {}", text.split_once("]: ").map_or(&*text, |(_, rest)| rest))
            }
            Stage::Evaluation => format!("failed to run kcl function pipelines: {text}"),
            Stage::Output => format!("cannot process xr and state with the pipeline output: {text}"),
            Stage::Validation => format!("a composed resource does not fit its schema: {text}"),
            Stage::Policy => format!("a composed resource breaks a policy: {text}"),
        }
    }
}

/// One result that reports all of `warnings`, if there are any.
pub fn warnings_result(
    warnings: &[Diagnostic],
    request: &RunFunctionRequest,
    sources: &SourceMap,
) -> Option<proto::Result> {
    if warnings.is_empty() {
        return None;
    }
    let warnings: Vec<_> = warnings.iter().collect();
    Some(result(Severity::Warning, describe(&warnings, &Redactor::of(request), sources)))
}

/// Source lines are left out: they may hold secrets, and events show no layout.
fn describe(faults: &[&Diagnostic], redactor: &Redactor, sources: &SourceMap) -> String {
    let shown: Vec<_> = faults.iter().take(MOST_SHOWN).map(|fault| redactor.diagnostic(fault)).collect();
    let text = diagnostics::text(&shown, sources, Style { colour: false, excerpts: false });
    match faults.len() - shown.len() {
        0 => text.trim_end().to_owned(),
        more => format!("{text}\nand {more} more"),
    }
}

/// A result about the XR.
pub fn result(severity: Severity, message: String) -> proto::Result {
    proto::Result {
        severity: severity.into(),
        message,
        reason: None,
        target: Some(proto::Target::Composite.into()),
    }
}

/// A response that leaves the desired state and the context of `request` as they are.
pub fn unchanged(request: &RunFunctionRequest) -> RunFunctionResponse {
    let tag = request.meta.as_ref().map(|meta| meta.tag.clone()).unwrap_or_default();
    RunFunctionResponse {
        meta: Some(ResponseMeta { tag, ttl: Some(prost_types::Duration { seconds: TTL_SECONDS, nanos: 0 }) }),
        desired: request.desired.clone(),
        context: request.context.clone(),
        ..RunFunctionResponse::default()
    }
}
