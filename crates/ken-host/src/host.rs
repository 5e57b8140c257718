//! The machine on which an invocation is carried out.

use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use ken::{Delivery, Diagnostic, KubeVersion, Limits, NewerCluster, SourceFile, SourceMap, Validator};
use ken_packages::{Fetcher, Progress, Settings};
use ken_project::codes::{CANNOT_READ, NO_INPUT};
use ken_project::{LockUse, Reach, ReadCache, Request, cannot_read};
use ken_sandbox::Sandbox;

use crate::files::{self, STDIN_NAME, is_stdin};
use crate::{Invocation, Network, OpenProject, Outcome, Schemas, snapshot};

/// The machine on which invocations are carried out, and how far it trusts their programs.
///
/// Trust is set here and not in an [`Invocation`], because an invocation may come from the untrusted project itself.
/// A host takes the package store, credentials and `KEN_OFFLINE` from the environment, as the `ken` command does.
#[derive(Clone)]
pub struct Host {
    /// Holds every text that is read. Diagnostics and origins point into it. It only grows, so a service makes a
    /// new host for each job, which costs next to nothing.
    pub sources: Arc<SourceMap>,
    /// An absolute, canonical path.
    work_dir: PathBuf,
    /// Unless empty, the folders outside which a project may name no file.
    boundary: Vec<PathBuf>,
    /// Without a `boundary`, how far a project's own files may reach.
    reach: Reach,
    sandbox: Option<Sandbox>,
    /// The cluster that the objects go to, if it is known to be newer than ken.
    newer_cluster: Option<NewerCluster>,
    /// Where objects go that name no namespace, if that is known.
    delivery: Delivery,
    terminal: Option<Arc<dyn Terminal>>,
    /// Whether programs are left in memory, because the process is about to end.
    leaks: bool,
    /// Set if its evaluations share what they read and parse.
    cache: Option<Arc<ReadCache>>,
}

/// The user of a command: where standard input comes from, and who watches long work.
pub trait Terminal: Send + Sync {
    /// All of standard input.
    fn read_stdin(&self) -> io::Result<Vec<u8>>;

    /// Shows how far the work has come, in place of the last such line.
    fn progress(&self, line: &str);

    /// Shows how far a download has come.
    fn download(&self, progress: Progress);
}

impl Host {
    /// A host whose relative paths start at the folder `work_dir`.
    pub fn new(work_dir: impl AsRef<Path>) -> Outcome<Host> {
        let work_dir = work_dir.as_ref();
        Ok(Host::at(work_dir.canonicalize().map_err(|error| cannot_read(work_dir, &error))?))
    }

    /// The folder at which relative paths start, and from which messages name files.
    pub fn work_dir(&self) -> &Path {
        &self.work_dir
    }

    /// Refuses entries, settings files and path dependencies outside `folder`, even those of the invocation. Each
    /// call allows one more folder.
    pub fn within(mut self, folder: impl AsRef<Path>) -> Outcome<Host> {
        self.boundary.push(self.real(folder.as_ref())?);
        Ok(self)
    }

    /// Lets a project's own files name what is in `folder`, as `--within` does. Otherwise they must stay in their
    /// git checkout. Each call allows one more folder.
    pub fn reaching(mut self, folder: impl AsRef<Path>) -> Outcome<Host> {
        let real = self.real(folder.as_ref())?;
        self.reach = self.reach.with(real);
        Ok(self)
    }

    /// Renders in a process that the kernel keeps from I/O, as `ken render --sandbox` does. The default `timeout` is
    /// a minute. `main` must begin with [`become_worker_if_asked`](crate::become_worker_if_asked).
    #[must_use]
    pub fn sandboxed(mut self, timeout: Option<Duration>) -> Host {
        let mut sandbox = Sandbox::new();
        sandbox.timeout = timeout.unwrap_or(sandbox.timeout);
        self.sandbox = Some(sandbox);
        self
    }

    /// Says that a cluster gets the objects next, and that those which name no namespace go to `namespace`.
    #[must_use]
    pub fn delivering_to(mut self, namespace: Option<String>) -> Host {
        self.delivery = Delivery::to_live_cluster(namespace);
        self
    }

