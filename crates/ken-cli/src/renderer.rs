//! Where a render runs: in this process, or in a sandboxed worker.

use std::path::{Path, PathBuf};
use std::time::Duration;

use ken::{Diagnostic, Input, Options, Report, Validator};
use ken_project::{LockUse, Request};
use ken_sandbox::Sandbox;

use crate::console::Outcome;
use crate::inputs::cannot_read;

#[derive(Default, clap::Args)]
#[command(next_help_heading = "Untrusted code")]
pub struct Renderer {
    /// Evaluate in a process that the kernel keeps from files, the network and other programs
    #[arg(long)]
    sandbox: bool,
    /// With --sandbox, stop the program after this long [default: 60]
    #[arg(long, value_name = "SECONDS", requires = "sandbox", value_parser = clap::value_parser!(u64).range(1..))]
    timeout: Option<u64>,
    /// With --sandbox, the folder outside which the project may name no file [default: its git checkout]
    #[arg(long, value_name = "FOLDER", requires = "sandbox")]
    within: Option<PathBuf>,
}

impl Renderer {
    /// The worker reads whatever the project is said to hold, and untrusted kcl.mod and kcl.yaml files say that.
    pub fn confine(&self, request: &mut Request) -> Outcome {
        if !self.sandbox {
            return Ok(());
        }
        if request.lock == LockUse::Extend {
            request.lock = LockUse::Follow;
        }
        if let Some(folder) = &self.within {
            request.boundary.push(folder.canonicalize().map_err(|error| cannot_read(folder, &error))?);
        }
        if request.boundary.is_empty() {
            let here = request.entries.is_empty().then(PathBuf::new);
            let named = request.entries.iter().chain(&here).chain(&request.settings);
            let checkouts = named.map(|path| checkout_of(&request.work_dir.join(path)));
            request.boundary = checkouts.collect::<Option<_>>().unwrap_or_default();
        }
        Ok(())
    }

    pub fn render(&self, input: &Input, options: &Options, validator: Validator) -> Report {
        match self.sandbox(options) {
            Some(sandbox) => sandbox.render(input, options, &validator).unwrap_or_else(failed),
            None => ken::render(input, options, validator),
        }
    }

    pub fn render_annotated(&self, input: &Input, options: &Options, validator: Validator) -> Report {
        match self.sandbox(options) {
            Some(sandbox) => sandbox.render_annotated(input, options, &validator).unwrap_or_else(failed),
            None => ken::render_annotated(input, options, validator),
        }
    }

    fn sandbox(&self, options: &Options) -> Option<Sandbox> {
        let mut sandbox = self.sandbox.then(Sandbox::new)?;
        sandbox.timeout = self.timeout.map_or(sandbox.timeout, Duration::from_secs);
        // The budget counts values only, and should be what stops a program.
        sandbox.memory = sandbox.memory.max(options.limits.memory.saturating_mul(4));
        Some(sandbox)
    }
}

/// A link in a checkout is the work of its author, so what lies beyond one counts only if there is no other.
fn checkout_of(path: &Path) -> Option<PathBuf> {
    let is_checkout = |folder: &&Path| folder.join(".git").exists();
    let is_real = |folder: &&Path| folder.canonicalize().is_ok_and(|real| real == *folder);
    let plain = ken_source::path::join("/", &path.to_string_lossy());
    let direct = Path::new(&plain).ancestors().filter(is_real).find(is_checkout).map(Path::to_owned);
    direct.or_else(|| path.canonicalize().ok()?.ancestors().find(is_checkout).map(Path::to_owned))
}

fn failed(error: ken_sandbox::Error) -> Report {
    let flag = match error {
        ken_sandbox::Error::TimedOut(_) => Some("--timeout"),
        ken_sandbox::Error::OutOfMemory(_) => Some("--max-memory"),
        _ => None,
    };
    let hint = flag.map(|flag| format!("if it really needs more, raise the limit with {flag}"));
    let mut report = Report::default();
    report.diagnostics.push(hint.into_iter().fold(error.into(), Diagnostic::hint));
    report
}
