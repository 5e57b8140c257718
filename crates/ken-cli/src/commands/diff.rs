use std::io::IsTerminal;
use std::path::Path;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use ken::Diagnostic;
use ken_compose::Validation;
use ken_object::{Identity, Object};
use ken_project::Request;
use ken_review::Objects;
use ken_review::diff::{Diff, Effect, ObjectDiff};
use ken_source::Code;

use crate::composition::{ForComposites, Setup};
use crate::console::{Console, Failure, Outcome};
use crate::inputs::STDIN;
use crate::program::{RunFlags, deliver};
use crate::revision::Revision;
use crate::schema_args::SchemaArgs;
use crate::side::{self, Side};

const GATE_TRIPPED: Code = Code("gate-tripped");

// The first three are those of `kubectl diff`.
const SAME: u8 = 0;
const CHANGED: u8 = 1;
const FAILED: u8 = 2;
const REFUSED: u8 = 3;

/// Shows what a change does to a cluster, with the source line of each field
#[derive(clap::Args)]
#[command(
    override_usage = "ken diff [OPTIONS] <OLD> <NEW>\n       ken diff [OPTIONS] --base <GIT_REV> [DIR]\n       ken diff [OPTIONS] --xr <PATH> --base <GIT_REV> <COMPOSITION>",
    after_help = "Exit codes: 0 for no change, 1 for changes, 2 for an error, 3 for a tripped gate",
    mut_arg("entries", |arg| arg.help("Each a KCL project, a YAML file, a folder of them, or `-` for YAML on standard input"))
)]
pub struct Args {
    /// Compare the work tree with this commit, branch or tag
    #[arg(long, value_name = "GIT_REV")]
    base: Option<String>,
    /// Exit with 3 if the change has one of these consequences
    #[arg(long, value_name = "EFFECTS", value_delimiter = ',', value_parser = effects())]
    fail_on: Vec<Effect>,
    /// Exit with 3 if more objects than this are created, updated or deleted
    #[arg(long, value_name = "N")]
    max_changed: Option<usize>,
    /// Accept a new side that has no objects
    #[arg(long)]
    allow_empty: bool,
    #[command(flatten)]
    run: RunFlags<FormatFlag>,
    #[command(flatten)]
    compositions: ForComposites,
    #[command(flatten)]
    schemas: SchemaArgs,
}

