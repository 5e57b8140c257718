//! `ken lsp`: the language server.

use std::io;

use ken::Diagnostic;

use crate::codes::EDITOR_CONNECTION;
use crate::console::{Console, Outcome};

/// Runs the language server for an editor, on standard input and output
#[derive(clap::Args)]
pub struct Args {
    /// Changes nothing. Some editors pass it unasked
    #[arg(long)]
    stdio: bool,
}

pub fn execute(_: Args, console: &mut Console) -> Outcome {
    let reach = console.host()?.reach().clone();
    ken_lsp::serve(io::stdin(), io::stdout().lock(), ken_project::stores(), reach).map_err(|error| {
        let error = Diagnostic::error(EDITOR_CONNECTION, ken_project::reason(&error));
        error.hint("`ken lsp` is for an editor to start; `ken check` checks files from a terminal").into()
    })
}
