//! Carries out a case's command.

use std::sync::Arc;

use ken::diagnostics::{self, Style};
use ken::{Diagnostic, Options, Report, SourceMap, Validator};
use ken_project::Request;
use ken_review::Objects;
use ken_test::{Finding, codes};

use super::case::Recipe;
use crate::commands::compose::Job;
use crate::console::{Failure, Outcome};

/// What came of a command.
#[derive(Default)]
pub struct Subject {
    /// Whether it succeeded, and what it had to say.
    pub finding: Finding,
    pub output: String,
    /// Those of a render, which know where their fields were set.
    pub objects: Option<Objects>,
    /// What the program ran with.
    pub options: Options,
}

impl Subject {
    pub fn make(recipe: Recipe, sources: &Arc<SourceMap>) -> Subject {
        match recipe {
            Recipe::Run(request) => {
                evaluate(&request, sources, |input, options| (ken::run(input, options), None))
            }
            Recipe::Render(request, validator) => evaluate(&request, sources, |input, options| {
                ken::render_objects(input, options, validator, ken::Rules::Full).for_review()
            }),
            Recipe::Compose(job, validator) => compose(&job, validator, sources).unwrap_or_else(|failure| {
                let errors = match failure {
                    Failure::Faults(errors) => errors,
                    Failure::Usage(message) => vec![Diagnostic::error(codes::BAD_CASE, message)],
                };
                Subject { finding: Finding::error(errors), ..Subject::default() }
            }),
        }
    }

    /// The finding of a case that expects an error with `text` in it.
    pub fn refused_with(self, text: &str, sources: &SourceMap) -> Finding {
        let Finding { verdict, mut diagnostics, detail, printed, .. } = self.finding;
        diagnostics.retain(Diagnostic::is_error);
        // A quoted source line would hold the message of any check on it, and a hint the names that were meant.
        let mut bare = diagnostics.clone();
        bare.iter_mut().for_each(|error| (error.suggestion, error.hints) = (None, Vec::new()));
        let told = diagnostics::text(&bare, sources, Style { colour: false, excerpts: false }) + &detail;
        let message = match verdict {
            ken_test::Verdict::Fail if told.contains(text) => {
                return Finding { printed, ..Finding::default() };
            }
            ken_test::Verdict::Pass => format!("the command must fail with `{text}`, but it succeeds"),
            _ => format!("the command must fail with `{text}`, but it fails for another reason"),
        };
        diagnostics.insert(0, Diagnostic::error(codes::CASE_FAILED, message));
        Finding { detail, printed, ..Finding::failed(diagnostics) }
    }
}

fn evaluate(
    request: &Request,
    sources: &Arc<SourceMap>,
    work: impl FnOnce(&ken::Input, &Options) -> (Report, Option<Objects>),
) -> Subject {
    let opened = match super::open(request, sources) {
        Ok(opened) => opened,
        Err(error) => return Subject { finding: Finding::error([*error]), ..Subject::default() },
    };
    let (report, objects) = work(&opened.input, &opened.options);
    let diagnostics = [opened.warnings, report.diagnostics].concat();
    let finding = match report.output {
        Some(_) => Finding { diagnostics, ..Finding::default() },
        None => Finding::failed(diagnostics),
    };
    let (finding, output) =
        (Finding { printed: report.printed, ..finding }, report.output.unwrap_or_default());
    Subject { finding, output, objects, options: opened.options }
}

fn compose(job: &Job, validator: Validator, sources: &Arc<SourceMap>) -> Outcome<Subject> {
    let request = job.setup.request(&job.compositions, None, job.validation, sources)?;
    let ken_compose::Report { composed, diagnostics, printed } =
        ken_compose::compose(&request, validator, |_, _| ());
    let Some(composed) = composed else {
        return Ok(Subject {
            finding: Finding { printed, ..Finding::failed(diagnostics) },
            ..Subject::default()
        });
    };
    Ok(Subject {
        finding: Finding { diagnostics, printed, ..Finding::default() },
        output: job.text(&composed)?,
        objects: Some(composed.into_printed_objects(job.extras)),
        options: Options::default(),
    })
}
