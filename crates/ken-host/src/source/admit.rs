//! Holds the paths of a KCLRun or a composition step to the checkout of its file.

use std::path::Path;

use ken::{SourceMap, Span};
use ken_krm::{ProgramSpec, Source};
use ken_project::Boundary;
use ken_project::packages::Origin;
use ken_source::FieldPath;

use super::{Result, SourceHost, requirements};

/// Refuses a `spec` that names a file outside `boundary`. `place_of` tells where a field of `spec` is written.
pub fn admit_spec(
    spec: &ProgramSpec,
    boundary: &Boundary,
    host: &SourceHost,
    place_of: impl Fn(FieldPath) -> Span,
) -> Result<()> {
    let admit = |path: &Path, field: &[&str]| {
        let place = place_of(field.iter().copied().collect());
        // The lines nearby may hold credentials.
        boundary.admit_path(path, &host.work_dir, place).map_err(|error| Box::new(error.without_excerpts()))
    };
    match spec.source() {
        Source::Path(path) => admit(Path::new(path), &["source"])?,
        Source::Remote(address) if address.contains("file://") => admit(Path::new(address), &["source"])?,
        _ => {}
    }
    spec.config.settings.iter().try_for_each(|file| admit(Path::new(file), &["config", "settings"]))?;
    // Lines that cannot be read are reported when the program is opened.
    for need in requirements("", &spec.dependencies, host, &SourceMap::new()).unwrap_or_default() {
        match &need.origin {
            Origin::Path(folder) => {
                admit(folder.strip_prefix(&host.work_dir).unwrap_or(folder), &["dependencies"])?
            }
            Origin::Remote(remote) if remote.is_on_disk() => {
                admit(Path::new(&remote.address), &["dependencies"])?
            }
            _ => {}
        }
    }
    Ok(())
}