    /// Reads the project's kcl.mod, settings and CRDs, and downloads the packages that it lacks.
    pub fn open(&self, invocation: &Invocation) -> Outcome<OpenProject> {
        self.open_with_schemas(&self.request(invocation)?, &invocation.schemas)
    }

    fn at(work_dir: PathBuf) -> Host {
        Host {
            sources: Arc::default(),
            work_dir,
            boundary: Vec::new(),
            reach: Reach::default(),
            sandbox: None,
            newer_cluster: None,
            delivery: Delivery::default(),
            terminal: None,
            leaks: false,
            cache: None,
        }
    }

    fn real(&self, folder: &Path) -> Outcome<PathBuf> {
        Ok(self.work_dir.join(folder).canonicalize().map_err(|error| cannot_read(folder, &error))?)
    }

    /// Holds `request` to the folders that it may read. All of a host's limits on paths are set here.
    fn confine(&self, request: &mut Request) -> Outcome {
        request.reach = self.reach.clone();
        if !self.boundary.is_empty() {
            request.boundary.extend(self.boundary.iter().chain(self.reach.folders()).cloned());
        }
        if self.sandbox.is_some() && request.lock == LockUse::Extend {
            request.lock = LockUse::Follow;
        }
        let externals = request.externals.iter().map(|(_, folder)| folder);
        request.entries.iter().chain(&request.settings).chain(externals).try_for_each(|path| self.admit(path))
    }
}

#[doc(hidden)]
impl Host {
    /// The host of a command that runs in this process's working directory, and ends the process when it is done.
    pub fn for_command(sources: Arc<SourceMap>, terminal: Arc<dyn Terminal>) -> Outcome<Host> {
        let work_dir = std::env::current_dir().map_err(|error| {
            Diagnostic::error(CANNOT_READ, format!("cannot find the working directory: {error}"))
        })?;
        Ok(Host { sources, terminal: Some(terminal), leaks: true, ..Host::at(work_dir) })
    }

    /// The same host in another folder, which is absolute and has no link in it.
    pub fn in_folder(&self, work_dir: &Path) -> Host {
        Host { work_dir: work_dir.to_owned(), ..self.clone() }
    }

    /// The same host for a cluster that is newer than ken, and so may have kinds and fields that ken does not know.
    pub fn for_newer_cluster(self, newer_cluster: Option<NewerCluster>) -> Host {
        Host { newer_cluster, ..self }
    }

    /// The same host for the many evaluations of one command, each of which must free its memory.
    ///
    /// It and its clones read each dependency once. So long as they have one source map, each thread also parses an
    /// imported file only once, however many programs import it.
    pub fn for_many_runs(&self) -> Host {
        Host { leaks: false, cache: Some(self.cache.clone().unwrap_or_default()), ..self.clone() }
    }

    /// The same host for work in the background, which has no standard input and shows no progress.
    pub fn without_terminal(&self) -> Host {
        Host { terminal: None, ..self.clone() }
    }

    /// How far a project's own files may reach.
    pub fn reach(&self) -> &Reach {
        &self.reach
    }

    /// Admits a path that the user has named, unless a link in a checkout takes it out of that checkout.
    pub fn admit(&self, path: &Path) -> Outcome {
        Ok(self.reach.admit_links(path, &self.work_dir)?)
    }

    /// Resolves the defaults of `invocation`, reads standard input if it names that, and downloads its program.
    pub fn request(&self, invocation: &Invocation) -> Outcome<Request> {
        let fetcher = self.fetcher(invocation.network);
        let mut request = invocation.request(&self.work_dir);
        request.options.leak = self.leaks;
        if !invocation.packages.vendor {
            request = fetcher.equip(request);
        }
        if request.entries.iter().any(|entry| is_stdin(entry)) {
            request.stdin = self.read_stdin()?;
        }
        invocation.source.download(&mut request, &fetcher)?;
        for typed in &invocation.schemas.policies {
            request.policies.push(self.policy_place(typed, &self.boundary, &fetcher)?);
        }
        self.confine(&mut request)?;
        Ok(request)
    }

