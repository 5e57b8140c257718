use std::io::IsTerminal;
use std::path::Path;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use ken::policy::Policies;
use ken::{Delivery, Diagnostic, Validator};
use ken_compose::{Composer, Inputs, Validation};
use ken_host::files::is_stdin;
use ken_host::side::Side;
use ken_host::{Host, Invocation, Messages, Revision};
use ken_object::{Identity, Object};
use ken_project::Request;
use ken_review::Objects;
use ken_review::diff::{Diff, Effect, ObjectDiff};

use crate::codes::GATE_TRIPPED;
use crate::console::{Console, Failure, Outcome};
use crate::flags::{ForComposites, LiveFlags, RunFlags, SchemaFlags, seconds_or_duration};

// The first three are those of `kubectl diff`.
const SAME: u8 = 0;
const CHANGED: u8 = 1;
const FAILED: u8 = 2;
const REFUSED: u8 = 3;

/// Shows what a change does to a cluster, with the source line of each field
#[derive(clap::Args)]
#[command(
    override_usage = "ken diff [OPTIONS] <OLD> <NEW>\n       ken diff [OPTIONS] --base <GIT_REV> [DIR]\n       ken diff [OPTIONS] --live [NEW]\n       ken diff [OPTIONS] --xr <PATH> --base <GIT_REV> <COMPOSITION>",
    after_help = "Exit codes: 0 for no change, 1 for changes, 2 for an error, 3 for a tripped gate",
    mut_arg("timeout", |arg| arg.value_parser(seconds_or_duration).help("How long to wait for each answer over gRPC, or with --sandbox for each side [default: 1m]")),
    mut_arg("context", |arg| arg.value_name("NAME|FILE|KEY=VALUE").help("With --live, the kubeconfig's context [default: the current one]. With --xr, the pipeline's context: a file, or one key")),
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
    schemas: SchemaFlags,
    #[command(flatten)]
    live: LiveFlags,
    /// Evaluate in a process that the kernel keeps from files, the network and other programs
    #[arg(long, help_heading = "Untrusted code")]
    sandbox: bool,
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
impl From<FormatFlag> for Option<ken::Format> {
    fn from(_: FormatFlag) -> Option<ken::Format> {
        None
    }
}

fn effects() -> impl TypedValueParser<Value = Effect> {
    let named =
        |name: String| Effect::ALL.into_iter().find(|effect| effect.name() == name).ok_or("no such effect");
    PossibleValuesParser::new(Effect::ALL.map(Effect::name)).try_map(named)
}

pub fn execute(mut args: Args, console: &mut Console) -> Outcome {
    console.exit_with(FAILED);
    let FormatFlag { format } = args.run.format;
    let (mut invocation, destination) = args.run.invocation_with(args.schemas, args.allow_empty)?;
    args.live.settle(&mut args.compositions, &mut invocation)?;
    let mut host = console.host()?;
    if args.sandbox {
        host = host.sandboxed(args.compositions.take_timeout());
    }
    let base = args.base.as_deref();
    let sides = match args.compositions.inputs(&invocation)? {
        Some(inputs) => compose(&host, &invocation, &inputs, base, &mut console.messages),
        None if args.live.live => load_live(&host, &invocation, &args.live, &mut console.messages),
        None => load(&host, &invocation, base, &mut console.messages),
    };
    console.progress("");
    let ([old, new], policies) = sides?;
    let mut admission = ken::gate::judge_change(&old, &new);
    admission.extend(ken::policy::judge_change(&policies, &old, &new, &console.sources));
    if admission.iter().any(Diagnostic::is_error) {
        return Err(admission.into());
    }
    console.messages.diagnostics.extend(admission);
    let diff = Diff::between(&old, &new, &console.sources);
    // The process is about to end.
    std::mem::forget([old, new]);

    let colour = destination.is_none() && console.allows_colour() && std::io::stdout().is_terminal();
    let output = match format {
        DiffFormat::Text => diff.text(colour, console.shows_excerpts()),
        DiffFormat::Markdown => diff.markdown(console.shows_excerpts()),
        DiffFormat::Json => diff.json(),
    };
    console.deliver(&output, destination.as_deref())?;
    let mut tripped = gates(&diff, &args.fail_on, args.max_changed);
    tripped.extend(LiveFlags::gate(&args.fail_on, &console.messages));
    console.exit_with(match (tripped.is_empty(), diff.objects.is_empty()) {
        (false, _) => REFUSED,
        (true, false) => CHANGED,
        (true, true) => SAME,
    });
    console.report(tripped);
    Ok(())
}

