//! `ken init`: starts a project.

use std::path::PathBuf;

use crate::console::{Console, Outcome};

/// Starts a project: a kcl.mod, a main.k that renders, and its tests. Files that exist are kept
#[derive(clap::Args)]
pub struct Args {
    /// The project's folder, which is made if it is missing
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// Also copy in the package `ken`: components, seams, strategic merge and content hashes
    #[arg(long)]
    schemas: bool,
    /// Start a Crossplane Composition instead: the XR's schema, a function, an example and tests
    #[arg(long)]
    composition: bool,
}

pub fn execute(args: Args, console: &mut Console) -> Outcome {
    let start = if args.composition { ken_project::init_composition } else { ken_project::init };
    let mut created = start(&args.folder)?;
    if args.schemas {
        let module = if args.composition { args.folder.join("function") } else { args.folder };
        created.extend(ken_project::add_schemas(&module)?);
    }
    if created.is_empty() {
        console.note("there is a project here already");
    }
    created.iter().for_each(|file| console.note(format!("created {}", file.display())));
    Ok(())
}
