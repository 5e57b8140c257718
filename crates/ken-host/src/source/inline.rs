//! Inline code that needs nothing else, and so never touches the disk.

use std::rc::Rc;
use std::sync::Arc;

use ken::{Files, Input, SourceMap};
use ken_krm::{ProgramSpec, Source};
use ken_source::{DirEntry, FileError, FileKind, path};

use super::SourceHost;

/// Whether `spec` is inline code without settings files or dependencies.
pub fn is_self_contained(spec: &ProgramSpec, host: &SourceHost) -> bool {
    matches!(spec.source(), Source::Inline(_))
        && spec.config.settings.is_empty()
        && host.externals.is_empty()
        && [&spec.dependencies, &host.dependencies].iter().all(|lines| lines.trim().is_empty())
}

/// The input of a program that is only this `code`.
pub fn inline_input(code: &str, sources: Arc<SourceMap>) -> Input {
    let input = Input::from_memory([(Source::INLINE_FILE, code)], &[Source::INLINE_FILE]);
    Input { files: Rc::new(ShortNames(input.files)), project: input.project, sources }
}

/// Messages say `prog.k`, and not `/module/prog.k`.
struct ShortNames(Rc<dyn Files>);

impl Files for ShortNames {
    fn read(&self, path: &str) -> Result<Vec<u8>, FileError> {
        self.0.read(path)
    }

    fn list(&self, path: &str) -> Result<Vec<DirEntry>, FileError> {
        self.0.list(path)
    }

    fn kind(&self, path: &str) -> Result<FileKind, FileError> {
        self.0.kind(path)
    }

    fn display_name(&self, path: &str) -> String {
        path::relative_to(path, Input::ROOT).filter(|rest| !rest.is_empty()).unwrap_or(path).to_owned()
    }
}
