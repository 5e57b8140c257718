//! One side of a comparison: a KCL project, or YAML.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use ken::policy::Policies;
use ken::{Diagnostic, FileKind, Rules, Validator};
use ken_project::codes::NO_INPUT;
use ken_project::{Request, cannot_read, show};
use ken_review::Objects;

use crate::files::{self, STDIN_NAME, is_code, is_stdin};
use crate::kustomize::{Layout, is_kustomization};
use crate::{Failure, Host, Messages, Outcome};

/// Which side of a comparison some objects are.
#[derive(Clone, Copy)]
pub enum Side<'a> {
    /// The side before the change, with what messages call it. It is not validated, so that a change can mend it.
    Old(&'a str),
    /// The side after the change.
    New,
}

/// What one side of a comparison holds.
pub struct Contents {
    /// Its objects, with their origins.
    pub objects: Objects,
    /// What they were held to. The old side has none.
    pub policies: Policies,
    /// Its files, if it is YAML.
    layout: Option<Layout>,
}

impl Contents {
    /// The objects of this side and of the `new` one, unless they would hide a part of the change.
    pub fn paired_with(self, new: Contents) -> Outcome<[Objects; 2]> {
        if let (Some(old), Some(new)) = (&self.layout, &new.layout) {
            let errors = old.hidden_changes(new);
            if !errors.is_empty() {
                return Err(errors.into());
            }
        }
        Ok([self.objects, new.objects])
    }
}

impl From<Objects> for Contents {
    fn from(objects: Objects) -> Contents {
        Contents { objects, policies: Policies::default(), layout: None }
    }
}

impl Side<'_> {
    /// The objects that `request` names. Only the new side adds to `messages`.
    pub fn contents(
        self,
        host: &Host,
        request: &Request,
        validator: Validator,
        messages: &mut Messages,
    ) -> Outcome<Contents> {
        let here = [PathBuf::from(".")];
        let paths = if request.entries.is_empty() { &here[..] } else { &request.entries };
        let is_named_by_settings = request.entries.is_empty() && !request.settings.is_empty();
        let found = if is_named_by_settings || paths.iter().any(|path| is_kcl(&request.work_dir.join(path))) {
            self.render(host, request, validator, messages)
        } else {
            self.read(host, request, paths, validator, messages)
        };
        found.map_err(|failure| self.blame(failure))
    }

    /// Adds a hint to each fault of the old side that says which side it is on.
    pub fn blame(self, mut failure: Failure) -> Failure {
        if let (Failure::Faults(faults), Side::Old(name)) = (&mut failure, self) {
            for fault in faults.iter_mut().filter(|fault| fault.is_error()) {
                fault.hints.push(format!("this is on the old side, {name}"));
            }
        }
        failure
    }

    fn render(
        self,
        host: &Host,
        request: &Request,
        validator: Validator,
        messages: &mut Messages,
    ) -> Outcome<Contents> {
        let mut request = request.clone();
        if let Side::Old(_) = self {
            request.policies.clear();
        }
        let mut project = host.open_request(&request, validator)?;
        // The change may be what adds or renames an option.
        if let Side::Old(_) = self {
            project.options.checked_arguments.clear();
        }
        let (report, objects) = project.render_for_review(self.rules_or(Rules::Full));
        let Some(objects) = objects else { return Err(report.diagnostics.into()) };
        if let Side::New = self {
            messages.output_of(report)?;
        }
        Ok(Contents { objects, policies: project.options.policies, layout: None })
    }

    fn read(
        self,
        host: &Host,
        request: &Request,
        paths: &[PathBuf],
        validator: Validator,
        messages: &mut Messages,
    ) -> Outcome<Contents> {
        let work_dir = &request.work_dir;
        let name_of = |path: &Path| show(&work_dir.join(path), work_dir);
        let mut texts = Vec::new();
        let mut layout = Layout::new(paths.iter().map(|path| name_of(path).into()).collect());
        let named: HashSet<_> = paths.iter().collect();
        for path in files::find(work_dir, paths, files::is_manifest)? {
            if is_stdin(&path) {
                texts.push(host.sources.add(STDIN_NAME, request.stdin.clone())?);
                continue;
            }
            request.reach.admit_links(&path, work_dir)?;
            let name = name_of(&path);
            let content = ken_project::read_stream(&work_dir.join(&path))
                .map_err(|error| cannot_read(Path::new(&name), &error))?;
            let file = host.sources.add(name, content)?;
            let is_named = named.contains(&path);
            if !is_named {
                layout.add(&file);
            }
            if is_named || !is_kustomization(&path) {
                texts.push(file);
            }
        }
        if texts.is_empty() && !request.options.allow_empty {
            let message = format!("there is no KCL project and no YAML in {}", name_of(&paths[0]));
            return Err(Diagnostic::error(NO_INPUT, message)
                .hint("to take it as empty, pass --allow-empty")
                .into());
        }
        // Whoever gives a snapshot asks for the cluster's whole verdict.
        let rules = if validator.served_api().is_some() { Rules::Full } else { Rules::Compared };
        let objects = ken::read_objects(&texts, validator, self.rules_or(rules))?;
        let mut policies = Policies::default();
        if let Side::New = self {
            policies = host.policies_without_project(request)?;
            let faults = host.judge(&policies, &objects).diagnostics;
            if faults.iter().any(Diagnostic::is_error) {
                return Err(faults.into());
            }
            messages.diagnostics.extend(faults);
        }
        Ok(Contents { objects, policies, layout: Some(layout) })
    }

    fn rules_or(self, for_new_side: Rules) -> Rules {
        match self {
            Side::Old(_) => Rules::Baseline,
            Side::New => for_new_side,
        }
    }
}

/// Whether `path` is a file, or a folder that holds a project or any YAML.
pub(crate) fn has_input(path: &Path) -> bool {
    // A folder that cannot be searched counts, so that its error is reported.
    let has_yaml = || !files::find(path, &[PathBuf::new()], is_applied).is_ok_and(|found| found.is_empty());
    path.is_file() || (path.is_dir() && (is_kcl(path) || has_yaml()))
}

fn is_kcl(path: &Path) -> bool {
    let is_part = |path: PathBuf| is_code(&path) || path.ends_with("kcl.mod") || path.ends_with("kcl.yaml");
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().any(|entry| is_part(entry.path())),
        Err(_) => is_code(path),
    }
}

/// Kustomize's own files are not applied to a cluster.
fn is_applied(path: &Path, kind: FileKind) -> bool {
    files::is_manifest(path, kind) && (kind == FileKind::Folder || !is_kustomization(path))
}
