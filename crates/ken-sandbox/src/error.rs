//! The ways in which a worker can fail, and their diagnostics.

use std::fmt;
use std::time::Duration;

use ken::Diagnostic;

use crate::codes;

/// Why a worker gave no verdict on a program.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// No worker could be started, or the kernel would not confine it.
    Unavailable(String),
    /// The worker did not finish within this time.
    TimedOut(Duration),
    /// The worker needed more than this many bytes.
    OutOfMemory(usize),
    /// The worker ended, in the way that the text says.
    Died(String),
    /// The worker broke the protocol, and was killed.
    BadReply(String),
    /// The host could not look up a CRD.
    Lookup(String),
    /// The host could not open the program.
    Input(Box<Diagnostic>),
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Unavailable(reason) => write!(formatter, "cannot start a sandbox: {reason}"),
            Error::TimedOut(limit) => {
                write!(formatter, "the program was stopped at its time limit of {limit:?}")
            }
            Error::OutOfMemory(limit) => {
                write!(formatter, "the program was stopped at its memory limit of {} MiB", limit >> 20)
            }
            Error::Died(how) => write!(formatter, "the sandboxed worker {how}"),
            Error::BadReply(what) => {
                write!(formatter, "the sandboxed worker was stopped because it sent {what}")
            }
            Error::Lookup(reason) => write!(formatter, "cannot look up a CRD: {reason}"),
            Error::Input(fault) => formatter.write_str(&fault.message),
        }
    }
}

impl std::error::Error for Error {}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Diagnostic {
        let (code, hint) = match error {
            Error::Input(fault) => return *fault,
            Error::Unavailable(_) => {
                (codes::NO_SANDBOX, "it needs Linux on x86_64 or aarch64, with seccomp filters and /proc")
            }
            Error::TimedOut(_) | Error::OutOfMemory(_) => {
                (codes::SANDBOX_LIMIT, "look for a loop or a value that is far larger than it should be")
            }
            Error::Died(_) | Error::BadReply(_) => (
                codes::WORKER_FAILED,
                "unless something else killed it, this is a fault in ken: please report it",
            ),
            Error::Lookup(_) => (codes::LOOKUP_FAILED, "nothing is rendered without it; try again"),
        };
        Diagnostic::error(code, error.to_string()).hint(hint)
    }
}
