use ken::Rules;
use ken_host::Revision;
use ken_review::report::{self, Subject};
use ken_runner::Setup;

use crate::console::{Console, Outcome};
use crate::flags::{NoFormat, RunFlags, SandboxFlags, SchemaFlags, read_case};

/// Writes one HTML page that tells an auditor what a program deploys
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: RunFlags<NoFormat>,
    /// Also tell what changed since this git revision
    #[arg(long, value_name = "GIT_REV")]
    base: Option<String>,
    /// Succeed when there are no objects
    #[arg(long)]
    allow_empty: bool,
    #[command(flatten)]
    schemas: SchemaFlags,
    #[command(flatten)]
    sandbox: SandboxFlags,
}

pub fn execute(args: Args, console: &mut Console) -> Outcome {
    let (invocation, destination) = args.run.invocation_with(args.schemas, args.allow_empty)?;
    let host = args.sandbox.confine(console.host()?);
    let request = host.request(&invocation)?;
    let project = host.open_with_schemas(&request, &invocation.schemas)?;
    let (rendered, objects) = project.render_for_review(Rules::Full);
    let digest = ken::digest(console.messages.output_of(rendered)?);
    let objects = objects.unwrap_or_default();
    let base = match &args.base {
        Some(name) => {
            let revision = Revision::check_out(name, &request)?;
            Some(
                revision.contents(&host, &request, project.validator.clone(), &mut console.messages)?.objects,
            )
        }
        None => None,
    };
    let mut setup = Setup::new(&host, invocation.surroundings(), read_case)?;
    setup.has_excerpts = console.shows_excerpts();
    let contracts =
        ken_runner::contracts(&request, project.module(), &objects, setup, &mut console.messages)?;

    let module = project.module().file_name().unwrap_or_default();
    let mut arguments: Vec<_> = project.options.arguments.iter().map(|(name, _)| name.as_str()).collect();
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
    console.deliver(&report::page(&subject, &console.sources), destination.as_deref())
}
