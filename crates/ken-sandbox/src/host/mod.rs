//! The host's side.

mod answers;
mod lasting;
mod process;
mod spawn;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use ken::{Diagnostic, Input, Options, Report, Validator};
use serde_json::Value;

use self::answers::Answers;
pub use self::lasting::{Call, Worker};
pub(crate) use self::process::ALLOCATION_FAILED;
use self::process::{FORBIDDEN_CALL, Process};
use crate::Error;
use crate::probe::Probe;
use crate::wire::{Message, Order, Render};

/// How to start workers. Every call blocks until its worker has answered, or has been killed.
#[derive(Clone, Debug)]
pub struct Sandbox {
    program: PathBuf,
    /// The time that one render or call may take, by the clock.
    pub timeout: Duration,
    /// The bytes that a worker may hold.
    pub memory: usize,
    /// Roughly, the bytes of compiled programs that a [`Worker`] keeps.
    pub cache: usize,
}

impl Default for Sandbox {
    fn default() -> Sandbox {
        Sandbox::new()
    }
}

impl Sandbox {
    /// Workers are this binary, even after its file was replaced. Its `main` must begin with
    /// [`become_worker_if_asked`](crate::become_worker_if_asked).
    pub fn new() -> Sandbox {
        Sandbox::with_program("/proc/self/exe")
    }

    /// For tests, whose `main` is not their own. `program` must be of the same build.
    pub fn with_program(program: impl Into<PathBuf>) -> Sandbox {
        Sandbox {
            program: program.into(),
            timeout: Duration::from_secs(60),
            memory: 2 << 30,
            cache: 16 << 20,
        }
    }

    /// Checks that a confined worker can evaluate, and that the kernel kills one that tries to open a file,
    /// make a socket or execute a program.
    pub fn self_test(&self) -> Result<(), Error> {
        let patient = Sandbox { timeout: self.timeout.max(Duration::from_secs(60)), ..self.clone() };
        let code = "space = {apiVersion = 'v1', kind = 'Namespace', metadata.name = 'a'}";
        let input = Input::from_memory([("main.k", code)], &["main.k"]);
        if patient.render(&input, &Options::default(), &Validator::default())?.output.is_none() {
            return Err(Error::Unavailable("a worker refuses a valid program".to_owned()));
        }
        for (probe, name) in Probe::ALL {
            if !patient.stops(probe)? {
                return Err(Error::Unavailable(format!("the kernel lets a worker call `{name}`")));
            }
        }
        Ok(())
    }

    /// Whether the kernel kills a confined worker that attempts `probe`.
    fn stops(&self, probe: Probe) -> Result<bool, Error> {
        let mut process = Process::start(self, Duration::ZERO)?;
        process.send(&Order::Probe(probe))?;
        match process.receive(process::SMALL) {
            Err(Error::Died(how)) if how == FORBIDDEN_CALL => Ok(true),
            other => other.map(|_| false),
        }
    }

    /// [`ken::render`] in a worker of its own. The diagnostics point into `input.sources`.
    pub fn render(&self, input: &Input, options: &Options, validator: &Validator) -> Result<Report, Error> {
        self.render_with_lookup(input, options, validator, |_, _| Ok(None))
    }

    /// [`ken::render_annotated`] in a worker of its own.
    pub fn render_annotated(
        &self,
        input: &Input,
        options: &Options,
        validator: &Validator,
    ) -> Result<Report, Error> {
        self.render_in_worker(input, options, validator, true, Box::new(|_, _| Ok(None)))
    }

    /// As [`Sandbox::render`]. `lookup` is asked for the CRD of each rendered `apiVersion` and kind that is
    /// not built in, and that neither `validator` nor the output defines. What it gives wins over the CRDs
    /// that `ken import` keeps. Its arguments are the program's own text, so they may be anything.
    pub fn render_with_lookup(
        &self,
        input: &Input,
        options: &Options,
        validator: &Validator,
        lookup: impl FnMut(&str, &str) -> Result<Option<Value>, String>,
    ) -> Result<Report, Error> {
        self.render_in_worker(input, options, validator, false, Box::new(lookup))
    }

    /// A worker that lasts. Its handler is made from `setup`: see
    /// [`become_worker_if_asked_with`](crate::become_worker_if_asked_with).
    pub fn worker(&self, setup: Arc<[u8]>) -> Worker {
        Worker::new(self.clone(), setup)
    }

    fn render_in_worker(
        &self,
        input: &Input,
        options: &Options,
        validator: &Validator,
        annotate: bool,
        lookup: Box<answers::Lookup<'_>>,
    ) -> Result<Report, Error> {
        let order = Order::Render(Box::new(Render {
            options: options.clone(),
            annotate,
            kube_version: validator.kube_version().to_string(),
            allow_unknown_kinds: validator.allows_unknown_kinds(),
            definitions: validator.definitions().map(|definition| definition.to_string()).collect(),
        }));
        // Room for the output, its annotations, what was printed, and the files that diagnostics point into.
        let most_bytes = options.limits.output.saturating_mul(4).saturating_add(64 << 20).min(self.memory);
        let mut process = Process::start(self, Duration::ZERO)?;
        let mut answers = Answers::new(|| Ok(input.clone()), lookup);
        process.order(&order, most_bytes, &mut answers, |message| {
            let Message::Rendered { output, printed, faults } = message else { return None };
            let mut report = Report::default();
            report.diagnostics = faults.unpack(&input.sources)?;
            report.output = output.map(str::to_owned);
            report.printed = printed.to_owned();
            (output.is_none() == report.diagnostics.iter().any(Diagnostic::is_error)).then_some(report)
        })
    }
}
