//! What keeps the controller running: watches, a task for each run, the lease, and what it reports.

mod dependencies;
mod events;
mod incumbent;
mod leader;
mod metrics;
mod peers;
mod runs;
mod scheduler;
mod serve;
mod watch;

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{RwLock, Semaphore};
use tracing::{info, warn};

use self::dependencies::Dependencies;
pub use self::dependencies::{DEPENDENCIES, as_dependency};
use self::events::Events;
pub use self::events::{Event, Severity};
use self::incumbent::Incumbent;
use self::leader::Lease;
use self::metrics::Metrics;
use self::peers::Peers;
use self::runs::Runs;
pub use self::runs::{Input, Seen};
pub use self::scheduler::{Slot, TaskHandle};
use self::serve::Site;
use crate::api::Kind;
use crate::cluster::{Cluster, Fence, describe, kubeconfig};
use crate::flags::Flags;
use crate::publish::Storage;
use crate::rollout::prometheus::Prometheus;
use crate::source::{Artifacts, Renderer};

/// A namespace's packages are dropped after a day without use.
const STORE_IDLE: Duration = Duration::from_secs(24 * 3600);

/// What all reconciles share.
pub struct Controller {
    pub flags: Arc<Flags>,
    /// The local cluster, accessed with the controller's own rights.
    pub cluster: Cluster,
    /// The namespace that the controller runs in.
    pub namespace: String,
    /// The gate that every write to any cluster passes.
    pub fence: Fence,
    pub runs: Runs,
    pub peers: Peers,
    pub dependencies: Dependencies,
    /// Where artifacts are published, if the controller serves KCLArtifact.
    pub storage: Option<Arc<Storage>>,
    pub artifacts: Artifacts,
    pub renderer: Arc<Renderer>,
    pub events: Events,
    pub metrics: Arc<Metrics>,
    pub prometheus: Prometheus,
    /// One permit for each reconcile that may work at a time. Closing it stops the controller.
    slots: Arc<Semaphore>,
    /// Each reconcile holds a read lock from start to end, so that shutdown can wait for all of them.
    working: RwLock<()>,
}

/// Runs until a signal asks it to stop, or the lease is lost.
pub async fn run(flags: Arc<Flags>, scratch: std::path::PathBuf) -> Result<(), String> {
    let listen = |kind| signal(kind).map_err(|error| format!("cannot listen for signals: {error}"));
    let mut terminate = listen(SignalKind::terminate())?;
    let mut interrupt = listen(SignalKind::interrupt())?;
    let mut asked_to_stop = async || {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    };

    let config = kubeconfig::own(flags.kubeconfig.as_deref())
        .map_err(|why| format!("cannot find a cluster: {why}"))?;
    let namespace = std::env::var("RUNTIME_NAMESPACE").ok().filter(|name| !name.is_empty());
    let namespace = namespace.unwrap_or_else(|| config.default_namespace.clone());
    let watching = kube::Client::try_from(config.clone()).map_err(|error| describe(&error))?;
    let fence = Fence::default();
    let cluster = Cluster::new(config).map_err(|error| error.to_string())?.behind(&fence);
    let http = reqwest::Client::builder()
        .read_timeout(Duration::from_secs(30))
        .connect_timeout(Duration::from_secs(10));
    let http = http.build().map_err(|error| format!("cannot make an HTTP client: {}", describe(&error)))?;
    let storage = match flags.kind {
        Kind::Run => None,
        Kind::Artifact => Some(serve::artifacts(&flags, &scratch).await?),
    };
    let controller = Arc::new(Controller {
        namespace: namespace.clone(),
        fence,
        runs: Runs::default(),
        peers: Peers::default(),
        dependencies: Dependencies::default(),
        storage,
        renderer: Arc::new(Renderer::new(scratch.join("packages"), flags.clone())?),
        artifacts: Artifacts::new(http.clone(), scratch, &flags),
        events: Events::new(cluster.clone(), flags.kind, http, flags.events_addr.clone()),
        metrics: Arc::new(Metrics::new(flags.kind)),
        prometheus: Prometheus::default(),
        slots: Arc::new(Semaphore::new(flags.concurrent.into())),
        working: RwLock::default(),
        flags: flags.clone(),
        cluster,
    });
    serve::start("--metrics-addr", &flags.metrics_addr, Site::Metrics(controller.metrics.clone())).await?;
    serve::start("--health-addr", &flags.health_addr, Site::Probes).await?;

    watch::check_selectors(&flags, &watching, &namespace).await?;
    let mut lease = flags.enable_leader_election.then(|| Lease::new(&controller, &namespace)).transpose()?;
    let lead = async {
        if flags.kind == Kind::Run {
            Incumbent::new(&controller, &namespace).outlast().await;
        }
        if let Some(lease) = &mut lease {
            lease.acquire().await;
        }
        info!("starting to reconcile");
        watch::start(&controller, &watching, (!flags.watch_all_namespaces).then_some(&namespace));
        tokio::spawn(tidy_store(controller.renderer.clone()));
        if flags.kind == Kind::Run {
            tokio::spawn(crate::rollout::store::sweep_for_ever(controller.clone()));
        }
        match &mut lease {
            Some(lease) => lease.hold().await,
            None => std::future::pending().await,
        }
    };
    let stop = async {
        asked_to_stop().await;
        info!("stopping");
        controller.slots.close();
        controller.runs.wake_all();
        tokio::select! {
            () = async { drop(controller.working.write().await); controller.events.flush().await } => true,
            () = tokio::time::sleep(flags.graceful_shutdown_timeout) => false,
            () = asked_to_stop() => false,
        }
    };
    // The lease is renewed until the last reconcile has ended.
    let is_idle = tokio::select! {
        () = lead => return Err("lost the lease; stopping at once, so that only the new leader writes".to_owned()),
        is_idle = stop => is_idle,
    };
    match &mut lease {
        _ if !is_idle => warn!("stopped before every reconcile had ended"),
        Some(lease) if flags.leader_election_release_on_cancel => lease.release().await,
        _ => {}
    }
    Ok(())
}

async fn tidy_store(renderer: Arc<Renderer>) {
    loop {
        tokio::time::sleep(STORE_IDLE / 24).await;
        let store = renderer.store.clone();
        tokio::task::spawn_blocking(move || ken_packages::prune(&store, STORE_IDLE)).await.ok();
    }
}

/// A random number for ids and jitter. It is not fit for keys.
pub fn random() -> u64 {
    RandomState::new().hash_one(())
}

/// The name of this pod.
fn instance() -> String {
    let from_kernel = || std::fs::read_to_string("/proc/sys/kernel/hostname").ok();
    match std::env::var("HOSTNAME").ok().or_else(from_kernel) {
        Some(name) => name.trim().to_owned(),
        None => "ken-flux".to_owned(),
    }
}
