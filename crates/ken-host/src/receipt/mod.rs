//! Runs the renders that a receipt is written from and verified with. `ken-receipt` has the format.

mod command;
mod verify;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use ken::{Report, digest};
use ken_project::{Request, relative};
use ken_receipt::{Command, Receipt, Recorder, Trace};

use self::command::resolve;
pub use self::verify::verify;
use crate::files::is_stdin;
use crate::{Failure, Host, Invocation, Messages, OpenProject, Outcome, Schemas};

/// A render that succeeded, with its receipt.
pub struct Recorded {
    /// The manifests.
    pub output: String,
    /// The file to which the project's settings send them.
    pub output_file: Option<PathBuf>,
    /// The text of the receipt.
    pub receipt: String,
}

/// Renders, and makes the receipt. It writes no file.
pub fn record(host: &Host, invocation: &Invocation, messages: &mut Messages) -> Outcome<Recorded> {
    if invocation.entries.iter().chain(&invocation.schemas.crds).any(|path| is_stdin(path)) {
        let message = "--receipt needs inputs that can be read again, and standard input is not one";
        return Err(Failure::usage(message));
    }
    let request = host.request(invocation)?;
    let watched = Watched::open(host, &request, &invocation.schemas)?;
    let command = command::record(&request, &invocation.schemas, &watched.project);
    let (report, trace) = watched.render(&request, &command);
    let output = messages.output_of(report)?;
    let receipt = Receipt::new(command, &trace, &output).to_text();
    Ok(Recorded { output, output_file: watched.project.output_file, receipt })
}

/// Whether two paths that start at `work_dir` lead to one file, which need not exist yet.
pub fn is_same_file(left: &Path, right: &Path, work_dir: &Path) -> bool {
    resolve(&work_dir.join(left)) == resolve(&work_dir.join(right))
}

/// An open project whose files note what a program reads.
struct Watched {
    project: OpenProject,
    recorder: Rc<Recorder>,
    /// The real paths and digests of the files that ken read for itself: kcl.mod, settings and schemas.
    setup: Vec<(PathBuf, String)>,
}

impl Watched {
    fn open(host: &Host, request: &Request, schemas: &Schemas) -> Outcome<Watched> {
        let earlier = host.sources.files().len();
        let mut project = host.open_with_schemas(request, schemas)?;
        let read = host.sources.files().into_iter().skip(earlier);
        let setup =
            read.map(|file| (resolve(&request.work_dir.join(file.name())), digest(file.text()))).collect();
        let recorder = Rc::new(Recorder::new(Rc::clone(&project.input.files)));
        project.input.files = recorder.clone();
        Ok(Watched { project, recorder, setup })
    }

    fn render(&self, request: &Request, command: &Command) -> (Report, Trace) {
        let report = self.project.render();
        let policies = command.policies.iter().zip(&self.project.options.policies.items);
        let policies = policies.map(|(name, policy)| {
            (format!("--policy {name}"), digest(policy.contents().map(digest).collect::<String>()))
        });
        let trace = Trace {
            recorder: Rc::clone(&self.recorder),
            setup: self
                .setup
                .iter()
                .map(|(real, digest)| (self.name_of(real, command), digest.clone()))
                .chain(policies)
                .collect(),
            mounts: self.project.mounts.iter().map(|(at, _)| at.clone()).collect(),
            arguments: request.options.arguments.clone(),
            overrides: request.options.overrides.clone(),
        };
        (report, trace)
    }

    /// What a receipt calls a real path: if it can, the name that a program would know it by.
    fn name_of(&self, real: &Path, command: &Command) -> String {
        let holders = self.project.mounts.iter().filter(|(_, folder)| real.starts_with(folder));
        match holders.max_by_key(|(_, folder)| folder.as_os_str().len()) {
            Some((at, folder)) => format!("{at}/{}", relative(real, folder).display()),
            None if command::fixed_places(command).any(|place| real.starts_with(place)) => {
                real.display().to_string()
            }
            None => relative(real, self.project.module()).display().to_string(),
        }
    }
}
