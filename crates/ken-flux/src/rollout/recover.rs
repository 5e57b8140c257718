//! Reads back from the cluster what a run has applied, for when no render is stored. Without this, the commit that
//! adds `rollout` to a run could still change every service at once.

use std::collections::HashMap;

use ken::Validator;
use ken_object::flux::{KCL, Switch};
use ken_object::json::{self, LAST_APPLIED};
use ken_review::live::managers;
use serde_json::Value as Json;

use crate::api::{FIELD_MANAGER, NAME_LABEL, NAMESPACE_LABEL, Run, Target};
use crate::cluster::{Cluster, Path, Result, Write};
use crate::objects::Desired;
use crate::objects::managers::take_over;

/// Rebuilds the last good render of a run from its live objects.
pub struct Recovery<'a> {
    pub cluster: &'a Cluster,
    pub run: &'a Run,
    pub displaced_managers: &'a [String],
}

impl Recovery<'_> {
    /// The objects of the inventory, as applied. For one that `wanted` would not change, the manifest in `wanted` is
    /// used.
    pub async fn applied(&self, wanted: &[Desired]) -> Result<Vec<Json>> {
        let wanted: HashMap<_, _> = wanted.iter().map(|object| (object.target.id(), object)).collect();
        let mut objects = Vec::new();
        for target in self.run.status.inventory.iter().flat_map(|inventory| inventory.targets()) {
            let Some((path, live)) = self.read(&target).await? else { continue };
            let applied = self.applied_part(&live);
            match wanted.get(&target.id()) {
                Some(object) if self.would_stay(object, &path, &live, applied.as_ref()).await? => {
                    objects.push(object.body.clone());
                }
                _ => objects.extend(applied),
            }
        }
        Ok(objects)
    }

    async fn read(&self, target: &Target) -> Result<Option<(Path, Json)>> {
        let Some(resource) = self.cluster.resource_at_any_version(target).await? else { return Ok(None) };
        let path = resource.path_of(target)?;
        Ok(self.cluster.get(&path).await?.map(|live| (path, live)))
    }

    async fn would_stay(
        &self,
        wanted: &Desired,
        path: &Path,
        live: &Json,
        applied: Option<&Json>,
    ) -> Result<bool> {
        let body = &wanted.body;
        if KCL.leaves_alone(body) || KCL.leaves_alone(live) || KCL.has(Switch::IF_NOT_PRESENT, body) {
            return Ok(true);
        }
        match self.cluster.apply(path, body, Write::DryRun).await {
            Ok(after) => Ok(self.applied_part(&after).as_ref() == applied),
            Err(error) if error.is_transient() => Err(error),
            Err(_) => Ok(false),
        }
    }

    /// The fields that the run owns, with those that its next apply would take from kubectl and then remove.
    fn applied_part(&self, live: &Json) -> Option<Json> {
        let owner = &self.run.metadata;
        if json::label(live, NAME_LABEL) != owner.name
            || json::label(live, NAMESPACE_LABEL) != owner.namespace
        {
            return None;
        }
        manifest_of(live, self.displaced_managers)
    }
}

/// A manifest that puts `live` back as it is now, whoever has set its fields.
pub fn snapshot(live: &Json) -> Option<Json> {
    // The empty prefix matches every manager.
    manifest_of(live, &[String::new()])
}

/// The fields of the controller, and of the managers that it displaces.
fn manifest_of(live: &Json, also_displaced: &[String]) -> Option<Json> {
    let mut live = live.clone();
    let patch = take_over(&live, &Json::Null, also_displaced).unwrap_or_default();
    if let Some(united) = patch["metadata"].get("managedFields") {
        live["metadata"]["managedFields"] = united.clone();
    }
    let is_own = |entry: &&Json| entry["manager"] == FIELD_MANAGER && managers::is_server_side(entry);
    let own = managers::all(&live).find(is_own)?;
    let (api_version, kind) = json::type_of(&live);
    let mut part = managers::fields_of(&live, own, &[own], Validator::default().schema(api_version, kind));
    json::remove(&mut part, &["metadata", "annotations", LAST_APPLIED]);
    for key in ["name", "namespace"] {
        if let Some(value) = live["metadata"].get(key) {
            json::set(&mut part, &["metadata", key], value.clone());
        }
    }
    Some(part)
}
