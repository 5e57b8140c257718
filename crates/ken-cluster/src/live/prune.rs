//! Finds what an owner would delete: the objects of its inventory that the new side lacks, unless the live object
//! is spared. The rules are those of `ken-flux` for a KCLRun, and of kustomize-controller for a Kustomization.

use std::collections::BTreeSet;

use ken_object::Identity;
use ken_object::flux::{KCL, Switch, inventory_id, parse_inventory_id};
use ken_object::json::{meta, text};
use ken_source::Diagnostic;
use serde_json::Value as Json;

use super::lookup::Located;
use super::owner::{Owner, OwnerName, inventory};
use super::{Session, each, some_of};
use crate::Result;
use crate::codes::PRUNE_UNKNOWN;

impl Session<'_> {
    /// The live objects that `owner` would delete after it has applied `all`.
    pub(super) async fn pruned(&mut self, owner: &Owner, all: &[Located]) -> Result<Vec<Json>> {
        let name = &owner.name;
        let unknown = |why: &str| {
            Diagnostic::warning(PRUNE_UNKNOWN, format!("cannot tell what {name} would prune: {why}"))
        };
        let live = match &owner.live {
            Ok(live) => live,
            Err(why) => {
                self.warnings.push(unknown(why));
                return Ok(Vec::new());
            }
        };
        let desired: BTreeSet<_> =
            all.iter().map(|located| inventory_id(located.object.identity())).collect();
        let stale: Vec<_> = inventory(live)
            .filter(|entry| !desired.contains(text(&entry["id"])))
            .filter_map(Entry::parse)
            .collect();
        let titles = some_of(stale.iter().map(|entry| entry.identity().title()));
        if stale.is_empty() {
            return Ok(Vec::new());
        }
        if owner.spec["prune"] != true {
            if owner.is_whole {
                self.notes.push(format!("{name} does not prune, so it would leave {titles} in the cluster"));
            }
            return Ok(Vec::new());
        }
        if !owner.is_whole {
            let hint = format!("if the new side is all that it applies, pass {}", name.flag());
            self.warnings.push(unknown(&format!("it has also applied {titles}")).hint(hint));
            return Ok(Vec::new());
        }
        let (unspared, mut spared) = sort_out(name, self.still_there(&stale).await?, all);
        let mut doomed = Vec::new();
        for live in unspared {
            if name.controller == KCL && self.is_protected(&live, name).await? {
                spared.push(live);
            } else {
                doomed.push(live);
            }
        }
        let list = |objects: &[Json]| some_of(objects.iter().map(ken_object::json::title));
        if !doomed.is_empty() {
            let when = if owner.spec["suspend"] == true { ", once it is resumed" } else { "" };
            self.notes.push(format!("{name} would prune {}{when}", list(&doomed)));
        }
        if !spared.is_empty() {
            self.notes
                .push(format!("{name} would no longer apply {}, and would not delete that", list(&spared)));
        }
        Ok(doomed)
    }

    async fn still_there(&mut self, stale: &[Entry]) -> Result<Vec<Json>> {
        let mut places = Vec::new();
        for Entry { api_version, parts: [_, kind, namespace, name] } in stale {
            let Some(served) = self.discovery.find(api_version, kind).await? else { continue };
            // An id writes the `:` of a role's name as `__`, which a name can also hold itself.
            let mut paths =
                vec![served.path(namespace, name), served.path(namespace, &name.replace(':', "__"))];
            paths.dedup();
            places.push(paths);
        }
        let find = async |paths: &Vec<Option<String>>| {
            for path in paths.iter().flatten() {
                if let Some(live) = self.proxy.find(path).await? {
                    return Ok(Some(live));
                }
            }
            Ok(None)
        };
        Ok(each("reading what may be pruned", self.progress, places.iter().map(find))
            .await?
            .into_iter()
            .flatten()
            .collect())
    }
}

/// One entry of an inventory.
struct Entry {
    api_version: String,
    /// The group, the kind, the namespace and the name.
    parts: [String; 4],
}

impl Entry {
    fn parse(entry: &Json) -> Option<Entry> {
        let parts = parse_inventory_id(text(&entry["id"]))?;
        let api_version = format!("{}/{}", parts[0], text(&entry["v"])).trim_start_matches('/').to_owned();
        Some(Entry { api_version, parts })
    }

    fn identity(&self) -> Identity<'_> {
        let [group, kind, namespace, name] = &self.parts;
        Identity { group, kind, namespace, name }
    }
}

/// Splits the `stale` objects into those that `owner` would delete, and those that it would keep.
fn sort_out(owner: &OwnerName, mut stale: Vec<Json>, desired: &[Located]) -> (Vec<Json>, Vec<Json>) {
    let controller = owner.controller;
    // One object can be served under two kinds.
    let uids: BTreeSet<_> =
        desired.iter().filter_map(|located| Some(meta(located.live.as_ref()?, "uid"))).collect();
    stale.retain(|live| meta(live, "deletionTimestamp").is_empty() && !uids.contains(meta(live, "uid")));
    let is_spared = |live: &Json| {
        OwnerName::in_labels(live, controller).as_ref() != Some(owner)
            || controller.has(Switch::NO_PRUNE, live)
            || controller.has(Switch::NO_RECONCILE, live)
            || (controller != KCL && controller.has(Switch::IGNORE, live))
    };
    let (mut spared, mut doomed): (Vec<_>, Vec<_>) = stale.into_iter().partition(is_spared);
    if controller == KCL {
        let staying = spared.iter().chain(desired.iter().map(|located| &located.object.data));
        let staying: Vec<_> = staying.map(Identity::as_written).collect();
        let in_use: Vec<_> =
            doomed.extract_if(.., |live| staying.iter().any(|inner| holds(live, *inner))).collect();
        spared.extend(in_use);
    }
    (doomed, spared)
}

/// Whether deleting `live`, as a Namespace or a CRD, would take `inner` along.
fn holds(live: &Json, inner: Identity) -> bool {
    let Identity { group, kind, name, .. } = Identity::as_written(live);
    match (group, kind) {
        ("", "Namespace") => inner.namespace == name,
        ("apiextensions.k8s.io", "CustomResourceDefinition") => {
            live["spec"]["group"] == inner.group && live["spec"]["names"]["kind"] == inner.kind
        }
        _ => false,
    }
}
