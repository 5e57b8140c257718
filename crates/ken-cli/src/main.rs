//! The `ken` command: its flags, and what it prints. `ken-host` and the crates beside it do the work.

mod codes;
mod commands;
mod console;
mod flags;
mod vet_code;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

use crate::console::Console;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Turns KCL into Kubernetes manifests, or a hard error
#[derive(Parser)]
#[command(name = "ken", version, args_override_self = true)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
    /// Let a project's own files name what is in this folder. Can be repeated [default: only their git checkout]
    #[arg(long, global = true, value_name = "FOLDER", help_heading = "Untrusted code")]
    within: Vec<PathBuf>,
    #[command(flatten)]
    reporting: console::Reporting,
}

/// A subcommand is defined only once it is named, but help and errors need the summaries of all.
fn parse_in_full() -> Cli {
    let mut definition = Cli::command();
    definition.build();
    Cli::from_arg_matches(&definition.get_matches_from(arguments())).unwrap_or_else(|error| error.exit())
}

fn main() -> ExitCode {
    ken_compose::become_worker_if_asked();
    let Cli { command, within, reporting } =
        Cli::try_parse_from(arguments()).unwrap_or_else(|_| parse_in_full());
    ken_source::with_large_stack(|| {
        ken_project::reads::start_recording();
        let mut console = Console::new(reporting, within);
        let outcome = command.execute(&mut console);
        // Ending here spares the work of freeing everything.
        std::process::exit(console.finish(outcome).into())
    })
}

fn arguments() -> Vec<OsString> {
    let mut arguments: Vec<_> = std::env::args_os().collect();
    if arguments.first().is_some_and(|program| Path::new(program).ends_with(commands::krm::PROGRAM_NAME)) {
        arguments.splice(..1, ["ken".into(), "krm".into()]);
    }
    arguments
}
