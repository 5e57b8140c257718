//! From a step's `KCLInput` to a program that is compiled once, for all XRs.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use ken::{Compiled, Diagnostic, Files};
use ken_function::proto::RunFunctionRequest;
use ken_function::{Input, Redactor, Struct};
use ken_host::source::{self, SourceHost};
use ken_krm::Source;
use ken_source::{DirEntry, FileError, FileKind, Label};

use super::Kcl;
use super::embedded::Embedding;
use crate::Request;
use crate::pipeline::runner::credentials;
use crate::read::composition::Step;
use crate::read::observed::SecretData;
use ken_object::Findings;
use ken_object::json::path;

impl Kcl {
    /// `replacement` is run in place of the step's own source.
    pub fn load(
        step: Step,
        replacement: Option<&Path>,
        request: &Request,
        secrets: &SecretData,
        findings: &mut Findings,
    ) -> Option<Kcl> {
        let call = RunFunctionRequest {
            input: Some(Struct::from_json(&step.data["input"])),
            // A Secret that is missing is told when the step is called.
            credentials: credentials(step, secrets).unwrap_or_default(),
            ..RunFunctionRequest::default()
        };
        let mut found = Vec::new();
        let loaded = match Input::read(&call, if replacement.is_some() { "." } else { "" }) {
            Ok(mut input) => {
                if let Some(replacement) = replacement {
                    input.program.source = request.work_dir.join(replacement).to_string_lossy().into_owned();
                }
                Kcl::compile(step, input, replacement.is_some(), request, &mut found)
            }
            Err(failure) => Err(failure.diagnostics.into_iter().map(|error| in_input(step, error)).collect()),
        };
        let kcl = loaded.map_err(|errors| found.extend(errors)).ok();
        let redactor = Redactor::of(&call);
        findings.extend(found.iter().map(|diagnostic| redactor.diagnostic(diagnostic)));
        kcl
    }

    fn compile(
        step: Step,
        input: Input,
        is_replaced: bool,
        request: &Request,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Kcl, Vec<Diagnostic>> {
        let (sources, folder) = (&request.sources, base_folder(step, &input, request));
        let mut host = SourceHost::new(folder.clone());
        host.packages.offline |= request.steps.network.offline;
        host.packages.skip_tls_verify |= request.steps.network.skip_tls_verify;
        host.packages.reach = request.steps.reach.clone();
        // The user has named a replacement, which may so be anywhere.
        let mut written = input.program.clone();
        if is_replaced {
            written.source.clear();
        }
        let boundary = request.steps.reach.boundary_of(&step.composition.folder);
        source::admit_spec(&written, &boundary, &host, |field| {
            step.place_of(&field.below("spec").below("input"))
        })
        .map_err(|error| vec![*error])?;
        let mut loaded = source::open_spec(&input.program, input.config_options(), &host, sources)
            .map_err(|error| vec![if is_replaced { *error } else { at_source(step, *error) }])?;
        warnings.append(&mut loaded.warnings);
        let (mut program, mut options) = (loaded.input.clone(), loaded.options.clone());
        options.limits = request.steps.limits;
        if let Source::Path(_) = input.program.source() {
            program.files = Rc::new(NamedFromWorkDir {
                files: program.files,
                folder,
                work_dir: request.work_dir.clone(),
            });
        }

        let earlier_files = sources.files().len();
        let compiled = Compiled::new(&program, &options.overrides);
        let code =
            sources.files().into_iter().skip(earlier_files).find(|it| it.name() == Source::INLINE_FILE);
        let embedding = match (input.program.source(), code) {
            (Source::Inline(_), Some(code)) => Embedding::new(&code, step.source_span(), sources),
            _ => Embedding::default(),
        };
        match compiled {
            Ok(compiled) => Ok(Kcl { input, options, compiled, embedding, _loaded: loaded }),
            Err(errors) => Err(errors.into_iter().map(|error| embedding.diagnostic(error)).collect()),
        }
    }
}

/// Points a fault of the `KCLInput` at the field that its path names.
fn in_input(step: Step, error: Diagnostic) -> Diagnostic {
    let place = step.place_of(&error.path.clone().unwrap_or_default().below("input"));
    error.at(place, "")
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
fn base_folder(step: Step, input: &Input, request: &Request) -> PathBuf {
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
