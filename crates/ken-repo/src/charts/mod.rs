//! Expands Flux's HelmReleases with `helm template`. See `docs/charts.md`.
//!
//! | File | What it answers |
//! |---|---|
//! | `source` | Which chart does a release name? |
//! | `download`, `index`, `range`, `lock` | Which version is that, and what are its bytes? |
//! | `chart`, `tree`, `ignore`, `assemble` | Which files does helm get? |
//! | `values`, `target_path` | Which values does it get? |
//! | `template`, `stand_ins`, `schema` | What does helm make of them, the same each time and with no network? |
//! | `post_render` | What does Flux then change? |
//! | `origins` | Which line is a field blamed on? |

mod assemble;
mod chart;
mod download;
mod ignore;
mod index;
mod lock;
mod memo;
mod origins;
mod post_render;
mod range;
mod schema;
mod source;
mod stand_ins;
mod target_path;
mod template;
mod tree;
mod values;

use std::path::PathBuf;

use ken::{Diagnostic, Json, Object, Validator};
use ken_host::{Host, Network, Outcome};
use ken_object::json;
use ken_packages::Fetcher;
use ken_project::{Boundary, LockUse};

use self::download::Downloads;
use self::lock::Lock;
use self::origins::Templates;
use crate::tool::Permissions;

/// Where the charts of one side come from, and what may be done to get them.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The top of the checkout, where the lock is.
    pub top: PathBuf,
    /// Whether and how charts are downloaded.
    pub network: Network,
    /// `Extend` adds pins to the lock, `Require` refuses a chart without one, and `Follow` writes nothing.
    pub lock: LockUse,
    /// For an old side: the top of the work tree, whose lock stands in where this side has no pin.
    pub fallback_lock: Option<PathBuf>,
    /// What helm and kustomize may do. They never get the network.
    pub permissions: Permissions,
}

/// The objects and sources that go to the same cluster as a release.
pub trait Cluster {
    /// An object that goes to the same cluster.
    fn find(&self, kind: &str, namespace: &str, name: &str) -> Option<&Json>;

    /// Where `path` of this Flux source is on disk, if the source is this repository.
    fn local_path(&self, kind: &str, namespace: &str, name: &str, path: &str) -> Option<PathBuf>;
}

/// The result of expanding a release.
#[derive(Debug)]
pub enum Expansion {
    /// What Flux would install.
    Objects {
        /// The chart's objects, with its hooks and without its tests.
        objects: Vec<Object>,
        /// Objects that hold the secret values that went in, so that copies can be masked. They go to no cluster.
        secret_inputs: Vec<Object>,
        /// The files of the repository that went in.
        read: Vec<PathBuf>,
    },
    /// The repository does not hold enough to expand the release.
    Unknown {
        /// The reason, as in "its source, HelmRepository `shop/charts`, is not among the objects".
        reason: String,
    },
}

/// What a release depends on, besides itself.
#[derive(Debug, Default)]
pub struct Inputs {
    /// The kind, namespace and name of its sources and of its `valuesFrom`, whether or not they exist.
    pub objects: Vec<(String, String, String)>,
    /// The folder or the archive of its chart, if that is in the repository.
    pub local_chart: Option<PathBuf>,
    /// The other files and folders of the repository that go in: `valuesFiles`, and `file://` dependencies.
    pub local_files: Vec<PathBuf>,
}

/// Why a release has no objects.
#[derive(Clone, Debug)]
enum Stop {
    /// The reason for an [`Expansion::Unknown`].
    Unknown(String),
    Fault(Box<Diagnostic>),
}

impl From<Box<Diagnostic>> for Stop {
    fn from(fault: Box<Diagnostic>) -> Stop {
        Stop::Fault(fault)
    }
}

impl From<Diagnostic> for Stop {
    fn from(fault: Diagnostic) -> Stop {
        Stop::Fault(fault.into())
    }
}

type Result<T, E = Stop> = std::result::Result<T, E>;

/// Expands the releases of one side of a comparison. Threads may share it.
pub struct Charts {
    host: Host,
    /// What the links in a chart of the repository may lead to.
    boundary: Boundary,
    permissions: Permissions,
    downloads: Downloads,
    templates: Templates,
}

impl Charts {
    /// Reads the lock. Nothing is downloaded or run before [`Charts::expand`]. Messages name a chart's files from the
    /// working directory of `host`.
    pub fn new(host: &Host, settings: Settings) -> Outcome<Charts> {
        let offline = settings.network.offline || settings.permissions.is_offline;
        let fetcher = host.fetcher(Network { offline, ..settings.network });
        Charts::with_fetcher(host, settings, fetcher)
    }

    /// As [`Charts::new`], with the store and the rules of `fetcher` in the place of `settings.network`.
    pub fn with_fetcher(host: &Host, settings: Settings, fetcher: Fetcher) -> Outcome<Charts> {
        Ok(Charts {
            host: host.clone(),
            boundary: host.reach().boundary_of(&settings.top).with(&settings.top),
            permissions: Permissions { is_offline: true, ..settings.permissions },
            downloads: Downloads::new(Lock::open(host, &settings)?, fetcher),
            templates: Templates::new(host),
        })
    }

    /// The objects of the HelmRelease `release`, in a cluster with the release and the kinds of `validator`.
    pub fn expand(
        &self,
        release: &Object,
        cluster: &dyn Cluster,
        validator: &Validator,
    ) -> Outcome<Expansion> {
        match ken_source::with_large_stack(|| self.objects_of(release, cluster, validator)) {
            Ok(expansion) => Ok(expansion),
            Err(Stop::Unknown(reason)) => Ok(Expansion::Unknown { reason }),
            Err(Stop::Fault(fault)) => {
                let label = format!("for {}", release.identity().title());
                // A release that is written on one line has its values beside its name, so the line is not quoted.
                Err(fault.at(release.place(), label).without_excerpts().into())
            }
        }
    }

    /// Writes the lock, if it grew.
    pub fn finish(&self) -> Outcome {
        Ok(self.downloads.lock.write()?)
    }

    fn objects_of(
        &self,
        release: &Object,
        cluster: &dyn Cluster,
        validator: &Validator,
    ) -> Result<Expansion> {
        if !release.data["spec"]["kubeConfig"].is_null() {
            return Err(Stop::Unknown("its `kubeConfig` sends it to another cluster".to_owned()));
        }
        let values = values::of(&release.data, cluster)?;
        let chart = self.assemble(&source::Reference::of(&release.data, cluster)?, cluster)?;
        let job = template::Job::new(&release.data, &chart, &values, validator, self.permissions);
        let mut manifests = job.run()?;
        post_render::apply(&release.data, &mut manifests, validator, &job)?;
        Ok(Expansion::Objects {
            objects: self.templates.objects(manifests, release, &chart),
            secret_inputs: values.secret_inputs(json::namespace(&release.data)),
            read: chart.read.into_iter().collect(),
        })
    }
}

/// What `release` depends on. This needs neither helm nor the network.
pub fn inputs_of(release: &Json, cluster: &dyn Cluster) -> Inputs {
    let mut inputs = source::inputs_of(release, cluster);
    let references = json::list(&release["spec"]["valuesFrom"]).iter();
    inputs.objects.extend(references.map(|reference| source::Name::of(reference, release).into_parts()));
    inputs
}
