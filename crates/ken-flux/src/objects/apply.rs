//! Server-side apply of one object: first what it would take, by a dry run, and then the write.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use ken_object::flux::{KCL, Switch};
use serde_json::{Value as Json, json};

use super::immutable::{is_immutable, only_the_old_one_is_in_the_way};
use super::prepare::target_of;
use super::{Desired, managers};
use crate::api::{FIELD_MANAGER, Key, NAME_LABEL, NAMESPACE_LABEL, Target};
use crate::cluster::{Cluster, Error, Result, Write};
use ken_object::json::{self, entries, meta, text};

/// Its fields are taken over by the next apply, so a mark goes once the object is applied without it.
const MARK_MANAGER: &str = "flux-kcl-controller";

pub enum Step {
    /// A switch keeps the controller away from it.
    Skip,
    /// As `Skip`, but for this patch of the labels and annotations that pruning goes by.
    Mark(Json),
    Keep,
    Create,
    /// With the patch that takes over other managers' fields first, and the resourceVersion that was compared.
    Update(Option<Json>, String),
    /// With the metadata of the object to delete.
    Recreate(Json),
}

impl Step {
    pub fn writes(&self) -> bool {
        !matches!(self, Step::Skip | Step::Keep)
    }
}

/// Hashes of the pairs of a desired and a live object that are known to agree. While neither changes, a
/// reconcile needs no dry run.
#[derive(Default)]
pub struct Agreed {
    hasher: RandomState,
    earlier: HashSet<u64>,
    now: HashSet<u64>,
}

impl Agreed {
    /// Forgets the pairs that did not come up since the last call.
    pub fn age(&mut self) {
        self.earlier = std::mem::take(&mut self.now);
    }

    fn hash(&self, desired: &Json, live: &Json) -> u64 {
        self.hasher.hash_one((desired, meta(live, "uid"), meta(live, "resourceVersion")))
    }
}

/// What a look at the live object has shown.
pub enum Plan {
    Do(Step),
    /// Its labels name this other run, which may or may not still have it.
    Ask(Key),
}

pub struct Applier<'a> {
    pub cluster: &'a Cluster,
    pub force: bool,
    pub displaced_managers: &'a [String],
    pub agreed: &'a mut Agreed,
    /// Of the desired objects that exist. One object can be served under two names.
    pub uids: HashSet<String>,
}

impl Applier<'_> {
    /// Works out what an object needs, and writes nothing. `created` is what this stage will create before it, and
    /// `former` is a run that is known to have given it up.
    pub async fn plan(
        &mut self,
        object: &Desired,
        created: &[&Target],
        former: Option<&Key>,
    ) -> Result<Plan> {
        let Desired { path, body, .. } = object;
        let is_left_alone = KCL.leaves_alone(body);
        let live = match self.cluster.get(path).await {
            // A run needs no right to an object that it only names.
            Err(error) if is_left_alone && !error.is_transient() => None,
            Err(Error::NotServed) if is_left_alone => None,
            live => live?,
        };
        let Some(live) = live else {
            if is_left_alone {
                return Ok(Plan::Do(Step::Skip));
            }
            return match self.cluster.apply(path, body, Write::DryRun).await {
                Err(error) if !awaits(object, created, &error) => Err(error),
                _ => Ok(Plan::Do(Step::Create)),
            };
        };
        self.uids.insert(meta(&live, "uid").to_owned());
        let holder = KCL.owner_of(&live).filter(|holder| Some(*holder) != KCL.owner_of(body));
        if let Some(holder) = holder.map(|(namespace, name)| Key::new(namespace, name))
            && former != Some(&holder)
        {
            return Ok(Plan::Ask(holder));
        }
        if is_unapplied(body) || KCL.leaves_alone(&live) {
            return Ok(Plan::Do(marks(body, &live).map_or(Step::Skip, Step::Mark)));
        }
        self.compare(object, &live).await.map(Plan::Do)
    }

    async fn compare(&mut self, Desired { path, body, .. }: &Desired, live: &Json) -> Result<Step> {
        let cluster = self.cluster;
        let pair = self.agreed.hash(body, live);
        if !self.agreed.earlier.contains(&pair) {
            let after = match cluster.apply(path, body, Write::DryRun).await {
                Err(error) if is_immutable(&error) && self.may_recreate(body, live) => {
                    return match cluster.create(path, body, Write::DryRun).await {
                        Err(error) if !only_the_old_one_is_in_the_way(&error) => Err(error),
                        _ => Ok(Step::Recreate(json!({"metadata": live["metadata"]}))),
                    };
                }
                result => result?,
            };
            let take_over = managers::take_over(live, body, self.displaced_managers);
            if take_over.is_some() || differs(live, &after) {
                return Ok(Step::Update(take_over, meta(&after, "resourceVersion").to_owned()));
            }
        }
        self.agreed.now.insert(pair);
        Ok(Step::Keep)
    }

    /// A run's `force` does not reach an object that asks never to be deleted, nor a CRD, which would take all its
    /// objects along. The object's own switch does.
    fn may_recreate(&self, desired: &Json, live: &Json) -> bool {
        let is_on = |switch: Switch| KCL.has(switch, desired) || KCL.has(switch, live);
        is_on(Switch::FORCE) || self.force && !is_on(Switch::NO_PRUNE) && !target_of(desired).is_crd()
    }

    /// Carries out a step, and says what became of the object if it changed. After [`Error::Lingers`] it can
    /// be called again.
    pub async fn execute(&mut self, object: &Desired, step: &Step) -> Result<Option<&'static str>> {
        let (Desired { path, body, .. }, cluster) = (object, self.cluster);
        let verb = match step {
            Step::Skip | Step::Keep => return Ok(None),
            Step::Mark(patch) => {
                return cluster.merge(path, patch, MARK_MANAGER).await.map(|_| Some("marked"));
            }
            Step::Create => "created",
            Step::Update(take_over, _) => {
                if let Some(patch) = take_over {
                    cluster.merge(path, patch, FIELD_MANAGER).await?;
                }
                "configured"
            }
            Step::Recreate(old) => {
                let is_old = |live: &Json| meta(live, "uid") == meta(old, "uid");
                let is_leaving = |live: &Json| !meta(live, "deletionTimestamp").is_empty();
                if cluster.get_metadata(path).await?.filter(is_old).is_some_and(|live| !is_leaving(&live)) {
                    cluster.delete(path, old).await?;
                }
                if cluster.get_metadata(path).await?.as_ref().is_some_and(is_old) {
                    return Err(Error::Lingers);
                }
                "recreated"
            }
        };
        let applied = cluster.apply(path, body, Write::Real).await?;
        self.uids.insert(meta(&applied, "uid").to_owned());
        // What looked like drift was a write by another between the read and the dry run.
        let is_same =
            matches!(step, Step::Update(_, compared) if compared == meta(&applied, "resourceVersion"));
        Ok(Some(verb).filter(|_| !is_same))
    }
}

