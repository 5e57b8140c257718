use std::path::PathBuf;

use ken::codes::NO_OBJECTS;
use ken::{Diagnostic, Vetted};
use ken_host::files::{self, is_stdin};
use ken_host::{Invocation, Schemas, threads};
use ken_project::codes::NO_INPUT;
use ken_review::Objects;

use crate::console::{Console, Failure, Outcome};
use crate::flags::{SandboxFlags, SchemaFlags};
use crate::vet_code::CodeArgs;

const IF_MEANT: &str = "if that is meant, pass --allow-empty";

/// Validates YAML or JSON manifests as the API server would, or data against a KCL schema
#[derive(clap::Args)]
#[command(mut_arg("sandbox", |arg| arg.requires("policies").help("Run the code of the policies in a process that the kernel keeps from I/O")))]
pub struct Args {
    /// Files, folders to search for .yaml, .yml and .json files, or `-` for standard input
    #[arg(required = true, value_name = "FILES|DIRS|-")]
    paths: Vec<PathBuf>,
    /// Succeed when there is no object
    #[arg(long)]
    allow_empty: bool,
    #[command(flatten)]
    schemas: SchemaFlags,
    #[command(flatten)]
    sandbox: SandboxFlags,
    #[command(flatten)]
    code: CodeArgs,
}

pub fn execute(args: Args, console: &mut Console) -> Outcome {
    let schemas = Schemas::from(args.schemas);
    if args.code.applies_to(&args.paths) {
        if !schemas.crds.is_empty() {
            return Err(Failure::Usage("data is checked against either `--crd` or KCL code".to_owned()));
        }
        if !schemas.policies.is_empty() || schemas.cluster.is_some() {
            return Err(Failure::usage(
                "`--policy` and `--cluster` are for manifests, and not for data with KCL code",
            ));
        }
        return args.code.execute(args.paths, console);
    }
    let names_stdin = |paths: &[PathBuf]| paths.iter().any(|path| is_stdin(path));
    if names_stdin(&args.paths) && names_stdin(&schemas.crds) {
        return Err(Failure::Usage("standard input cannot hold both the manifests and `--crd`".to_owned()));
    }
    let host = args.sandbox.confine(console.host()?);
    let validator = host.validator(&schemas, &mut console.messages.diagnostics)?;
    let policies = host.policies(&Invocation { schemas, ..args.code.surroundings()? })?;
    let paths = files::find(host.work_dir(), &args.paths, files::is_manifest)?;
    if paths.is_empty() && !args.allow_empty {
        let message = format!("there is no .yaml, .yml or .json file in {}", args.paths[0].display());
        return Err(Diagnostic::error(NO_INPUT, message).hint(IF_MEANT).into());
    }

    let mut files = Vec::new();
    for path in &paths {
        match host.read(path) {
            Ok(file) => files.push(file),
            Err(Failure::Faults(faults)) => console.report(faults),
            Err(usage) => return Err(usage),
        }
    }
    if !files.is_empty() {
        let progress = |done, all| console.progress(&format!("checked {done} of {all} documents"));
        let judge = |objects: &Objects| host.judge(&policies, objects);
        let judge = (!policies.is_empty()).then_some(&judge as &dyn Fn(&Objects) -> _);
        let mut vetted = ken::policy::vet_under(
            judge,
            ken::policy::Manifests { files: &files, ..Default::default() },
            validator,
            threads(),
            progress,
        );
        console.progress("");
        console.note(summary(&vetted));
        if let Some(warning) = vetted.diagnostics.pop_if(|last| last.code == NO_OBJECTS && !last.is_error())
            && !args.allow_empty
        {
            vetted.diagnostics.push(Diagnostic::error(NO_OBJECTS, warning.message).hint(IF_MEANT));
        }
        console.report(vetted.diagnostics);
    }
    Ok(())
}

fn summary(vetted: &Vetted) -> String {
    let total = vetted.valid + vetted.invalid + vetted.not_fully_checked;
    let mut line = format!("{total} object{}: {} valid", if total == 1 { "" } else { "s" }, vetted.valid);
    for (count, state) in [(vetted.invalid, "invalid"), (vetted.not_fully_checked, "not fully checked")] {
        if count > 0 {
            line += &format!(", {count} {state}");
        }
    }
    line
}
