//! Why a reconcile did not succeed, and when to try again.

use std::fmt::Display;

use crate::cluster;

/// A condition's message may have 32,768 characters.
const LONGEST_MESSAGE: usize = 20_000;
const MOST_LISTED: usize = 50;

/// A failed reconcile, as the Ready condition reports it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub reason: &'static str,
    /// The text for the status, the log and Events. It must hold no Secret's value.
    pub message: String,
    pub retry: Retry,
}

/// When to repeat a failed reconcile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retry {
    /// The fault may be transient: back off from `--min-retry-delay`.
    Soon,
    /// Another controller has to act first: `--requeue-dependency`.
    Dependency,
    /// Someone has to change something: the run's `retryInterval`.
    Later,
}

impl Failure {
    /// A failure that is retried after the run's `retryInterval`.
    pub fn new(reason: &'static str, message: impl Into<String>) -> Failure {
        Failure { reason, message: status_message(&message.into()), retry: Retry::Later }
    }

    /// The failure of a request whose error cannot quote a Secret, such as a read.
    pub fn request(reason: &'static str, subject: impl Display, error: &cluster::Error) -> Failure {
        Failure::new(reason, format!("{subject}: {error}")).retried(Retry::after(error))
    }

    /// The same failure with another retry policy.
    pub fn retried(self, retry: Retry) -> Failure {
        Failure { retry, ..self }
    }
}

impl Retry {
    /// The retry policy that suits a failed request.
    pub fn after(error: &cluster::Error) -> Retry {
        // What is missing or forbidden is often about to be made by another run.
        let awaits_another = matches!(error.code(), Some(403 | 404));
        if error.is_transient() || awaits_another { Retry::Soon } else { Retry::Later }
    }
}

/// Why a reconcile ended early.
pub enum Halt {
    Failed(Failure),
    /// An input changed during a wait, or the controller is stopping.
    Interrupted,
}

impl From<Failure> for Halt {
    fn from(failure: Failure) -> Halt {
        Halt::Failed(failure)
    }
}

/// Lists items one to a line, and only counts those past the first [`MOST_LISTED`].
pub fn listing(items: &[impl Display]) -> String {
    let mut lines: Vec<_> = items.iter().take(MOST_LISTED).map(ToString::to_string).collect();
    if items.len() > MOST_LISTED {
        lines.push(format!("and {} more", items.len() - MOST_LISTED));
    }
    lines.join("\n")
}

/// `text` without control characters, and short enough for a condition.
pub fn status_message(text: &str) -> String {
    let mut message = ken::diagnostics::harmless(text).into_owned();
    if message.len() > LONGEST_MESSAGE {
        message.truncate(message.floor_char_boundary(LONGEST_MESSAGE));
        message.push('…');
    }
    message
}
