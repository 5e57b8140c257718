//! Stands back while flux-kcl-controller is at work, which its Lease shows.
//!
//! Its manifests put that Lease into `source-system` or `flux-system`, so electing a leader in the controller's own
//! namespace is not enough to keep the two apart.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::jiff::Timestamp;
use ken_object::json::text;
use serde_json::Value as Json;
use tokio::time::{Instant, sleep};
use tracing::{error, info, warn};

use super::Controller;
use super::leader::{self, is_own_kind};
use crate::api::Key;
use crate::cluster::{Error, Result};

/// Looks for the Lease in each namespace that may have it.
pub struct Incumbent {
    controller: Arc<Controller>,
    leases: Vec<Key>,
    /// The spec of each Lease, and when it was last seen to change.
    observed: HashMap<Key, (Json, Option<Instant>)>,
    is_present: bool,
}

impl Incumbent {
    /// `namespace` is the controller's own.
    pub fn new(controller: &Arc<Controller>, namespace: &str) -> Incumbent {
        let namespaces = controller.flags.incumbent_namespaces.iter().map(String::as_str).chain([namespace]);
        let mut leases: Vec<_> =
            namespaces.filter(|name| !name.is_empty()).map(|name| Key::new(name, leader::NAME)).collect();
        leases.sort();
        leases.dedup();
        Incumbent { controller: controller.clone(), leases, observed: HashMap::new(), is_present: false }
    }

    /// Returns once nobody holds the Lease. From then on, a task stops all writes whenever somebody does.
    pub async fn outlast(mut self) {
        let period = self.controller.flags.leader_election_retry_period;
        let mut failures = 0;
        loop {
            match self.look().await {
                Ok(false) => break,
                Ok(true) => {}
                Err(error) if failures == 0 => {
                    failures += 1;
                    warn!(
                        "cannot tell whether flux-kcl-controller is at work, and will keep trying: {error}"
                    );
                }
                Err(_) => {}
            }
            sleep(period).await;
        }
        tokio::spawn(async move {
            loop {
                sleep(period).await;
                // While the server does not answer, the last verdict stands.
                self.look().await.ok();
            }
        });
    }

    async fn look(&mut self) -> Result<bool> {
        let holder = self.holder().await?;
        if holder.is_some() != self.is_present {
            self.is_present = holder.is_some();
            self.controller.fence.bar(self.is_present);
            match holder {
                Some((lease, holder)) => error!(
                    %lease,
                    holder,
                    "refusing to work while flux-kcl-controller holds its Lease: scale its Deployment to zero"
                ),
                None => {
                    info!("flux-kcl-controller has stopped");
                    self.controller.runs.wake_all();
                }
            }
        }
        Ok(self.is_present)
    }

    async fn holder(&mut self) -> Result<Option<(Key, String)>> {
        for key in self.leases.clone() {
            let lease = match async { self.controller.cluster.get(&leader::path_of(&key)?).await }.await {
                Err(error) if error.code() == Some(403) || matches!(error, Error::BadName(_)) => {
                    warn!(lease = %key, "will not notice flux-kcl-controller there: {error}");
                    self.leases.retain(|other| *other != key);
                    continue;
                }
                lease => lease?.unwrap_or_default(),
            };
            let spec = &lease["spec"];
            let (seen, changed) = self.observed.entry(key.clone()).or_insert_with(|| (spec.clone(), None));
            if seen != spec {
                *seen = spec.clone();
                *changed = Some(Instant::now());
            }
            let holder = text(&spec["holderIdentity"]);
            if !holder.is_empty() && !is_own_kind(holder) && is_fresh(spec, *changed) {
                return Ok(Some((key, holder.to_owned())));
            }
        }
        Ok(None)
    }
}

/// The holder's clock may be behind, so a Lease that was seen to change is fresh whatever time it gives.
fn is_fresh(spec: &Json, changed: Option<Instant>) -> bool {
    let lasts = Duration::from_secs(spec["leaseDurationSeconds"].as_u64().unwrap_or_default());
    let renewed = text(&spec["renewTime"]).parse::<Timestamp>().ok();
    let ends = renewed.and_then(|renewed| renewed.checked_add(lasts).ok());
    changed.is_some_and(|changed| changed.elapsed() < lasts)
        || ends.is_some_and(|ends| Timestamp::now() < ends)
}
