//! `ken completions`: scripts for shell completion.

use clap::CommandFactory;

use crate::Cli;
use crate::console::{Console, Outcome};

/// Prints a script that makes a shell complete ken's commands and flags
#[derive(clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn execute(args: Args, console: &mut Console) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "ken", &mut script);
    console.write_stdout(&String::from_utf8_lossy(&script))
}
