//! Renders again from a receipt.

use std::path::{Path, PathBuf};

use ken::{Diagnostic, SourceFile, Span};
use ken_project::{Boundary, LockUse, Request, cannot_read};
use ken_receipt::codes::OTHER_VERSION;
use ken_receipt::{Differences, KEN, Receipt};

use super::{Watched, command};
use crate::{Failure, Host, Invocation, Messages, Outcome};

/// Checks that the receipt in `file` still holds, and gives the number of files that it covers.
///
/// `given` has the arguments and overrides, which no receipt holds. Without a `module`, one is looked for.
pub fn verify(
    host: &Host,
    file: &Path,
    module: Option<&Path>,
    given: Invocation,
    messages: &mut Messages,
) -> Outcome<usize> {
    let text = host.read(file)?;
    let receipt = Receipt::parse(text.text(), text.name())?;
    receipt.require(&given.arguments, &given.overrides)?;
    if receipt.ken != KEN {
        let message = format!("ken {} wrote the receipt, and this is ken {KEN}", receipt.ken);
        messages.diagnostics.push(Diagnostic::warning(OTHER_VERSION, message));
    }
    let is_named = module.is_some();
    let module = match module {
        Some(named) => {
            host.work_dir().join(named).canonicalize().map_err(|error| cannot_read(named, &error))?
        }
        None => find_module(&receipt, file, host.work_dir()),
    };
    let (work_dir, recorded) = command::replay(&receipt.command, &module)?;
    let boundary = host.reach().boundary_of(&host.work_dir().join(file));
    let boundary = if is_named { boundary.with(&module) } else { boundary };
    admit(&receipt, &text, &module, &boundary)?;
    let invocation = given.over(&recorded);
    let host = host.in_folder(&work_dir);
    // Verifying writes no file, so it leaves the lock as it is.
    let request = Request { lock: LockUse::Follow, ..host.request(&invocation)? };
    let mut watched = Watched::open(&host, &request, &invocation.schemas)
        .map_err(|failure| [failure.into_diagnostics(), vec![Differences::no_output()]].concat())?;
    // A receipt does not say whether its release was named, and the same inputs have passed either way.
    watched.project.validator = watched.project.validator.knowing_release(false);

    let (report, trace) = watched.render(&request, &receipt.command);
    let Differences { mut errors, notes } = receipt.compare(&trace, report.output.as_deref());
    if errors.is_empty() {
        return Ok(receipt.files().count());
    }
    messages.notes.extend(notes);
    errors.extend(report.diagnostics.into_iter().filter(Diagnostic::is_error));
    Err(Failure::Faults(errors))
}

/// Refuses a receipt that names a place outside its own checkout.
fn admit(receipt: &Receipt, file: &SourceFile, module: &Path, boundary: &Boundary) -> Outcome {
    let command = &receipt.command;
    let named = command.entries.iter().chain(command.settings.iter().flatten()).chain(&command.crds);
    let externals = command.externals.values();
    for path in
        named.chain(externals).chain(&command.cluster).chain(&command.policies).chain([&command.work_dir])
    {
        let offset = file.text().find(&format!("\"{path}\"")).unwrap_or(0);
        boundary.admit_path(Path::new(path), module, Span::point(file.base() + offset as u32))?;
    }
    Ok(())
}

/// The folder at or above the working directory or the receipt that has most of the module's files.
fn find_module(receipt: &Receipt, file: &Path, work_dir: &Path) -> PathBuf {
    let file = work_dir.join(file).canonicalize().unwrap_or_default();
    let candidates = work_dir.ancestors().chain(file.ancestors().skip(1));
    let lacking =
        |folder: &&Path| receipt.files_in_module().filter(|path| !folder.join(path).is_file()).count();
    candidates.min_by_key(lacking).unwrap_or(work_dir).to_owned()
}
