//! Checks every KCL file of a project, each as part of the program that it belongs to.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ken::{Diagnostic, Input, SourceMap};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::dependencies::subfolders;
use crate::entries::kcl_files;
use crate::paths::{WorkDir, has_manifest};
use crate::{Opened, Request, Result, codes, open};

/// The result of [`check`].
#[derive(Debug, Default)]
pub struct Checked {
    /// Each fault once, however many programs share it.
    pub diagnostics: Vec<Diagnostic>,
    /// The number of files that were checked.
    pub files: usize,
}

/// Checks all that is in and below each folder of `request`, and its other entries as one program.
/// `progress` is given the name of each folder.
pub fn check(request: &Request, sources: &Arc<SourceMap>, mut progress: impl FnMut(&str)) -> Result<Checked> {
    let place = WorkDir { folder: request.work_dir.clone(), sources: Arc::clone(sources) };
    let (mut tops, files): (Vec<_>, Vec<_>) =
        request.entries.iter().cloned().partition(|entry| place.folder.join(entry).is_dir());
    let mut checker = Checker {
        request,
        place: &place,
        covered: Default::default(),
        declared: Default::default(),
        faults: Vec::new(),
    };
    if !files.is_empty() || tops.is_empty() && !request.settings.is_empty() {
        checker.program(Request { entries: files, ..request.clone() });
    } else if tops.is_empty() {
        tops.push(place.folder.clone());
    }

    let mut folders = Vec::new();
    for top in tops {
        let top = place.folder.join(top);
        gather(
            fs::canonicalize(&top).map_err(|error| place.cannot_read(&top, &error))?,
            &place,
            &mut folders,
        )?;
    }
    // Files that a profile or kcl.yaml puts together may make no sense apart, so those programs come first.
    for folder in folders.iter().filter(|folder| has_manifest(folder) || folder.join("kcl.yaml").exists()) {
        progress(&place.show(folder));
        checker.declared_program(folder);
    }
    for folder in &folders {
        progress(&place.show(folder));
        checker.folder(folder)?;
    }

    let mut diagnostics = checker.faults;
    let mut seen = FxHashSet::default();
    diagnostics
        .retain(|diagnostic| seen.insert((diagnostic.code, diagnostic.span(), diagnostic.message.clone())));
    if checker.covered.is_empty() && diagnostics.is_empty() {
        let hint = "name `.k` files, or a folder that holds some";
        return Err(Diagnostic::error(codes::NO_INPUT, "there is no KCL file to check").hint(hint).into());
    }
    Ok(Checked { diagnostics, files: checker.covered.len() })
}

/// `top` and the folders below it, but for a module's vendored packages.
pub(crate) fn gather(top: PathBuf, place: &WorkDir, folders: &mut Vec<PathBuf>) -> Result<()> {
    let mut waiting = vec![top];
    while let Some(folder) = waiting.pop() {
        let below = subfolders(&folder).map_err(|error| place.cannot_read(&folder, &error))?;
        waiting.extend(
            below
                .into_iter()
                .rev()
                .filter(|subfolder| !subfolder.ends_with("vendor") || !has_manifest(&folder)),
        );
        folders.push(folder);
    }
    Ok(())
}

struct Checker<'a> {
    request: &'a Request,
    place: &'a WorkDir,
    /// The names of the files that have been entries.
    covered: FxHashSet<String>,
    /// The entries that a folder's profile or kcl.yaml names.
    declared: FxHashMap<PathBuf, Vec<PathBuf>>,
    faults: Vec<Diagnostic>,
}

