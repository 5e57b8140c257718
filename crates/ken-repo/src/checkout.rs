//! One side of a repository: the work tree, or what it is compared with.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use ken::{Diagnostic, Json, Rules, SourceFile, Validator};
use ken_host::files::{STDIN_NAME, is_stdin};
use ken_host::{Failure, Host, Invocation, Outcome, Schemas};
use ken_object::Object;
use ken_project::{Boundary, LockUse, Request, cannot_read, show};
use ken_yaml::Dialect;

use crate::charts::Charts;
use crate::config::Config;
use crate::kustomize::Builds;
use crate::tool::Permissions;

/// The files of one side, and all that it takes to make objects of them. Threads can share it.
pub struct Checkout {
    /// The host, whose working directory is this side's.
    pub host: Host,
    /// What messages call this side, if it is the old one of a comparison.
    pub old_name: Option<String>,
    /// The user's flags, without any entry.
    pub flags: Invocation,
    /// The same flags, resolved, with standard input and the bounds on what was downloaded.
    pub request: Request,
    /// This side's ken.yaml.
    pub config: Option<Config>,
    /// What kustomize and helm may do.
    pub permissions: Permissions,
    /// Both sides share these, so that an unchanged Kustomization is built once.
    pub builds: Arc<Builds>,
    /// The expander of HelmReleases, if `--charts` is on.
    pub charts: Option<Charts>,
    /// A folder of the work tree, whose git remotes both sides have.
    pub work_tree: PathBuf,
    pub(crate) caches: Caches,
}

#[derive(Default)]
pub(crate) struct Caches {
    texts: Mutex<HashMap<PathBuf, Arc<SourceFile>>>,
    validators: Mutex<Vec<(Schemas, Validator)>>,
    remotes: OnceLock<Vec<String>>,
}

impl Checkout {
    /// Whether this is the old side of a comparison.
    pub fn is_old(&self) -> bool {
        self.old_name.is_some()
    }

    /// The rules to apply: `rules` on the new side, and only the baseline on the old, so that a change can fix its
    /// faults.
    pub fn rules_or(&self, rules: Rules) -> Rules {
        if self.is_old() { Rules::Baseline } else { rules }
    }

    /// What messages call `path`.
    pub fn name_of(&self, path: &Path) -> String {
        show(path, self.host.work_dir())
    }

    /// Where the files in `folder` may lead.
    pub fn boundary(&self, folder: &Path) -> Boundary {
        self.request.boundary_at(folder)
    }

    /// The text of a file. A file that the user has named may be a pipe, or `-`.
    pub fn text(&self, path: &Path) -> Outcome<Arc<SourceFile>> {
        if let Some(known) = self.caches.texts.lock().unwrap_or_else(PoisonError::into_inner).get(path) {
            return Ok(Arc::clone(known));
        }
        let file = if is_stdin(path) {
            self.host.sources.add(STDIN_NAME, self.request.stdin.clone())?
        } else {
            let name = self.name_of(path);
            self.host.admit(Path::new(&name))?;
            let content =
                ken_project::read_stream(path).map_err(|error| cannot_read(Path::new(&name), &error))?;
            self.host.sources.add(name, content)?
        };
        // If two threads read the file at once, the first wins, so that equal faults have equal places.
        let mut texts = self.caches.texts.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(Arc::clone(texts.entry(path.to_owned()).or_insert(file)))
    }

    /// The objects that can be read from a file. Its faults are reported later, when it is judged.
    pub fn objects_in(&self, path: &Path) -> Vec<Object> {
        self.text(path).map(|file| ken::objects_in(&[file], Rules::Baseline).0).unwrap_or_default()
    }

    /// The flags that apply: the user's win over a target's `layer`, which wins over ken.yaml.
    pub fn invocation(&self, layer: Option<&Invocation>) -> Invocation {
        let below = layer.into_iter().chain(self.config.as_ref().map(|config| &config.flags));
        below.fold(self.flags.clone(), Invocation::over)
    }

    /// [`Checkout::invocation`], resolved. It has no entries yet.
    pub fn request(&self, layer: Option<&Invocation>) -> Outcome<Request> {
        match self.config {
            Some(_) => self.request_of(&self.invocation(layer)),
            None => Ok(self.request.clone()),
        }
    }

    /// Resolves `invocation` for this side.
    pub fn request_of(&self, invocation: &Invocation) -> Outcome<Request> {
        let mut invocation = invocation.clone();
        if self.is_old() {
            invocation.schemas.policies.clear();
        }
        let mut request = self.host.request(&invocation)?;
        request.stdin.clone_from(&self.request.stdin);
        request.boundary.clone_from(&self.request.boundary);
        if self.request.lock == LockUse::Follow {
            request.lock = LockUse::Follow;
        }
        Ok(request)
    }

    /// The validator for `schemas`. Targets that name the same snapshot and CRDs share its work.
    pub fn validator(&self, schemas: &Schemas, warnings: &mut Vec<Diagnostic>) -> Outcome<Validator> {
        let schemas = Schemas { policies: Vec::new(), ..schemas.clone() };
        let mut validators = self.caches.validators.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, known)) = validators.iter().find(|(given, _)| *given == schemas) {
            return Ok(known.clone());
        }
        let validator = self.host.validator(&schemas, warnings)?;
        validators.push((schemas, validator.clone()));
        Ok(validator)
    }

    /// The addresses of the repository's git remotes.
    pub fn remotes(&self) -> &[String] {
        self.caches.remotes.get_or_init(|| ken_host::git::remotes(&self.work_tree))
    }

    /// Adds a hint to each fault of the old side that says which side it is on.
    pub fn blame(&self, failure: Failure) -> Failure {
        match &self.old_name {
            Some(name) => failure.on_old_side(name),
            None => failure,
        }
    }
}

/// The documents of `file` that are not empty, as Flux and kustomize read them.
pub fn documents(file: &SourceFile) -> Result<Vec<Json>, Box<Diagnostic>> {
    let nodes = ken_object::read::documents(file, Dialect::KUBERNETES_DATA)?;
    Ok(nodes.iter().map(ken_yaml::Node::to_json).collect())
}

/// As [`documents`], for a text that is in no file. Nothing can point into it, so a fault is only its message.
pub fn documents_of_text(text: &str) -> Result<Vec<Json>, String> {
    let file = ken::SourceMap::new().add("", text).map_err(|error| Diagnostic::from(error).message)?;
    documents(&file).map_err(|fault| fault.message)
}
