//! Deletes what a run owned and no longer renders. Being in the inventory is never enough: the live object
//! decides.

use std::collections::{HashMap, HashSet};
use std::fmt;

use ken_object::flux::{KCL, Switch, protects_holder};
use serde_json::Value as Json;

use super::order;
use crate::api::{Key, Target};
use crate::cluster::{Cluster, Error, Path, Result};
use ken_object::json::meta;

/// How often a delete is tried while others keep changing the object.
const ATTEMPTS: usize = 5;

/// Decides which stale objects of a run to delete, and deletes them.
///
/// Objects are visited in the reverse order of applying, so a Namespace or a CRD comes after its contents. For a run
/// that no longer renders these four:
///
/// ```text
/// Deployment/shop/web   labelled for this run        deleted
/// Secret/shop/keys      has `prune: disabled`        released: it stays, and leaves the inventory
/// ConfigMap/shop/flags  another run renders it now   kept: it stays in the inventory until that run applies it
/// Namespace/shop        holds the released Secret    released, because deleting it would delete the Secret
/// ```
pub struct Pruner<'a> {
    pub cluster: &'a Cluster,
    pub owner: Key,
    /// What the run still renders.
    pub desired: &'a [Target],
    pub desired_uids: &'a HashSet<String>,
    /// The objects that wait for another run, by their ids.
    pub holds: &'a HashMap<String, Hold>,
}

/// Why an object that the run no longer renders is not deleted yet.
#[derive(Clone)]
pub enum Hold {
    /// The stale object is a Namespace or a CRD, and deleting it would also delete this object.
    Content(Target),
    /// This other run renders the object now, and has yet to apply it.
    Heir(Key),
    /// This other run has the same source, and what it renders at this revision is not known.
    Doubt(Key),
}

/// An object that stays in the inventory, to be pruned later.
pub struct Kept {
    pub target: Target,
    pub hold: Hold,
}

impl fmt::Display for Kept {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} is kept ", self.target)?;
        match &self.hold {
            Hold::Content(inner) => write!(formatter, "while it holds {inner}"),
            Hold::Heir(run) => write!(formatter, "for the KCLRun {run}, which renders it now"),
            Hold::Doubt(run) => {
                write!(
                    formatter,
                    "until the KCLRun {run} has rendered this revision, since it may have moved there"
                )
            }
        }
    }
}

/// The outcome of pruning, object by object.
#[derive(Default)]
pub struct Pruned {
    pub deleted: Vec<Target>,
    pub kept: Vec<Kept>,
    /// The objects that stay in the cluster and leave the inventory.
    pub released: Vec<Target>,
    pub failed: Vec<(Target, Error)>,
}

impl Pruned {
    /// What the inventory must go on listing. After a failure the next attempt has to see the released
    /// objects again, since they protect their namespace.
    pub fn remaining(&self) -> impl Iterator<Item = &Target> {
        let released = if self.failed.is_empty() { &[] } else { &self.released[..] };
        let kept = self.kept.iter().map(|kept| &kept.target);
        kept.chain(self.failed.iter().map(|(target, _)| target)).chain(released)
    }
}

enum Fate {
    Gone,
    Released,
    Kept(Hold),
    Doomed(Path, Json),
}

