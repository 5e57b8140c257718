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

/// The field manager of [`Step::Mark`]. The next apply takes over its fields, and so removes an outdated mark.
const MARK_MANAGER: &str = "flux-kcl-controller";

/// What has to be done to bring one object up to date.
pub enum Step {
    /// A label or annotation tells the controller to leave the object alone.
    Skip,
    /// Like `Skip`, except for this patch of the labels and annotations that pruning reads.
    Mark(Json),
    /// The object is up to date.
    Keep,
    Create,
    /// Holds the patch that first takes over other managers' fields, and the resourceVersion that was compared.
    Update(Option<Json>, String),
    /// Holds the metadata of the old object, which must be deleted first.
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
pub struct DriftCache {
    hasher: RandomState,
    earlier: HashSet<u64>,
    now: HashSet<u64>,
}

impl DriftCache {
    /// Forgets the pairs that did not come up since the last call.
    pub fn age(&mut self) {
        self.earlier = std::mem::take(&mut self.now);
    }

    fn hash(&self, desired: &Json, live: &Json) -> u64 {
        self.hasher.hash_one((desired, meta(live, "uid"), meta(live, "resourceVersion")))
    }
}

/// The result of comparing a desired object with the live one.
pub enum Plan {
    Do(Step),
    /// The live object's labels name another run. The caller must find out whether that run still owns it.
    Ask(Key),
}

/// Plans and carries out the applies of one reconcile.
pub struct Applier<'a> {
    pub cluster: &'a Cluster,
    pub force: bool,
    pub displaced_managers: &'a [String],
    pub drift_cache: &'a mut DriftCache,
    /// The uids of the desired objects that exist. Pruning needs them, as one object can be served under two names.
    pub uids: HashSet<String>,
}

impl Applier<'_> {
    /// Works out what an object needs, and writes nothing.
    ///
    /// `created` lists the objects that this stage creates earlier. `former` is a run known to have given up the
    /// object.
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
        let pair = self.drift_cache.hash(body, live);
        if !self.drift_cache.earlier.contains(&pair) {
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
        self.drift_cache.now.insert(pair);
        Ok(Step::Keep)
    }

    /// Whether the object may be deleted and created again. Its own `force` switch always allows that.
    ///
    /// The run's `force` does not cover an object that is protected from pruning, nor a CRD, whose deletion would also
    /// delete all its objects.
    fn may_recreate(&self, desired: &Json, live: &Json) -> bool {
        let is_on = |switch: Switch| KCL.has(switch, desired) || KCL.has(switch, live);
        is_on(Switch::FORCE) || self.force && !is_on(Switch::NO_PRUNE) && !target_of(desired).is_crd()
    }

    /// Carries out a step, and says what became of the object if it changed. After [`Error::Lingers`] it can
    /// be called again.
    pub async fn execute(&mut self, object: &Desired, step: &Step) -> Result<Option<&'static str>> {
        let Desired { path, body, .. } = object;
        let cluster = self.cluster;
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
        Ok(if is_same { None } else { Some(verb) })
    }
}

/// Whether the program asks not to update the object once it exists. Any number of runs may render such an object.
pub fn is_unapplied(desired: &Json) -> bool {
    KCL.leaves_alone(desired) || KCL.has(Switch::IF_NOT_PRESENT, desired)
}

/// The patch that gives a skipped object its owner's labels and its protection, which pruning reads from the live
/// object. An object that no run has labelled is never pruned, and needs neither.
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

/// Whether a dry run failed only because its role or service account has not been created yet.
fn awaits(object: &Desired, created: &[&Target], error: &Error) -> bool {
    let Desired { target, body, .. } = object;
    let (kind, name) = match target {
        _ if target.is_rbac() => (text(&body["roleRef"]["kind"]), text(&body["roleRef"]["name"])),
        _ if target.is("", "Pod") => ("ServiceAccount", text(&body["spec"]["serviceAccountName"])),
        _ => return false,
    };
    let is_needed = |earlier: &&Target| {
        earlier.kind == kind && earlier.name == name && ["", &target.namespace].contains(&&*earlier.namespace)
    };
    let is_missing =
        error.status().is_some_and(|status| status.message.ends_with(&format!("{name:?} not found")));
    is_missing && created.iter().any(is_needed)
}

/// Whether an apply would change the object. A change of field managers alone does not count, so objects that
/// another controller has applied stay untouched.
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
