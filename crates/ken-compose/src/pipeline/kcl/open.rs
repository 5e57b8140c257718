//! Finds the files of a KCL step's program. Only this part of a pipeline touches the disk or the network.

use std::path::PathBuf;
use std::rc::Rc;

use ken::{Diagnostic, Files};
use ken_function::Input;
use ken_host::source::{self, Loaded, SourceHost};
use ken_krm::Source;
use ken_krm::function::Opened;
use ken_object::json::path;
use ken_source::{DirEntry, FileError, FileKind, Label};

use crate::ComposeRequest;
use crate::read::composition::Step;

/// Where the programs of the KCL steps come from, in the order in which the pipelines are loaded.
pub enum Programs {
    /// Programs are opened and run in this process.
    Local,
    /// Programs are opened and kept for a worker, with the handles of their downloads. None is compiled here.
    ForWorker(Vec<(Opened, Option<Loaded>)>),
    /// This is the worker, and its host has opened them.
    FromHost(std::vec::IntoIter<Opened>),
}

impl Programs {
    /// The program of the next step, and what holds its downloads. If it `is_replaced`, the user has named its source.
    pub(super) fn next(
        &mut self,
        step: Step,
        input: &Input,
        is_replaced: bool,
        request: &ComposeRequest,
    ) -> (Opened, Option<Loaded>) {
        let nothing = Opened { program: None, diagnostics: Vec::new() };
        let open_here = || match open(step, input, is_replaced, request) {
            Ok(mut loaded) => {
                let program = Some((loaded.input.clone(), loaded.options.clone()));
                (Opened { program, diagnostics: std::mem::take(&mut loaded.warnings) }, Some(loaded))
            }
            Err(error) => (Opened { program: None, diagnostics: vec![*error] }, None),
        };
        match self {
            Programs::Local => open_here(),
            Programs::ForWorker(kept) => {
                kept.push(open_here());
                (nothing, None)
            }
            Programs::FromHost(rest) => (rest.next().unwrap_or(nothing), None),
        }
    }
}

fn open(
    step: Step,
    input: &Input,
    is_replaced: bool,
    request: &ComposeRequest,
) -> Result<Loaded, Box<Diagnostic>> {
    let folder = base_folder(step, input, request);
    let mut host = SourceHost::new(folder.clone());
    host.packages.offline |= request.steps.network.offline;
    host.packages.skip_tls_verify |= request.steps.network.skip_tls_verify;
    host.packages.reach = request.steps.reach.clone();
    host.externals.clone_from(&request.steps.externals);
    // A replacement source comes from the user, so it may be anywhere.
    let mut written = input.program.clone();
    if is_replaced {
        written.source.clear();
    }
    let boundary = request.steps.reach.boundary_of(&step.composition.folder);
    source::admit_spec(&written, &boundary, &host, |field| {
        step.place_of(&field.below("spec").below("input"))
    })?;
    let mut loaded = source::open_spec(&input.program, input.config_options(), &host, &request.sources)
        .map_err(|error| if is_replaced { *error } else { at_source(step, *error) })?;
    loaded.options.limits = request.steps.limits;
    if let Source::Path(_) = input.program.source() {
        let files = loaded.input.files;
        loaded.input.files = Rc::new(NamedFromWorkDir { files, folder, work_dir: request.work_dir.clone() });
    }
    Ok(loaded)
}

fn at_source(step: Step, mut error: Diagnostic) -> Diagnostic {
    let place = Label { span: step.place_of(&path(["input", "spec", "source"])), message: String::new() };
    if error.labels.is_empty() {
        error.labels.push(place)
    } else {
        error.trace.push(place)
    }
    error
}

/// A relative source is sought beside the Composition, and then where function-kcl would, run from here.
fn base_folder(step: Step, input: &Input, request: &ComposeRequest) -> PathBuf {
    let beside = &step.composition.folder;
    match input.program.source() {
        Source::Path(path) if !beside.join(path).exists() && request.work_dir.join(path).exists() => {
            request.work_dir.clone()
        }
        _ => beside.clone(),
    }
}

/// Has messages name files from where the user is, and not from the Composition's folder.
struct NamedFromWorkDir {
    files: Rc<dyn Files>,
    folder: PathBuf,
    work_dir: PathBuf,
}

impl Files for NamedFromWorkDir {
    fn read(&self, path: &str) -> Result<Vec<u8>, FileError> {
        self.files.read(path)
    }

    fn list(&self, path: &str) -> Result<Vec<DirEntry>, FileError> {
        self.files.list(path)
    }

    fn kind(&self, path: &str) -> Result<FileKind, FileError> {
        self.files.kind(path)
    }

    fn display_name(&self, path: &str) -> String {
        let name = self.files.display_name(path);
        let Ok(real) = self.folder.join(&name).canonicalize() else { return name };
        ken_project::show(&real, &self.work_dir)
    }
}
