use std::path::Path;

use ken::Diagnostic;
use ken_host::files::STDIN;
use ken_host::source::{SourceHost, open_spec};
use ken_host::{Host, Invocation};
use ken_krm::function::{KclRun, Stream, codes};

use crate::console::{Console, Outcome};
use crate::flags::{BudgetFlags, SchemaFlags, named_values};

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
    schemas: SchemaFlags,
    #[command(flatten)]
    budgets: BudgetFlags,
}

pub fn execute(args: Args, console: &mut Console) -> Outcome {
    let flags = Invocation {
        arguments: named_values(&args.arguments)?,
        budgets: args.budgets.into(),
        schemas: args.schemas.into(),
        ..Invocation::default()
    };
    let host = console.host()?;
    let mut named = Vec::new();
    for program in &args.programs {
        named.append(&mut runs_of(program, &host)?);
    }
    let validator = if args.validate || !flags.schemas.crds.is_empty() {
        Some(host.validator(&flags.schemas, &mut console.messages.diagnostics)?)
    } else {
        None
    };
    let file = host.read(Path::new(STDIN))?;

    let mut stream = Stream::read(&file)?;
    let was_empty = stream.is_empty();
    let runs = if named.is_empty() { stream.take_runs() } else { Ok(named) };
    match runs {
        Err(error) => stream.report([*error]),
        Ok(runs) if runs.is_empty() => stream.report([no_program(was_empty && !args.allow_empty)]),
        Ok(runs) => apply(&runs, &mut stream, &flags, &host),
    }
    if !args.programs.is_empty() && !args.allow_empty && stream.is_empty() && !stream.has_failed() {
        let hint = "empty output would prune a whole release; if that is what you want, pass --allow-empty";
        stream.report([Diagnostic::error(ken::codes::NO_OBJECTS, "no resources are left").hint(hint)]);
    }

    let finished = stream.finish(validator, flags.budgets.limits(), &console.sources);
    console.messages.printed += &finished.printed;
    console.report(finished.diagnostics);
    console.write_stdout(&finished.output.unwrap_or_default())
}

/// The KCLRuns in a YAML or JSON file, or else one for the code at that path or address.
fn runs_of(program: &str, host: &Host) -> Outcome<Vec<KclRun>> {
    let is_remote = matches!(ken_krm::Source::of(program), ken_krm::Source::Remote(_));
    if is_remote || !ken_source::path::is_yaml_or_json(program) || Path::new(program).is_dir() {
        return Ok(vec![KclRun::of_location(program)]);
    }
    Ok(KclRun::read_all(&*host.read(Path::new(program))?)?)
}

/// Runs each of `runs` in turn, until one fails.
fn apply(runs: &[KclRun], stream: &mut Stream, flags: &Invocation, host: &Host) {
    let source_host = SourceHost::new(host.work_dir().to_owned());
    for run in runs {
        let mut options = run.program.config.options();
        if runs.len() == 1 {
            options.pass(&flags.arguments);
        } else {
            // Each of several programs may read only some of them.
            options.arguments.extend_from_slice(&flags.arguments);
        }
        options.limits = flags.budgets.limits();
        match open_spec(&run.program, options, &source_host, &host.sources) {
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
