//! Compositions and XRDs that are written in KCL, as the YAML that they stand for.

use std::path::{Path, PathBuf};

use ken::Json;
use ken_bundle::{MARK, written_in_kcl};
use ken_host::files::{is_code, is_stdin};
use ken_host::{Invocation, Outcome};

use super::reader::{FileInFolder, Reader};

impl Reader<'_> {
    /// The files with the Compositions in `paths`. `flags` gives the network and the budgets, for those in KCL.
    pub fn compositions(self, paths: &[PathBuf], flags: &Invocation) -> Outcome<Vec<FileInFolder>> {
        self.yaml_or_kcl(paths, "Composition", |host, path| {
            Ok(written_in_kcl::compositions(host, path, flags)?
                .into_iter()
                .map(|object| object.data)
                .collect())
        })
    }

    /// As [`Reader::compositions`], for XRDs.
    pub fn definitions(self, paths: &[PathBuf], flags: &Invocation) -> Outcome<Vec<FileInFolder>> {
        self.yaml_or_kcl(paths, "CompositeResourceDefinition", |host, path| {
            written_in_kcl::definitions(host, path, flags)
        })
    }

    fn yaml_or_kcl(
        self,
        paths: &[PathBuf],
        kind: &str,
        evaluate: impl Fn(&ken_host::Host, &Path) -> Outcome<Vec<Json>>,
    ) -> Outcome<Vec<FileInFolder>> {
        let mut found = Vec::new();
        for named in paths {
            let real = self.locate(named);
            let mut files = if is_code(named) {
                Vec::new()
            } else {
                self.files_of_kind(std::slice::from_ref(named), kind)?
            };
            // A project's folder also holds its bundle, which has a second copy of each Composition.
            if kind == "Composition" && files.iter().any(|(file, _)| !file.text().starts_with(MARK)) {
                files.retain(|(file, _)| !file.text().starts_with(MARK));
            }
            let has_program = || {
                !is_stdin(named)
                    && real.read_dir().into_iter().flatten().flatten().any(|entry| is_code(&entry.path()))
            };
            if is_code(named) || files.is_empty() && has_program() {
                let in_revision =
                    self.revision.filter(|revision| revision.path_of(self.host.work_dir(), named).exists());
                let objects = match in_revision {
                    Some(revision) => evaluate(&revision.host(self.host)?, &real)?,
                    None => evaluate(self.host, named)?,
                };
                let text = self
                    .host
                    .sources
                    .add(format!("<output of {}>", named.display()), ken_yaml::write::stream(&objects))?;
                files.push((text, if real.is_dir() { real } else { self.folder_of(&real) }));
            }
            found.extend(files);
        }
        Ok(found)
    }
}
