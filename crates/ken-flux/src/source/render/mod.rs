//! Renders a run's program in a sandboxed worker, validated against the cluster that it is for.

mod decrypted;

use std::path::PathBuf;
use std::sync::Arc;

use ken::diagnostics::{Style, text};
use ken::notice::Notice;
use ken::policy::Policy;
use ken::{
    Delivery, Diagnostic, Input, KubeVersion, Limits, NewerCluster, Options, Report, SourceMap, Validator,
};
use ken_host::{Invocation, Network};
use ken_object::Secrets;
use ken_packages::{Fetcher, PlainHttp, Settings};
use ken_project::{Opened, Request};
use ken_sandbox::Sandbox;
use serde_json::Value as Json;
use tokio::runtime::Handle;

use super::credentials::Credentials;
use super::{DOWNLOAD_GRACE, Unpacked, invocation, policies};
use crate::api::reason::{ARTIFACT_FAILED, COMPILE_FAILED};
use crate::api::{Kind, Run};
use crate::cluster::Cluster;
use crate::failure::{Failure, Retry};
use crate::flags::Flags;
use crate::runtime::Slot;
use crate::secrecy::{Arguments, WITHHELD};

/// The estimated size of one value once the controller has parsed the output, outside the worker's limits.
const BYTES_OF_A_VALUE: usize = 256;
const MOST_FAULTS: usize = 10;
/// What a worker may take for the program's text, its types and its output, besides its values.
const WORKER_OVERHEAD: usize = 256 << 20;

/// Names of options, each with its value or with why it is withheld.
type Pairs = Vec<(String, String)>;

/// What all renders have in common.
pub struct Renderer {
    pub store: PathBuf,
    credentials: Credentials,
    /// The policies of `--policy`, as they were when the controller started.
    policies: Vec<Policy>,
    flags: Arc<Flags>,
}

impl Renderer {
    pub fn new(store: PathBuf, flags: Arc<Flags>) -> Result<Renderer, String> {
        let credentials = Credentials::new(flags.registry_config.clone())?;
        let limits = invocation::of_controller(&flags, KubeVersion::default()).budgets.limits();
        let policies = ken_host::operator_policies(&flags.policies, limits)?;
        Ok(Renderer { store, credentials, policies, flags })
    }

