use std::path::PathBuf;

use ken_project::split_argument;

use crate::console::{Console, Outcome};
use crate::network::NetworkFlags;
use crate::program::split_overrides;
use crate::receipt;

/// Renders again from a receipt, and says whether the result is the same, or which input moved
#[derive(clap::Args)]
pub struct Args {
    /// What `ken render --receipt` wrote
    #[arg(value_name = "FILE")]
    receipt: PathBuf,
    /// The module's folder [default: the module around the working directory, or around FILE]
    #[arg(value_name = "DIR")]
    module: Option<PathBuf>,
    /// Give an argument again. Its value may be a secret, so the receipt does not hold it
    #[arg(short = 'D', long = "argument", value_name = "NAME=VALUE")]
    arguments: Vec<String>,
    /// Give an override again, for the same reason
    #[arg(short = 'O', long, value_name = "PATH=VALUE")]
    overrides: Vec<String>,
    #[command(flatten)]
    network: NetworkFlags,
}

pub fn execute(args: Args, console: &mut Console) -> Outcome {
    let mut given = ken::Options::default();
    given.arguments = args.arguments.iter().map(|text| split_argument(text)).collect::<Result<_, _>>()?;
    given.overrides = split_overrides(&args.overrides);
    receipt::verify(&args.receipt, args.module.as_deref(), given, &args.network.fetcher(console), console)
}