impl Pruner<'_> {
    /// What [`Pruner::prune`] would do.
    pub async fn preview(&self, stale: &[Target]) -> Pruned {
        self.sweep(stale, false).await
    }

    /// Deletes the `stale` objects that the run still owns and that nothing protects.
    pub async fn prune(&self, stale: &[Target]) -> Pruned {
        self.sweep(stale, true).await
    }

    async fn sweep(&self, stale: &[Target], deletes: bool) -> Pruned {
        let mut stale: Vec<_> = stale.iter().collect();
        stale.sort_by(|a, b| order::key(b).cmp(&order::key(a)));
        let mut pruned = Pruned::default();
        for target in stale {
            // After one request without an answer, skip the rest. Each would wait for the whole timeout.
            if let Some((_, error)) = pruned.failed.last().filter(|(_, error)| error.is_silence()) {
                pruned.failed.push((target.clone(), error.clone()));
                continue;
            }
            let mut attempts = 1..ATTEMPTS;
            let fate = loop {
                let fate = self.fate(target, &pruned).await;
                if !deletes {
                    break fate;
                }
                let Ok(Fate::Doomed(path, live)) = &fate else { break fate };
                match self.cluster.delete(path, live).await {
                    Err(error) if error.is_conflict() && attempts.next().is_some() => {}
                    deleted => break deleted.and(fate),
                }
            };
            match fate {
                Ok(Fate::Gone) => {}
                Ok(Fate::Released) => pruned.released.push(target.clone()),
                Ok(Fate::Kept(hold)) => pruned.kept.push(Kept { target: target.clone(), hold }),
                Ok(Fate::Doomed(..)) => pruned.deleted.push(target.clone()),
                Err(error) => pruned.failed.push((target.clone(), error)),
            }
        }
        pruned
    }

    async fn fate(&self, target: &Target, so_far: &Pruned) -> Result<Fate> {
        let found = match self.find(target).await {
            // The cached discovery was out of date. The failed request has cleared it, so try once more.
            Err(Error::NotServed) => self.find(target).await,
            found => found,
        };
        let (path, live) = match found {
            Ok(Some(found)) => found,
            Ok(None) | Err(Error::BadName(_)) => return Ok(Fate::Gone),
            Err(error) => return Err(error),
        };
        let owner = (self.owner.namespace.as_str(), self.owner.name.as_str());
        let is_own = KCL.owner_of(&live) == Some(owner);
        let is_spared = KCL.has(Switch::NO_PRUNE, &live) || KCL.has(Switch::NO_RECONCILE, &live);
        // Deleting a namespace or a CRD deletes all that it holds.
        let holds = |inner: &&Target| match target {
            _ if target.is_namespace() => inner.namespace == target.name,
            _ if target.is_crd() => {
                live["spec"]["group"] == *inner.group && live["spec"]["names"]["kind"] == *inner.kind
            }
            _ => false,
        };
        if !is_own || is_spared || self.desired_uids.contains(meta(&live, "uid")) {
            return Ok(Fate::Released);
        }
        if !meta(&live, "deletionTimestamp").is_empty() {
            return Ok(Fate::Gone);
        }
        if let Some(hold) = self.holds.get(&target.id()) {
            return Ok(Fate::Kept(hold.clone()));
        }
        if so_far.released.iter().any(|inner| holds(&inner)) {
            return Ok(Fate::Released);
        }
        // An object that could not be judged may be protected, so its Namespace or CRD must wait.
        let undecided = so_far.failed.iter().map(|(target, _)| target);
        let kept = so_far.kept.iter().map(|kept| &kept.target);
        let staying = self.desired.iter().chain(undecided).chain(kept).find(holds).cloned();
        let protects = |inner: &Json| protects_holder(inner, owner);
        let content = match staying {
            None if target.is_namespace() => self.cluster.find_in_namespace(&target.name, &protects).await?,
            None if target.is_crd() => self.cluster.find_of_definition(&live, &protects).await?,
            staying => staying,
        };
        Ok(match content {
            Some(inner) => Fate::Kept(Hold::Content(inner)),
            None => Fate::Doomed(path, live),
        })
    }

    async fn find(&self, target: &Target) -> Result<Option<(Path, Json)>> {
        let Some(resource) = self.cluster.resource_at_any_version(target).await? else { return Ok(None) };
        // An id writes an RBAC name's `:` as `__`, which a name can also hold itself.
        let literal = Target { name: target.name.replace(':', "__"), ..target.clone() };
        let mut candidates = vec![target];
        if target.is_rbac() && literal != *target {
            candidates.push(&literal);
        }
        for candidate in candidates {
            let path = resource.path_of(candidate)?;
            let live = if target.is_crd() {
                self.cluster.get(&path).await?
            } else {
                self.cluster.get_metadata(&path).await?
            };
            if let Some(live) = live {
                return Ok(Some((path, live)));
            }
        }
        Ok(None)
    }
}
