//! `ken verify`: renders again from a receipt.

use std::path::PathBuf;

use ken_host::{Invocation, receipt};

use crate::console::{Console, Outcome};
use crate::flags::{NetworkFlags, named_values, split_overrides};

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
    let given = Invocation {
        arguments: named_values(&args.arguments)?,
        overrides: split_overrides(&args.overrides),
        network: args.network.into(),
        ..Invocation::default()
    };
    let host = console.host()?;
    let count = receipt::verify(&host, &args.receipt, args.module.as_deref(), given, &mut console.messages)?;
    let files = if count == 1 { "1 file".to_owned() } else { format!("{count} files") };
    console.write_stdout(&format!("verified: {files} and the output are as the receipt says\n"))
}
