//! Expands Flux's HelmReleases with `helm template`. See `docs/charts.md`.

use std::path::PathBuf;

use ken::{Json, Object, Validator};
use ken_host::{Host, Network, Outcome};
use ken_project::LockUse;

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

/// What goes to the same cluster as a release.
pub trait Cluster {
    /// An object that goes to the same cluster.
    fn find(&self, kind: &str, namespace: &str, name: &str) -> Option<&Json>;

    /// Where `path` of this Flux source is on disk, if the source is this repository.
    fn local_path(&self, kind: &str, namespace: &str, name: &str, path: &str) -> Option<PathBuf>;
}

/// What a release stands for.
#[derive(Debug)]
pub enum Expansion {
    /// What Flux would install.
    Objects {
        /// The chart's objects, with its hooks and without its tests.
        objects: Vec<Object>,
        /// They hold the secret values that went in, so that copies can be masked. They go to no cluster.
        secret_inputs: Vec<Object>,
        /// The files of the repository that went in.
        read: Vec<PathBuf>,
    },
    /// The repository does not tell.
    Unknown {
        /// Why not, as in "its source, HelmRepository `shop/charts`, is not among the objects".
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

/// Expands the releases of one side of a comparison. Threads may share it.
pub struct Charts;

impl Charts {
    /// Reads the lock. Nothing is downloaded or run before [`Charts::expand`].
    pub fn new(_host: &Host, _settings: Settings) -> Outcome<Charts> {
        Ok(Charts)
    }

    /// The objects of the HelmRelease `release`, in a cluster with the release and the kinds of `validator`.
    pub fn expand(
        &self,
        _release: &Object,
        _cluster: &dyn Cluster,
        _validator: &Validator,
    ) -> Outcome<Expansion> {
        Ok(Expansion::Unknown { reason: "charts are not expanded yet".to_owned() })
    }

    /// Writes the lock, if it grew.
    pub fn finish(&self) -> Outcome {
        Ok(())
    }
}

/// What `release` depends on. This needs neither helm nor the network.
pub fn inputs_of(_release: &Json, _cluster: &dyn Cluster) -> Inputs {
    Inputs::default()
}
