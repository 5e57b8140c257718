//! The host's side of the sandbox: starting workers, giving them orders and answering their questions.

mod answers;
#[cfg(feature = "checks")]
mod check;
mod lasting;
mod orders;
mod process;
mod spawn;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use ken::{Input, Options, Validator};

pub use self::lasting::{Call, Worker};
pub(crate) use self::process::ALLOCATION_FAILED;
use self::process::{FORBIDDEN_CALL, Process};
use crate::Error;
use crate::probe::Probe;
use crate::wire::Order;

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

    /// A worker that lasts. Its handler is made from `setup`: see
    /// [`become_worker_if_asked_with`](crate::become_worker_if_asked_with).
    pub fn worker(&self, setup: Arc<[u8]>) -> Worker {
        Worker::new(self.clone(), setup)
    }
}
