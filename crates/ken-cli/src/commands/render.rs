use std::path::{Path, PathBuf};

use ken_host::files::{STDIN, is_stdin};
use ken_host::receipt::{self, Recorded};
use ken_host::{Host, Invocation};

use crate::console::{Console, Failure, Outcome};
use crate::flags::{RunFlags, SandboxFlags, SchemaFlags};

/// Evaluates a program and prints its Kubernetes objects, if the API server would accept them all
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: RunFlags,
    /// Succeed when there are no objects. Empty output can prune a whole application
    #[arg(long)]
    allow_empty: bool,
    /// Add the source of each field as a comment
    #[arg(long, conflicts_with_all = ["format", "receipt"])]
    annotate: bool,
    /// Also write the digests of all inputs and of the output to this file, for `ken verify`
    #[arg(long, value_name = "FILE")]
    receipt: Option<PathBuf>,
    #[command(flatten)]
    schemas: SchemaFlags,
    #[command(flatten)]
    sandbox: SandboxFlags,
}

pub fn execute(args: Args, console: &mut Console) -> Outcome {
    args.execute(console.host()?, console, |flags| flags)
}

impl Args {
    /// Renders on `host`. `layer` may lay other invocations over or under that of the flags.
    pub fn execute(
        self,
        host: Host,
        console: &mut Console,
        layer: impl FnOnce(Invocation) -> Invocation,
    ) -> Outcome {
        let (flags, destination) = self.run.invocation_with(self.schemas, self.allow_empty)?;
        let invocation = layer(flags);
        let host = self.sandbox.confine(host);
        if let Some(file) = &self.receipt {
            return with_receipt(&host, &invocation, destination, file, console);
        }
        let project = host.open(&invocation)?;
        let report = if self.annotate { project.render_annotated() } else { project.render() };
        console.deliver_report(report, destination.or(project.output_file).as_deref())
    }
}

fn with_receipt(
    host: &Host,
    invocation: &Invocation,
    destination: Option<PathBuf>,
    file: &Path,
    console: &mut Console,
) -> Outcome {
    let Recorded { output, output_file, receipt } = receipt::record(host, invocation, &mut console.messages)?;
    let destination = destination.or(output_file);
    if receipt::is_same_file(file, destination.as_deref().unwrap_or(Path::new(STDIN)), host.work_dir()) {
        return Err(Failure::usage("the receipt and the output need a file each"));
    }
    if is_stdin(file) {
        console.deliver(&output, destination.as_deref())?;
        return console.write_stdout(&receipt);
    }
    // If either cannot be written, both files stay as they were.
    let draft = console.draft(&receipt, file)?;
    console.deliver(&output, destination.as_deref())?;
    Ok(draft.commit()?)
}
