//! `ken krm`: the KRM function and Helm post-renderer.

use std::path::Path;

use ken_host::files::STDIN;
use ken_host::{Invocation, krm};
use ken_krm::function::Job;

use crate::console::{Console, Outcome};
use crate::flags::{BudgetFlags, SandboxFlags, SchemaFlags, named_values};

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
    /// Check the resulting resources as the API server would, as --crd and --cluster also do
    #[arg(long, help_heading = "Validation")]
    validate: bool,
    #[command(flatten)]
    schemas: SchemaFlags,
    #[command(flatten)]
    budgets: BudgetFlags,
    #[command(flatten)]
    sandbox: SandboxFlags,
}

pub fn execute(args: Args, console: &mut Console) -> Outcome {
    let flags = Invocation {
        arguments: named_values(&args.arguments)?,
        budgets: args.budgets.into(),
        schemas: args.schemas.into(),
        ..Invocation::default()
    };
    let host = args.sandbox.confine(console.host()?);
    let programs = args.programs.iter().map(|name| krm::program(name, &host)).collect::<Outcome<_>>()?;
    let validator = if args.validate || !flags.schemas.crds.is_empty() || flags.schemas.cluster.is_some() {
        Some(host.validator(&flags.schemas, &mut console.messages.diagnostics)?)
    } else {
        None
    };
    let policies = host.policies(&flags)?;
    let input = host.read(Path::new(STDIN))?;
    let job = Job {
        input,
        programs,
        allow_empty: args.allow_empty,
        validator,
        policies,
        limits: flags.budgets.limits(),
    };
    let report = krm::run(&job, &flags, &host)?;
    console.messages.printed += &report.printed;
    console.report(report.diagnostics);
    console.write_stdout(&report.output.unwrap_or_default())
}
