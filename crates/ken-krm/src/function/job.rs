//! One whole call of the function, for a host that only has to open the programs.

use std::sync::Arc;

use ken::policy::Policies;
use ken::{Diagnostic, Input, Limits, Options, Report, SourceMap, Validator};
use ken_source::SourceFile;

use super::{KclRun, Result, Stream, codes};

/// One call of the function.
pub struct Job {
    /// The resources.
    pub input: Arc<SourceFile>,
    /// With none, the `KCLRun`s in the input are run.
    pub programs: Vec<NamedProgram>,
    /// Lets `programs` leave no resources.
    pub allow_empty: bool,
    /// Without one, no schema is used.
    pub validator: Option<Validator>,
    /// What the resulting resources are held to, with or without a validator.
    pub policies: Policies,
    /// The budgets of the gate.
    pub limits: Limits,
}

/// A program that the user has named.
pub enum NamedProgram {
    /// The path or the address of some code.
    Location(String),
    /// A file of `KCLRun`s.
    Runs(Arc<SourceFile>),
}

/// What a host has made of one `KCLRun`.
pub struct Opened {
    /// The program and its options, or `None` if it cannot be opened.
    pub program: Option<(Input, Options)>,
    /// Warnings, and an error if there is no program.
    pub diagnostics: Vec<Diagnostic>,
}

impl Job {
    /// The `KCLRun`s that [`Job::run`] would open, in order.
    pub fn runs(&self) -> Result<Vec<KclRun>> {
        if self.programs.is_empty() { Stream::read(&self.input)?.take_runs() } else { self.named_runs() }
    }

    /// Runs each program in turn, until one fails. `open` is given its `KCLRun`, and how many there are in all.
    ///
    /// A `ResourceList` has an output even after an error.
    pub fn run(&self, sources: &SourceMap, open: impl FnMut(&KclRun, usize) -> Opened) -> Report {
        let mut report = Report::default();
        match self.transform(open) {
            Ok(stream) => {
                let finished = stream.finish(self.validator.clone(), &self.policies, self.limits, sources);
                report.output = finished.output;
                report.diagnostics = finished.diagnostics;
                report.printed = finished.printed;
            }
            Err(error) => report.diagnostics.push(*error),
        }
        report
    }

    fn transform(&self, mut open: impl FnMut(&KclRun, usize) -> Opened) -> Result<Stream<'_>> {
        let named = self.named_runs()?;
        let mut stream = Stream::read(&self.input)?;
        let was_empty = stream.is_empty();
        let runs = if named.is_empty() { stream.take_runs() } else { Ok(named) };
        match runs {
            Err(error) => stream.report([*error]),
            Ok(runs) if runs.is_empty() => stream.report([no_program(was_empty && !self.allow_empty)]),
            Ok(runs) => {
                for run in &runs {
                    let Opened { program, diagnostics } = open(run, runs.len());
                    stream.report(diagnostics);
                    if let Some((input, options)) = program {
                        stream.apply(run, &input, options);
                    }
                    if stream.has_failed() {
                        break;
                    }
                }
            }
        }
        if !self.programs.is_empty() && !self.allow_empty && stream.is_empty() && !stream.has_failed() {
            let hint =
                "empty output would prune a whole release; if that is what you want, pass --allow-empty";
            stream.report([Diagnostic::error(ken::codes::NO_OBJECTS, "no resources are left").hint(hint)]);
        }
        Ok(stream)
    }

    fn named_runs(&self) -> Result<Vec<KclRun>> {
        let mut runs = Vec::new();
        for program in &self.programs {
            match program {
                NamedProgram::Location(location) => runs.push(KclRun::of_location(location)),
                NamedProgram::Runs(file) => runs.append(&mut KclRun::read_all(file)?),
            }
        }
        Ok(runs)
    }
}

fn no_program(is_error: bool) -> Diagnostic {
    let new = if is_error { Diagnostic::error } else { Diagnostic::warning };
    new(codes::NO_PROGRAM, "there is no KCLRun in the input, so nothing is changed")
        .hint("name a program, as in `ken krm labels.k < manifests.yaml`")
}
