//! The command of a case in `ken-test.yaml`, which has the flags of the subcommand that it names.

use clap::{Args, Parser};
use ken_runner::Command;
use ken_test::cases::{self, Case};

use super::{RunFlags, SchemaFlags};
use crate::commands::compose;
use crate::console::{Failure, Outcome};

#[derive(Parser)]
#[command(no_binary_name = true, args_override_self = true, disable_help_flag = true)]
struct Line<Flags: Args> {
    #[command(flatten)]
    flags: Flags,
}

// Those of `ken render` that say what is rendered, and not where it goes or how it is run.
#[derive(Args)]
struct RenderFlags {
    #[command(flatten)]
    run: RunFlags,
    #[arg(long)]
    allow_empty: bool,
    #[command(flatten)]
    schemas: SchemaFlags,
}

/// What the command of `case` asks for.
pub fn read_case(case: &Case) -> Outcome<Command> {
    let (command, output) = match case.command {
        cases::Command::Run => {
            let (invocation, output) = parse::<RunFlags>(case)?.invocation()?;
            (Command::Run(invocation), output)
        }
        cases::Command::Render => {
            let RenderFlags { run, allow_empty, schemas } = parse(case)?;
            let (invocation, output) = run.invocation_with(schemas, allow_empty)?;
            (Command::Render(invocation), output)
        }
        cases::Command::Compose => {
            let (job, output) = parse::<compose::Args>(case)?.job()?;
            (Command::Compose(Box::new(job)), output)
        }
    };
    if output.is_some() {
        return Err(Failure::usage("a case cannot name an output file"));
    }
    Ok(command)
}

fn parse<Flags: Args>(case: &Case) -> Outcome<Flags> {
    match Line::try_parse_from(&case.arguments) {
        Ok(Line { flags }) => Ok(flags),
        Err(error) => {
            let text = error.to_string();
            Err(Failure::usage(text.lines().next().unwrap_or_default().trim_start_matches("error: ")))
        }
    }
}
