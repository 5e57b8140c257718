//! Which program a file belongs to, by the rules of `ken check`.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use ken_project::{Opened, Request};
use ken_source::{Diagnostic, FileKind, Files, SourceMap, path};
use ken_types::Project;

use super::overlay::{BareDisk, Overlay};
use super::{Document, Workspace};

/// The entries, dependencies and files of the program that one file belongs to.
pub struct Layout {
    pub files: Rc<Overlay>,
    pub project: Project,
    /// The file's virtual path.
    pub entry: String,
    /// Whether kcl.mod or kcl.yaml puts the entries together. Otherwise they only share a folder.
    pub is_declared: bool,
    /// Whether kcl.mod or kcl.yaml is too faulty to tell the dependencies.
    pub is_bare: bool,
    /// The real path of the nearest folder that has a kcl.mod.
    pub module: Option<String>,
    /// The faults of kcl.mod and kcl.yaml.
    pub faults: Vec<Diagnostic>,
    /// What `faults` point into. Its files are named by their real paths.
    pub sources: Arc<SourceMap>,
}

impl Layout {
    /// Finds the program of `document`: the nearest declared one that lists it, or else the files of its folder.
    pub fn of(workspace: &Workspace, document: &Rc<Document>) -> Layout {
        let workspace = workspace.with(document);
        let folder = path::parent(&document.path);
        let above = || Path::new(folder).ancestors().filter_map(Path::to_str);
        let module = above().find(|ancestor| has(ancestor, "kcl.mod"));
        let nearest = above().find(|ancestor| Path::new(ancestor).is_dir()).unwrap_or("/");
        let mut opener = Opener { workspace: &workspace, sources: Arc::default(), faults: Vec::new() };

        let top = module.or(workspace.root_of(folder)).unwrap_or(folder);
        let inside = above().take_while(|ancestor| ancestor.len() >= top.len() && !document.is_loose);
        let holds_file = |(files, project): &(Overlay, Project)| {
            project.entries.iter().any(|entry| files.real(entry).as_ref() == Some(&document.path))
        };
        let mut declared = None;
        let mut beside = None;
        for home in inside.filter(|ancestor| has(ancestor, "kcl.mod") || has(ancestor, "kcl.yaml")) {
            match opener
                .open(home, &[])
                .filter(|opened| opened.is_declared)
                .map(|opened| opener.overlay(opened))
            {
                Some(program) if holds_file(&program) => {
                    declared = Some(program);
                    break;
                }
                Some(program) if home == folder => beside = Some(program),
                _ => {}
            }
        }
        let is_declared = declared.is_some();
        let sees_file = |(files, _): &(Overlay, Project)| files.virtual_path(&document.path).is_some();
        let program = declared.or(beside.filter(sees_file)).or_else(|| {
            // Standard input stands in for the file, which need not be saved.
            let (files, project) = opener.open(nearest, &["-"]).map(|opened| opener.overlay(opened))?;
            Some((files, Project { entries: Vec::new(), ..project }))
        });
        let is_bare = program.is_none();
        let (files, mut project) = program.unwrap_or_else(|| opener.bare(module.unwrap_or(nearest)));
        let is_file = |entry: &&String| files.real(entry).as_ref() == Some(&document.path);
        let listed = project.entries.iter().find(is_file).cloned();
        let entry = listed.or_else(|| files.virtual_path(&document.path)).unwrap_or_default();
        if !is_declared {
            if !document.is_loose {
                project.entries.extend(package_of(&entry, &files));
            }
            project.entries.push(entry.clone());
        }
        let module = module.map(str::to_owned);
        let Opener { faults, sources, .. } = opener;
        Layout { files: Rc::new(files), project, entry, is_declared, is_bare, module, faults, sources }
    }

    /// Whether the folder has too much code to parse for each answer, as a large provider's schemas are.
    pub fn is_huge(&self) -> bool {
        const MOST_BYTES: u64 = 2 << 20;
        let size = |entry: &String| Some(std::fs::metadata(self.files.real(entry)?).ok()?.len());
        let others = self.project.entries.iter().filter(|entry| **entry != self.entry);
        !self.is_declared && others.filter_map(size).sum::<u64>() > MOST_BYTES
    }

    /// Whether the program could import the file at this real path.
    pub fn can_see(&self, real: &str) -> bool {
        self.files.virtual_path(real).is_some()
    }
}

pub(super) fn has(folder: &str, file: &str) -> bool {
    Path::new(folder).join(file).is_file()
}

/// The files beside `entry`. Tests come last, and only with a test.
fn package_of(entry: &str, files: &Overlay) -> Vec<String> {
    let folder = path::parent(entry);
    let is_test = |name: &str| name.ends_with("_test.k");
    let mut found = files.list(folder).unwrap_or_default();
    found.retain(|file| {
        file.kind == FileKind::File && file.name.ends_with(".k") && (is_test(entry) || !is_test(&file.name))
    });
    found.sort_by_key(|file| is_test(&file.name));
    found.iter().map(|file| path::join(folder, &file.name)).collect()
}

struct Opener<'a> {
    workspace: &'a Workspace,
    sources: Arc<SourceMap>,
    faults: Vec<Diagnostic>,
}

impl Opener<'_> {
    /// Opens the program in `folder` without downloading anything, and collects its faults.
    fn open(&mut self, folder: &str, entries: &[&str]) -> Option<Opened> {
        let entries = entries.iter().map(Into::into).collect();
        let stores = self.workspace.stores.clone();
        let request = Request {
            work_dir: folder.into(),
            entries,
            stores,
            reach: self.workspace.reach.clone(),
            ..Request::default()
        };
        let sources = Arc::default();
        let (opened, mut faults) = match ken_project::open(&request, &sources) {
            Ok(mut opened) => {
                let warnings = std::mem::take(&mut opened.warnings);
                (Some(opened), warnings)
            }
            Err(error) => (None, vec![*error]),
        };
        // A module need have no file at its top.
        faults.retain(|fault| fault.code != ken_project::codes::NO_INPUT || !fault.labels.is_empty());
        self.sources.adopt(&mut faults, &sources, |name| path::join(folder, name));
        self.faults.append(&mut faults);
        opened
    }

    fn overlay(&self, Opened { input, mounts, .. }: Opened) -> (Overlay, Project) {
        let mounts = mounts.into_iter().map(|(at, real)| (at, real.to_string_lossy().into_owned())).collect();
        (Overlay { disk: input.files, mounts, workspace: self.workspace.clone() }, input.project)
    }

    fn bare(&self, root: &str) -> (Overlay, Project) {
        let mounts = vec![(root.to_owned(), root.to_owned())];
        let files = Overlay { disk: Rc::new(BareDisk), mounts, workspace: self.workspace.clone() };
        (files, Project { root: root.to_owned(), work_dir: root.to_owned(), ..Project::default() })
    }
}