/// The objects of the old and the new program or YAML, and the policies that the new ones have passed.
fn load(
    host: &Host,
    invocation: &Invocation,
    base: Option<&str>,
    messages: &mut Messages,
) -> Outcome<([Objects; 2], Policies)> {
    let stdin_users = invocation.entries.iter().chain(&invocation.schemas.crds).filter(|path| is_stdin(path));
    if stdin_users.count() > usize::from(base.is_none()) {
        return Err(Failure::usage("standard input can hold only one of OLD and NEW"));
    }
    let request = host.request(invocation)?;
    let validator = validator_of_new_side(host, invocation, messages)?;
    let plain = Validator::new(validator.kube_version());
    let only = |path: &Path| Request { entries: vec![path.to_owned()], ..request.clone() };
    host.progress("reading the old side");
    let (old, new) = match (base, request.entries.as_slice()) {
        (Some(base), _) => {
            (Revision::check_out(base, &request)?.contents(host, &request, plain, messages)?, request.clone())
        }
        (None, [old, new]) => {
            (Side::Old(&old.to_string_lossy()).contents(host, &only(old), plain, messages)?, only(new))
        }
        (None, _) => return Err(Failure::usage("name OLD and NEW, or pass `--base GIT_REV`")),
    };
    host.progress("reading the new side");
    let mut new = Side::New.contents(host, &new, validator, messages)?;
    let policies = std::mem::take(&mut new.policies);
    let [old, new] = old.paired_with(new)?;
    // An edit to a Composition's program, in another file, would else pass for no change.
    if new.program.is_empty() && new.items.iter().any(is_composition) {
        let note = "Compositions are compared as written: pass `--xr XRS` to compare what they make";
        messages.notes.push(note.to_owned());
    }
    Ok(([old, new], policies))
}

/// The objects of the cluster and of the new program or YAML, and the policies that the new ones have passed.
fn load_live(
    host: &Host,
    invocation: &Invocation,
    live: &LiveFlags,
    messages: &mut Messages,
) -> Outcome<([Objects; 2], Policies)> {
    let validator = validator_of_new_side(host, invocation, messages)?;
    let new = Side::New.contents(host, &host.request(invocation)?, validator, messages)?;
    Ok((live.sides(host, new.objects, messages)?, new.policies))
}

/// It leaves admission until the two sides are paired, since a policy may treat an update otherwise than a create.
fn validator_of_new_side(
    host: &Host,
    invocation: &Invocation,
    messages: &mut Messages,
) -> Outcome<Validator> {
    let validator = host.validator(&invocation.schemas, &mut messages.diagnostics)?;
    let delivery = Delivery { is_compared: true, ..validator.delivery().clone() };
    Ok(validator.with_delivery(delivery))
}

fn is_composition(object: &Object) -> bool {
    let Identity { group, kind, .. } = object.identity();
    (group, kind) == ("apiextensions.crossplane.io", "Composition")
}

/// What the old and the new Composition make of the XRs, and the policies that the new one has passed.
fn compose(
    host: &Host,
    invocation: &Invocation,
    inputs: &Inputs,
    base: Option<&str>,
    messages: &mut Messages,
) -> Outcome<([Objects; 2], Policies)> {
    let composer = Composer::new(host, inputs, invocation)?;
    let request = host.request(invocation)?;
    let (old, new, old_name) = match (base, request.entries.as_slice()) {
        (Some(base), all @ [_, ..]) => (all, all, base.to_owned()),
        (None, both @ [old, _]) => (&both[..1], &both[1..], old.display().to_string()),
        _ => {
            let message = "name the OLD and the NEW Composition, or one and `--base GIT_REV`";
            return Err(Failure::Usage(message.to_owned()));
        }
    };
    let validator = validator_of_new_side(host, invocation, messages)?;
    // The old side is not validated, but its XRs need the same defaults.
    let plain = validator.without_cluster_objects();
    let new = composer.side(&composer.request(new, None, Validation::Refuse)?, validator, messages)?;
    let revision = base.map(|base| Revision::check_out(base, &request)).transpose()?;
    let old = composer.request(old, revision.as_ref(), Validation::Baseline);
    let old = old.and_then(|request| composer.side(&request, plain, messages));
    let old = old.map_err(|failure| Side::Old(&old_name).blame(failure))?;
    if old.items.is_empty() {
        messages.notes.push(format!("{old_name} has no Composition for these XRs, so every object is new"));
    }
    Ok(([old, new], composer.policies))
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
