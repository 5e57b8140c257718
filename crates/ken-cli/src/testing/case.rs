//! From a case's command to all that is needed to carry it out.

use std::path::{Path, PathBuf};

use clap::Parser;
use ken::{Diagnostic, KubeVersion, Limits, Validator};
use ken_project::Request;
use ken_source::Span;
use ken_test::cases::{Case, Command};
use ken_test::codes;

use super::Setup;
use crate::commands::compose;
use crate::console::{Console, Failure, Outcome};
use crate::program::RunFlags;
use crate::schema_args::SchemaArgs;

/// Who asks for an output.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    Case(&'a Case),
    /// Stands for `ken render` in the project's folder, with the flags of the whole run.
    Project,
    Report(&'a Request),
}

pub enum Recipe {
    Render(Request, Validator),
    Run(Request),
    Compose(compose::Job, Validator),
}

#[derive(Parser)]
#[command(no_binary_name = true, args_override_self = true, disable_help_flag = true)]
struct RenderFlags {
    #[command(flatten)]
    run: RunFlags,
    #[arg(long)]
    allow_empty: bool,
    #[command(flatten)]
    schemas: SchemaArgs,
}

#[derive(Parser)]
#[command(no_binary_name = true, args_override_self = true, disable_help_flag = true)]
struct PlainFlags {
    #[command(flatten)]
    run: RunFlags,
}

#[derive(Parser)]
#[command(no_binary_name = true, args_override_self = true, disable_help_flag = true)]
struct ComposeFlags {
    #[command(flatten)]
    compose: compose::Args,
}

impl Recipe {
    pub fn new(
        origin: Origin,
        folder: &Path,
        setup: &Setup,
        console: &mut Console,
    ) -> Result<Recipe, Vec<Diagnostic>> {
        let mut render = |request| Ok(Recipe::Render(request, setup.schemas.validator(console)?));
        let (recipe, span) = match origin {
            Origin::Project => {
                (render(Request { work_dir: folder.to_owned(), ..setup.request.clone() }), Span::NONE)
            }
            Origin::Report(request) => (render(request.clone()), Span::NONE),
            Origin::Case(case) => (Recipe::of_case(case, folder, setup, console), case.command_span),
        };
        recipe.map_err(|failure| match failure {
            Failure::Faults(faults) => faults,
            Failure::Usage(message) => {
                let mut error = Diagnostic::error(codes::BAD_CASE, message).at(span, "in this command");
                error.hide_excerpts = true;
                vec![error]
            }
        })
    }

    fn of_case(case: &Case, folder: &Path, setup: &Setup, console: &mut Console) -> Outcome<Recipe> {
        Ok(match case.command {
            Command::Run => Recipe::Run(request(
                parse::<PlainFlags>(case, &setup.switches.0)?.run,
                folder,
                setup,
                console,
            )?),
            Command::Render => {
                let RenderFlags { run, allow_empty, schemas } = parse(case, &setup.switches.0)?;
                let mut request = request(run, folder, setup, console)?;
                request.options.allow_empty = allow_empty;
                Recipe::Render(request, validator(schemas, folder, setup, console)?)
            }
            Command::Compose => {
                let is_about_downloads =
                    |it: &&String| ["--offline", "--insecure-skip-tls-verify"].contains(&it.as_str());
                let switches: Vec<_> = setup.switches.0.iter().filter(is_about_downloads).cloned().collect();
                let (mut job, schemas) =
                    parse::<ComposeFlags>(case, &switches)?.compose.job(folder.to_owned());
                inherit_limits(&mut job.setup.limits, setup);
                Recipe::Compose(job, validator(schemas, folder, setup, console)?)
            }
        })
    }
}

fn validator(
    mut schemas: SchemaArgs,
    folder: &Path,
    setup: &Setup,
    console: &mut Console,
) -> Outcome<Validator> {
    let shown = |path: &PathBuf| ken_project::show(&folder.join(path), &setup.request.work_dir).into();
    schemas.crds = setup.schemas.crds.iter().cloned().chain(schemas.crds.iter().map(shown)).collect();
    schemas.allow_unknown_kinds |= setup.schemas.allow_unknown_kinds;
    inherit(&mut schemas.kube_version, setup.schemas.kube_version, KubeVersion::default());
    schemas.validator(console)
}

fn parse<Flags: Parser>(case: &Case, switches: &[String]) -> Outcome<Flags> {
    Flags::try_parse_from(switches.iter().chain(&case.arguments)).map_err(|error| {
        let text = error.to_string();
        Failure::Usage(text.lines().next().unwrap_or_default().trim_start_matches("error: ").to_owned())
    })
}

/// A case says all that its output depends on. From the run it takes only where packages are, and budgets.
fn request(flags: RunFlags, folder: &Path, setup: &Setup, console: &Console) -> Outcome<Request> {
    let (mut request, output) = flags.request(console)?;
    if output.is_some() {
        return Err(Failure::Usage("a case cannot name an output file".to_owned()));
    }
    inherit_limits(&mut request.options.limits, setup);
    request.options.leak = false;
    let externals = [&setup.request.externals[..], &request.externals].concat();
    Ok(Request { work_dir: folder.to_owned(), externals, ..request })
}

fn inherit_limits(limits: &mut Limits, setup: &Setup) {
    let (outer, usual) = (setup.request.options.limits, Limits::default());
    inherit(&mut limits.steps, outer.steps, usual.steps);
    inherit(&mut limits.memory, outer.memory, usual.memory);
    inherit(&mut limits.depth, outer.depth, usual.depth);
    inherit(&mut limits.output, outer.output, usual.output);
}

fn inherit<T: PartialEq>(own: &mut T, outer: T, unset: T) {
    if *own == unset {
        *own = outer;
    }
}
