//! The small languages inside Kubernetes' strings.

pub(crate) mod cron;
pub(crate) mod encoding;
pub(crate) mod names;
pub(crate) mod net;
pub(crate) mod paths;
pub(crate) mod quantity;
pub(crate) mod time;

use ken_source::Code;

use crate::codes;

/// A kind of text: its test, and the words for a fault.
pub(crate) struct Form {
    pub(crate) code: Code,
    /// The name of the form, which completes "is not".
    pub(crate) what: &'static str,
    /// The form's rule, which completes "expected".
    pub(crate) rule: &'static str,
    pub(crate) accepts: fn(&str) -> bool,
}

impl Form {
    pub(crate) const fn name(what: &'static str, rule: &'static str, accepts: fn(&str) -> bool) -> Form {
        Form { code: codes::INVALID_NAME, what, rule, accepts }
    }

    pub(crate) const fn value(what: &'static str, rule: &'static str, accepts: fn(&str) -> bool) -> Form {
        Form { code: codes::INVALID_VALUE, what, rule, accepts }
    }
}

pub(crate) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
