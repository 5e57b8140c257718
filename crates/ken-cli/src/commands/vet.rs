use std::path::{Path, PathBuf};

use ken::{Diagnostic, Vetted};
use ken_project::codes::NO_INPUT;
use ken_source::stored_crds;

use crate::console::{Console, Failure, Outcome};
use crate::inputs;
use crate::schema_args::{SchemaArgs, threads};
use crate::vet_code::CodeArgs;

/// Validates YAML or JSON manifests as the API server would, or data against a KCL schema
#[derive(clap::Args)]
pub struct Args {
    /// Files, folders to search for .yaml, .yml and .json files, or `-` for standard input
    #[arg(required = true, value_name = "FILES|DIRS|-")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    schemas: SchemaArgs,
    #[command(flatten)]
    code: CodeArgs,
}

pub fn execute(args: Args, console: &mut Console) -> Outcome {
    if args.code.applies_to(&args.paths) {
        if !args.schemas.crds.is_empty() {
            return Err(Failure::Usage("data is checked against either `--crd` or KCL code".to_owned()));
        }
        return args.code.execute(args.paths, console);
    }
    let names_stdin = |paths: &[PathBuf]| paths.iter().any(|path| path == Path::new(inputs::STDIN));
    if names_stdin(&args.paths) && names_stdin(&args.schemas.crds) {
        return Err(Failure::Usage("standard input cannot hold both the manifests and `--crd`".to_owned()));
    }
    let validator = args.schemas.validator(console)?;
    // The CRDs that `ken import` keeps beside its code are not meant to be applied.
    let wanted = |path: &Path| {
        inputs::is_yaml_or_json(path) || (path.is_dir() && !path.ends_with(stored_crds::FOLDER))
    };
    let paths = inputs::find(&args.paths, wanted)?;
    if paths.is_empty() {
        let message = format!("there is no .yaml, .yml or .json file in {}", args.paths[0].display());
        return Err(Diagnostic::error(NO_INPUT, message).into());
    }

    let mut files = Vec::new();
    for path in &paths {
        match inputs::read(path, console) {
            Ok(file) => files.push(file),
            Err(Failure::Faults(faults)) => console.report(faults),
            Err(usage) => return Err(usage),
        }
    }
    if !files.is_empty() {
        let progress = |done, all| console.progress(&format!("checked {done} of {all} documents"));
        let vetted = ken::vet_manifests(&files, validator, threads(), progress);
        console.progress("");
        console.note(summary(&vetted));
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
