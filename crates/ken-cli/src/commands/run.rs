use crate::console::{Console, Outcome};
use crate::flags::RunFlags;

/// Evaluates a program and prints its data, as `kcl run` does
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: RunFlags,
}

pub fn execute(args: Args, console: &mut Console) -> Outcome {
    let (invocation, destination) = args.run.invocation()?;
    let project = console.host()?.open(&invocation)?;
    console.deliver_report(project.run(), destination.or(project.output_file).as_deref())
}
