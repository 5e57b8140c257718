//! The errors of requests to an API server.

use std::fmt;

use hyper::StatusCode;
use kube::core::Status;
use kube::core::response::StatusCause;

/// Why a request to an API server failed.
#[derive(Clone, Debug)]
pub enum Error {
    /// The server refused the request. The message can quote both the request and the stored object.
    Refused(Box<Status>),
    /// The server has no such kind or version, which says nothing about the object.
    NotServed,
    /// The request may or may not have taken effect.
    NoAnswer(String),
    /// The name cannot be part of a request path.
    BadName(String),
    /// The object was deleted, but finalizers still hold it.
    Lingers,
    /// The write was not sent, because another controller may be active.
    Fenced,
}

impl Error {
    pub(super) fn from_response(code: StatusCode, body: &[u8]) -> Error {
        let status = serde_json::from_slice::<Status>(body).ok().filter(Status::is_failure);
        let is_about_path =
            |status: &Status| status.message.starts_with("the server could not find the requested");
        match status {
            _ if code == StatusCode::NOT_FOUND && status.as_ref().is_none_or(is_about_path) => {
                Error::NotServed
            }
            Some(status) => Error::Refused(Box::new(Status { code: code.as_u16(), ..status })),
            // The response is not from an API server, so its body is not passed on.
            None => Error::NoAnswer(format!("its response was {code}")),
        }
    }

    /// The HTTP status of a refusal.
    pub fn code(&self) -> Option<u16> {
        self.status().map(|status| status.code)
    }

    pub fn status(&self) -> Option<&Status> {
        match self {
            Error::Refused(status) => Some(status),
            _ => None,
        }
    }

    /// The faults in single fields that a refusal lists.
    pub fn causes(&self) -> &[StatusCause] {
        self.status().and_then(|status| status.details.as_ref()).map_or(&[], |details| &details.causes)
    }

    pub fn is_conflict(&self) -> bool {
        self.code() == Some(409)
    }

    /// Whether the server did not answer at all.
    pub fn is_silence(&self) -> bool {
        matches!(self, Error::NoAnswer(_))
    }

    /// Whether the same request may well succeed in a moment.
    pub fn is_transient(&self) -> bool {
        match self {
            Error::Refused(status) => matches!(status.code, 401 | 409 | 429 | 500..),
            Error::NotServed | Error::NoAnswer(_) | Error::Lingers | Error::Fenced => true,
            Error::BadName(_) => false,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Refused(status) => formatter.write_str(&status.message),
            Error::NotServed => formatter.write_str("the cluster does not serve this kind at this version"),
            Error::NoAnswer(why) => write!(formatter, "no answer from the API server: {why}"),
            Error::BadName(name) => write!(formatter, "{name:?} cannot be a name in Kubernetes"),
            Error::Fenced => {
                formatter.write_str("nothing is written while another controller may be at work")
            }
            Error::Lingers => {
                formatter.write_str("it was deleted to be recreated, and finalizers still hold it")
            }
        }
    }
}

/// Formats an error, and appends the causes that its own text leaves out.
pub fn describe(error: &dyn std::error::Error) -> String {
    let mut text = error.to_string();
    for cause in std::iter::successors(error.source(), |cause| cause.source()).map(ToString::to_string) {
        if !text.contains(&cause) {
            text += &format!(": {cause}");
        }
    }
    text
}
