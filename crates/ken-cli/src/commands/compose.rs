//! `ken compose`: runs a Crossplane Composition locally.

use std::path::PathBuf;

use ken_compose::{Composer, Extras, Job, Validation};
use ken_host::{Invocation, OutputOptions, Packages};

use crate::console::{Console, Outcome};
use crate::flags::{BudgetFlags, CompositionFlags, DataFormat, ExternalFlags, NetworkFlags, SchemaFlags};

/// Prints what a Crossplane Composition makes of an XR, with no Docker and no cluster
#[derive(clap::Args)]
#[command(
    mut_arg("observed_resources", |arg| arg.short('o')),
    mut_arg("required_resources", |arg| arg.short('e')),
    mut_arg("functions", |arg| arg.hide(true))
)]
pub struct Args {
    /// A file or folder with XRs or claims, or with Operations, or `-` for standard input
    #[arg(value_name = "XR")]
    composites: PathBuf,
    /// A file or folder with the Composition, or with several to choose from. An Operation needs none
    #[arg(value_name = "COMPOSITION")]
    composition: Option<PathBuf>,
    /// Function objects, as `crossplane render` takes them. KCL steps and built-in ones need none
    #[arg(value_name = "FUNCTIONS")]
    function_objects: Option<PathBuf>,
    /// Also print the steps' results
    #[arg(short = 'r', long)]
    include_function_results: bool,
    /// Also print the context that the pipeline ends with
    #[arg(short = 'c', long)]
    include_context: bool,
    /// Print the XR with its `spec` and `metadata`
    #[arg(short = 'x', long)]
    include_full_xr: bool,
    /// Add the source of each field as a comment
    #[arg(long, conflicts_with = "format")]
    annotate: bool,
    /// Print resources that the cluster would refuse, and tell their faults as warnings
    #[arg(long)]
    allow_invalid: bool,
    /// Write to this file, which keeps its old content if there is an error
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    format: DataFormat,
    #[command(flatten)]
    flags: CompositionFlags,
    #[command(flatten)]
    schemas: SchemaFlags,
    #[command(flatten)]
    externals: ExternalFlags,
    #[command(flatten)]
    network: NetworkFlags,
    #[command(flatten)]
    budgets: BudgetFlags,
}

impl Args {
    /// What the flags ask for, and the file that `--output` names.
    pub fn job(self) -> Outcome<(Job, Option<PathBuf>)> {
        let externals = self.externals.folders()?;
        let mut inputs = self.flags.inputs(vec![self.composites]);
        inputs.functions.extend(self.function_objects);
        let job = Job {
            invocation: Invocation {
                entries: self.composition.into_iter().collect(),
                packages: Packages { externals, ..Packages::default() },
                options: OutputOptions { format: self.format.into(), ..OutputOptions::default() },
                budgets: self.budgets.into(),
                schemas: self.schemas.into(),
                network: self.network.into(),
                ..Invocation::default()
            },
            inputs,
            validation: if self.allow_invalid { Validation::Warn } else { Validation::Refuse },
            extras: Extras {
                results: self.include_function_results,
                context: self.include_context,
                full_composite: self.include_full_xr,
            },
            annotate: self.annotate,
        };
        Ok((job, self.output))
    }
}

pub fn execute(args: Args, console: &mut Console) -> Outcome {
    let (job, destination) = args.job()?;
    let host = console.host()?;
    let composer = Composer::new(&host, &job.inputs, &job.invocation)?;
    let validator = host.validator(&job.invocation.schemas, &mut console.messages.diagnostics)?;
    let composed = composer.compose(job.compositions(), validator, job.validation, &mut console.messages)?;
    console.deliver(&composed.text(job.form())?, destination.as_deref())
}
