use std::path::{Path, PathBuf};

use ken_compose::{Composed, Extras, Validation};

use crate::composition::{CompositionFlags, Setup};
use crate::console::{Console, Outcome};
use crate::inputs::cannot_read;
use crate::network::NetworkFlags;
use crate::program::{BudgetFlags, DataFormat, deliver};
use crate::schema_args::SchemaArgs;

/// Prints what a Crossplane Composition makes of an XR, with no Docker and no cluster
#[derive(clap::Args)]
#[command(
    mut_arg("observed_resources", |arg| arg.short('o')),
    mut_arg("required_resources", |arg| arg.short('e')),
    mut_arg("functions", |arg| arg.hide(true))
)]
pub struct Args {
    /// A file or folder with XRs or claims, or `-` for standard input
    #[arg(value_name = "XR")]
    composites: PathBuf,
    /// A file or folder with the Composition, or with several to choose from
    #[arg(value_name = "COMPOSITION")]
    composition: PathBuf,
    /// Function objects, as `crossplane render` takes them. KCL and auto-ready steps need none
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
    schemas: SchemaArgs,
    #[command(flatten)]
    network: NetworkFlags,
    #[command(flatten)]
    budgets: BudgetFlags,
}

/// What the flags ask for, other than schemas.
pub struct Job {
    pub setup: Setup,
    pub compositions: [PathBuf; 1],
    pub validation: Validation,
    pub extras: Extras,
    output: Option<PathBuf>,
    format: ken::Format,
    annotate: bool,
}

impl Args {
    /// Paths start at `work_dir`.
    pub fn job(mut self, work_dir: PathBuf) -> (Job, SchemaArgs) {
        self.flags.functions.extend(self.function_objects);
        let mut setup = Setup::new(vec![self.composites], self.flags, work_dir);
        (setup.limits, setup.network) = (self.budgets.limits(), self.network);
        let job = Job {
            setup,
            compositions: [self.composition],
            validation: if self.allow_invalid { Validation::Warn } else { Validation::Refuse },
            extras: Extras {
                results: self.include_function_results,
                context: self.include_context,
                full_composite: self.include_full_xr,
            },
            output: self.output,
            format: self.format.into(),
            annotate: self.annotate,
        };
        (job, self.schemas)
    }
}

impl Job {
    pub fn text(&self, composed: &Composed) -> Outcome<String> {
        Ok(match self.format {
            ken::Format::Json => composed.json(self.extras),
            _ if self.annotate => composed.annotated(self.extras)?,
            _ => composed.yaml(self.extras),
        })
    }
}

pub fn execute(args: Args, console: &mut Console) -> Outcome {
    let work_dir = std::env::current_dir().map_err(|error| cannot_read(Path::new("."), &error))?;
    let (job, schemas) = args.job(work_dir);
    job.setup.read_stdin(&job.compositions, || console.read_stdin())?;
    let composed =
        job.setup.compose(&job.compositions, None, schemas.validator(console)?, job.validation, console)?;
    deliver(&job.text(&composed)?, job.output.as_deref(), console)
}
