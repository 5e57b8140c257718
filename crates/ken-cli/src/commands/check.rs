//! `ken check`: type-checks a project.

use crate::console::{Console, Outcome};
use crate::flags::ProjectFlags;

/// Type-checks every KCL file in and below a folder, without evaluating, and reports all errors
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    project: ProjectFlags,
}

pub fn execute(args: Args, console: &mut Console) -> Outcome {
    let mut invocation = args.project.invocation()?;
    // A folder stands for all below it anyway.
    for entry in &mut invocation.entries {
        *entry = ken_project::before_dots(entry).unwrap_or(entry).to_owned();
    }
    let request = console.host()?.request(&invocation)?;
    let checked = ken_project::check(&request, &console.sources, |folder| {
        console.progress(&format!("checking {folder}"))
    });
    console.progress("");
    let checked = checked?;
    let errors = checked.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
    let warnings = checked.diagnostics.len() - errors;
    let counted = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    console.note(format!(
        "checked {}: {}, {}",
        counted(checked.files, "file"),
        counted(errors, "error"),
        counted(warnings, "warning")
    ));
    console.report(checked.diagnostics);
    Ok(())
}
