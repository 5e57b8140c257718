//! Renders a run's program in a sandboxed worker, validated against the cluster that it is for.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ken::diagnostics::{Style, text};
use ken::policy::Policy;
use ken::{Delivery, Diagnostic, KubeVersion, NewerCluster, SourceMap, Validator};
use ken_host::{Invocation, Network};
use ken_packages::{Credential, Fetcher, PlainHttp, Settings};
use ken_project::{Opened, Request};
use ken_sandbox::Sandbox;
use serde_json::Value as Json;
use tokio::runtime::Handle;

use super::{Unpacked, invocation, policies};
use crate::api::Run;
use crate::api::reason::{ARTIFACT_FAILED, COMPILE_FAILED};
use crate::cluster::Cluster;
use crate::failure::{Failure, Retry};
use crate::flags::Flags;
use crate::secrecy::{Arguments, WITHHELD};

/// In the trees that the controller reads the output into, outside the worker's limits.
const BYTES_OF_A_VALUE: usize = 256;
const MOST_FAULTS: usize = 10;
/// What a worker may take for the program's text, its types and its output, besides its values.
const WORKER_OVERHEAD: usize = 256 << 20;

/// Names of options, each with its value or with why it is withheld.
type Pairs = Vec<(String, String)>;

/// What all renders have in common.
pub struct Renderer {
    pub store: PathBuf,
    credentials: Vec<Credential>,
    /// Those of `--policy`, as they were when the controller started.
    policies: Vec<Policy>,
    flags: Arc<Flags>,
}

impl Renderer {
    pub fn new(store: PathBuf, flags: Arc<Flags>) -> Result<Renderer, String> {
        let read = |file: &Path| {
            let content = std::fs::read(file).map_err(|error| error.to_string())?;
            Credential::from_docker_config(content.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&content))
                .map_err(|error| error.message)
        };
        let credentials = flags.registry_config.as_deref().map(read).transpose();
        let credentials = credentials.map_err(|why| format!("cannot read --registry-config: {why}"))?;
        let limits = invocation::of_controller(&flags, KubeVersion::default()).budgets.limits();
        let policies = ken_host::operator_policies(&flags.policies, limits)?;
        Ok(Renderer { store, credentials: credentials.unwrap_or_default(), policies, flags })
    }

    fn fetcher(&self, run: &Run, network: Network) -> Fetcher {
        let mut settings = Settings::for_tenant(&self.store, &run.metadata.namespace);
        settings.credentials = self.credentials.clone();
        settings.allowed_hosts = self.flags.allowed_package_hosts.clone();
        settings.plain_http =
            if self.flags.insecure_allow_http { PlainHttp::Allowed } else { PlainHttp::Never };
        settings.default_registry = ken_packages::DefaultRegistry::from_environment();
        settings.limits.bytes = self.flags.max_artifact_size;
        settings.timeout = run.spec.timeout();
        settings.offline = network.offline;
        Fetcher::new(settings)
    }
}

/// One run's program, with all that it needs but its arguments.
#[derive(Clone)]
pub struct Program {
    pub renderer: Arc<Renderer>,
    pub run: Arc<Run>,
    pub files: Unpacked,
    pub cluster: Cluster,
    /// The 34 of the cluster's Kubernetes 1.34.
    pub minor_release: u8,
}

pub struct Rendered {
    /// As `ken render --receipt` gives it.
    pub digest: String,
    pub objects: Vec<Json>,
    /// The warnings as one message, which holds no Secret's value. It is empty if there are none.
    pub warnings: String,
}

struct Output {
    digest: String,
    objects: Vec<Json>,
    warnings: Vec<Fault>,
}

enum Broken {
    /// In words that owe nothing to the arguments.
    Plain(Failure),
    Faulty(Vec<Fault>, Retry),
}

#[derive(PartialEq)]
struct Fault {
    whole: String,
    /// Its code and its place, which hold no value.
    bare: String,
}

