//! The steps from files to output that `run` and `render` share.

use std::rc::Rc;
use std::sync::Arc;

use ken_source::{Code, Diagnostic};
use ken_types::{Depth, Program};

use crate::{Input, Options, Report};

/// Evaluates a program and writes its data, as `kcl run` does.
pub fn run(input: &Input, _options: &Options) -> Report {
    let loaded = Program::load(Rc::clone(&input.files), Arc::clone(&input.sources), input.project.clone());
    let mut diagnostics = loaded.map_or_else(|errors| errors, |it| ken_types::check(&it, Depth::Reachable));
    if diagnostics.is_empty() {
        diagnostics.push(Diagnostic::error(Code("no-evaluator"), "this build of ken cannot evaluate yet"));
    }
    Report { diagnostics, ..Report::default() }
}
