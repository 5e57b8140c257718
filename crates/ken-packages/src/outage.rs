//! Servers that are down or busy: how their errors are told from others, and how long they are left alone.

use std::time::{Duration, SystemTime};

use ken::Diagnostic;
use reqwest::header::RETRY_AFTER;
use reqwest::{StatusCode, Url};

use crate::expiring::Expiring;
use crate::http::{Reply, authority, failure};
use crate::session::Session;
use crate::{Result, codes};

/// The errors of an outage have this hint, and no others do.
const TRY_LATER: &str = "the server is down or busy, so try again later";
/// Bounds what `Retry-After` can ask for.
const LONGEST_PAUSE: Duration = Duration::from_secs(600);

/// The servers that get no request for now.
static PAUSES: Expiring<()> = Expiring::new();

/// The error for a server that cannot be reached, or is too busy to answer.
pub fn outage(why: impl Into<String>) -> Box<Diagnostic> {
    failure(why).hint(TRY_LATER).into()
}

/// The error for an answer with this status.
pub fn failure_with(status: StatusCode, why: String) -> Box<Diagnostic> {
    let is_down = status.is_server_error()
        || [StatusCode::TOO_MANY_REQUESTS, StatusCode::REQUEST_TIMEOUT].contains(&status);
    if is_down { outage(why) } else { failure(why) }
}

/// Whether `error` says that a server is down or busy. One that refuses a login, or lacks a package, is up.
pub fn is_outage(error: &Diagnostic) -> bool {
    error.hints.iter().any(|hint| hint == TRY_LATER)
}

/// The warning for using an earlier download because of `outage`.
pub fn stale_copy(outage: &Diagnostic) -> Diagnostic {
    let warning = Diagnostic::warning(codes::CANNOT_DOWNLOAD, outage.message.clone());
    warning.hint("ken uses the version that it saw last, which may be out of date")
}

/// The wait that `reply` asks for, in seconds or as a date.
pub fn retry_after(reply: &Reply) -> Option<Duration> {
    let text = reply.header(RETRY_AFTER)?.trim();
    if let Ok(seconds) = text.parse() {
        return Some(Duration::from_secs(seconds));
    }
    httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok()
}

impl Session {
    /// Keeps this session and later ones from asking the server of `url` for a while.
    pub fn pause(&self, url: &Url, length: Duration) {
        PAUSES.insert(self.pause_key(url), (), length.min(LONGEST_PAUSE));
    }

    /// Waits until the server of `url` may be asked again. A long wait is an outage.
    pub fn wait_out_pause(&self, url: &Url) -> Result<()> {
        let Some(((), left)) = PAUSES.get(&self.pause_key(url)) else { return Ok(()) };
        if left > self.settings.longest_wait.min(self.time_left()) {
            let seconds = left.as_secs_f64().ceil();
            return Err(outage(format!(
                "{} is not to be asked for another {seconds} seconds",
                authority(url)
            )));
        }
        std::thread::sleep(left);
        Ok(())
    }

    /// A rate limit may be one account's. Each set of credentials has its own store, and so its own pauses.
    fn pause_key(&self, url: &Url) -> String {
        format!("{:?}", (&self.store, url.host_str(), url.port_or_known_default()))
    }
}
