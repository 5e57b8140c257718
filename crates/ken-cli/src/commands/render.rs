//! `ken render`: prints a program's Kubernetes objects.

use std::path::{Path, PathBuf};

use ken_host::files::{STDIN, is_stdin};
use ken_host::receipt::{self, Recorded};
use ken_host::{Host, Invocation};
use ken_repo::output_dir::Update;
use ken_repo::{Config, Purpose, Repository};

use crate::console::{Console, Failure, Outcome};
use crate::flags::{DepfileFlag, RunFlags, SandboxFlags, SchemaFlags, TargetFlags};

/// Evaluates a program and prints its Kubernetes objects, if the API server would accept them all
#[derive(clap::Args)]
#[command(mut_arg("entries", |arg| arg.help("KCL files or folders, `FOLDER/...` for every project below, a package's address, or `-` for standard input [default: the targets of ken.yaml, or the project in the working directory]")))]
pub struct Args {
    #[command(flatten)]
    program: ProgramArgs,
    #[command(flatten)]
    targets: TargetFlags,
    /// Write a file for each object to this folder, and remove those that ken wrote for objects that are gone
    #[arg(long, value_name = "DIR", conflicts_with_all = ["output", "format", "receipt"])]
    output_dir: Option<PathBuf>,
    /// With --output-dir, write nothing, and fail if the folder is out of date
    #[arg(long, requires = "output_dir")]
    check: bool,
    /// Print the objects as JSON for other programs, with the source of each field
    #[arg(long, conflicts_with_all = ["format", "annotate", "receipt", "output_dir", "depfile"])]
    origins: bool,
    #[command(flatten)]
    depfile: DepfileFlag,
}

// The flags for one program, which the Argo CD plugin takes too.
#[derive(clap::Args)]
pub struct ProgramArgs {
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

/// What the flags for one program ask for.
pub struct Render {
    host: Host,
    pub invocation: Invocation,
    destination: Option<PathBuf>,
    annotate: bool,
    receipt: Option<PathBuf>,
    depfile: DepfileFlag,
}

pub fn execute(args: Args, console: &mut Console) -> Outcome {
    let render = args.program.on(console.host()?)?;
    let Render { host, invocation, .. } = &render;
    let choices = args.targets.choices(Purpose::Render);
    let config = Config::find(host)?;
    if args.origins {
        let repository = Repository::open(host, invocation, config, &choices)?;
        let output = repository.render_with_origins(&mut console.messages)?;
        return console.deliver(&output, render.destination.as_deref());
    }
    if args.output_dir.is_none()
        && let Some(invocation) =
            ken_repo::lone_program(invocation, config.as_ref(), &choices, host.work_dir())
    {
        return Render { invocation, depfile: args.depfile, ..render }.execute(console);
    }
    if render.receipt.is_some() {
        return Err(Failure::usage("a receipt is for one KCL program: name its folder, or one `--target`"));
    }
    let renders = Repository::open(host, invocation, config, &choices)?
        .render(render.annotate, &mut console.messages)?;
    let Some(folder) = &args.output_dir else {
        let text = renders.text(invocation.options.format.unwrap_or_default());
        let destination = render.destination.as_deref();
        return args.depfile.around(destination, console, |console| console.deliver(&text, destination));
    };
    args.depfile.around(Some(folder), console, |console| {
        let update = Update::plan(host, folder, &renders)?;
        if args.check {
            return update.check();
        }
        console.note(update.apply()?);
        Ok(())
    })
}

impl ProgramArgs {
    /// What these flags ask of `host`.
    pub fn on(self, host: Host) -> Outcome<Render> {
        let (invocation, destination) = self.run.invocation_with(self.schemas, self.allow_empty)?;
        let host = self.sandbox.confine(host);
        Ok(Render {
            host,
            invocation,
            destination,
            annotate: self.annotate,
            receipt: self.receipt,
            depfile: DepfileFlag::default(),
        })
    }
}

impl Render {
    /// Renders the one program that the invocation names.
    pub fn execute(self, console: &mut Console) -> Outcome {
        if let Some(file) = &self.receipt {
            return with_receipt(
                &self.host,
                &self.invocation,
                self.destination,
                file,
                &self.depfile,
                console,
            );
        }
        let project = self.host.open(&self.invocation)?;
        let report = if self.annotate { project.render_annotated() } else { project.render() };
        let output = console.messages.output_of(report)?;
        let destination = self.destination.or(project.output_file);
        let destination = destination.as_deref();
        self.depfile.around(destination, console, |console| console.deliver(&output, destination))
    }
}

fn with_receipt(
    host: &Host,
    invocation: &Invocation,
    destination: Option<PathBuf>,
    file: &Path,
    depfile: &DepfileFlag,
    console: &mut Console,
) -> Outcome {
    let Recorded { output, output_file, receipt } = receipt::record(host, invocation, &mut console.messages)?;
    let destination = destination.or(output_file);
    if receipt::is_same_file(file, destination.as_deref().unwrap_or(Path::new(STDIN)), host.work_dir()) {
        return Err(Failure::usage("the receipt and the output need a file each"));
    }
    let destination = destination.as_deref();
    let deliver = |console: &mut Console| console.deliver(&output, destination);
    if is_stdin(file) {
        depfile.around(destination, console, deliver)?;
        return console.write_stdout(&receipt);
    }
    // If either cannot be written, both files stay as they were.
    let draft = console.draft(&receipt, file)?;
    depfile.around(destination, console, deliver)?;
    Ok(draft.commit()?)
}
