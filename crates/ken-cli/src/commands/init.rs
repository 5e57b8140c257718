use std::path::PathBuf;

use crate::console::{Console, Outcome};

/// Starts a project: a kcl.mod, and a main.k that renders. Files that exist are kept
#[derive(clap::Args)]
pub struct Args {
    /// The project's folder, which is made if it is missing
    #[arg(default_value = ".")]
    folder: PathBuf,
}

pub fn execute(args: Args, console: &mut Console) -> Outcome {
    let created = ken_project::init(&args.folder)?;
    if created.is_empty() {
        console.note("there is a project here already");
    }
    created.iter().for_each(|file| console.note(format!("created {}", file.display())));
    Ok(())
}