impl Checker<'_> {
    fn program(&mut self, request: Request) {
        let mut faults = self.faults_of(&request, |_| true);
        self.faults.append(&mut faults);
    }

    fn declared_program(&mut self, folder: &Path) {
        let request =
            Request { entries: vec![folder.to_owned()], settings: Vec::new(), ..self.request.clone() };
        let mut entries = Vec::new();
        let mut faults = self.faults_of(&request, |opened| {
            if opened.is_declared {
                entries.extend(entry_names(&opened.input).map(PathBuf::from));
            }
            opened.is_declared
        });
        if !entries.is_empty() {
            self.declared.insert(folder.to_owned(), entries);
        }
        // A module need have no file at its top.
        faults.retain(|fault| fault.code != codes::NO_INPUT || !fault.labels.is_empty());
        self.faults.append(&mut faults);
    }

    /// A folder is one package, unless its files are separate programs that would clash as one.
    fn folder(&mut self, folder: &Path) -> Result<()> {
        let files = kcl_files(folder).map_err(|error| self.place.cannot_read(folder, &error))?;
        let is_new = |file: &&PathBuf| !self.covered.contains(&self.place.show(file));
        let new: Vec<_> = files.iter().filter(is_new).cloned().collect();
        if new.is_empty() {
            return Ok(());
        }
        let request =
            |entries: Vec<PathBuf>| Request { entries, settings: Vec::new(), ..self.request.clone() };
        let whole = match self.declared.get(folder) {
            Some(declared) => request([&declared[..], &new].concat()),
            None => request(files),
        };
        let parts: Vec<_> = new.into_iter().map(|file| request(vec![file])).collect();
        let mut together = self.faults_of(&whole, |_| true);
        if whole.entries.len() > 1
            && together.iter().any(Diagnostic::is_error)
            && let Some(apart) = self.apart(&parts, &together)
        {
            together = self.separately(folder, apart, &together);
        }
        self.faults.append(&mut together);
        Ok(())
    }

    /// The faults of the files one by one, unless one of them needs another.
    fn apart(&mut self, parts: &[Request], together: &[Diagnostic]) -> Option<Vec<Diagnostic>> {
        let mut all = Vec::new();
        for part in parts {
            let faults = self.faults_of(part, |_| true);
            let needs_another = |fault: &Diagnostic| fault.is_error() && !is_among(fault, together);
            if faults.iter().any(needs_another) {
                return None;
            }
            all.extend(faults);
        }
        Some(all)
    }

    fn separately(
        &self,
        folder: &Path,
        mut apart: Vec<Diagnostic>,
        together: &[Diagnostic],
    ) -> Vec<Diagnostic> {
        if let Some(clash) = together.iter().find(|fault| fault.is_error() && !is_among(fault, &apart)) {
            let shown = self.place.show(folder);
            let message = format!("the files in `{shown}` are not one package, so each was checked alone");
            let warning = Diagnostic::warning(codes::SEPARATE_PROGRAMS, message)
                .at(clash.span(), format!("as one package: {}", clash.message))
                .hint("each can be run alone, but the folder as a whole cannot be run or imported");
            apart.push(warning);
        }
        apart
    }

    /// Each program has a source map of its own, so that memory does not grow with the project.
    fn faults_of(&mut self, request: &Request, is_wanted: impl FnOnce(&Opened) -> bool) -> Vec<Diagnostic> {
        let sources = Arc::new(SourceMap::new());
        let mut faults = match open(request, &sources).map(|opened| (is_wanted(&opened), opened)) {
            Ok((false, opened)) => opened.warnings,
            Ok((true, Opened { input, warnings, .. })) => {
                self.covered.extend(entry_names(&input));
                warnings.into_iter().chain(ken::check(&input)).collect()
            }
            Err(error) => vec![*error],
        };
        self.place.sources.adopt(&mut faults, &sources, str::to_owned);
        faults
    }
}

fn is_among(fault: &Diagnostic, others: &[Diagnostic]) -> bool {
    others.iter().any(|other| (other.code, other.span()) == (fault.code, fault.span()))
}

fn entry_names(input: &Input) -> impl Iterator<Item = String> {
    input.project.entries.iter().map(|entry| input.files.display_name(entry))
}
