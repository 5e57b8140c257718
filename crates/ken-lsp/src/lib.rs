//! The language server.
//!
//! It keeps the editor's open files and nothing that it derives from the disk. Each answer loads and checks
//! the program anew, which takes milliseconds, so none is stale and memory does not grow.

mod client;
mod features;
mod inline;
mod project;
mod server;
mod text;
mod transport;
mod uri;

use std::io::{self, Read, Write};
use std::path::PathBuf;

/// Serves one editor until it leaves. `stores` are the folders of downloaded packages, which are only read.
/// `reach` says how far a project's own files may reach.
///
/// It is an error if the editor leaves without `shutdown`, or sends something that is not the protocol.
pub fn serve(
    input: impl Read + Send + 'static,
    output: impl Write,
    stores: Vec<PathBuf>,
    reach: ken_project::Reach,
) -> io::Result<()> {
    ken_source::with_large_stack(|| server::Server::new(output, stores, reach).run(&transport::listen(input)))
}
