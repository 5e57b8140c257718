use ken_compose::{Composer, Validation};

use crate::console::{Console, Failure, Outcome};
use crate::flags::{ForComposites, NoFormat, RunFlags, SchemaFlags};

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
    schemas: SchemaFlags,
}

pub fn execute(args: Args, console: &mut Console) -> Outcome {
    // The project's own `output` setting is for manifests, so only `-o` counts here.
    let (invocation, destination) = args.run.invocation_with(args.schemas, false)?;
    let host = console.host()?;
    let Some(inputs) = args.compositions.inputs(&invocation)? else {
        let report = host.open(&invocation)?.explain(&args.object, &args.field);
        return console.deliver_report(report, destination.as_deref());
    };
    let compositions = host.request(&invocation)?.entries;
    if compositions.is_empty() {
        return Err(Failure::usage("name the Composition"));
    }
    let composer = Composer::new(&host, &inputs, &invocation)?;
    let validator = host.validator(&invocation.schemas, &mut console.messages.diagnostics)?;
    // A field that is invalid is one that people ask about.
    let composed = composer.compose(&compositions, validator, Validation::Warn, &mut console.messages)?;
    console.deliver(&composed.explain(&args.object, &args.field)?, destination.as_deref())
}
