//! The files that paths stand for, now or at a revision, under the names that the user gave them.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ken::{Diagnostic, SourceMap};
use ken_compose::ContextPart;
use ken_compose::codes::BAD_COMPOSE_INPUT;
use ken_source::SourceFile;

use super::CompositionFlags;
use crate::console::Outcome;
use crate::inputs::{self, STDIN};
use crate::revision::Revision;

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub sources: &'a SourceMap,
    pub work_dir: &'a Path,
    pub revision: Option<&'a Revision>,
    pub streams: &'a RefCell<HashMap<PathBuf, Vec<u8>>>,
}

impl Reader<'_> {
    /// In the revision if that has it, and otherwise on the disk.
    pub fn locate(self, path: &Path) -> PathBuf {
        let then =
            self.revision.map(|revision| revision.path_of(self.work_dir, path)).filter(|it| it.exists());
        then.unwrap_or_else(|| self.work_dir.join(path).components().collect())
    }

    /// Of a folder's YAML and JSON files, only those that have `word` in them.
    pub fn files(self, paths: &[PathBuf], word: &str) -> Outcome<Vec<Arc<SourceFile>>> {
        Ok(self.files_with_folders(paths, word)?.into_iter().map(|(file, _)| file).collect())
    }

    pub fn files_with_folders(
        self,
        paths: &[PathBuf],
        word: &str,
    ) -> Outcome<Vec<(Arc<SourceFile>, PathBuf)>> {
        let mut files = Vec::new();
        for named in paths {
            if named.extension().is_some_and(|extension| extension == "k") {
                let error = Diagnostic::error(BAD_COMPOSE_INPUT, format!("{} is KCL, where YAML is expected", named.display()))
                    .hint("if it makes that YAML, pipe it in, as in `ken run composition.k | ken compose xr.yaml -`")
                    .hint("if it is a step's program, name its Composition, and add `--source STEP=PATH`");
                return Err(error.into());
            }
            let real = self.locate(named);
            let folder_of = |file: &Path| {
                let folder = file.parent().filter(|_| file.is_file()).and_then(|it| it.canonicalize().ok());
                folder.unwrap_or_else(|| self.work_dir.to_owned())
            };
            if named == Path::new(STDIN) || !real.is_dir() {
                files.push((self.file(named, &real)?, folder_of(&real)));
                continue;
            }
            for path in
                inputs::find(std::slice::from_ref(&real), |it| it.is_dir() || inputs::is_yaml_or_json(it))?
            {
                let file = self.file(&named.join(path.strip_prefix(&real).unwrap_or(&path)), &path)?;
                files.extend(file.text().contains(word).then(|| (file, folder_of(&path))));
            }
        }
        Ok(files)
    }

    pub fn context(self, flags: &CompositionFlags) -> Outcome<Vec<ContextPart>> {
        let part = |key: Option<&str>, text| Ok(ContextPart { key: key.map(str::to_owned), text });
        let file = |key, path: &Path| part(key, self.file(path, &self.locate(path))?);
        let value =
            |key, text: &str| part(key, self.sources.add("--context", text).map_err(Diagnostic::from)?);
        let either = flags.context.iter().map(|text| match text.split_once('=') {
            _ if self.locate(Path::new(text)).is_file() => file(None, Path::new(text)),
            _ if text.starts_with('{') => value(None, text),
            Some((key, text)) => value(Some(key), text),
            None => file(None, Path::new(text)),
        });
        let files = flags.context_files.iter().map(|(key, path)| file(Some(key), path));
        let values = flags.context_values.iter().map(|(key, text)| value(Some(key), text));
        either.chain(files).chain(values).collect()
    }

    fn file(self, named: &Path, real: &Path) -> Outcome<Arc<SourceFile>> {
        let mut streams = self.streams.borrow_mut();
        let kept = streams.get(named).cloned();
        let content = kept
            .map_or_else(|| ken_project::read_stream(real), Ok)
            .map_err(|error| inputs::cannot_read(named, &error))?;
        if !real.is_file() {
            streams.insert(named.to_owned(), content.clone());
        }
        let name = named.strip_prefix(".").unwrap_or(named).display().to_string();
        Ok(self
            .sources
            .add(if name == STDIN { "<stdin>" } else { &name }, content)
            .map_err(Diagnostic::from)?)
    }
}
