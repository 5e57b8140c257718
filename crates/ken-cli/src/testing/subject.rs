//! Carries out a case's command.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;

use ken::diagnostics::{self, Style};
use ken::{Diagnostic, Options, Report, SourceMap};
use ken_project::Request;
use ken_review::Objects;
use ken_test::{Finding, codes};

use super::case::Recipe;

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
    pub fn make(recipe: Recipe, sources: &Arc<SourceMap>, has_excerpts: bool) -> Subject {
        match recipe {
            Recipe::Run(request) => {
                evaluate(&request, sources, |input, options| (ken::run(input, options), None))
            }
            Recipe::Render(request, validator) => {
                evaluate(&request, sources, |input, options| ken::render_objects(input, options, validator))
            }
            Recipe::Child(arguments, folder) => {
                child(&arguments, &folder, has_excerpts).unwrap_or_else(|error| {
                    let message = format!("cannot start ken: {}", ken_project::reason(&error));
                    Subject {
                        finding: Finding::error([Diagnostic::error(codes::CASE_FAILED, message)]),
                        ..Subject::default()
                    }
                })
            }
        }
    }

    /// The finding of a case that expects an error with `text` in it.
    pub fn refused_with(self, text: &str, sources: &SourceMap) -> Finding {
        let Finding { verdict, mut diagnostics, detail, printed, .. } = self.finding;
        diagnostics.retain(Diagnostic::is_error);
        // A quoted source line would hold the message of any check on it, whether that failed or not.
        let told =
            diagnostics::text(&diagnostics, sources, Style { colour: false, excerpts: false }) + &detail;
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
    let mut opened = match super::open(request, sources) {
        Ok(opened) => opened,
        Err(error) => return Subject { finding: Finding::error([*error]), ..Subject::default() },
    };
    opened.options.allow_empty |= request.options.allow_empty;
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

fn child(arguments: &[String], folder: &Path, has_excerpts: bool) -> std::io::Result<Subject> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args((!has_excerpts).then_some("--no-excerpts")).args(arguments);
    let result = command.current_dir(folder).stdin(Stdio::null()).output()?;
    let failure = [Diagnostic::error(codes::CASE_FAILED, format!("`ken {}` failed", arguments[0]))];
    let detail = String::from_utf8_lossy(&result.stderr).into_owned();
    let finding = match result.status.code() {
        Some(0) => Finding::default(),
        Some(1) => Finding { detail, ..Finding::failed(failure) },
        _ => Finding { detail, ..Finding::error(failure) },
    };
    Ok(Subject {
        finding,
        output: String::from_utf8_lossy(&result.stdout).into_owned(),
        ..Subject::default()
    })
}
