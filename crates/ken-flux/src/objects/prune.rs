//! Deletes what a run owned and no longer renders. Being in the inventory is never enough: the live object
//! decides.

use std::collections::HashSet;

use ken_object::flux::{KCL, Switch};
use serde_json::Value as Json;

use super::order;
use crate::api::{Key, NAME_LABEL, NAMESPACE_LABEL, Target};
use crate::cluster::{Cluster, Error, Path, Result};
use ken_object::json::meta;

/// How often a delete is tried while others keep changing the object.
const ATTEMPTS: usize = 5;

pub struct Pruner<'a> {
    pub cluster: &'a Cluster,
    pub owner: Key,
    /// What the run still renders.
    pub desired: &'a [Target],
    pub desired_uids: &'a HashSet<String>,
}

#[derive(Default)]
pub struct Pruned {
    pub deleted: Vec<Target>,
    /// Namespaces and CRDs that still hold objects of the run.
    pub in_use: Vec<Target>,
    /// Those that live on, and are no longer the run's business.
    pub released: Vec<Target>,
    pub failed: Vec<(Target, Error)>,
}

impl Pruned {
    /// What the inventory must go on listing. After a failure the next attempt has to see the released
    /// objects again, since they protect their namespace.
    pub fn remaining(&self) -> impl Iterator<Item = &Target> {
        let released = self.released.iter().filter(|_| !self.failed.is_empty());
        self.in_use.iter().chain(self.failed.iter().map(|(target, _)| target)).chain(released)
    }
}

enum Fate {
    Gone,
    Released,
    InUse,
    Doomed(Path, Json),
}

impl Pruner<'_> {
    /// What [`Pruner::prune`] would do.
    pub async fn preview(&self, stale: &[Target]) -> Pruned {
        self.sweep(stale, false).await
    }

    pub async fn prune(&self, stale: &[Target]) -> Pruned {
        self.sweep(stale, true).await
    }

    async fn sweep(&self, stale: &[Target], deletes: bool) -> Pruned {
        let mut stale: Vec<_> = stale.iter().collect();
        stale.sort_by(|a, b| order::key(b).cmp(&order::key(a)));
        let mut pruned = Pruned::default();
        for target in stale {
            // A server that is away would take its whole timeout for each object.
            if let Some((_, error)) = pruned.failed.last().filter(|(_, error)| error.is_silence()) {
                pruned.failed.push((target.clone(), error.clone()));
                continue;
            }
            let mut attempts = 1..ATTEMPTS;
            let fate = loop {
                let fate = self.fate(target, &pruned).await;
                let (true, Ok(Fate::Doomed(path, live))) = (deletes, &fate) else { break fate };
                match self.cluster.delete(path, live).await {
                    Err(error) if error.is_conflict() && attempts.next().is_some() => {}
                    deleted => break deleted.and(fate),
                }
            };
            match fate {
                Ok(Fate::Gone) => {}
                Ok(Fate::Released) => pruned.released.push(target.clone()),
                Ok(Fate::InUse) => pruned.in_use.push(target.clone()),
                Ok(Fate::Doomed(..)) => pruned.deleted.push(target.clone()),
                Err(error) => pruned.failed.push((target.clone(), error)),
            }
        }
        pruned
    }

    async fn fate(&self, target: &Target, so_far: &Pruned) -> Result<Fate> {
        let found = match self.find(target).await {
            // The first attempt has shown what was known of the kind to be out of date.
            Err(Error::NotServed) => self.find(target).await,
            found => found,
        };
        let (path, live) = match found {
            Ok(Some(found)) => found,
            Ok(None) | Err(Error::BadName(_)) => return Ok(Fate::Gone),
            Err(error) => return Err(error),
        };
        let labels = &live["metadata"]["labels"];
        let is_own =
            labels[NAME_LABEL] == *self.owner.name && labels[NAMESPACE_LABEL] == *self.owner.namespace;
        let is_spared = KCL.has(Switch::NO_PRUNE, &live) || KCL.has(Switch::NO_RECONCILE, &live);
        // Deleting a namespace or a CRD deletes all that it holds.
        let holds = |inner: &Target| match target {
            _ if target.is_namespace() => inner.namespace == target.name,
            _ if target.is_crd() => {
                live["spec"]["group"] == *inner.group && live["spec"]["names"]["kind"] == *inner.kind
            }
            _ => false,
        };
        // An object that could not be judged may be one to spare, so what holds it must wait.
        let undecided = so_far.failed.iter().map(|(target, _)| target);
        Ok(match () {
            () if !is_own || is_spared || self.desired_uids.contains(meta(&live, "uid")) => Fate::Released,
            () if !meta(&live, "deletionTimestamp").is_empty() => Fate::Gone,
            () if so_far.released.iter().any(holds) => Fate::Released,
            () if self.desired.iter().chain(undecided).any(holds) => Fate::InUse,
            () => Fate::Doomed(path, live),
        })
    }

    async fn find(&self, target: &Target) -> Result<Option<(Path, Json)>> {
        let Some(resource) = self.cluster.resource_at_any_version(target).await? else { return Ok(None) };
        // An id writes an RBAC name's `:` as `__`, which a name can also hold itself.
        let literal = Target { name: target.name.replace(':', "__"), ..target.clone() };
        for candidate in
            [target].into_iter().chain((target.is_rbac() && literal != *target).then_some(&literal))
        {
            let path = resource.path_of(candidate)?;
            let live = match target.is_crd() {
                true => self.cluster.get(&path).await?,
                false => self.cluster.get_metadata(&path).await?,
            };
            if let Some(live) = live {
                return Ok(Some((path, live)));
            }
        }
        Ok(None)
    }
}