    fn fetcher(&self, run: &Run, network: Network) -> Fetcher {
        let mut settings = Settings::for_tenant(&self.store, &run.metadata.namespace);
        settings.credentials = self.credentials.current();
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
pub struct RunProgram {
    pub renderer: Arc<Renderer>,
    pub run: Arc<Run>,
    pub files: Unpacked,
    pub cluster: Cluster,
    /// The cluster's minor version, such as 34 for Kubernetes 1.34.
    pub minor_release: u8,
    /// The run's slot, which is lent to other runs during slow downloads of packages.
    pub slot: Slot,
}

/// The result of a successful render.
pub struct Rendered {
    /// The digest of the output, as `ken render --receipt` gives it.
    pub digest: String,
    pub objects: Vec<Json>,
    /// The warnings as one message, which holds no Secret's value. It is empty if there are none.
    pub warnings: String,
    /// The program's events and conditions, which hold no Secret's value either.
    pub notices: Vec<Notice>,
}

struct Output {
    digest: String,
    objects: Vec<Json>,
    warnings: Vec<Fault>,
    notices: Vec<Notice>,
}

enum RenderError {
    /// A failure whose message does not depend on the arguments.
    Plain(Failure),
    /// Diagnostics, which may quote the arguments.
    Faulty(Vec<Fault>, Retry),
}

#[derive(PartialEq)]
struct Fault {
    whole: String,
    /// Only the code and the place, which hold no value.
    bare: String,
}

impl RunProgram {
    /// Renders the program. If it has secret arguments and anything to report, a render with decoys vets the messages.
    pub async fn render(&self, arguments: &Arguments) -> Result<Rendered, Failure> {
        let outcome = self.evaluate(arguments.real(), arguments.withheld()).await;
        let has_words = match &outcome {
            Ok(output) => !output.warnings.is_empty() || !output.notices.is_empty(),
            Err(broken) => matches!(broken, RenderError::Faulty(..)),
        };
        let mut decoy = None;
        if has_words && arguments.has_secrets() {
            decoy =
                Some(Decoy::new(self.evaluate(arguments.decoys(), arguments.withheld()).await, arguments));
        }
        let message = |faults: &[Fault]| {
            let shown = |fault: &Fault| match &decoy {
                Some(decoy) => decoy.fault(fault),
                None => fault.whole.clone(),
            };
            faults.iter().map(shown).collect::<Vec<_>>().join("\n")
        };
        match outcome {
            Ok(Output { digest, objects, warnings, mut notices }) => {
                if let Some(decoy) = &decoy {
                    notices = notices.into_iter().filter_map(|notice| decoy.notice(notice)).collect();
                }
                Ok(Rendered { digest, objects, warnings: message(&warnings), notices })
            }
            Err(RenderError::Plain(failure)) => Err(failure),
            Err(RenderError::Faulty(faults, retry)) => {
                Err(Failure::new(COMPILE_FAILED, message(&faults)).retried(retry))
            }
        }
    }

    /// Only the objects. A failure says nothing of what is wrong with the program.
    pub async fn objects(&self, arguments: &Arguments) -> Result<Vec<Json>, Failure> {
        match self.evaluate(arguments.real(), arguments.withheld()).await {
            Ok(output) => Ok(output.objects),
            Err(RenderError::Plain(failure)) => Err(failure),
            Err(RenderError::Faulty(_, retry)) => Err(Failure::new(COMPILE_FAILED, WITHHELD).retried(retry)),
        }
    }

    /// The objects as they would be if each Secret held other values.
    pub async fn render_with_decoys(&self, arguments: &Arguments) -> Vec<Json> {
        self.evaluate(arguments.decoys(), arguments.withheld())
            .await
            .map(|output| output.objects)
            .unwrap_or_default()
    }

    async fn evaluate(&self, arguments: Pairs, withheld: Pairs) -> Result<Output, RenderError> {
        let program = self.clone();
        let runtime = Handle::current();
        let work = tokio::task::spawn_blocking(move || program.evaluate_here(arguments, withheld, &runtime));
        work.await.unwrap_or_else(|_| {
            Err(RenderError::Plain(Failure::new(COMPILE_FAILED, "the render was cut short")))
        })
    }

    fn evaluate_here(
        &self,
        arguments: Pairs,
        withheld: Pairs,
        runtime: &Handle,
    ) -> Result<Output, RenderError> {
        let sources = Arc::new(SourceMap::new());
        let (work_dir, invocation) = self.invocation(arguments).map_err(RenderError::Plain)?;
        let fetcher = self.renderer.fetcher(&self.run, invocation.network);
        let request = fetcher.confine(invocation.request(&work_dir), &self.files.root);
        let mut opened = self.open(&request, &sources, runtime).map_err(RenderError::Plain)?;
        opened.options.withheld = withheld;
        opened.options.stored_arguments.clone_from(&invocation.shared_arguments);
        let sandbox = self.sandbox(opened.options.limits);
        let faulty = |diagnostics: &[Diagnostic], retry| {
            let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).take(MOST_FAULTS);
            RenderError::Faulty(errors.map(|diagnostic| Fault::new(diagnostic, &sources)).collect(), retry)
        };
        let policies =
            policies::of_run(&self.run, &self.renderer.policies, request, &opened, &sandbox, &sources);
        let Opened { input, mut options, warnings, .. } = opened;
        // A policy that is a dependency may have failed to download.
        options.policies = policies.map_err(|faults| faulty(&faults, Retry::Soon))?;
        let report = self.judge(&input, &options, runtime);
        let report = report.map_err(|error| match error {
            ken_sandbox::Error::TimedOut(_) | ken_sandbox::Error::OutOfMemory(_) => {
                RenderError::Plain(Failure::new(COMPILE_FAILED, Fault::new(&error.into(), &sources).whole))
            }
            _ => faulty(&[error.into()], Retry::Soon),
        })?;
        // What the program printed is dropped: it can hold anything.
        let Some(output) = report.output else {
            let awaits_crd = report
                .diagnostics
                .iter()
                .any(|diagnostic| diagnostic.code == ken_validate::codes::UNKNOWN_KIND);
            return Err(faulty(
                &report.diagnostics,
                if awaits_crd { Retry::Dependency } else { Retry::Later },
            ));
        };
        let most_values = output.lines().count() + output.matches("- ").count();
        if most_values.saturating_mul(BYTES_OF_A_VALUE) > options.limits.memory {
            let message = "the output has more values than --max-memory has room for";
            return Err(RenderError::Plain(Failure::new(COMPILE_FAILED, message)));
        }
        let digest = ken::digest(&output);
        let objects = read(output, &sources).map_err(|error| faulty(&[*error], Retry::Later))?;
        let warnings = warnings.iter().chain(&report.diagnostics);
        let warnings = warnings.filter(|warning| self.is_worth_telling(warning)).take(MOST_FAULTS);
        Ok(Output {
            digest,
            objects,
            warnings: warnings.map(|warning| Fault::new(warning, &sources)).collect(),
            notices: report.notices,
        })
    }

    /// Whether a warning goes into the Warned condition. A program's own warning becomes an Event instead. A warning
    /// about encrypted values is dropped, as they are checked after decryption, unless the run has policies of its own.
    fn is_worth_telling(&self, warning: &Diagnostic) -> bool {
        let spec = &self.run.spec;
        let is_checked_later = spec.decryption.is_some()
            && spec.policies.is_empty()
            && warning.message.contains(ken::gate::ENCRYPTED_REASON);
        warning.code != ken::codes::REPORTED && !is_checked_later
    }

    fn sandbox(&self, limits: Limits) -> Sandbox {
        let mut sandbox = Sandbox::new();
        sandbox.timeout = self.run.spec.timeout().min(self.renderer.flags.max_render_time);
        sandbox.memory = limits.memory.saturating_add(WORKER_OVERHEAD);
        sandbox
    }

    /// Renders in a worker, with the gate set up for the run's cluster.
    fn judge(
        &self,
        input: &Input,
        options: &Options,
        runtime: &Handle,
    ) -> Result<Report, ken_sandbox::Error> {
        let delivery = Delivery {
            // What is published is for a Kustomization to decrypt.
            decrypts: self.run.spec.decryption.is_some() || self.renderer.flags.kind == Kind::Artifact,
            ..Delivery::to_live_cluster(Some(self.run.target_namespace().to_owned()))
        };
        // The list of kinds is empty, because `lookup` asks the cluster for them.
        let newer_cluster = NewerCluster::of(self.minor_release, Some(Vec::new()));
        let validator = Validator::new(KubeVersion::nearest(self.minor_release))
            .with_delivery(delivery)
            .with_newer_cluster(newer_cluster);
        let lookup = |api_version: &str, kind: &str| {
            runtime.block_on(self.cluster.definition(api_version, kind)).map_err(|error| error.to_string())
        };
        self.sandbox(options.limits).render_with_lookup(input, options, &validator, lookup)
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

    /// Finds the program's files, and downloads the packages that it lacks.
    fn open(&self, request: &Request, sources: &Arc<SourceMap>, runtime: &Handle) -> Result<Opened, Failure> {
        let root = &self.files.root;
        let (is_open, opening) = tokio::sync::oneshot::channel::<()>();
        let slot = self.slot.clone();
        let lending = runtime.spawn(async move { slot.lend_during(DOWNLOAD_GRACE, opening).await });
        let opened = ken_project::open(request, sources);
        drop(is_open);
        runtime.block_on(lending).ok();
        opened.map_err(|error| {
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

/// The messages of a render with decoys in place of the Secrets' values. Only messages common to both renders are
/// shown.
struct Decoy {
    faults: Vec<Fault>,
    notices: Vec<Notice>,
    secrets: Secrets,
}

impl Decoy {
    fn new(outcome: Result<Output, RenderError>, arguments: &Arguments) -> Decoy {
        let (faults, notices) = match outcome {
            Ok(output) => (output.warnings, output.notices),
            Err(RenderError::Faulty(faults, _)) => (faults, Vec::new()),
            Err(RenderError::Plain(_)) => Default::default(),
        };
        Decoy { faults, notices, secrets: arguments.secrets([]) }
    }

    fn fault(&self, fault: &Fault) -> String {
        if self.faults.contains(fault) { self.secrets.scrub(&fault.whole) } else { fault.bare.clone() }
    }

    /// Redacts the parts of `notice` that depend on a Secret. A condition whose type does is dropped.
    fn notice(&self, mut notice: Notice) -> Option<Notice> {
        let has_twin = |is_same: &dyn Fn(&Notice) -> bool| self.notices.iter().any(is_same);
        if notice.condition_type().is_some()
            && !has_twin(&|twin| twin.condition_type() == notice.condition_type())
        {
            return None;
        }
        if !has_twin(&|twin| twin.reason == notice.reason) {
            notice.reason = Some("Redacted".to_owned());
        }
        notice.message = if has_twin(&|twin| twin.message == notice.message) {
            notice.message.map(|message| self.secrets.scrub(&message))
        } else {
            Some("its message is withheld, as it may hold a Secret's value".to_owned())
        };
        Some(notice)
    }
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
        let place = sources
            .locate(diagnostic.span().start)
            .map(|location| format!("\n  at {location}"))
            .unwrap_or_default();
        let severity = if diagnostic.is_error() { "error" } else { "warning" };
        Fault { whole, bare: format!("{severity}[{}]: {WITHHELD}{place}", diagnostic.code) }
    }
}
