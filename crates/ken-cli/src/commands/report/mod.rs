//! `ken report`: the page for an auditor.

mod composition;
mod project;

use std::path::PathBuf;
use std::sync::Arc;

use ken_host::{Host, Messages};
use ken_repo::{Choices, Config, Earlier, Purpose, Repository, Reviewed};
use ken_review::diff::Unseen;
use ken_review::report::{Base, Page, Part, Subject};
use ken_runner::{Results, Setup};

use self::project::Project;
use crate::console::{Console, Failure, Outcome};
use crate::flags::{ForComposites, RunFlags, SchemaFlags, TargetFlags, read_case, seconds_or_duration};

/// Writes one HTML page that tells an auditor what is deployed
#[derive(clap::Args)]
#[command(
    mut_arg("timeout", |arg| arg.value_parser(seconds_or_duration).help("How long to wait for each answer over gRPC, or with --sandbox for each program [default: 1m]")),
    mut_arg("entries", |arg| arg.help("KCL projects, YAML files, Kustomizations, or folders with all that is below them [default: the targets of ken.yaml, or else the working directory]"))
)]
pub struct Args {
    #[command(flatten)]
    run: RunFlags<FormatFlag>,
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
    compositions: ForComposites,
    #[command(flatten)]
    schemas: SchemaFlags,
    /// Evaluate in a process that the kernel keeps from files, the network and other programs
    #[arg(long, help_heading = "Untrusted code")]
    sandbox: bool,
}

#[derive(Clone, Copy, clap::Args)]
pub struct FormatFlag {
    /// The whole page, or only its findings
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    format: ReportFormat,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum ReportFormat {
    #[default]
    Html,
    Csv,
}

/// The objects themselves are never printed.
impl From<FormatFlag> for Option<ken::Format> {
    fn from(_: FormatFlag) -> Option<ken::Format> {
        None
    }
}

pub fn execute(mut args: Args, console: &mut Console) -> Outcome {
    let FormatFlag { format } = args.run.format;
    let (invocation, destination) = args.run.invocation_with(args.schemas, args.allow_empty)?;
    let mut host = console.host()?;
    if args.sandbox {
        host = host.sandboxed(args.compositions.take_timeout());
    }
    let choices = Choices { base: args.base, ..args.targets.choices(Purpose::Report) };
    let base = choices.base.as_deref();
    let project = Project::of(&invocation, host.work_dir());
    let results = Arc::new(Results::read(&args.results, &host)?);
    let writer = Writer {
        host: &host,
        project: &project,
        results: &results,
        base,
        has_excerpts: console.shows_excerpts(),
    };
    let messages = &mut console.messages;
    let (parts, mut unseen, base_commit) = match args.compositions.inputs(&invocation)? {
        Some(_) if choices.charts || !choices.targets.is_empty() => {
            return Err(Failure::usage("`--target` and `--charts` do not go with `--xr`"));
        }
        Some(inputs) => {
            let (target, earlier) = composition::review(&host, &invocation, &inputs, base, messages)?;
            let (earlier, commit) = earlier.unzip();
            (vec![writer.part(target, earlier, messages)?], Vec::new(), commit)
        }
        None => {
            let repository = Repository::open(&host, &invocation, Config::find(&host)?, &choices)?;
            let reported = repository
                .report_each(messages, |target, earlier, messages| writer.part(target, earlier, messages))?;
            (reported.targets, reported.unseen, repository.base_commit().map(str::to_owned))
        }
    };
    let unused = results.unused();
    if !unused.is_empty() {
        return Err(unused.into());
    }
    for Unseen { subject, targets, .. } in &mut unseen {
        targets.iter_mut().chain([subject]).for_each(|name| *name = project.name_of(name));
    }
    let commit = project.commit(destination.as_deref());
    let page = Page { parts: &parts, commit, base: base.zip(base_commit.as_deref()), unseen: &unseen };
    let output = match format {
        ReportFormat::Html => page.html(),
        ReportFormat::Csv => page.csv(),
    };
    console.deliver(&output, destination.as_deref())
}

/// What is the same for all targets.
struct Writer<'a> {
    host: &'a Host,
    project: &'a Project,
    results: &'a Arc<Results>,
    base: Option<&'a str>,
    has_excerpts: bool,
}

impl Writer<'_> {
    /// What the page says of one target.
    fn part(&self, target: Reviewed, earlier: Option<Earlier>, messages: &mut Messages) -> Outcome<Part> {
        let mut name = self.project.name_of(&target.name);
        let mut contracts = Vec::new();
        let mut arguments = Vec::new();
        if let Some(program) = &target.program {
            let mut setup = Setup::new(self.host, program.flags.surroundings(), read_case)?;
            setup.has_excerpts = self.has_excerpts;
            setup.results = Arc::clone(self.results);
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
            unopened: &target.unopened(),
            base: self.base.zip(earlier.as_ref()).map(|(name, Earlier { objects, diff })| Base {
                name,
                objects,
                diff,
            }),
            digest: &ken::digest(&target.output),
            arguments,
            contracts: &contracts,
            has_excerpts: self.has_excerpts,
            file_names: &|name| self.project.name_of(name),
        };
        Ok(Part::new(&subject, &self.host.sources))
    }
}
