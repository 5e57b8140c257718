//! Finds the KCLRuns and Flux Kustomizations that apply the objects of the new side.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use ken_object::flux::{Controller, KCL, KUSTOMIZE};
use ken_object::json::{self, list};
use ken_object::{Identity, Object};
use serde_json::Value as Json;

use super::Session;
use super::lookup::Located;
use crate::Result;
use crate::kubectl::unreadable;

const CONTROLLERS: [Controller; 2] = [KCL, KUSTOMIZE];

/// Names a KCLRun or a Flux Kustomization, as in `kclrun/flux-system/apps`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct OwnerName {
    pub(super) controller: Controller,
    pub(super) namespace: String,
    pub(super) name: String,
}

impl OwnerName {
    /// The owner that the labels of a live object name for `controller`.
    pub(super) fn in_labels(live: &Json, controller: Controller) -> Option<OwnerName> {
        let namespace = json::label(live, controller.namespace_label).to_owned();
        let name = json::label(live, controller.name_label).to_owned();
        (!namespace.is_empty() && !name.is_empty()).then_some(OwnerName { controller, namespace, name })
    }

    fn of_owned(live: &Json) -> Option<OwnerName> {
        CONTROLLERS.into_iter().find_map(|controller| OwnerName::in_labels(live, controller))
    }

    /// The name of `object`, if it is an owner itself.
    fn of_itself(object: &Object) -> Option<OwnerName> {
        let Identity { group, kind, namespace, name } = object.identity();
        let controller = CONTROLLERS
            .into_iter()
            .find(|controller| (controller.group, controller.kind) == (group, kind))?;
        Some(OwnerName { controller, namespace: namespace.to_owned(), name: name.to_owned() })
    }

    /// The name as the flag `--owner` takes it.
    pub(super) fn flag(&self) -> String {
        format!("--owner {}/{}/{}", self.controller.kind.to_lowercase(), self.namespace, self.name)
    }
}

impl FromStr for OwnerName {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<OwnerName, &'static str> {
        const FORMS: &str = "write it as kclrun/NAMESPACE/NAME or kustomization/NAMESPACE/NAME";
        let [kind, namespace, name] = text.split('/').collect::<Vec<_>>()[..] else { return Err(FORMS) };
        let controller =
            CONTROLLERS.into_iter().find(|controller| controller.kind.eq_ignore_ascii_case(kind));
        if namespace.is_empty() || name.is_empty() {
            return Err(FORMS);
        }
        let controller = controller.ok_or(FORMS)?;
        Ok(OwnerName { controller, namespace: namespace.to_owned(), name: name.to_owned() })
    }
}

/// As in ``KCLRun `flux-system/apps` ``.
impl fmt::Display for OwnerName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} `{}/{}`", self.controller.kind, self.namespace, self.name)
    }
}

/// A KCLRun or a Kustomization that bears on the new side.
pub struct Owner {
    pub name: OwnerName,
    /// The owner as the cluster has it, or else why that is unknown.
    pub live: std::result::Result<Json, &'static str>,
    /// The owner's spec after the change.
    pub spec: Json,
    /// Whether the new side holds the owner itself.
    pub is_on_new_side: bool,
    /// Whether the new side has all that the owner would apply.
    pub is_whole: bool,
}

impl Owner {
    /// The namespace in which the owner puts objects that name none, if it has one.
    pub fn default_namespace(&self) -> Option<&str> {
        match &self.live {
            Ok(run) if self.name.controller == KCL => Some(Owner::namespace_of_run(run)),
            _ => self.spec["targetNamespace"].as_str(),
        }
    }

    /// The default namespace of a KCLRun as the cluster has it.
    pub fn namespace_of_run(run: &Json) -> &str {
        run["spec"]["targetNamespace"].as_str().unwrap_or(json::namespace(run))
    }
}

/// The entries of the inventory of a live owner, each with an `id` and a version `v`.
pub fn inventory(owner: &Json) -> impl Iterator<Item = &Json> {
    list(&owner["status"]["inventory"]["entries"]).iter()
}

/// All the owners of one comparison.
pub struct Owners {
    pub all: Vec<Owner>,
    /// The owner that applies the objects which have no owner yet.
    principal: Option<OwnerName>,
}

impl Owners {
    /// The owner that would apply an object.
    pub fn of(&self, located: &Located) -> Option<&Owner> {
        let name = located.live.as_ref().and_then(OwnerName::of_owned).or_else(|| self.principal.clone())?;
        self.all.iter().find(|owner| owner.name == name)
    }
}

impl Session<'_> {
    /// The owner that the user has named, which must be there.
    pub(super) async fn named_owner(&mut self, name: &OwnerName) -> Result<Owner> {
        let owner = self.owner(name.clone()).await?;
        match owner.live {
            Ok(_) => Ok(owner),
            Err(why) => Err(unreadable(&name.to_string(), why).hint("check what --owner names").into()),
        }
    }

    /// The owners that the live objects name, those that are on the new side, and the `named` one.
    pub(super) async fn owners(&mut self, all: &[Located], named: Option<&OwnerName>) -> Result<Owners> {
        let mut counts: BTreeMap<OwnerName, usize> =
            named.map(|name| (name.clone(), 0)).into_iter().collect();
        let mut held = BTreeMap::new();
        for located in all {
            let itself = OwnerName::of_itself(&located.object);
            if let Some(owner) = located.live.as_ref().and_then(OwnerName::of_owned) {
                // A Kustomization that applies itself is no sign that its output is here.
                let is_output = itself.as_ref() != Some(&owner);
                *counts.entry(owner).or_default() += usize::from(is_output);
            }
            if let Some(itself) = itself {
                // What a KCLRun on the new side renders is never on that side too.
                if itself.controller == KUSTOMIZE && located.live.is_some() {
                    counts.entry(itself.clone()).or_default();
                }
                held.insert(itself, &located.object.data["spec"]);
            }
        }
        // A program may take an object over from another KCLRun, so only a KCLRun with most of the objects counts as
        // its owner.
        let total: usize = counts.values().sum();
        let majority = counts.iter().find(|(name, count)| name.controller == KCL && **count * 2 > total);
        let principal = named.or(majority.map(|(name, _)| name)).cloned();

        let mut owners = Vec::new();
        for (name, count) in counts {
            let mut owner = self.owner(name).await?;
            if let Some(spec) = held.get(&owner.name) {
                owner.spec = (*spec).clone();
                owner.is_on_new_side = true;
            }
            let is_followed = owner.is_on_new_side && owner.name.controller == KUSTOMIZE && count > 0;
            owner.is_whole = is_followed || principal.as_ref() == Some(&owner.name);
            owners.push(owner);
        }
        Ok(Owners { all: owners, principal })
    }

    async fn owner(&mut self, name: OwnerName) -> Result<Owner> {
        let served =
            self.discovery.find(&format!("{}/", name.controller.group), name.controller.kind).await?;
        let answer = match served.and_then(|served| served.path(&name.namespace, &name.name)) {
            Some(path) => Some(self.proxy.get(&path).await?),
            None => None,
        };
        let live = match answer {
            Some(answer) if answer.is_success() => Ok(answer.body),
            Some(answer) if answer.code == 403 => Err("this account may not `get` it"),
            Some(answer) if answer.code != 404 => Err("the API server failed to give it"),
            _ => Err("it is not in this cluster"),
        };
        let spec = live.as_ref().map_or(Json::Null, |live| live["spec"].clone());
        Ok(Owner { name, live, spec, is_on_new_side: false, is_whole: false })
    }
}