    /// The second half of [`Host::open`].
    pub fn open_with_schemas(&self, request: &Request, schemas: &Schemas) -> Outcome<OpenProject> {
        let mut warnings = Vec::new();
        let validator = self.validator(schemas, &mut warnings)?;
        let mut project = self.open_request(request, validator)?;
        project.warnings.splice(..0, warnings);
        Ok(project)
    }

    /// As [`Host::open_with_schemas`], for a validator that is already made.
    pub fn open_request(&self, request: &Request, validator: Validator) -> Outcome<OpenProject> {
        // The request may be from before this host was made for many runs.
        let request = &Request { cache: self.cache.clone(), ..request.clone() };
        let mut project = OpenProject::new(ken_project::open(request, &self.sources)?, validator, self);
        project.options.policies = self.policies_of(request, project.module(), &project.options)?;
        Ok(project)
    }

    /// The sandbox in which a program with these budgets must run, if this host has one.
    pub fn sandbox_for(&self, limits: Limits) -> Option<Sandbox> {
        let mut sandbox = self.sandbox.clone()?;
        // The budget counts values only, and should be what stops a program.
        sandbox.memory = sandbox.memory.max(limits.memory.saturating_mul(4));
        Some(sandbox)
    }

    /// A validator that knows the snapshot and the CRDs which `schemas` names.
    pub fn validator(&self, schemas: &Schemas, warnings: &mut Vec<Diagnostic>) -> Outcome<Validator> {
        let release = schemas.kube_version.unwrap_or_default();
        let validator = match &schemas.cluster {
            Some(folder) => snapshot::validator(self, folder)?,
            // Whoever asks for an older release wants that release's verdict.
            None if release < KubeVersion::default() => Validator::new(release),
            None => Validator::new(release)
                .knowing_release(schemas.kube_version.is_some())
                .with_newer_cluster(self.newer_cluster.clone()),
        };
        let mut validator = validator.allow_unknown_kinds(schemas.allow_unknown_kinds);
        for source in &schemas.crds {
            let paths = files::find(&self.work_dir, std::slice::from_ref(source), files::is_data)?;
            if !validator.add_definition_files(&self.read_all(&paths)?)? {
                let message = format!("there is no CRD or XRD in {}", source.display());
                warnings.push(Diagnostic::warning(NO_INPUT, message));
            }
        }
        Ok(validator.with_delivery(self.delivery.clone()))
    }

    /// A fetcher that downloads packages with this machine's store and credentials.
    pub fn fetcher(&self, network: Network) -> Fetcher {
        let mut settings = Settings::from_environment();
        settings.offline |= network.offline;
        settings.skip_tls_verify = network.skip_tls_verify;
        settings.reach = self.reach.clone();
        let fetcher = Fetcher::new(settings);
        match self.terminal.clone() {
            Some(terminal) => fetcher.with_progress(move |progress| terminal.download(progress)),
            None => fetcher,
        }
    }

    /// Reads a file, a pipe or standard input, under the name that `path` gives it.
    pub fn read(&self, path: &Path) -> Outcome<Arc<SourceFile>> {
        if is_stdin(path) {
            return Ok(self.sources.add(STDIN_NAME, self.read_stdin()?)?);
        }
        self.admit(path)?;
        let content =
            ken_project::read_stream(&self.work_dir.join(path)).map_err(|error| cannot_read(path, &error))?;
        Ok(self.sources.add(path.display().to_string(), content)?)
    }

    /// As [`Host::read`], for each of `paths`.
    pub fn read_all(&self, paths: &[PathBuf]) -> Outcome<Vec<Arc<SourceFile>>> {
        paths.iter().map(|path| self.read(path)).collect()
    }

    /// All of standard input. Only a command has any.
    pub fn read_stdin(&self) -> Outcome<Vec<u8>> {
        let content = match &self.terminal {
            Some(terminal) => terminal.read_stdin(),
            None => Err(io::Error::other("there is none here")),
        };
        Ok(content.map_err(|error| cannot_read(Path::new("standard input"), &error))?)
    }

    /// Shows how far long work has come, if anyone is watching. The empty line clears the last one.
    pub fn progress(&self, line: &str) {
        if let Some(terminal) = &self.terminal {
            terminal.progress(line);
        }
    }
}

/// How many threads can run at one time.
pub fn threads() -> NonZeroUsize {
    std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}
