use std::path::{Path, PathBuf};

use ken::{Diagnostic, Limits};
use ken_host::source::{Host, open_spec};
use ken_krm::function::{KclRun, Stream, codes};
use ken_project::split_argument;

use crate::console::{Console, Outcome};
use crate::inputs;
use crate::program::BudgetFlags;
use crate::schema_args::SchemaArgs;

/// The name under which the binary is `ken krm`, for tools that pass no arguments.
pub const PROGRAM_NAME: &str = "ken-krm";

/// Runs KCL over the resources on standard input, as a KRM function or a Helm post-renderer
#[derive(clap::Args)]
pub struct Args {
    /// KCL files, folders or addresses, or YAML files of KCLRuns [default: the KCLRuns in the input]
    #[arg(value_name = "PROGRAMS")]
    programs: Vec<String>,
    /// Give a value to `option()`: JSON, or else a string
    #[arg(short = 'D', long = "argument", value_name = "NAME=VALUE")]
    arguments: Vec<String>,
    /// Succeed when the PROGRAMS leave no resources. Empty output can prune a whole release
    #[arg(long)]
    allow_empty: bool,
    /// Check the resulting resources as the API server would, as --crd also does
    #[arg(long, help_heading = "Validation")]
    validate: bool,
    #[command(flatten)]
    schemas: SchemaArgs,
    #[command(flatten)]
    budgets: BudgetFlags,
}

pub fn execute(args: Args, console: &mut Console) -> Outcome {
    let arguments = args.arguments.iter().map(|text| split_argument(text)).collect::<Result<Vec<_>, _>>()?;
    let mut named = Vec::new();
    for program in &args.programs {
        named.append(&mut runs_of(program, console)?);
    }
    let validates = args.validate || !args.schemas.crds.is_empty();
    let validator = validates.then(|| args.schemas.validator(console)).transpose()?;
    let work_dir = std::env::current_dir().map_err(|error| inputs::cannot_read(Path::new("."), &error))?;
    let file = inputs::read(Path::new(inputs::STDIN), console)?;

    let mut stream = Stream::read(&file)?;
    let (was_empty, limits) = (stream.is_empty(), args.budgets.limits());
    match if named.is_empty() { stream.take_runs() } else { Ok(named) } {
        Err(error) => stream.report([*error]),
        Ok(runs) if runs.is_empty() => stream.report([no_program(was_empty && !args.allow_empty)]),
        Ok(runs) => apply(&runs, &mut stream, &arguments, limits, work_dir, console),
    }
    if !args.programs.is_empty() && !args.allow_empty && stream.is_empty() && !stream.has_failed() {
        let hint = "empty output would prune a whole release; if that is what you want, pass --allow-empty";
        stream.report([Diagnostic::error(ken::codes::NO_OBJECTS, "no resources are left").hint(hint)]);
    }

    let finished = stream.finish(validator, limits, &console.sources);
    console.printed(&finished.printed);
    console.report(finished.diagnostics);
    console.write_stdout(&finished.output.unwrap_or_default())
}

fn runs_of(program: &str, console: &Console) -> Outcome<Vec<KclRun>> {
    let is_remote = matches!(ken_krm::Source::of(program), ken_krm::Source::Remote(_));
    if is_remote || !inputs::is_yaml_or_json(Path::new(program)) {
        return Ok(vec![KclRun::of_location(program)]);
    }
    Ok(KclRun::read_all(&*inputs::read(Path::new(program), console)?)?)
}

fn apply(
    runs: &[KclRun],
    stream: &mut Stream,
    arguments: &[(String, String)],
    limits: Limits,
    work_dir: PathBuf,
    console: &Console,
) {
    let host = Host::new(work_dir);
    for run in runs {
        let mut options = run.program.config.options();
        options.arguments.extend_from_slice(arguments);
        options.limits = limits;
        match open_spec(&run.program, options, &host, &console.sources) {
            Ok(loaded) => {
                stream.report(loaded.warnings.iter().cloned());
                stream.apply(run, &loaded.input, loaded.options.clone());
            }
            Err(error) => stream.report([*error]),
        }
        if stream.has_failed() {
            return;
        }
    }
}

fn no_program(is_error: bool) -> Diagnostic {
    let new = if is_error { Diagnostic::error } else { Diagnostic::warning };
    new(codes::NO_PROGRAM, "there is no KCLRun in the input, so nothing is changed")
        .hint("name a program, as in `ken krm labels.k < manifests.yaml`")
}
