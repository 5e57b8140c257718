//! Carries out a case's command.

use ken::diagnostics::{self, Style};
use ken::{Diagnostic, Report, Rules, SourceMap, Span, Validator};
use ken_compose::{Composer, Job, Purpose};
use ken_host::{Host, OpenProject, Outcome};
use ken_review::Objects;
use ken_test::parts::{self, Part};
use ken_test::{Finding, codes};

use crate::case::{Recipe, errors_of};

/// What came of a command.
#[derive(Default)]
pub struct Subject {
    /// Whether it succeeded, and what it had to say.
    pub finding: Finding,
    pub output: String,
    /// The objects of a render, which know where their fields were set.
    pub objects: Option<Objects>,
    /// What `option()` gave the program, from its command and from its settings.
    pub arguments: Vec<(String, String)>,
}

impl Subject {
    /// Carries out `recipe`. Its places are in the source map of `host`.
    pub fn make(recipe: Recipe, host: &Host) -> Subject {
        let made = match recipe {
            Recipe::Run(request) => crate::open(host, &request, Validator::default())
                .map(|project| Subject::of_report(project.run(), None, project)),
            Recipe::Render(request, validator) => crate::open(host, &request, validator).map(|project| {
                let (report, objects) = project.render_for_review(Rules::Full);
                Subject::of_report(report, objects, project)
            }),
            Recipe::Compose(job, validator) => compose(&job, validator, host),
        };
        made.unwrap_or_else(|failure| Subject {
            finding: Finding::error(errors_of(failure, Span::NONE)),
            ..Subject::default()
        })
    }

    fn of_report(report: Report, objects: Option<Objects>, project: OpenProject) -> Subject {
        let finding = match report.output {
            Some(_) => Finding { diagnostics: report.diagnostics, ..Finding::default() },
            None => Finding::failed(report.diagnostics),
        };
        Subject {
            finding: Finding { printed: report.printed, ..finding },
            output: report.output.unwrap_or_default(),
            objects,
            arguments: project.options.arguments,
        }
    }

    /// The finding of a case with `contains` or `lacks`. `name` is what messages call the output.
    pub fn held_to(self, expected: &[Part], name: &str, sources: &SourceMap) -> Finding {
        let printed =
            || parts::documents(&*sources.add(name, self.output.as_str()).map_err(Diagnostic::from)?);
        let faults = match self.objects.map_or_else(printed, |objects| Ok(objects.items)) {
            Ok(objects) => parts::faults(expected, &objects),
            Err(error) => return Finding::error([*error]),
        };
        if faults.is_empty() {
            self.finding
        } else {
            Finding { printed: self.finding.printed, ..Finding::failed(faults) }
        }
    }

    /// The finding of a case that expects an error with `text` in it.
    pub fn refused_with(self, text: &str, sources: &SourceMap) -> Finding {
        let Finding { verdict, mut diagnostics, detail, printed, .. } = self.finding;
        diagnostics.retain(Diagnostic::is_error);
        // A quoted source line would hold the message of any check on it, and a hint the names that were meant.
        let mut bare = diagnostics.clone();
        for error in &mut bare {
            error.suggestion = None;
            error.hints.clear();
        }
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

fn compose(job: &Job, validator: Validator, host: &Host) -> Outcome<Subject> {
    let composer = Composer::new(host, &job.inputs, &job.invocation)?;
    let request = composer.request(job.compositions(), None, job.validation)?;
    let (report, objects) = composer.review(&request, validator, Purpose::Output(job.form()))?;
    let Report { output, diagnostics, printed, .. } = report;
    let Some(output) = output else {
        return Ok(Subject {
            finding: Finding { printed, ..Finding::failed(diagnostics) },
            ..Subject::default()
        });
    };
    Ok(Subject {
        finding: Finding { diagnostics, printed, ..Finding::default() },
        output,
        objects,
        arguments: Vec::new(),
    })
}
