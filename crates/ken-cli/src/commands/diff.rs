//! `ken diff`: shows what a change does to a cluster.

use std::io::IsTerminal;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use ken::{Delivery, Diagnostic};
use ken_compose::{Composer, Inputs, Validation};
use ken_host::{Host, Invocation, Messages, Revision};
use ken_repo::{Choices, Comparison, Config, Gates, Live, Purpose, Repository, Terms};
use ken_review::diff::{Diff, Effect, Ignore, ObjectDiff, Rules};

use crate::codes::GATE_TRIPPED;
use crate::console::{Console, Failure, Outcome};
use crate::flags::{
    ForComposites, LiveFlags, RunFlags, SchemaFlags, TargetFlags, read_staged_run, seconds_or_duration,
};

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
    mut_arg("entries", |arg| arg.help("Each a KCL project, a YAML file, a folder with all that is below it, or `-` for YAML on standard input"))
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
    /// Let changes that ken cannot account for pass the gates
    #[arg(long)]
    allow_unseen: bool,
    /// Leave out a kind (`Job`), objects with a label (`team=shop`), a field (`Deployment:spec.replicas`) or files (`./legacy`). Can be repeated
    #[arg(long, value_name = "WHAT")]
    ignore: Vec<Ignore>,
    /// Print only the names of the targets that the change reaches, and exit with 0
    #[arg(long, conflicts_with = "composites")]
    affected: bool,
    /// Also show the steps in which the KCLRun in this file would roll the change out
    #[arg(long, value_name = "KCLRUN_FILE", conflicts_with_all = ["composites", "live", "affected"])]
    rollout: Option<PathBuf>,
    #[command(flatten)]
    targets: TargetFlags,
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
    let mut staged = None;
    if let Some(file) = &args.rollout {
        let (run, config) = read_staged_run(&host, file)?;
        invocation = invocation.over(&config);
        staged = Some(run);
    }
    let purpose = if args.live.live { Purpose::Live } else { Purpose::Compare };
    let choices = Choices { base: args.base, ..args.targets.choices(purpose) };
    let asked = Gates { fail_on: args.fail_on, max_changed: args.max_changed };
    let mut terms = Terms { gates: asked.clone(), rules: Rules { ignore: args.ignore, ..Rules::default() } };
    let messages = &mut console.messages;
    let Comparison { diff, affected } = match args.compositions.inputs(&invocation)? {
        Some(_) if choices.charts || !choices.targets.is_empty() => {
            return Err(Failure::usage("`--target` and `--charts` do not go with `--xr`"));
        }
        Some(inputs) => {
            let diff = compose(&host, &invocation, &inputs, choices.base.as_deref(), &mut terms, messages);
            host.progress("");
            Comparison { diff: diff?, affected: Vec::new() }
        }
        None => {
            let repository = Repository::open(&host, &invocation, Config::find(&host)?, &choices)?;
            terms.add_sides(&repository.configs(), messages);
            let read_cluster = |new, messages: &mut Messages| args.live.sides(&host, new, messages);
            let live = args.live.live.then_some(&read_cluster as Live);
            repository.compare(&terms.rules, live, staged.as_ref(), messages)?
        }
    };

    let colour = destination.is_none() && console.allows_colour() && std::io::stdout().is_terminal();
    let output = match format {
        DiffFormat::Json if args.affected => format!("{}\n", ken::Json::from(affected)),
        _ if args.affected => affected.iter().map(|name| format!("{}\n", name.escape_debug())).collect(),
        DiffFormat::Text => diff.text(colour, console.shows_excerpts()),
        DiffFormat::Markdown => diff.markdown(console.shows_excerpts()),
        DiffFormat::Json => diff.json(),
    };
    console.deliver(&output, destination.as_deref())?;
    console.messages.notes.extend(diff.ignored_line());
    if args.affected {
        let unseen =
            diff.unseen.iter().map(|unseen| format!("unseen: {}: {}", unseen.subject, unseen.reason));
        console.messages.notes.extend(unseen);
    }
    // A job that only lists targets is not the one that guards them.
    let gates = if args.affected { asked } else { terms.gates };
    let mut tripped = tripped_gates(&diff, &gates, args.allow_unseen);
    if !args.allow_unseen {
        tripped.extend(LiveFlags::gate(&gates.fail_on, &console.messages));
    }
    console.exit_with(match (tripped.is_empty(), diff.is_empty() || args.affected) {
        (false, _) => REFUSED,
        (true, false) => CHANGED,
        (true, true) => SAME,
    });
    console.report(tripped);
    Ok(())
}

