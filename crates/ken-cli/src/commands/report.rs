use ken_review::report::{self, Subject};

use crate::console::{Console, Outcome};
use crate::program::{NoFormat, RunFlags, deliver, output_of};
use crate::revision::Revision;
use crate::schema_args::SchemaArgs;
use crate::testing;

/// Writes one HTML page that tells an auditor what a program deploys
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    switches: testing::Switches,
    #[command(flatten)]
    run: RunFlags<NoFormat>,
    /// Also tell what changed since this git revision
    #[arg(long, value_name = "GIT_REV")]
    base: Option<String>,
    /// Succeed when there are no objects
    #[arg(long)]
    allow_empty: bool,
    #[command(flatten)]
    schemas: SchemaArgs,
}

pub fn execute(args: Args, console: &mut Console) -> Outcome {
    let (mut request, destination) = args.run.request(console)?;
    request.options.allow_empty = args.allow_empty;
    let validator = args.schemas.validator(console)?;
    let opened = ken_project::open(&request, &console.sources)?;
    let (rendered, objects) =
        ken::render_objects(&opened.input, &opened.options, validator, ken::Rules::Full).for_review();
    console.report(opened.warnings.clone());
    let digest = ken::digest(output_of(rendered, console)?);
    let base = match &args.base {
        Some(name) => {
            let validator = args.schemas.validator(console)?;
            Some(Revision::check_out(name, &request)?.objects(&request, validator, console)?)
        }
        None => None,
    };
    let objects = objects.unwrap_or_default();
    let contracts = testing::contracts(&request, &opened, &objects, &args.schemas, args.switches, console)?;

    let module = opened.mounts.first().and_then(|(_, folder)| folder.file_name()).unwrap_or_default();
    let mut arguments: Vec<_> = opened.options.arguments.iter().map(|(name, _)| name.as_str()).collect();
    arguments.sort_unstable();
    arguments.dedup();
    let subject = Subject {
        name: &module.to_string_lossy(),
        objects: &objects,
        contracts: &contracts,
        base: args.base.as_deref().zip(base.as_ref()),
        digest: &digest,
        arguments,
        has_excerpts: console.shows_excerpts(),
    };
    deliver(&report::page(&subject, &console.sources), destination.as_deref(), console)
}
