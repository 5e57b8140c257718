//! `ken vet`: validates manifests or data.

use std::path::PathBuf;

use ken_host::files::is_stdin;
use ken_host::{Invocation, Schemas};
use ken_repo::{Choices, Config, Purpose, Repository, Tally};

use crate::console::{Console, Failure, Outcome};
use crate::flags::{SandboxFlags, SchemaFlags, TargetFlags};
use crate::vet_code::CodeArgs;

/// Validates YAML or JSON manifests as the API server would, or data against a KCL schema or a JSON Schema
#[derive(clap::Args)]
#[command(mut_arg("sandbox", |arg| arg.help("Run KCL, kustomize and helm in processes that the kernel keeps from other files and the network")))]
pub struct Args {
    /// Files, folders, `FOLDER/...` to take in KCL programs too, or `-` for standard input [default: the targets of ken.yaml]
    #[arg(value_name = "FILES|DIRS|-")]
    paths: Vec<PathBuf>,
    /// Succeed when there is no object
    #[arg(long)]
    allow_empty: bool,
    /// Leave out the files and folders that match, as in `drafts/*.yaml`. Can be repeated
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,
    /// Leave out the objects of this kind, as in `Secret` or `Certificate.cert-manager.io`. Can be repeated
    #[arg(long = "skip-kind", value_name = "KIND", value_delimiter = ',')]
    skip_kinds: Vec<String>,
    #[command(flatten)]
    targets: TargetFlags,
    #[command(flatten)]
    schemas: SchemaFlags,
    #[command(flatten)]
    sandbox: SandboxFlags,
    #[command(flatten)]
    code: CodeArgs,
}

pub fn execute(args: Args, console: &mut Console) -> Outcome {
    let schemas = Schemas::from(args.schemas);
    let choices = Choices { exclude: args.exclude, ..args.targets.choices(Purpose::Vet) };
    if args.code.applies_to(&args.paths) {
        if !schemas.crds.is_empty() {
            return Err(Failure::usage("data is checked against either `--crd`, or a schema of its own"));
        }
        let is_for_manifests = !schemas.policies.is_empty() || schemas.cluster.is_some();
        let is_for_repository = choices.charts || !choices.targets.is_empty() || !choices.exclude.is_empty();
        if is_for_manifests || is_for_repository || !args.skip_kinds.is_empty() {
            return Err(Failure::usage(
                "`--policy`, `--cluster` and the flags for repositories are for manifests, and not for data with KCL code or `--schema`",
            ));
        }
        return args.code.execute(args.paths, console);
    }
    let names_stdin = |paths: &[PathBuf]| paths.iter().any(|path| is_stdin(path));
    if names_stdin(&args.paths) && names_stdin(&schemas.crds) {
        return Err(Failure::usage("standard input cannot hold both the manifests and `--crd`"));
    }
    let host = args.sandbox.confine(console.host()?);
    let config = Config::find(&host)?;
    if args.paths.is_empty() && choices.targets.is_empty() && config.is_none() {
        return Err(Failure::usage("name the files or folders to validate, or `-` for standard input"));
    }
    let mut invocation = Invocation { entries: args.paths, schemas, ..args.code.surroundings()? };
    invocation.options.allow_empty = args.allow_empty;
    let tally = Repository::open(&host, &invocation, config, &choices)?
        .vet(&args.skip_kinds, &mut console.messages)?;
    console.messages.notes.extend(omissions(&tally));
    console.note(summary(&tally));
    Ok(())
}

fn omissions(tally: &Tally) -> Option<String> {
    let parts = [
        (tally.excluded, "excluded path or object", "excluded paths or objects"),
        (tally.objects.skipped, "object of a skipped kind", "objects of skipped kinds"),
        (tally.other_files, "file that is no manifest", "files that are no manifests"),
        (tally.unexpanded, "chart, which --charts expands", "charts, which --charts expands"),
    ];
    let counted =
        |(count, one, many): (usize, &str, &str)| format!("{count} {}", if count == 1 { one } else { many });
    let parts: Vec<_> = parts.into_iter().filter(|(count, ..)| *count > 0).map(counted).collect();
    (!parts.is_empty()).then(|| format!("left out: {}", parts.join("; ")))
}

fn summary(Tally { objects, targets, .. }: &Tally) -> String {
    let total = objects.valid + objects.invalid + objects.not_fully_checked;
    let mut line = format!("{total} object{}", if total == 1 { "" } else { "s" });
    if *targets > 1 {
        line += &format!(" in {targets} targets");
    }
    line += &format!(": {} valid", objects.valid);
    for (count, state) in [(objects.invalid, "invalid"), (objects.not_fully_checked, "not fully checked")] {
        if count > 0 {
            line += &format!(", {count} {state}");
        }
    }
    line
}
