//! One side of a comparison: a KCL project, or YAML.

use std::fs;
use std::path::{Path, PathBuf};

use ken::{Diagnostic, Rules, Validator};
use ken_project::Request;
use ken_project::codes::NO_INPUT;
use ken_review::Objects;
use ken_source::stored_crds;

use crate::console::{Console, Failure, Outcome};
use crate::inputs;

#[derive(Clone, Copy)]
pub enum Side<'a> {
    /// With what messages call it. It is not validated, so that a change can mend it.
    Old(&'a str),
    New,
}

impl Side<'_> {
    /// Has the faults of the old side say that they are.
    pub fn blame(self, mut failure: Failure) -> Failure {
        if let (Failure::Faults(faults), Side::Old(name)) = (&mut failure, self) {
            faults.iter_mut().for_each(|fault| fault.hints.push(format!("this is on the old side, {name}")));
        }
        failure
    }
}

pub fn objects(
    request: &Request,
    side: Side,
    validator: Validator,
    console: &mut Console,
) -> Outcome<Objects> {
    let paths: Vec<_> = match request.entries.as_slice() {
        [] => vec![request.work_dir.clone()],
        entries => entries
            .iter()
            .map(|it| if is_stdin(it) { it.clone() } else { request.work_dir.join(it) })
            .collect(),
    };
    let is_configured = request.entries.is_empty() && !request.settings.is_empty();
    let found = match is_configured || paths.iter().any(|path| is_kcl(path)) {
        true => rendered(request, side, validator, console),
        false => read(&paths, request, side, validator, console),
    };
    found.map_err(|failure| side.blame(failure))
}

/// Whether `folder` holds a project or any YAML.
pub fn has_input(folder: &Path) -> bool {
    let has_yaml = || yaml_files(&[folder.to_owned()]).map_or(true, |files| !files.is_empty());
    folder.is_dir() && (is_kcl(folder) || has_yaml())
}

fn is_stdin(path: &Path) -> bool {
    path == Path::new(inputs::STDIN)
}

fn is_kcl(path: &Path) -> bool {
    let is_code = |path: &Path| path.extension().is_some_and(|extension| extension == "k");
    let is_part = |path: PathBuf| is_code(&path) || path.ends_with("kcl.mod") || path.ends_with("kcl.yaml");
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().any(|entry| is_part(entry.path())),
        Err(_) => is_code(path),
    }
}

fn rendered(request: &Request, side: Side, validator: Validator, console: &mut Console) -> Outcome<Objects> {
    let opened = ken_project::open(request, &console.sources)?;
    let rules = if let Side::New = side { Rules::Full } else { Rules::Baseline };
    let (report, objects) =
        ken::render_objects(&opened.input, &opened.options, validator, rules).for_review();
    let Some(objects) = objects else { return Err(report.diagnostics.into()) };
    if let Side::New = side {
        console.printed(&report.printed);
        console.report(opened.warnings.into_iter().chain(report.diagnostics));
    }
    Ok(objects)
}

fn yaml_files(paths: &[PathBuf]) -> Outcome<Vec<PathBuf>> {
    // Neither the CRDs that `ken import` keeps nor kustomize's own files are meant to be applied.
    inputs::find(paths, |path| match path.is_dir() {
        true => !path.ends_with(stored_crds::FOLDER),
        false => inputs::is_yaml_or_json(path) && path.file_stem().is_none_or(|stem| stem != "kustomization"),
    })
}

fn read(
    paths: &[PathBuf],
    request: &Request,
    side: Side,
    validator: Validator,
    console: &Console,
) -> Outcome<Objects> {
    let name = |path: &Path| match path.strip_prefix(&request.work_dir).unwrap_or(path) {
        here if here.as_os_str().is_empty() => ".".to_owned(),
        path => path.display().to_string(),
    };
    let mut files = Vec::new();
    for path in yaml_files(paths)? {
        let (name, content) = match is_stdin(&path) {
            true => ("<stdin>".to_owned(), Ok(request.stdin.clone())),
            false => (name(&path), ken_project::read_stream(&path)),
        };
        let content = content.map_err(|error| inputs::cannot_read(Path::new(&name), &error))?;
        files.push(console.sources.add(name, content).map_err(Diagnostic::from)?);
    }
    if files.is_empty() && !request.options.allow_empty {
        let message = format!("there is no KCL project and no YAML in {}", name(&paths[0]));
        return Err(Diagnostic::error(NO_INPUT, message)
            .hint("to take it as empty, pass --allow-empty")
            .into());
    }
    let rules = if let Side::New = side { Rules::Compared } else { Rules::Baseline };
    Ok(ken::read_objects(&files, validator, rules)?)
}