#[derive(Clone, Copy, clap::Args)]
pub struct FormatFlag {
    /// The format of the output
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    format: DiffFormat,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum DiffFormat {
    #[default]
    Text,
    Markdown,
    Json,
}

/// The objects themselves are never printed.
impl From<FormatFlag> for ken::Format {
    fn from(_: FormatFlag) -> ken::Format {
        ken::Format::default()
    }
}

fn effects() -> impl TypedValueParser<Value = Effect> {
    let named = |name: String| Effect::ALL.into_iter().find(|it| it.name() == name).ok_or("no such effect");
    PossibleValuesParser::new(Effect::ALL.map(Effect::name)).try_map(named)
}

pub fn execute(args: Args, console: &mut Console) -> Outcome {
    console.exit_with(FAILED);
    let FormatFlag { format } = args.run.format;
    let network = args.run.network();
    let (mut request, destination) = args.run.request(console)?;
    request.options.allow_empty = args.allow_empty;
    let sides = match args.compositions.setup(&request, network, console)? {
        Some(setup) => compose(&setup, &request, args.base.as_deref(), &args.schemas, console),
        None => load(&request, args.base.as_deref(), &args.schemas, console),
    };
    console.progress("");
    let [old, new] = sides?;
    let diff = Diff::between(&old, &new, &console.sources);
    // The process is about to end.
    std::mem::forget([old, new]);

    let colour = destination.is_none() && console.allows_colour() && std::io::stdout().is_terminal();
    let output = match format {
        DiffFormat::Text => diff.text(colour, console.shows_excerpts()),
        DiffFormat::Markdown => diff.markdown(console.shows_excerpts()),
        DiffFormat::Json => diff.json(),
    };
    deliver(&output, destination.as_deref(), console)?;
    let tripped = gates(&diff, &args.fail_on, args.max_changed);
    console.exit_with(match (tripped.is_empty(), diff.objects.is_empty()) {
        (false, _) => REFUSED,
        (true, false) => CHANGED,
        (true, true) => SAME,
    });
    console.report(tripped);
    Ok(())
}

fn load(
    request: &Request,
    base: Option<&str>,
    schemas: &SchemaArgs,
    console: &mut Console,
) -> Outcome<[Objects; 2]> {
    let stdin_users =
        request.entries.iter().chain(&schemas.crds).filter(|it| *it == Path::new(STDIN)).count();
    if stdin_users > usize::from(base.is_none()) {
        return Err(Failure::Usage("standard input can hold only one of OLD and NEW".to_owned()));
    }
    let validator = schemas.validator(console)?;
    let plain = ken::Validator::new(validator.kube_version());
    let only = |path: &Path| Request { entries: vec![path.to_owned()], ..request.clone() };
    console.progress("reading the old side");
    let (old, new) = match (base, request.entries.as_slice()) {
        (Some(base), _) => {
            (Revision::check_out(base, request)?.objects(request, plain, console)?, request.clone())
        }
        (None, [old, new]) => {
            (side::objects(&only(old), Side::Old(&old.to_string_lossy()), plain, console)?, only(new))
        }
        (None, _) => return Err(Failure::Usage("name OLD and NEW, or pass `--base GIT_REV`".to_owned())),
    };
    console.progress("reading the new side");
    let new = side::objects(&new, Side::New, validator, console)?;
    // An edit to a Composition's program, in another file, would else pass for no change.
    if new.program.is_empty() && new.items.iter().any(is_composition) {
        console.note("Compositions are compared as written: pass `--xr XRS` to compare what they make");
    }
    Ok([old, new])
}

fn is_composition(object: &Object) -> bool {
    let Identity { group, kind, .. } = object.identity();
    (group, kind) == ("apiextensions.crossplane.io", "Composition")
}

/// What the old and the new Composition make of the XRs.
fn compose(
    setup: &Setup,
    request: &Request,
    base: Option<&str>,
    schemas: &SchemaArgs,
    console: &mut Console,
) -> Outcome<[Objects; 2]> {
    let (old, new, old_name) = match (base, request.entries.as_slice()) {
        (Some(base), all @ [_, ..]) => (all, all, base.to_owned()),
        (None, both @ [old, _]) => (&both[..1], &both[1..], old.display().to_string()),
        _ => {
            let message = "name the OLD and the NEW Composition, or one and `--base GIT_REV`";
            return Err(Failure::Usage(message.to_owned()));
        }
    };
    let validator = schemas.validator(console)?;
    // The old side is not validated, but its XRs need the same defaults.
    let mut plain = ken::Validator::new(validator.kube_version());
    validator.definitions().for_each(|definition| _ = plain.add_definition(&definition));
    let new = setup.compose(new, None, validator, Validation::Refuse, console)?;
    let revision = base.map(|base| Revision::check_out(base, request)).transpose()?;
    let old = setup.compose(old, revision.as_ref(), plain, Validation::Baseline, console);
    let old = old.map_err(|failure| Side::Old(&old_name).blame(failure))?;
    if old.is_empty() {
        console.note(format!("{old_name} has no Composition for these XRs, so every object is new"));
    }
    Ok([old.into_objects(), new.into_objects()])
}

fn gates(diff: &Diff, fail_on: &[Effect], max_changed: Option<usize>) -> Vec<Diagnostic> {
    let mut messages = Vec::new();
    for effect in Effect::ALL.into_iter().filter(|effect| fail_on.contains(effect)) {
        let objects: Vec<&ObjectDiff> = diff.with_effect(effect).collect();
        if let [first, others @ ..] = &objects[..] {
            let more = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
            messages.push(format!("`--fail-on {}` is tripped by {}{more}", effect.name(), first.id));
        }
    }
    if let Some(most) = max_changed.filter(|most| diff.objects.len() > *most) {
        messages.push(format!("`--max-changed {most}` is tripped: the count is {}", diff.objects.len()));
    }
    messages.into_iter().map(|message| Diagnostic::error(GATE_TRIPPED, message)).collect()
}
