use ken_compose::Validation;

use crate::composition::ForComposites;
use crate::console::{Console, Failure, Outcome};
use crate::program::{NoFormat, RunFlags, deliver, output_of};
use crate::schema_args::SchemaArgs;

/// Says where a field of a rendered object got its value
#[derive(clap::Args)]
pub struct Args {
    /// The object, as in `Deployment/web` or `Deployment/shop/web`. With --xr, a composition resource name will do
    #[arg(long, value_name = "KIND/NAME")]
    object: String,
    /// The field, as in `spec.replicas` or `spec.template.spec.containers[name=web].image`
    #[arg(long, value_name = "PATH")]
    field: String,
    #[command(flatten)]
    run: RunFlags<NoFormat>,
    #[command(flatten)]
    compositions: ForComposites,
    #[command(flatten)]
    schemas: SchemaArgs,
}

pub fn execute(args: Args, console: &mut Console) -> Outcome {
    let validator = args.schemas.validator(console)?;
    let network = args.run.network();
    // The project's own `output` setting is for manifests, so only `-o` counts here.
    let (request, destination) = args.run.request(console)?;
    if let Some(setup) = args.compositions.setup(&request, network, console)? {
        if request.entries.is_empty() {
            return Err(Failure::Usage("name the Composition".to_owned()));
        }
        // A field that is invalid is one that people ask about.
        let composed = setup.compose(&request.entries, None, validator, Validation::Warn, console)?;
        return deliver(&composed.explain(&args.object, &args.field)?, destination.as_deref(), console);
    }
    let opened = ken_project::open(&request, &console.sources)?;
    console.report(opened.warnings);
    let report = ken::explain(&opened.input, &opened.options, validator, &args.object, &args.field);
    deliver(&output_of(report, console)?, destination.as_deref(), console)
}
