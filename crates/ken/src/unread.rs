//! Arguments that were given to a program which never asks for them.

use std::collections::BTreeSet;

use ken_eval::Outcome;
use ken_source::{Diagnostic, Span, is_slip};
use ken_types::{Package, Program};

use crate::{Options, codes};

/// A fault for each of the checked arguments that the program has no `option` for, not even in a branch that was not
/// taken. It is an error if the name is one slip away from one that the program has. No value is quoted.
pub(crate) fn unread_arguments(program: &Program, outcome: &Outcome, options: &Options) -> Vec<Diagnostic> {
    let checked = options.checked_arguments.iter().map(String::as_str);
    let unread: BTreeSet<_> = checked.filter(|name| !outcome.asked_options.contains(*name)).collect();
    if unread.is_empty() {
        return Vec::new();
    }
    let files = program.packages.iter().flat_map(Package::files_in_use);
    let mut known: Vec<_> = files.flat_map(|file| ken_syntax::option_names(&file.source)).collect();
    known.extend(outcome.asked_options.iter().map(|name| (name.as_str(), Span::NONE)));
    let unknown = unread.into_iter().filter(|name| known.iter().all(|(known, _)| known != name));
    unknown.map(|name| fault(name, &known)).collect()
}

fn fault(name: &str, known: &[(&str, Span)]) -> Diagnostic {
    let message = format!("nothing reads the argument `{name}`");
    match known.iter().find(|(known, _)| is_slip(name, known)) {
        Some((meant, span)) => Diagnostic::error(codes::UNREAD_ARGUMENT, message)
            .at(*span, format!("the program asks for `{meant}`"))
            .suggest(name, [meant])
            .hint("correct the name, or drop the argument"),
        None => Diagnostic::warning(codes::UNREAD_ARGUMENT, message)
            .suggest(name, known.iter().map(|(known, _)| known))
            .hint(format!("drop it, or read it with option(\"{name}\")")),
    }
}
