//! A project of Upbound's `up` or of Crossplane's CLI, whose functions are folders beside its Compositions.

use std::path::{Path, PathBuf};

use ken::{Diagnostic, SourceMap, Span};
use ken_object::json::{path, text};
use ken_project::{Boundary, cannot_read, read_regular, show};

use crate::codes::BAD_COMPOSE_INPUT;

const FILES: [&str; 2] = ["upbound.yaml", "crossplane-project.yaml"];

/// What a project's file says.
pub struct Project {
    /// The folder with the file.
    pub root: PathBuf,
    /// The folder with a folder for each test.
    pub tests: PathBuf,
    functions: PathBuf,
    /// Where it is published, without the registry.
    repository: String,
}

impl Project {
    /// The file that makes `folder` the root of a project, if it is one.
    pub fn file_in(folder: &Path) -> Option<PathBuf> {
        FILES.iter().map(|name| folder.join(name)).find(|file| file.is_file())
    }

    /// The nearest project that holds `folder`, within `boundary`. Messages name its file from `work_dir`.
    pub fn around(
        folder: &Path,
        boundary: &Boundary,
        work_dir: &Path,
        sources: &SourceMap,
    ) -> Result<Option<Project>, Box<Diagnostic>> {
        let Some(file) = folder.ancestors().filter_map(Project::file_in).find(|file| boundary.holds(file))
        else {
            return Ok(None);
        };
        let root = file.parent().unwrap_or(folder).to_owned();
        let name = show(&file, work_dir);
        let content = read_regular(&file, true).map_err(|error| cannot_read(Path::new(&name), &error))?;
        let source = sources.add(name.clone(), content).map_err(Diagnostic::from)?;
        let objects = ken_object::read::objects(&source)?;
        let Some(project) = objects.iter().find(|object| object.kind() == "Project") else {
            let error = Diagnostic::error(BAD_COMPOSE_INPUT, format!("there is no Project in {name}"));
            return Err(error.at(Span::point(source.base()), "").into());
        };
        let folder_of = |key: &str| {
            let written = project.data["spec"]["paths"][key].as_str().filter(|written| !written.is_empty());
            let relative = Path::new(written.unwrap_or(key).trim_start_matches('/'));
            boundary.admit_path(relative, &root, project.place_of(&path(["spec", "paths", key])))?;
            Ok::<_, Box<Diagnostic>>(root.join(relative))
        };
        Ok(Some(Project {
            tests: folder_of("tests")?,
            functions: folder_of("functions")?,
            repository: without_registry(text(&project.data["spec"]["repository"])).to_owned(),
            root,
        }))
    }

    /// The folders of its functions that are written in KCL, by the names that steps call them.
    pub(crate) fn kcl_functions(&self, boundary: &Boundary) -> Vec<(String, PathBuf)> {
        let folders = self.functions.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let is_kcl = |folder: &PathBuf| ["kcl.mod", "main.k"].iter().any(|name| folder.join(name).is_file());
        let named = |folder: PathBuf| {
            let own = folder.file_name().unwrap_or_default().to_string_lossy();
            (dns_label(&format!("{}_{own}", self.repository)), folder)
        };
        let mut functions: Vec<_> =
            folders.filter(|folder| boundary.holds(folder)).filter(is_kcl).map(named).collect();
        functions.sort();
        functions
    }
}

fn without_registry(repository: &str) -> &str {
    match repository.split_once('/') {
        Some((host, rest)) if host.contains(['.', ':']) || host == "localhost" => rest,
        _ => repository,
    }
}

/// The name that Crossplane gives to the Function of a package: `acme/shop_app` becomes `acme-shopapp`.
fn dns_label(repository: &str) -> String {
    const LONGEST: usize = 63;
    let kept = repository.chars().take(LONGEST).filter_map(|character| match character {
        'a'..='z' | '0'..='9' => Some(character),
        '.' | '/' | ':' | '-' => Some('-'),
        _ => None,
    });
    kept.collect::<String>().trim_matches('-').to_owned()
}