/// Compares what the old and the new Composition make of the XRs.
fn compose(
    host: &Host,
    invocation: &Invocation,
    inputs: &Inputs,
    base: Option<&str>,
    terms: &mut Terms,
    messages: &mut Messages,
) -> Outcome<Diff> {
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
    let validator = host.validator(&invocation.schemas, &mut messages.diagnostics)?;
    // Admission waits until the sides are paired, since a policy may treat an update otherwise than a create.
    let delivery = Delivery { is_compared: true, ..validator.delivery().clone() };
    let validator = validator.with_delivery(delivery);
    // The old side is not validated, but its XRs need the same defaults.
    let plain = validator.without_cluster_objects();
    let new = composer.side(&composer.request(new, None, Validation::Refuse)?, validator, messages)?;
    let revision = base.map(|base| Revision::check_out(base, &request)).transpose()?;
    let old = composer.request(old, revision.as_ref(), Validation::Baseline);
    let old = old.and_then(|request| composer.side(&request, plain, messages));
    let old = old.map_err(|failure| failure.on_old_side(&old_name))?;
    if old.items.is_empty() {
        messages.notes.push(format!("{old_name} has no Composition for these XRs, so every object is new"));
    }
    let config = Config::find(host)?;
    let old_config = match &revision {
        Some(revision) => {
            Config::find(&revision.host(host)?).map_err(|failure| failure.on_old_side(&old_name))?
        }
        None => config.clone(),
    };
    terms.add_sides(&[old_config.as_ref(), config.as_ref()], messages);
    let mut sides = [old, new];
    ken_compose::leave_out_pinned(&mut sides)?;
    ken_repo::admit_change(&sides, &composer.policies, &host.sources, messages)?;
    Ok(Diff::by_rules(&terms.rules, &mut sides, &host.sources))
}

fn tripped_gates(diff: &Diff, gates: &Gates, allows_unseen: bool) -> Vec<Diagnostic> {
    let mut messages = Vec::new();
    for effect in Effect::ALL.into_iter().filter(|effect| gates.fail_on.contains(effect)) {
        // An object that several targets have counts once.
        let mut objects: Vec<&ObjectDiff> = diff.with_effect(effect).collect();
        objects.dedup_by_key(|object| &object.id);
        if let [first, others @ ..] = &objects[..] {
            let more = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
            messages.push(format!("`--fail-on {}` is tripped by {}{more}", effect.name(), first.id));
        }
    }
    if let Some(most) = gates.max_changed.filter(|most| diff.objects.len() > *most) {
        messages.push(format!("`--max-changed {most}` is tripped: the count is {}", diff.objects.len()));
    }
    let mut tripped: Vec<_> =
        messages.into_iter().map(|message| Diagnostic::error(GATE_TRIPPED, message)).collect();
    if let [first, others @ ..] = &diff.unseen[..]
        && !gates.is_empty()
        && !allows_unseen
    {
        let more = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        let message = format!("the gates cannot pass a change that is unseen: {}{more}", first.subject);
        tripped.push(
            Diagnostic::error(GATE_TRIPPED, message)
                .hint("review it by other means, and then pass --allow-unseen"),
        );
    }
    tripped
}
