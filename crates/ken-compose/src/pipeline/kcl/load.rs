//! From a step's `KCLInput` to a program that is compiled once, for all XRs.

use std::path::Path;

use ken::{Compiled, Diagnostic, SourceMap};
use ken_function::proto::RunFunctionRequest;
use ken_function::{Input, Redactor, Struct};
use ken_krm::Source;
use ken_object::Findings;

use super::embedded::Embedding;
use super::{Kcl, Programs};
use crate::ComposeRequest;
use crate::pipeline::runner::credentials;
use crate::read::composition::Step;
use crate::read::observed::SecretData;

/// Who says where a step's program is.
#[derive(Clone, Copy)]
pub enum SourceOf<'a> {
    Input,
    /// The step's function is this folder of its project.
    Project(&'a Path),
    /// `--source`. The step's input counts only if it was meant for KCL.
    User {
        path: &'a Path,
        keeps_input: bool,
    },
}

impl Kcl {
    /// Opens and compiles the program of `step`. Returns `None` after adding errors to `findings`.
    pub fn load(
        step: Step,
        source: SourceOf,
        request: &ComposeRequest,
        programs: &mut Programs,
        secrets: &SecretData,
        findings: &mut Findings,
    ) -> Option<Kcl> {
        let (replacement, keeps_input) = match source {
            SourceOf::Input => (None, true),
            SourceOf::Project(folder) => (Some(folder), true),
            SourceOf::User { path, keeps_input } => (Some(path), keeps_input),
        };
        let call = RunFunctionRequest {
            input: keeps_input.then(|| Struct::from_json(&step.data["input"])),
            // A missing Secret is reported when the step is called.
            credentials: credentials(step, secrets).unwrap_or_default(),
            ..RunFunctionRequest::default()
        };
        let redactor = Redactor::of(&call);
        let mut report =
            |found: Vec<Diagnostic>| findings.extend(found.iter().map(|fault| redactor.diagnostic(fault)));
        let mut input = Input::read(&call, if replacement.is_some() { "." } else { "" })
            .map_err(|failure| {
                report(failure.diagnostics.into_iter().map(|error| in_input(step, error)).collect())
            })
            .ok()?;
        if let Some(replacement) = replacement {
            input.program.source = request.work_dir.join(replacement).to_string_lossy().into_owned();
        }
        let (opened, _loaded) = programs.next(step, &input, replacement.is_some(), request);
        report(opened.diagnostics);
        let (program, options) = opened.program?;

        let earlier_files = request.sources.files().len();
        let compiled = Compiled::new(&program, &options.overrides);
        let embedding = embedding(step, &input, &request.sources, earlier_files);
        let compiled = compiled
            .map_err(|errors| report(errors.into_iter().map(|error| embedding.diagnostic(error)).collect()))
            .ok()?;
        Some(Kcl { input, options, compiled, embedding, _loaded })
    }
}

/// Leads from inline code, which came into `sources` after the `earlier_files`, to its place in the Composition.
fn embedding(step: Step, input: &Input, sources: &SourceMap, earlier_files: usize) -> Embedding {
    let code =
        sources.files().into_iter().skip(earlier_files).find(|file| file.name() == Source::INLINE_FILE);
    match (input.program.source(), code) {
        (Source::Inline(_), Some(code)) => Embedding::new(&code, step.source_span(), sources),
        _ => Embedding::default(),
    }
}

/// Points a fault of the `KCLInput` at the field that its path names.
fn in_input(step: Step, error: Diagnostic) -> Diagnostic {
    let place = step.place_in_input(&error.path.clone().unwrap_or_default());
    error.at(place, "")
}
