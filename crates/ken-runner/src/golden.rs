//! Golden files on disk.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ken::Diagnostic;
use ken_project::codes::CANNOT_WRITE;
use ken_review::Objects;
use ken_source::SourceFile;
use ken_test::{Finding, codes, golden};

use crate::Setup;
use crate::folder::Reader;

/// The file at `path` in `folder`.
pub struct Golden {
    pub folder: PathBuf,
    pub path: String,
}

impl Golden {
    /// How `output` differs from the file, or `None` if it does not.
    pub fn compare(
        &self,
        output: &Arc<SourceFile>,
        rendered: Option<&Objects>,
        reader: Reader,
        setup: &Setup,
    ) -> Option<Finding> {
        let file = self.folder.join(&self.path);
        let name = reader.name(&file);
        let fault = |message: String| {
            Diagnostic::error(codes::GOLDEN_DIFFERS, message)
                .hint("if the output is right, write it with `ken test --update`")
        };
        if !file.exists() {
            return Some(Finding::failed([fault(format!("there is no golden file {name}"))]));
        }
        let kept = match reader.read(&file) {
            Ok(kept) if golden::is_same(&kept, output) => return None,
            Ok(kept) => kept,
            Err(errors) => return Some(Finding::error(errors)),
        };
        Some(match golden::difference(&kept, output, rendered, reader.sources, setup.has_excerpts) {
            Ok(detail) => Finding {
                detail,
                ..Finding::failed([fault(format!("the output (+) differs from {name} (-)"))])
            },
            Err(error) => Finding::failed([fault(format!("the output differs from {name}")), *error]),
        })
    }

    /// Makes `output` the content of the file, and gives its name as seen from `work_dir`.
    pub fn write(&self, output: &str, work_dir: &Path) -> Result<String, Box<Diagnostic>> {
        let file = self.folder.join(&self.path);
        let name = ken_project::show(&file, work_dir);
        let refuse = |why: String| Diagnostic::error(CANNOT_WRITE, format!("cannot write {name}: {why}"));
        if file.ancestors().take_while(|part| *part != self.folder).any(Path::is_symlink) {
            let error = refuse("it is behind a link, which could lead to any file".to_owned());
            return Err(error.hint("keep golden files in the folder itself").into());
        }
        let made = std::fs::create_dir_all(file.parent().unwrap_or(&file));
        made.map_err(|error| refuse(ken_project::reason(&error)))?;
        ken_project::replace_file(&file, output.as_bytes())?;
        Ok(name)
    }
}
