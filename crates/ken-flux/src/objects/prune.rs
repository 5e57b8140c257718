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
    /// It is a Namespace or a CRD, and deleting it would take this object along.
    Content(Target),
    /// This run renders it now, and has yet to apply it.
    Heir(Key),
    /// This run has the same source, and what it renders there is not known.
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

#[derive(Default)]
pub struct Pruned {
    pub deleted: Vec<Target>,
    pub kept: Vec<Kept>,
    /// Those that live on, and are no longer the run's business.
    pub released: Vec<Target>,
    pub failed: Vec<(Target, Error)>,
}

impl Pruned {
    /// What the inventory must go on listing. After a failure the next attempt has to see the released
    /// objects again, since they protect their namespace.
    pub fn remaining(&self) -> impl Iterator<Item = &Target> {
        let released = self.released.iter().filter(|_| !self.failed.is_empty());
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
                Ok(Fate::Kept(hold)) => pruned.kept.push(Kept { target: target.clone(), hold }),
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
        // An object that could not be judged may be one to spare, so what holds it must wait.
        let undecided = so_far.failed.iter().map(|(target, _)| target);
        let kept = so_far.kept.iter().map(|kept| &kept.target);
        let staying = self.desired.iter().chain(undecided).chain(kept).find(holds).cloned();
        let protects = |inner: &Json| protects_holder(inner, owner);
        let content = match staying {
            None if target.is_namespace() => self.cluster.find_in_namespace(&target.name, &protects).await?,
            None if target.is_crd() => self.cluster.find_of_definition(&live, &protects).await?,
            staying => staying,
        };
        Ok(content.map_or(Fate::Doomed(path, live), |inner| Fate::Kept(Hold::Content(inner))))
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
