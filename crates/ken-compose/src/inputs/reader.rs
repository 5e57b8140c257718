//! The files that paths stand for, on the disk or at a revision, under the names that the user gave them.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ken::{Diagnostic, SourceFile, Span};
use ken_host::files::{self, STDIN_NAME, is_code, is_stdin};
use ken_host::{Host, Outcome, Revision};
use ken_project::{Reach, cannot_read};

use crate::codes::BAD_COMPOSE_INPUT;
use crate::{ContextPart, Inputs, Project};

/// A file, and the real folder that holds it.
pub type FileInFolder = (Arc<SourceFile>, PathBuf);

/// Reads the inputs of one side, from the disk or from a revision.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub host: &'a Host,
    pub revision: Option<&'a Revision>,
    /// What standard input and pipes held, by the names that the user gave them.
    pub streams: &'a RefCell<HashMap<PathBuf, Vec<u8>>>,
}

impl Reader<'_> {
    /// `path` in the revision if that has it, and otherwise on the disk.
    pub fn locate(self, path: &Path) -> PathBuf {
        match self.revision {
            Some(revision) => revision.locate(self.host.work_dir(), path),
            None => self.host.work_dir().join(path).components().collect(),
        }
    }

    /// How far the files that this reads may reach.
    pub fn reach(self) -> Reach {
        match self.revision {
            Some(revision) => revision.reach(self.host.reach()),
            None => self.host.reach().clone(),
        }
    }

    /// The named files, and the YAML and JSON files in and below the named folders.
    pub fn files(self, paths: &[PathBuf]) -> Outcome<Vec<Arc<SourceFile>>> {
        Ok(self.files_where(paths, |_| true)?.into_iter().map(|(file, _)| file).collect())
    }

    /// As [`Reader::files`], for what was read from a cluster. An empty pipe is refused: its command has failed,
    /// the shell hides that, and every resource would look new.
    pub fn exports(self, paths: &[PathBuf]) -> Outcome<Vec<Arc<SourceFile>>> {
        let files = self.files(paths)?;
        let streams = self.streams.borrow();
        for named in paths {
            let is_pipe = is_stdin(named)
                || self.locate(named).metadata().is_ok_and(|found| found.file_type().is_fifo());
            if is_pipe && streams.get(named).is_some_and(|content| content.trim_ascii().is_empty()) {
                return Err(empty_pipe(named).into());
            }
        }
        Ok(files)
    }

    /// As [`Reader::files`], but of the files in a folder only those that mention `kind`.
    pub fn files_of_kind(self, paths: &[PathBuf], kind: &str) -> Outcome<Vec<FileInFolder>> {
        self.files_where(paths, |file| file.text().contains(kind))
    }

    /// The KCL functions of the projects that hold the `compositions`. With none of those, an Operation may be among
    /// the `composites`, or a test may bring its own.
    pub fn embedded_functions(
        self,
        compositions: &[FileInFolder],
        composites: &[PathBuf],
    ) -> Outcome<Vec<(String, PathBuf)>> {
        let work_dir = self.locate(Path::new(""));
        let mut folders: BTreeSet<_> = compositions.iter().map(|(_, folder)| folder.clone()).collect();
        if folders.is_empty() {
            folders.extend(composites.iter().map(|path| self.folder_of(&self.locate(path))));
            folders.insert(work_dir.clone());
        }
        let mut roots = BTreeSet::new();
        let mut functions = Vec::new();
        for folder in folders {
            let boundary = self.reach().boundary_of(&folder);
            if let Some(project) = Project::around(&folder, &boundary, &work_dir, &self.host.sources)?
                && roots.insert(project.root.clone())
            {
                functions.extend(project.kcl_functions(&boundary));
            }
        }
        Ok(functions)
    }

    /// The parts of the first context, of which a later one wins.
    pub fn context(self, inputs: &Inputs) -> Outcome<Vec<ContextPart>> {
        let part = |key: Option<&str>, text| Ok(ContextPart { key: key.map(str::to_owned), text });
        let file = |key, path: &Path| part(key, self.file(path, &self.locate(path))?);
        let value = |key, text: &str| part(key, self.host.sources.add("--context", text)?);
        let either = inputs.context.iter().map(|text| match text.split_once('=') {
            _ if self.locate(Path::new(text)).is_file() => file(None, Path::new(text)),
            _ if text.starts_with('{') => value(None, text),
            Some((key, text)) => value(Some(key), text),
            None => file(None, Path::new(text)),
        });
        let files = inputs.context_files.iter().map(|(key, path)| file(Some(key), path));
        let values = inputs.context_values.iter().map(|(key, text)| value(Some(key), text));
        either.chain(files).chain(values).collect()
    }

    fn files_where(
        self,
        paths: &[PathBuf],
        is_wanted: impl Fn(&SourceFile) -> bool,
    ) -> Outcome<Vec<FileInFolder>> {
        let mut found = Vec::new();
        for named in paths {
            if is_code(named) {
                return Err(not_yaml(named).into());
            }
            let real = self.locate(named);
            if is_stdin(named) || !real.is_dir() {
                found.push((self.file(named, &real)?, self.folder_of(&real)));
                continue;
            }
            for inside in files::find(&real, &[PathBuf::new()], files::is_data)? {
                let path = real.join(&inside);
                let file = self.file(&named.join(&inside), &path)?;
                if is_wanted(&file) {
                    found.push((file, self.folder_of(&path)));
                }
            }
        }
        Ok(found)
    }

    /// A stream has no folder, so its relative paths start at the working directory.
    pub fn folder_of(self, file: &Path) -> PathBuf {
        match file.parent().map(Path::canonicalize) {
            Some(Ok(folder)) if file.is_file() => folder,
            _ => self.host.work_dir().to_owned(),
        }
    }

    fn file(self, named: &Path, real: &Path) -> Outcome<Arc<SourceFile>> {
        let boundary = self.reach().boundary_of(real);
        if !is_stdin(named) && !boundary.holds(real) {
            return Err(boundary.outside(&named.display().to_string(), Span::NONE).into());
        }
        let mut streams = self.streams.borrow_mut();
        let content = match streams.get(named) {
            Some(kept) => kept.clone(),
            None if is_stdin(named) => self.host.read_stdin()?,
            None => ken_project::read_stream(real).map_err(|error| cannot_read(named, &error))?,
        };
        if is_stdin(named) || !real.is_file() {
            streams.insert(named.to_owned(), content.clone());
        }
        let name =
            if is_stdin(named) { Path::new(STDIN_NAME) } else { named.strip_prefix(".").unwrap_or(named) };
        Ok(self.host.sources.add(name.display().to_string(), content)?)
    }
}

fn not_yaml(code: &Path) -> Diagnostic {
    Diagnostic::error(BAD_COMPOSE_INPUT, format!("{} is KCL, where YAML is expected", code.display()))
        .hint("if it makes that YAML, pipe it in, as in `ken run xr.k | ken compose - composition.yaml`")
        .hint("if it is a step's program, name its Composition, and add `--source STEP=PATH`")
}

fn empty_pipe(named: &Path) -> Diagnostic {
    let name = if is_stdin(named) { Path::new(STDIN_NAME) } else { named };
    Diagnostic::error(
        BAD_COMPOSE_INPUT,
        format!("{} is empty, as if the command that writes it had failed", name.display()),
    )
    .hint("if there are no such resources, leave the flag out, or pass an empty `List`")
}
