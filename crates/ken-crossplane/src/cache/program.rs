//! One version of a program, and how the next is found.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use ken::{Diagnostic, Options, Project, SourceMap};
use ken_function::Input;
use ken_krm::Source;
use ken_packages::Settings;
use ken_project::Opened;
use ken_project::codes::CANNOT_READ;
use prometheus_client::metrics::counter::Counter;

use super::store::{Store, Stores};
use super::watch::{Private, Watch, Watched};
use ken_host::source::{Located, SourceHost, inline_input, locate};

type Result<T> = std::result::Result<T, Box<Diagnostic>>;

/// One version of a step's program.
pub struct CachedProgram {
    /// The key under which workers cache its compiled code.
    pub key: String,
    pub options: Options,
    /// The warnings from opening it, with the sources that they point into.
    pub warnings: (Vec<Diagnostic>, Arc<SourceMap>),
    files: Files,
}

#[derive(Clone)]
enum Files {
    Inline(String),
    OnDisk(Arc<OnDisk>),
}

struct OnDisk {
    located: Located,
    layout: Layout,
    watch: Arc<Watch>,
    store: Arc<Store>,
    /// Whether the source or a dependency is a mutable reference, such as a branch.
    may_move: bool,
    /// Whether a kcl.mod or a settings file may be edited.
    is_local: bool,
}

/// All that opening a project decides.
#[derive(PartialEq)]
struct Layout {
    project: Project,
    options: Options,
    mounts: Vec<(String, PathBuf)>,
}

impl Layout {
    fn of(opened: &Opened) -> Layout {
        Layout {
            project: opened.input.project.clone(),
            options: opened.options.clone(),
            mounts: opened.mounts.clone(),
        }
    }
}

impl CachedProgram {
    /// The program of a step whose code is all in its input.
    pub fn inline(input: &Input) -> CachedProgram {
        let code = input.program.source.clone();
        CachedProgram {
            key: ken::digest(code.as_bytes()),
            options: input.config_options(),
            warnings: Default::default(),
            files: Files::Inline(code),
        }
    }

    /// Opens the program's files, for a worker that has to compile it.
    pub fn open(&self) -> Result<ken::Input> {
        let disk = match &self.files {
            Files::Inline(code) => return Ok(inline_input(code, Arc::default())),
            Files::OnDisk(disk) => disk,
        };
        let opened = disk
            .located
            .supplies
            .verify()
            .and_then(|()| ken_project::open(&disk.located.request, &Arc::default()));
        let opened = opened.inspect_err(|_| disk.watch.mark_changed())?;
        if Layout::of(&opened) != disk.layout {
            disk.watch.mark_changed();
        }
        let files =
            Watched { files: opened.input.files, mounts: opened.mounts, watch: Arc::clone(&disk.watch) };
        Ok(ken::Input { files: Rc::new(files), ..opened.input })
    }

    /// Whether the program can be used without opening it again or asking a server.
    pub fn is_current(&self, trusts_remotes: bool) -> bool {
        self.on_disk().is_none_or(|disk| {
            !disk.is_local && (trusts_remotes || !disk.may_move) && disk.watch.is_unchanged()
        })
    }

    fn on_disk(&self) -> Option<&OnDisk> {
        if let Files::OnDisk(disk) = &self.files { Some(disk) } else { None }
    }
}

/// Opens programs, and gives each new version a new key.
pub struct Loader {
    pub host: SourceHost,
    stores: Stores,
    private: Private,
    versions: AtomicU64,
    downloads: Counter,
}

impl Loader {
    pub fn new(mut host: SourceHost, private: impl Iterator<Item = PathBuf>, downloads: Counter) -> Loader {
        let stores = Stores::new();
        host.scratch.clone_from(&stores.folder);
        host.packages.verifies_store = true;
        host.packages.longest_wait = Settings::SERVICE_WAIT;
        let private = Private(private.chain([stores.folder.clone()]).collect());
        Loader { host, stores, private, versions: 0.into(), downloads }
    }

    /// Keeps the key of `earlier`, and so its compiled code, if no file has changed.
    pub fn load(
        &self,
        input: &Input,
        earlier: Option<&Arc<CachedProgram>>,
        sources: &Arc<SourceMap>,
    ) -> Result<Arc<CachedProgram>> {
        let spec = &input.program;
        let store = self.stores.of(&input.program);
        for file in &spec.config.settings {
            let refuse = |why| Diagnostic::error(CANNOT_READ, format!("cannot read {file}: {why}"));
            self.private.refuse(&self.host.work_dir.join(file)).map_err(refuse)?;
        }
        let known =
            earlier.and_then(|program| program.on_disk()).filter(|known| Arc::ptr_eq(&known.store, &store));
        let mut host = self.host.clone();
        host.packages.store.clone_from(&store.folder);
        let (located, opened) =
            locate(spec, input.config_options(), &host, known.map(|known| &known.located), sources)?;

        let is_remote = matches!(spec.source(), Source::Remote(_));
        let checkout = |located: &Located| located.checkout.as_ref().map(Arc::as_ptr);
        let is_new_source =
            is_remote && known.is_none_or(|known| checkout(&known.located) != checkout(&located));
        store.count(located.supplies.downloads());
        self.downloads.inc_by(located.supplies.downloads() + u64::from(is_new_source));

        let layout = Layout::of(&opened);
        let sources = if opened.warnings.is_empty() { Arc::default() } else { Arc::clone(sources) };
        let warnings = (opened.warnings, sources);
        if let (Some(earlier), Some(known)) = (earlier, known)
            && known.layout == layout
            && known.may_move == (is_remote || located.supplies.may_move())
            && known.watch.is_unchanged()
        {
            // An outage begins and ends with no change to the files.
            if warnings.0.len() != earlier.warnings.0.len() {
                log(&warnings.0);
            }
            let key = earlier.key.clone();
            return Ok(Arc::new(CachedProgram {
                key,
                options: opened.options,
                warnings,
                files: earlier.files.clone(),
            }));
        }
        log(&warnings.0);
        let mut own = located.supplies.folders();
        own.extend(located.checkout.as_ref().map(|checkout| checkout.root.clone()));
        let is_own = |(_, folder): &(String, PathBuf)| own.iter().any(|own| folder.starts_with(own));
        let disk = OnDisk {
            may_move: is_remote || located.supplies.may_move(),
            is_local: !spec.config.settings.is_empty() || !layout.mounts.iter().all(is_own),
            watch: Arc::new(Watch::new(own, self.private.clone())),
            located,
            layout,
            store,
        };
        let key = format!("version {}", self.versions.fetch_add(1, Ordering::Relaxed));
        Ok(Arc::new(CachedProgram {
            key,
            options: opened.options,
            warnings,
            files: Files::OnDisk(Arc::new(disk)),
        }))
    }

    pub fn remove_files(&self) {
        self.stores.remove_files();
    }
}

fn log(warnings: &[Diagnostic]) {
    for warning in warnings {
        tracing::warn!(code = warning.code.0, warning = warning.message, "while opening a program");
    }
}
