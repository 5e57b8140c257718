//! Paths of files.

use super::Form;

pub(crate) const NO_BACKSTEP: Form = Form::value("a usable path", "a path without \"..\"", has_no_backstep);
pub(crate) const DESCENDING: Form =
    Form::value("a path that leads downwards", "a relative path without \"..\"", is_descending);
/// Names that start with two dots are the kubelet's own.
pub(crate) const PROJECTED_FILE: Form = Form::value(
    "a usable file path",
    "a relative path that neither starts with nor steps through \"..\"",
    |path| is_descending(path) && !path.starts_with(".."),
);
pub(crate) const ABSOLUTE: Form =
    Form::value("an absolute path", "a path that starts with '/'", |path| path.starts_with('/'));

fn has_no_backstep(path: &str) -> bool {
    path.split('/').all(|part| part != "..")
}

fn is_descending(path: &str) -> bool {
    !path.starts_with('/') && has_no_backstep(path)
}
