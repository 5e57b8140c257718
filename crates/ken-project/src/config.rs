//! What kcl.mod's profile and kcl.yaml have in common.

use std::path::{Path, PathBuf};

use ken::Options;
use ken_source::{Diagnostic, Severity, Span};

use crate::{Result, codes};

/// A file, a folder or a pattern, as it was written.
#[derive(Clone, Debug)]
pub struct Named {
    pub path: PathBuf,
    /// The folder that a relative `path` starts from.
    pub base: PathBuf,
    /// Where it was written, unless that was the command line.
    pub span: Span,
}

impl Named {
    pub fn new(path: impl Into<PathBuf>, base: &Path, span: Span) -> Named {
        Named { path: path.into(), base: base.to_owned(), span }
    }

    /// The path, joined to its base.
    pub fn joined(&self) -> PathBuf {
        self.base.join(&self.path)
    }
}

/// The settings of a profile or of settings files.
#[derive(Debug, Default)]
pub struct Config {
    pub entries: Vec<Named>,
    pub output: Option<Named>,
    pub packages: Vec<(String, Named)>,
    pub options: Options,
}

/// Lays `later` over `earlier`: lists grow, and switches only go on.
pub fn accumulate(earlier: Options, mut later: Options) -> Options {
    later.arguments.splice(..0, earlier.arguments);
    later.overrides.splice(..0, earlier.overrides);
    later.path_selectors.splice(..0, earlier.path_selectors);
    later.disable_none |= earlier.disable_none;
    later.sort_keys |= earlier.sort_keys;
    later.show_hidden |= earlier.show_hidden;
    later.include_schema_type_path |= earlier.include_schema_type_path;
    later.strict_range_check |= earlier.strict_range_check;
    later.debug |= earlier.debug;
    later
}

/// The diagnostic for an unknown key. A misspelling of one of the `known` keys is an error, because the output would
/// lack that setting. Any other key may be meant for another tool, and is only a warning.
pub fn unknown_key(key: &str, span: Span, known: &[&str]) -> Diagnostic {
    let mut fault =
        Diagnostic::warning(codes::UNKNOWN_SETTING, format!("`{key}` is not a setting, and has no effect"))
            .at(span, "")
            .suggest(key, known);
    if fault.suggestion.is_some() {
        fault.severity = Severity::Error;
    }
    fault
}

/// Adds `fault` to `warnings`, unless it is an error.
pub fn warn_or_fail(fault: Diagnostic, warnings: &mut Vec<Diagnostic>) -> Result<()> {
    if fault.is_error() {
        return Err(fault.into());
    }
    warnings.push(fault);
    Ok(())
}

/// Takes `NAME=VALUE` apart, as `-D` and `-E` have it.
pub fn split_argument(text: &str) -> Result<(String, String)> {
    // The value may be secret, so no message repeats it.
    let (message, hint) = match text.split_once('=') {
        Some(("", _)) => ("an option has no name before its `=`".to_owned(), "write NAME=VALUE".to_owned()),
        Some((name, "")) => (
            format!("the option `{name}` has no value"),
            format!("for the empty string, write '{name}=\"\"'"),
        ),
        Some((name, value)) => return Ok((name.to_owned(), value.to_owned())),
        None => (format!("the option `{text}` has no `=`"), "write NAME=VALUE".to_owned()),
    };
    Err(Diagnostic::error(codes::BAD_OPTION, message).hint(hint).into())
}