/// Whether the program asks that an object which exists is not updated. Any number of runs may render such a one.
pub fn is_unapplied(desired: &Json) -> bool {
    KCL.leaves_alone(desired) || KCL.has(Switch::IF_NOT_PRESENT, desired)
}

/// Pruning reads the live object, so one that is not applied must still get its owner and its protection. One that no
/// run has labelled is never pruned, and needs neither.
fn marks(desired: &Json, live: &Json) -> Option<Json> {
    let mut metadata = json!({});
    if Some(KCL.owner_of(live)?) != KCL.owner_of(desired) {
        for label in [NAME_LABEL, NAMESPACE_LABEL] {
            metadata["labels"][label] = json::label(desired, label).into();
        }
    }
    let is_spared =
        |object: &Json| KCL.has(Switch::NO_PRUNE, object) || KCL.has(Switch::NO_RECONCILE, object);
    if KCL.has(Switch::NO_PRUNE, desired) && !is_spared(live) {
        let (key, value) = KCL.spelling(Switch::NO_PRUNE);
        metadata["annotations"][key] = value.into();
    }
    entries(&metadata).next()?;
    metadata["resourceVersion"] = meta(live, "resourceVersion").into();
    Some(json!({"metadata": metadata}))
}

/// Whether a dry run failed only for want of the role or the service account that is about to be created.
fn awaits(object: &Desired, created: &[&Target], error: &Error) -> bool {
    let Desired { target, body, .. } = object;
    let (kind, name) = match target {
        _ if target.is_rbac() => (text(&body["roleRef"]["kind"]), text(&body["roleRef"]["name"])),
        _ if target.is("", "Pod") => ("ServiceAccount", text(&body["spec"]["serviceAccountName"])),
        _ => return false,
    };
    let is_needed = |it: &&Target| {
        it.kind == kind && it.name == name && ["", &target.namespace].contains(&&*it.namespace)
    };
    let is_missing = error.status().is_some_and(|it| it.message.ends_with(&format!("{name:?} not found")));
    is_missing && created.iter().any(is_needed)
}

/// Who owns a field is no drift, so objects that another controller applied in its own words stay untouched.
fn differs(live: &Json, after: &Json) -> bool {
    fn differs_but_for(a: &Json, b: &Json, ignored: &[&str]) -> bool {
        let mut names = entries(a).chain(entries(b)).map(|(name, _)| name);
        names.any(|name| !ignored.contains(&name.as_str()) && a[name] != b[name])
    }
    differs_but_for(live, after, &["metadata", "status"])
        || differs_but_for(
            &live["metadata"],
            &after["metadata"],
            &["managedFields", "resourceVersion", "generation"],
        )
}
