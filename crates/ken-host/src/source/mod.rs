//! From a spec's `source`, `dependencies` and `config.settings` to a program that is ready to compile.

mod admit;
mod checkout;
mod inline;
mod supply;

use std::path::PathBuf;
use std::sync::Arc;
use std::{env, fs};

use ken::diagnostics::{Style, text};
use ken::{Diagnostic, Input, Options, SourceMap};
use ken_krm::{Credentials, ProgramSpec, Source};
use ken_packages::codes::MISSING_DEPENDENCY;
use ken_packages::{Credential, Fetcher, PlainHttp, Settings};
use ken_project::packages::{Manifest, Origin, Requirement, Search, WorkDir};
use ken_project::{LockUse, Opened, Request};
use ken_source::Severity;

pub use self::admit::admit_spec;
use self::checkout::Checkout;
pub use self::inline::{inline_input, is_self_contained};
pub use self::supply::Supplies;

type Result<T, E = Box<Diagnostic>> = std::result::Result<T, E>;

/// The machine on which the programs of KCLRuns and composition steps are loaded.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SourceHost {
    /// Where relative paths start. It is absolute.
    pub work_dir: PathBuf,
    pub packages: Settings,
    /// Dependency lines that every program gets. A program's own lines win.
    pub dependencies: String,
    /// The folders of packages that every program gets, by their names. They win over its own.
    pub externals: Vec<(String, PathBuf)>,
    /// Where downloaded sources are kept while they are in use.
    pub scratch: PathBuf,
}

/// A program that is ready to compile. Its downloaded files last as long as this does.
#[non_exhaustive]
pub struct Loaded {
    pub input: Input,
    pub options: Options,
    pub warnings: Vec<Diagnostic>,
    _files: Option<Arc<Checkout>>,
}

/// A program whose files are all on the disk. Unlike an [`Input`], it can go to another thread.
pub struct Located {
    pub request: Request,
    pub checkout: Option<Arc<Checkout>>,
    pub supplies: Arc<Supplies>,
}

impl SourceHost {
    /// With this machine's package store, credentials and variables, among them krm-kcl's `KCL_SRC_*`.
    pub fn new(work_dir: PathBuf) -> SourceHost {
        let mut packages = Settings::from_environment();
        let [url, username, password] = ["URL", "USERNAME", "PASSWORD"]
            .map(|name| env::var(format!("KCL_SRC_{name}")).unwrap_or_default());
        // These credentials must not go to whatever host a program names.
        let hosts =
            if url.is_empty() { &["github.com", "gitlab.com", "bitbucket.org"] } else { &[&*url][..] };
        if !password.is_empty() {
            packages
                .credentials
                .splice(..0, hosts.iter().map(|host| Credential::new(host, &username, &password)));
        }
        SourceHost {
            work_dir,
            packages,
            dependencies: String::new(),
            externals: Vec::new(),
            scratch: env::temp_dir(),
        }
    }

    /// Tells what is wrong with `dependencies`, for a server that is starting.
    pub fn check_dependencies(&self) -> Result<(), String> {
        let sources = SourceMap::new();
        let read = requirements("--dependencies", &self.dependencies, self, &sources);
        read.map(drop).map_err(|error| text(&[*error], &sources, Style { colour: false, excerpts: false }))
    }
}

/// Opens the program of `spec`. `options` are laid over those of its kcl.mod and settings files.
pub fn open_spec(
    spec: &ProgramSpec,
    options: Options,
    host: &SourceHost,
    sources: &Arc<SourceMap>,
) -> Result<Loaded> {
    if is_self_contained(spec, host) {
        let input = inline_input(&spec.source, Arc::clone(sources));
        return Ok(Loaded { input, options, warnings: Vec::new(), _files: None });
    }
    let (located, Opened { input, options, warnings, .. }) = locate(spec, options, host, None, sources)?;
    Ok(Loaded { input, options, warnings, _files: located.checkout })
}

