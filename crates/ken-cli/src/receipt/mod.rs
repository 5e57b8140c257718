//! Receipts: what went into a render and what came out, as digests. See `docs/receipts.md`.

mod codes;
mod command;
mod format;
mod inputs;
mod verify;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use ken::{Diagnostic, Input, Options, Report, digest};
use ken_project::{Opened, Request};

use self::command::{Command, relative, resolve};
use self::format::{Inputs, Override, Receipt};
use self::inputs::{Recorder, Seal};
pub use self::verify::verify;
use crate::console::{Console, Failure, Outcome};
use crate::inputs::STDIN;
use crate::program::{deliver, output_of};
use crate::renderer::Renderer;
use crate::schema_args::SchemaArgs;

/// Renders, and writes both the receipt and the output.
pub fn render(
    request: &Request,
    schemas: &SchemaArgs,
    renderer: &Renderer,
    destination: Option<PathBuf>,
    file: &Path,
    console: &mut Console,
) -> Outcome {
    if request.entries.iter().chain(&schemas.crds).any(|path| path == Path::new(STDIN)) {
        let message = "--receipt needs inputs that can be read again, and standard input is not one";
        return Err(Failure::Usage(message.to_owned()));
    }
    let Watched { opened, report, recorder, setup } = watch(request, schemas, renderer, console)?;
    let destination = destination.or(opened.output.clone());
    let place = |path: &Path| resolve(&request.work_dir.join(path));
    if place(file) == place(destination.as_deref().unwrap_or(Path::new(STDIN))) {
        return Err(Failure::Usage("the receipt and the output need a file each".to_owned()));
    }
    console.report(opened.warnings.clone());
    let output = output_of(report, console)?;

    let command = Command::record(request, schemas, module_of(&opened));
    let (mut inputs, seal) = recorder.inputs();
    inputs.extend(name_setup(setup, &opened, &command));
    let (arguments, overrides) = seal_arguments(&request.options, &seal);
    let (version, ken) = (format::VERSION, format::KEN.to_owned());
    let receipt = Receipt { version, ken, command, arguments, overrides, inputs, output: digest(&output) };
    let text = serde_json::to_string_pretty(&receipt).map_err(|error| {
        Diagnostic::error(ken_project::codes::CANNOT_WRITE, format!("cannot write the receipt: {error}"))
    })?;
    deliver(&(text + "\n"), Some(file), console)?;
    deliver(&output, destination.as_deref(), console)
}

/// A render, with all that it looked at.
struct Watched {
    opened: Opened,
    report: Report,
    recorder: Rc<Recorder>,
    /// The real paths and digests of the files that ken read for itself: kcl.mod, settings and schemas.
    setup: Vec<(PathBuf, String)>,
}

fn watch(
    request: &Request,
    schemas: &SchemaArgs,
    renderer: &Renderer,
    console: &mut Console,
) -> Outcome<Watched> {
    let earlier = console.sources.files().len();
    let validator = schemas.validator(console)?;
    let opened = ken_project::open(request, &console.sources)?;
    let files = console.sources.files().into_iter().skip(earlier);
    let setup =
        files.map(|file| (resolve(&request.work_dir.join(file.name())), digest(file.text()))).collect();

    let recorder = Rc::new(Recorder::new(Rc::clone(&opened.input.files)));
    let input = Input { files: recorder.clone(), ..opened.input.clone() };
    let report = renderer.render(&input, &opened.options, validator);
    Ok(Watched { opened, report, recorder, setup })
}

fn module_of(opened: &Opened) -> &Path {
    opened.mounts.first().map_or(Path::new("/"), |(_, real)| real)
}

/// Gives real paths the names that a program would know them by.
fn name_setup(setup: Vec<(PathBuf, String)>, opened: &Opened, command: &Command) -> Inputs {
    let name = |real: &Path| {
        let holders = opened.mounts.iter().filter(|(_, folder)| real.starts_with(folder));
        match holders.max_by_key(|(_, folder)| folder.as_os_str().len()) {
            Some((at, folder)) => format!("{at}/{}", relative(real, folder)),
            None if command.fixed_places().any(|place| real.starts_with(place)) => real.display().to_string(),
            None => relative(real, module_of(opened)),
        }
    };
    setup.into_iter().map(|(real, digest)| (name(&real), digest)).collect()
}

fn seal_arguments(options: &Options, seal: &Seal) -> (BTreeMap<String, String>, Vec<Override>) {
    let argument = |(name, value): &(String, String)| (name.clone(), seal.digest(name, value.as_bytes()));
    let overriding = |text: &String| {
        let path = format::target(text);
        Override { path: path.to_owned(), digest: seal.digest(path, text.as_bytes()) }
    };
    (options.arguments.iter().map(argument).collect(), options.overrides.iter().map(overriding).collect())
}
