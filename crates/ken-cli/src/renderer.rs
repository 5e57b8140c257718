//! Where a render runs: in this process, or in a sandboxed worker.

use std::time::Duration;

use ken::{Diagnostic, Input, Options, Report, Validator};
use ken_sandbox::Sandbox;

#[derive(Default, clap::Args)]
#[command(next_help_heading = "Untrusted code")]
pub struct Renderer {
    /// Evaluate in a process that the kernel keeps from files, the network and other programs
    #[arg(long)]
    sandbox: bool,
    /// With --sandbox, stop the program after this long [default: 60]
    #[arg(long, value_name = "SECONDS", requires = "sandbox", value_parser = clap::value_parser!(u64).range(1..))]
    timeout: Option<u64>,
}

impl Renderer {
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
