use crate::console::{Console, Outcome};
use crate::program::{NoFormat, RunFlags, deliver, output_of};
use crate::schema_args::SchemaArgs;

/// Says where a field of a rendered object got its value
#[derive(clap::Args)]
pub struct Args {
    /// The object, as in `Deployment/web` or `Deployment/shop/web`
    #[arg(long, value_name = "KIND/NAME")]
    object: String,
    /// The field, as in `spec.replicas` or `spec.template.spec.containers[name=web].image`
    #[arg(long, value_name = "PATH")]
    field: String,
    #[command(flatten)]
    run: RunFlags<NoFormat>,
    #[command(flatten)]
    schemas: SchemaArgs,
}

pub fn execute(args: Args, console: &mut Console) -> Outcome {
    let validator = args.schemas.validator(console)?;
    // The project's own `output` setting is for manifests, so only `-o` counts here.
    let (request, destination) = args.run.request(console)?;
    let opened = ken_project::open(&request, &console.sources)?;
    console.report(opened.warnings);
    let report = ken::explain(&opened.input, &opened.options, validator, &args.object, &args.field);
    deliver(&output_of(report, console)?, destination.as_deref(), console)
}
