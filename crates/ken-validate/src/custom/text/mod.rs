//! Patterns, formats, times and URLs, read as the Go libraries in the API server read them.

mod email;
mod format;
mod pattern;
pub(crate) mod time;
mod url;

pub(super) use format::{Format, is_base64, is_uuid, name_format};
pub(super) use pattern::{Matches, PaidPatterns, Pattern, PatternError};
pub(crate) use url::Url;
