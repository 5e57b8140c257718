use crate::console::{Console, Outcome};
use crate::program::RunFlags;
use crate::schema_args::SchemaArgs;

/// Evaluates a program and prints its Kubernetes objects, if the API server would accept them all
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: RunFlags,
    /// Succeed when there are no objects. Empty output can prune a whole application
    #[arg(long)]
    allow_empty: bool,
    #[command(flatten)]
    schemas: SchemaArgs,
}

pub fn execute(args: Args, console: &mut Console) -> Outcome {
    let validator = args.schemas.validator(console)?;
    args.run.execute(console, |input, options| {
        let mut options = options.clone();
        options.allow_empty = args.allow_empty;
        ken::render(input, &options, validator)
    })
}
