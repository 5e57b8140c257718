use std::path::PathBuf;

use ken_project::Request;

use crate::console::{Console, Outcome};
use crate::program::{RunFlags, run_request};
use crate::receipt;
use crate::renderer::Renderer;
use crate::schema_args::SchemaArgs;

/// Evaluates a program and prints its Kubernetes objects, if the API server would accept them all
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: RunFlags,
    /// Succeed when there are no objects. Empty output can prune a whole application
    #[arg(long)]
    allow_empty: bool,
    /// Add the source of each field as a comment
    #[arg(long, conflicts_with_all = ["format", "receipt"])]
    annotate: bool,
    /// Also write the digests of all inputs and of the output to this file, for `ken verify`
    #[arg(long, value_name = "FILE")]
    receipt: Option<PathBuf>,
    #[command(flatten)]
    pub schemas: SchemaArgs,
    #[command(flatten)]
    renderer: Renderer,
}

pub fn execute(args: Args, console: &mut Console) -> Outcome {
    execute_with(args, console, |_| ())
}

/// `adjust` may add to what the flags ask for.
pub fn execute_with(args: Args, console: &mut Console, adjust: impl FnOnce(&mut Request)) -> Outcome {
    let (mut request, destination) = args.run.request(console)?;
    request.options.allow_empty = args.allow_empty;
    adjust(&mut request);
    args.renderer.confine(&mut request)?;
    if let Some(file) = &args.receipt {
        return receipt::render(&request, &args.schemas, &args.renderer, destination, file, console);
    }
    let validator = args.schemas.validator(console)?;
    let render = if args.annotate { Renderer::render_annotated } else { Renderer::render };
    run_request(&request, destination, console, |input, options| {
        render(&args.renderer, input, options, validator)
    })
}