/// Downloads and finds the program's files. What `earlier` downloaded for the same spec is reused, unless it has moved.
pub fn locate(
    spec: &ProgramSpec,
    options: Options,
    host: &SourceHost,
    earlier: Option<&Located>,
    sources: &Arc<SourceMap>,
) -> Result<(Located, Opened)> {
    let remote = match spec.source() {
        Source::Remote(location) => Some(ken_packages::Source::parse(location)?),
        _ => None,
    };
    let mut needs = requirements("spec.dependencies", &spec.dependencies, host, sources)?;
    let fetcher = Fetcher::new(settings(spec, host, remote.as_ref(), &needs));
    needs.append(&mut requirements("--dependencies", &host.dependencies, host, sources)?);
    needs.retain(|need| host.externals.iter().all(|(name, _)| *name != need.name));

    let mut warnings = Vec::new();
    let known = earlier.and_then(|earlier| earlier.checkout.as_ref());
    let checkout = match (spec.source(), &remote) {
        (Source::Inline(code), _) => Some(Checkout::of_code(code, known, &host.scratch)?),
        (_, Some(remote)) => {
            Some(Checkout::of_remote(remote, known, &fetcher, &host.scratch, &mut warnings)?)
        }
        _ => None,
    };
    let entry = checkout
        .as_ref()
        .map_or_else(|| host.work_dir.join(spec.source.trim_end()), |checkout| checkout.entry.clone());
    let mut request = fetcher.equip(Request { options, lock: LockUse::Follow, ..Request::default() });
    request.reach = host.packages.reach.clone();
    request.settings = spec.config.settings.iter().map(|file| host.work_dir.join(file)).collect();
    request.work_dir = match &checkout {
        Some(_) if entry.is_dir() => entry.clone(),
        Some(checkout) => checkout.root.clone(),
        None => host.work_dir.clone(),
    };
    if let (Some(checkout), Some(_)) = (&checkout, remote) {
        let settings = request.settings.iter().filter_map(|file| fs::canonicalize(file).ok());
        request.boundary = settings.chain([checkout.root.clone()]).collect();
    }
    // A kcl.yaml that happens to lie in the working directory is no part of a single file.
    request.only_named_settings = !entry.is_dir();
    request.entries = vec![entry];

    let supplies =
        Arc::new(Supplies::new(request.supplier.take(), earlier.map(|earlier| &*earlier.supplies)));
    request.supplier = Some(Arc::clone(&supplies) as _);
    request.externals = externals(needs, host, &request, sources, &mut warnings)?;
    request.externals.retain(|(found, _)| host.externals.iter().all(|(name, _)| name != found));
    request.externals.extend(host.externals.iter().cloned());
    let mut opened = ken_project::open(&request, sources)?;
    opened.warnings.splice(..0, warnings);
    supplies.go_offline();
    Ok((Located { request, checkout, supplies }, opened))
}

fn settings(
    spec: &ProgramSpec,
    host: &SourceHost,
    remote: Option<&ken_packages::Source>,
    needs: &[Requirement],
) -> Settings {
    let mut settings = host.packages.clone();
    settings.refresh = true;
    // Credentials without a URL are for the hosts that the spec names. A bare version names none.
    let Credentials { url, username, password } = &spec.credentials;
    let named = needs.iter().filter_map(|need| match &need.origin {
        Origin::Remote(remote) => Some(remote.address.clone()),
        _ => None,
    });
    let hosts = if url.is_empty() {
        named.chain(remote.map(ken_packages::Source::host)).collect()
    } else {
        vec![url.clone()]
    };
    if !spec.credentials.is_empty() {
        settings.credentials.splice(..0, hosts.iter().map(|host| Credential::new(host, username, password)));
    }
    if spec.allows_insecure_source {
        settings.skip_tls_verify = true;
        if settings.plain_http != PlainHttp::Always {
            settings.plain_http = PlainHttp::Allowed;
        }
    }
    settings
}

/// The packages of dependency lines, with those that they need. Each must be there.
fn externals(
    needs: Vec<Requirement>,
    host: &SourceHost,
    request: &Request,
    sources: &Arc<SourceMap>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<(String, PathBuf)>> {
    let search = Search {
        place: &WorkDir { folder: host.work_dir.clone(), sources: Arc::clone(sources) },
        root: &host.work_dir,
        stores: &request.stores,
        supplier: request.supplier.as_deref(),
        boundary: &[],
        reach: &host.packages.reach,
        lock: LockUse::Ignore,
        cache: None,
    };
    let packages = search.resolve(Vec::new(), needs, &[])?;
    let Some((name, hints)) = packages.missing.first() else {
        warnings.extend(packages.warnings);
        return Ok(packages.found.into_iter().map(|package| (package.name, package.folder)).collect());
    };
    let missing = Diagnostic::error(MISSING_DEPENDENCY, format!("the dependency `{name}` is missing"));
    let mut error =
        packages.warnings.into_iter().next().unwrap_or_else(|| hints.iter().fold(missing, Diagnostic::hint));
    error.severity = Severity::Error;
    Err(error.into())
}

fn requirements(name: &str, lines: &str, host: &SourceHost, sources: &SourceMap) -> Result<Vec<Requirement>> {
    if lines.trim().is_empty() {
        return Ok(Vec::new());
    }
    let file = sources.add(name, lines).map_err(Diagnostic::from)?;
    Ok(Manifest::parse_dependencies(&file, &host.work_dir)?.dependencies)
}
