//! The steps from files to output.

use std::rc::Rc;
use std::sync::Arc;

use ken_eval::{Evaluation, Meter, Outcome, Settings, output};
use ken_object::SecretsBuilder;
use ken_source::{Diagnostic, with_large_stack};
use ken_types::{Depth, PackageId, Program};

use crate::unread::unread_arguments;
use crate::{Evaluated, Format, Input, Options, Report};

/// Evaluates a program and writes its data, as `kcl run` does.
pub fn run(input: &Input, options: &Options) -> Report {
    evaluate(input, options, |_, outcome, _| print(outcome, options))
}

/// As [`run`], and writes TOML whatever the format in `options`.
pub fn run_as_toml(input: &Input, options: &Options) -> Report {
    evaluate(input, options, |_, outcome, _| print_as(output::Format::Toml, outcome, options))
}

pub(crate) fn print(outcome: &Outcome, options: &Options) -> ken_eval::Result<String> {
    let format = match options.format {
        Format::Yaml => output::Format::Yaml,
        Format::Json => output::Format::Json,
    };
    print_as(format, outcome, options)
}

fn print_as(format: output::Format, outcome: &Outcome, options: &Options) -> ken_eval::Result<String> {
    let plain = output::Options { for_cluster: false, ..output_options(options) };
    output::print(outcome, &plain, format, &mut Meter::new(options.limits))
}

/// Finds all the faults that show without evaluating: errors in the program and in every package that it
/// imports, and warnings about its entries.
pub fn check(input: &Input) -> Vec<Diagnostic> {
    with_large_stack(|| {
        let program = match load(input, &[]) {
            Ok(program) => program,
            Err(errors) => return errors,
        };
        let entries = &program.package(PackageId::MAIN).files;
        let is_in_entry = |offset: u32| {
            entries
                .iter()
                .map(|file| file.source.span())
                .any(|file| (file.start..=file.end).contains(&offset))
        };
        let mut diagnostics = static_faults(&program, Depth::Everything);
        diagnostics.retain(|diagnostic| diagnostic.is_error() || is_in_entry(diagnostic.span().start));
        diagnostics
    })
}

pub(crate) fn load(input: &Input, overrides: &[String]) -> Result<Program, Vec<Diagnostic>> {
    let mut project = input.project.clone();
    project.overrides.extend_from_slice(overrides);
    Program::load(Rc::clone(&input.files), Arc::clone(&input.sources), project)
}

pub(crate) fn static_faults(program: &Program, depth: Depth) -> Vec<Diagnostic> {
    program.warnings.iter().cloned().chain(ken_types::check(program, depth)).collect()
}

/// Loads, checks and evaluates a program, and has `write` make the output. If that adds an error to the
/// diagnostics, there is no output.
pub(crate) fn evaluate(
    input: &Input,
    options: &Options,
    write: impl FnOnce(&Rc<Program>, &Outcome, &mut Vec<Diagnostic>) -> ken_eval::Result<String>,
) -> Report {
    with_large_stack(|| match load(input, &options.overrides) {
        Ok(program) => {
            let program = Rc::new(program);
            let report =
                evaluate_loaded(&program, options, |outcome, faults| write(&program, outcome, faults));
            discard(program, options);
            report
        }
        Err(diagnostics) => Report { diagnostics, ..Report::default() },
    })
}

pub(crate) fn evaluate_loaded(
    program: &Program,
    options: &Options,
    write: impl FnOnce(&Outcome, &mut Vec<Diagnostic>) -> ken_eval::Result<String>,
) -> Report {
    let diagnostics = static_faults(program, Depth::Reachable);
    if diagnostics.iter().any(Diagnostic::is_error) {
        return Report { diagnostics, ..Report::default() };
    }
    conclude(program, ken_eval::evaluate(program, &settings(options)), diagnostics, options, write).into()
}

/// Has `write` make a result from the outcome. There is none if anything has given an error.
pub(crate) fn conclude<T>(
    program: &Program,
    evaluation: Evaluation,
    mut diagnostics: Vec<Diagnostic>,
    options: &Options,
    write: impl FnOnce(&Outcome, &mut Vec<Diagnostic>) -> ken_eval::Result<T>,
) -> Evaluated<T> {
    diagnostics.extend(evaluation.warnings);
    let written = evaluation.result.and_then(|outcome| {
        diagnostics.extend(unread_arguments(program, &outcome, options));
        let written = write(&outcome, &mut diagnostics);
        discard(outcome, options);
        written
    });
    let value = written.map_err(|error| diagnostics.push(*error)).ok();
    let value = value.filter(|_| !diagnostics.iter().any(Diagnostic::is_error));
    mask_arguments(options, &mut diagnostics);
    Evaluated { value, diagnostics, printed: evaluation.printed }
}

/// Keeps the value of an argument such as `-D password=…` out of `diagnostics`.
pub(crate) fn mask_arguments(options: &Options, diagnostics: &mut [Diagnostic]) {
    if diagnostics.is_empty() {
        return;
    }
    let mut builder = SecretsBuilder::default();
    options.arguments.iter().for_each(|(name, value)| builder.add_argument(name, value));
    let secrets = builder.build();
    diagnostics.iter_mut().for_each(|diagnostic| secrets.mask_diagnostic(diagnostic));
}

/// Takes out the warnings that the gate gives as errors, so that none is told twice.
pub(crate) fn leave_doubts_to_gate(outcome: &Outcome, diagnostics: &mut Vec<Diagnostic>) {
    diagnostics.retain(|diagnostic| !outcome.doubts.contains(diagnostic));
}

pub(crate) fn discard<T>(finished: T, options: &Options) {
    if options.leak {
        std::mem::forget(finished);
    }
}

pub(crate) fn settings(options: &Options) -> Settings {
    Settings {
        arguments: options.arguments.clone(),
        withheld: options.withheld.clone(),
        stored_arguments: options.stored_arguments.clone(),
        strict_range_check: options.strict_range_check,
        debug: options.debug,
        limits: options.limits,
    }
}

/// How the gate's hosts write values.
pub(crate) fn output_options(options: &Options) -> output::Options {
    output::Options {
        disable_none: options.disable_none,
        sort_keys: options.sort_keys,
        show_hidden: options.show_hidden,
        include_schema_type_path: options.include_schema_type_path,
        path_selectors: options.path_selectors.clone(),
        for_cluster: true,
    }
}
