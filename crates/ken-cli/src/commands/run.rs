use crate::console::{Console, Outcome};
use crate::program::RunFlags;

/// Evaluates a program and prints its data, as `kcl run` does
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: RunFlags,
}

pub fn execute(args: Args, console: &mut Console) -> Outcome {
    args.run.execute(console, ken::run)
}
