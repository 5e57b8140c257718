//! Leader election on a Lease, by the rules of client-go.
//!
//! It is written here, rather than taken from a crate, because each renewal moves the deadline of the [`Fence`],
//! counted from when the request began. The format of the identity also matters: it tells ken-flux from
//! flux-kcl-controller.

use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value as Json, json};
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tracing::{info, warn};

use super::{Controller, instance, random};
use crate::api::{Key, Kind, STATUS_MANAGER};
use crate::cluster::{Cluster, Fence, Path, Result, Write};
use crate::flags::Flags;
use ken_object::json::{meta, text};

/// The Lease of KCLRun controllers. flux-kcl-controller uses the same name, so the two never reconcile at once.
pub const NAME: &str = "kcl-lang.io";
/// The Lease of KCLArtifact controllers, which run beside those of KCLRun.
const ARTIFACTS_NAME: &str = "kclartifacts.kcl-lang.io";

/// The path of a Lease.
pub fn path_of(key: &Key) -> Result<Path> {
    Path::new("coordination.k8s.io", "v1", "leases", key)
}

/// Whether a Lease's holder is a ken-flux. client-go ends an identity with a UUID, and ken-flux with 16 digits.
pub fn is_own_kind(identity: &str) -> bool {
    let suffix = identity.rsplit('_').next().unwrap_or_default();
    suffix.len() == 16 && suffix.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// This process's candidacy for the Lease.
pub struct Lease {
    cluster: Cluster,
    /// Kept open for as long as the Lease can be counted on.
    fence: Fence,
    flags: Arc<Flags>,
    key: Key,
    path: Path,
    identity: String,
    /// The Lease's spec, and when it was first seen so. Expiry goes by this clock, never by the holder's.
    observed: (Json, Instant),
    /// When the request that last renewed the Lease began.
    renewed: Instant,
}

impl Lease {
    pub fn new(controller: &Controller, namespace: &str) -> std::result::Result<Lease, String> {
        let flags = controller.flags.clone();
        let stem = if flags.kind == Kind::Run { NAME } else { ARTIFACTS_NAME };
        let name = match &flags.watch_label_selector {
            Some(shard) => format!("{stem}-{}", &ken::digest(shard)["sha256:".len()..][..10]),
            None => stem.to_owned(),
        };
        let key = Key::new(namespace, &name);
        let path = path_of(&key).map_err(|error| error.to_string())?;
        let identity = format!("{}_{:016x}", instance(), random());
        let now = Instant::now();
        Ok(Lease {
            cluster: controller.cluster.behind(&Fence::default()),
            fence: controller.fence.clone(),
            flags,
            key,
            path,
            identity,
            observed: (Json::Null, now),
            renewed: now,
        })
    }

    /// Waits until this process is the leader.
    pub async fn acquire(&mut self) {
        info!(lease = %self.key, "waiting for the lease");
        while timeout(self.flags.leader_election_renew_deadline, self.claim()).await != Ok(Some(true)) {
            sleep(self.flags.leader_election_retry_period).await;
        }
        info!(lease = %self.key, identity = self.identity, "became the leader");
    }

    /// Keeps renewing the Lease. Returns when another process holds it, or soon may.
    pub async fn hold(&mut self) {
        loop {
            let deadline = self.renewed + self.flags.leader_election_renew_deadline;
            let renewal = async {
                sleep(self.flags.leader_election_retry_period).await;
                self.claim().await
            };
            if matches!(timeout_at(deadline, renewal).await, Err(_) | Ok(Some(false))) {
                self.fence.close_at(Instant::now());
                return;
            }
        }
    }

    /// Lets the next leader begin at once.
    pub async fn release(&mut self) {
        self.fence.close_at(Instant::now());
        // A renewal that was cut short can still arrive between the read and the write.
        let release = async { while self.try_release().await.is_err_and(|error| error.is_conflict()) {} };
        timeout(Duration::from_secs(5), release).await.ok();
    }

    async fn try_release(&self) -> Result<()> {
        let lease = self.cluster.get(&self.path).await?.unwrap_or_default();
        if lease["spec"]["holderIdentity"] == *self.identity {
            let patch = guarded(&lease, json!({"holderIdentity": "", "leaseDurationSeconds": 1}));
            self.cluster.merge(&self.path, &patch, STATUS_MANAGER).await?;
        }
        Ok(())
    }

    /// Whether this process holds the lease now. `None` if that could not be found out.
    async fn claim(&mut self) -> Option<bool> {
        let begun = Instant::now();
        let claimed = self.try_claim().await;
        match &claimed {
            Ok(true) => {
                self.renewed = begun;
                self.fence.close_at(begun + self.flags.leader_election_renew_deadline);
            }
            Err(error) if !error.is_conflict() => warn!(lease = %self.key, "cannot claim the lease: {error}"),
            _ => {}
        }
        claimed.ok()
    }

    async fn try_claim(&mut self) -> Result<bool> {
        let now = format!("{:.6}", Timestamp::now());
        let seconds = self.flags.leader_election_lease_duration.as_secs_f64().ceil() as u64;
        let mut spec =
            json!({"holderIdentity": self.identity, "leaseDurationSeconds": seconds, "renewTime": now});
        let Some(lease) = self.cluster.get(&self.path).await? else {
            spec["acquireTime"] = now.into();
            let lease = json!({"metadata": {"name": self.key.name}, "spec": spec});
            return self.cluster.create(&self.path, &lease, Write::Real).await.map(|_| true);
        };
        let held = &lease["spec"];
        if *held != self.observed.0 {
            self.observed = (held.clone(), Instant::now());
        }
        let holder = text(&held["holderIdentity"]);
        if holder != self.identity {
            let lasts = Duration::from_secs(held["leaseDurationSeconds"].as_u64().unwrap_or(seconds));
            if !holder.is_empty() && self.observed.1.elapsed() < lasts {
                return Ok(false);
            }
            spec["acquireTime"] = now.into();
            spec["leaseTransitions"] =
                held["leaseTransitions"].as_i64().unwrap_or(0).saturating_add(1).into();
        }
        self.cluster.merge(&self.path, &guarded(&lease, spec), STATUS_MANAGER).await.map(|_| true)
    }
}

/// A patch that only one of several candidates can win.
fn guarded(lease: &Json, spec: Json) -> Json {
    json!({"metadata": {"resourceVersion": meta(lease, "resourceVersion")}, "spec": spec})
}