impl Program {
    pub async fn render(&self, arguments: &Arguments) -> Result<Rendered, Failure> {
        match self.evaluate(arguments.real(), arguments.withheld()).await {
            Ok(Output { digest, objects, warnings }) => {
                Ok(Rendered { digest, objects, warnings: self.safe_message(&warnings, arguments).await })
            }
            Err(Broken::Plain(failure)) => Err(failure),
            Err(Broken::Faulty(faults, retry)) => {
                Err(Failure::new(COMPILE_FAILED, self.safe_message(&faults, arguments).await).retried(retry))
            }
        }
    }

    /// A fault is told in full only if it comes out the same with decoys in place of the Secrets' values.
    async fn safe_message(&self, faults: &[Fault], arguments: &Arguments) -> String {
        if faults.is_empty() || !arguments.has_secrets() {
            return faults.iter().map(|fault| fault.whole.as_str()).collect::<Vec<_>>().join("\n");
        }
        let with_decoys = match self.evaluate(arguments.decoys(), arguments.withheld()).await {
            Ok(output) => output.warnings,
            Err(Broken::Faulty(faults, _)) => faults,
            Err(Broken::Plain(_)) => Vec::new(),
        };
        let secrets = arguments.secrets([]);
        let shown = |fault: &Fault| {
            if with_decoys.contains(fault) { secrets.scrub(&fault.whole) } else { fault.bare.clone() }
        };
        faults.iter().map(shown).collect::<Vec<_>>().join("\n")
    }

    /// The objects as they would be if each Secret held other values.
    pub async fn render_with_decoys(&self, arguments: &Arguments) -> Vec<Json> {
        self.evaluate(arguments.decoys(), arguments.withheld()).await.map(|it| it.objects).unwrap_or_default()
    }

    async fn evaluate(&self, arguments: Pairs, withheld: Pairs) -> Result<Output, Broken> {
        let (program, runtime) = (self.clone(), Handle::current());
        let work = tokio::task::spawn_blocking(move || program.evaluate_here(arguments, withheld, &runtime));
        work.await
            .unwrap_or_else(|_| Err(Broken::Plain(Failure::new(COMPILE_FAILED, "the render was cut short"))))
    }

    fn evaluate_here(&self, arguments: Pairs, withheld: Pairs, runtime: &Handle) -> Result<Output, Broken> {
        let sources = Arc::new(SourceMap::new());
        let (work_dir, invocation) = self.invocation(arguments).map_err(Broken::Plain)?;
        let fetcher = self.renderer.fetcher(&self.run, invocation.network);
        let request = fetcher.confine(invocation.request(&work_dir), &self.files.root);
        let mut opened = self.open(&request, &sources).map_err(Broken::Plain)?;
        opened.options.withheld = withheld;
        let delivery = Delivery::to_live_cluster(Some(self.run.target_namespace().to_owned()));
        // It lists no kinds, since `lookup` asks the cluster itself for those.
        let newer_cluster = NewerCluster::of(self.minor_release, Some(Vec::new()));
        let validator = Validator::new(invocation.schemas.kube_version.unwrap_or_default())
            .with_delivery(delivery)
            .with_newer_cluster(newer_cluster);
        let mut sandbox = Sandbox::new();
        sandbox.timeout = self.run.spec.timeout().min(self.renderer.flags.max_render_time);
        sandbox.memory = opened.options.limits.memory.saturating_add(WORKER_OVERHEAD);
        let lookup = |api_version: &str, kind: &str| {
            runtime.block_on(self.cluster.definition(api_version, kind)).map_err(|error| error.to_string())
        };
        let faulty = |diagnostics: &[Diagnostic], retry| {
            let errors = diagnostics.iter().filter(|it| it.is_error()).take(MOST_FAULTS);
            Broken::Faulty(errors.map(|it| Fault::new(it, &sources)).collect(), retry)
        };
        let policies =
            policies::of_run(&self.run, &self.renderer.policies, request, &opened, &sandbox, &sources);
        let Opened { input, mut options, warnings, .. } = opened;
        // A policy that is a dependency may have failed to download.
        options.policies = policies.map_err(|faults| faulty(&faults, Retry::Soon))?;
        let report = sandbox.render_with_lookup(&input, &options, &validator, lookup);
        let report = report.map_err(|error| match error {
            ken_sandbox::Error::TimedOut(_) | ken_sandbox::Error::OutOfMemory(_) => {
                Broken::Plain(Failure::new(COMPILE_FAILED, Fault::new(&error.into(), &sources).whole))
            }
            _ => faulty(&[error.into()], Retry::Soon),
        })?;
        // What the program printed is dropped: it can hold anything.
        let Some(output) = report.output else {
            let awaits_crd = report.diagnostics.iter().any(|it| it.code == ken_validate::codes::UNKNOWN_KIND);
            return Err(faulty(
                &report.diagnostics,
                if awaits_crd { Retry::Dependency } else { Retry::Later },
            ));
        };
        let most_values = output.lines().count() + output.matches("- ").count();
        if most_values.saturating_mul(BYTES_OF_A_VALUE) > options.limits.memory {
            let message = "the output has more values than --max-memory has room for";
            return Err(Broken::Plain(Failure::new(COMPILE_FAILED, message)));
        }
        let digest = ken::digest(&output);
        let objects = read(output, &sources).map_err(|error| faulty(&[*error], Retry::Later))?;
        let warnings = warnings.iter().chain(&report.diagnostics).take(MOST_FAULTS);
        Ok(Output {
            digest,
            objects,
            warnings: warnings.map(|warning| Fault::new(warning, &sources)).collect(),
        })
    }

