//! `ken run`: prints a program's data.

use ken::Format;

use crate::console::{Console, Outcome};
use crate::flags::RunFlags;

/// Evaluates a program and prints its data, as `kcl run` does
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: RunFlags<FormatFlag>,
}

#[derive(Clone, Copy, clap::Args)]
struct FormatFlag {
    /// The format of the output [default: yaml]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<OutputFormat>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum OutputFormat {
    Yaml,
    Json,
    Toml,
}

impl From<FormatFlag> for Option<Format> {
    fn from(flag: FormatFlag) -> Option<Format> {
        match flag.format? {
            OutputFormat::Yaml => Some(Format::Yaml),
            OutputFormat::Json => Some(Format::Json),
            OutputFormat::Toml => None,
        }
    }
}

pub fn execute(args: Args, console: &mut Console) -> Outcome {
    let is_toml = args.run.format.format == Some(OutputFormat::Toml);
    let (invocation, destination) = args.run.invocation()?;
    let project = console.host()?.open(&invocation)?;
    let report = if is_toml {
        console.report(project.warnings);
        ken::run_as_toml(&project.input, &project.options)
    } else {
        project.run()
    };
    console.deliver_report(report, destination.or(project.output_file).as_deref())
}
