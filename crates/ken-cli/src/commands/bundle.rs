//! `ken bundle`: writes a self-contained Composition.

use std::fs;
use std::path::{Path, PathBuf};

use ken::{Diagnostic, Json, Severity};
use ken_bundle::MARK;
use ken_host::Invocation;
use ken_host::files::is_stdin;
use ken_project::codes::{FILE_IN_THE_WAY, NO_INPUT};
use ken_project::packages::cannot_write;

use crate::codes::STALE_FILE;
use crate::console::{Console, Failure, Outcome};
use crate::flags::{BudgetFlags, NetworkFlags};

/// The names under which a folder's Composition is sought.
const USUAL_NAMES: [&str; 3] = ["composition.yaml", "composition.yml", "composition.k"];

/// Writes an XRD and a self-contained Composition, which a cluster runs with no registry
#[derive(clap::Args)]
pub struct Args {
    /// A Composition as YAML or KCL, or a folder with a composition.yaml or a composition.k
    #[arg(default_value = ".", value_name = "COMPOSITION")]
    composition: PathBuf,
    /// The folder for xrd.yaml and composition.yaml, or one .yaml file or `-` for both [default: `bundle`, beside the Composition]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Write nothing, and fail if the bundle is not up to date
    #[arg(long)]
    check: bool,
    /// Fail if a check of the XR's schema does not translate
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    network: NetworkFlags,
    #[command(flatten)]
    budgets: BudgetFlags,
}

pub fn execute(args: Args, console: &mut Console) -> Outcome {
    if args.check && args.output.as_deref().is_some_and(is_stdin) {
        return Err(Failure::usage("`--check` needs files to compare with"));
    }
    let file = find(&args.composition)?;
    let invocation =
        Invocation { network: args.network.into(), budgets: args.budgets.into(), ..Invocation::default() };
    let mut bundle = ken_bundle::bundle(&console.host()?, &file, &invocation)?;
    if args.strict {
        let lost =
            bundle.warnings.iter_mut().filter(|warning| warning.code == ken_export::codes::NOT_EXPORTED);
        lost.for_each(|warning| warning.severity = Severity::Error);
    }
    if bundle.warnings.iter().any(Diagnostic::is_error) {
        return Err(bundle.warnings.into());
    }
    console.report(bundle.warnings);
    if bundle.definitions.is_empty() {
        console.note("there is no XRD in the bundle, as no step's own files have a schema of the XR");
    }

    let output = args.output.unwrap_or_else(|| file.with_file_name("bundle"));
    let both = || text_of(&[&bundle.definitions[..], &bundle.compositions].concat());
    if is_stdin(&output) {
        return console.write_stdout(&both().unwrap_or_default());
    }
    let files = if ken_source::path::is_yaml(&output.to_string_lossy()) {
        vec![(output, both())]
    } else {
        vec![
            (output.join("xrd.yaml"), text_of(&bundle.definitions)),
            (output.join("composition.yaml"), text_of(&bundle.compositions)),
        ]
    };
    if args.check { check(&files, console) } else { write(&files, console) }
}

fn find(named: &Path) -> Outcome<PathBuf> {
    if !named.is_dir() {
        return Ok(named.to_owned());
    }
    let folder = named.strip_prefix(".").unwrap_or(named);
    USUAL_NAMES.iter().map(|name| folder.join(name)).find(|file| file.exists()).ok_or_else(|| {
        let error =
            Diagnostic::error(NO_INPUT, format!("there is no composition.yaml in {}", named.display()));
        error.hint("name the Composition's file, or start a project with `ken init --composition`").into()
    })
}

/// The text of a file with these objects, or `None` if the file should not exist.
fn text_of(objects: &[Json]) -> Option<String> {
    (!objects.is_empty()).then(|| format!("{MARK}\n{}", ken_yaml::write::stream(objects)))
}

fn is_generated(path: &Path) -> bool {
    let content = if path.is_file() { fs::read_to_string(path).unwrap_or_default() } else { String::new() };
    content.lines().next().is_some_and(|first| first.ends_with(MARK))
}

fn check(files: &[(PathBuf, Option<String>)], console: &mut Console) -> Outcome {
    for (path, text) in files {
        match text {
            Some(text) => console.require_fresh(text, path, "ken bundle")?,
            None if is_generated(path) => {
                let error = Diagnostic::error(STALE_FILE, format!("{} is left over", path.display()));
                return Err(error.hint("run `ken bundle` without `--check`").into());
            }
            None => {}
        }
    }
    console.note("the bundle is up to date");
    Ok(())
}

/// Changes no file unless all can be written.
fn write(files: &[(PathBuf, Option<String>)], console: &mut Console) -> Outcome {
    let mut drafts = Vec::new();
    for (path, text) in files {
        let Some(text) = text else { continue };
        console.host()?.admit(path)?;
        if path.metadata().is_ok_and(|file| file.len() > 0) && !is_generated(path) {
            let error = Diagnostic::error(
                FILE_IN_THE_WAY,
                format!("{} was not written by `ken bundle`", path.display()),
            );
            return Err(error.hint("move it, or name another place with `-o`").into());
        }
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder).map_err(|error| cannot_write(folder, &error))?;
        }
        drafts.push(console.draft(text, path)?);
    }
    drafts.into_iter().try_for_each(ken_project::Draft::commit)?;
    for (path, text) in files {
        if text.is_some() {
            console.note(format!("wrote {}", path.display()));
        } else if is_generated(path) {
            console.host()?.admit(path)?;
            fs::remove_file(path).map_err(|error| cannot_write(path, &error))?;
            console.note(format!("removed {}", path.display()));
        }
    }
    Ok(())
}