    /// The folder to render in, and what to render there.
    fn invocation(&self, arguments: Pairs) -> Result<(PathBuf, Invocation), Failure> {
        let root = &self.files.root;
        let spec = &self.run.spec;
        // As in Flux, a path starts at the artifact's root and cannot climb above it.
        let path = root.join(ken_source::path::join("/", &spec.path).trim_start_matches('/'));
        let (work_dir, entries) = match path.parent() {
            _ if path.is_dir() => (path.components().collect(), Vec::new()),
            Some(folder) if path.is_file() => (folder.to_owned(), vec![path.clone()]),
            _ => {
                return Err(Failure::new(
                    ARTIFACT_FAILED,
                    format!("the artifact has no path {:?}", spec.path),
                ));
            }
        };
        let controller =
            invocation::of_controller(&self.renderer.flags, KubeVersion::nearest(self.minor_release));
        Ok((work_dir, spec.config.invocation(entries, arguments).over(&controller)))
    }

    fn open(&self, request: &Request, sources: &Arc<SourceMap>) -> Result<Opened, Failure> {
        let root = &self.files.root;
        ken_project::open(request, sources).map_err(|error| {
            let message = Fault::new(&error, sources).whole.replace(&*root.to_string_lossy(), "");
            Failure::new(COMPILE_FAILED, message).retried(Retry::Soon)
        })
    }
}

/// Reads the very text that was digested, as kubectl would.
fn read(output: String, sources: &SourceMap) -> Result<Vec<Json>, Box<Diagnostic>> {
    let file = sources.add("<output>", output).map_err(Diagnostic::from)?;
    Ok(ken_object::read::objects(&file)?.into_iter().map(|object| object.data).collect())
}

impl Fault {
    fn new(diagnostic: &Diagnostic, sources: &SourceMap) -> Fault {
        let mut shown = diagnostic.clone();
        if shown.code == ken_validate::codes::UNKNOWN_KIND {
            shown.hints =
                vec!["the cluster does not serve it: install its CRD, or render that too".to_owned()];
        }
        // A source line may hold a Secret's value in any form.
        let whole = text(&[shown], sources, Style { colour: false, excerpts: false }).trim_end().to_owned();
        let place =
            sources.locate(diagnostic.span().start).map(|it| format!("\n  at {it}")).unwrap_or_default();
        let severity = if diagnostic.is_error() { "error" } else { "warning" };
        Fault { whole, bare: format!("{severity}[{}]: {WITHHELD}{place}", diagnostic.code) }
    }
}
