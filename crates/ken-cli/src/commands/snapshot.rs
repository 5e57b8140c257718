//! `ken snapshot`: records what a cluster judges objects by.

use std::path::PathBuf;

use ken_cluster::{Kubectl, Snapshot, Target};

use crate::console::{Console, Outcome};

/// Records what a cluster judges objects by, so that --cluster can give its verdict offline
#[derive(clap::Args)]
pub struct Args {
    /// The folder to write, which is made if it is missing. An earlier snapshot there is replaced
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The kubeconfig's context to use [default: the current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// The kubeconfig to read [default: as for kubectl]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// Has no effect: it is about downloads, and the cluster is still read
    #[arg(long)]
    offline: bool,
}

pub fn execute(args: Args, console: &mut Console) -> Outcome {
    let host = console.host()?;
    let kubectl = Kubectl::connect(Target { kubeconfig: args.kubeconfig, context: args.context })?;
    let snapshot = Snapshot::take(&kubectl, |step| console.progress(step));
    console.progress("");
    let snapshot = snapshot?;
    let has_changed = snapshot.write(&host, &args.output)?;
    let state = if has_changed { "was written" } else { "is up to date" };
    console.note(format!("{} {state}: {}", args.output.display(), snapshot.summary));
    console.report(snapshot.warnings);
    Ok(())
}
