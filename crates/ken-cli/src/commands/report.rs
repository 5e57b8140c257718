use std::path::PathBuf;
use std::sync::Arc;

use ken_host::{Host, Messages};
use ken_repo::{Choices, Config, Purpose, Repository, Reviewed};
use ken_review::report::{self, Part, Subject};
use ken_runner::{Results, Setup};

use crate::console::{Console, Outcome};
use crate::flags::{NoFormat, RunFlags, SandboxFlags, SchemaFlags, TargetFlags, read_case};

/// Writes one HTML page that tells an auditor what a program deploys
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: RunFlags<NoFormat>,
    /// Also tell what changed since this git revision
    #[arg(long, value_name = "GIT_REV")]
    base: Option<String>,
    /// Count the tests in this JUnit XML from pytest for the promises that they name. Can be repeated
    #[arg(long, value_name = "FILE")]
    results: Vec<PathBuf>,
    /// Succeed when there are no objects
    #[arg(long)]
    allow_empty: bool,
    #[command(flatten)]
    targets: TargetFlags,
    #[command(flatten)]
    schemas: SchemaFlags,
    #[command(flatten)]
    sandbox: SandboxFlags,
}

pub fn execute(args: Args, console: &mut Console) -> Outcome {
    let (invocation, destination) = args.run.invocation_with(args.schemas, args.allow_empty)?;
    let host = args.sandbox.confine(console.host()?);
    let choices = Choices { base: args.base.clone(), ..args.targets.choices(Purpose::Report) };
    let repository = Repository::open(&host, &invocation, Config::find(&host)?, &choices)?;
    let has_excerpts = console.shows_excerpts();
    let results = Arc::new(Results::read(&args.results, &host)?);
    let describe = |target, messages: &mut Messages| {
        part(target, &host, args.base.as_deref(), &results, has_excerpts, messages)
    };
    let parts = repository.review_each(&mut console.messages, describe)?;
    let unused = results.unused();
    if !unused.is_empty() {
        return Err(unused.into());
    }
    let parts: Vec<_> = parts.into_iter().map(|(_, part)| part).collect();
    console.deliver(&report::page(&parts), destination.as_deref())
}

/// What the page says of one target.
fn part(
    target: Reviewed,
    host: &Host,
    base: Option<&str>,
    results: &Arc<Results>,
    has_excerpts: bool,
    messages: &mut Messages,
) -> Outcome<Part> {
    let mut name = target.name;
    let mut contracts = Vec::new();
    let mut arguments = Vec::new();
    if let Some(program) = &target.program {
        let mut setup = Setup::new(host, program.flags.surroundings(), read_case)?;
        setup.has_excerpts = has_excerpts;
        setup.results = Arc::clone(results);
        contracts =
            ken_runner::contracts(&program.request, &program.module, &target.objects, setup, messages)?;
        arguments.extend(program.arguments.iter().map(String::as_str));
        if !target.is_in_list {
            name = program.module.file_name().unwrap_or_default().to_string_lossy().into_owned();
        }
    }
    arguments.sort_unstable();
    arguments.dedup();
    let subject = Subject {
        name: &name,
        objects: &target.objects,
        contracts: &contracts,
        base: base.zip(target.old.as_ref()),
        digest: &ken::digest(&target.output),
        arguments,
        has_excerpts,
    };
    Ok(Part::new(&subject, &host.sources))
}
