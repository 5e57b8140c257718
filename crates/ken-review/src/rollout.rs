//! Divides the change from one render to the next into the steps of a roll-out. The controller takes these steps,
//! and `ken diff --rollout` shows them.
//!
//! A label and a namespace make a service. With `steps: [{percent: 5}, {percent: 50}]` and 200 changed services, the
//! steps have 10, 90 and 100 of them. An object without the label is shared, and goes with the first step that may
//! need it. What has left the render is in no step: it is pruned after the last.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use ken_object::flux::{KCL, Switch};
use ken_object::json::{self, entries, label, list};
use ken_object::{Identity, selector};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

/// The kinds that run pods. No other object depends on a change to one of them.
const WORKLOADS: [&str; 7] =
    ["CronJob", "DaemonSet", "Deployment", "Job", "Pod", "ReplicaSet", "StatefulSet"];

/// The fields of a KCLRun's `spec.rollout` that decide the steps.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Strategy {
    /// The label that names an object's service.
    pub group_by: String,
    /// A label selector. The services with an object that it selects go first.
    pub first: Option<Json>,
    /// The steps as they are written. A last step with the remaining services follows.
    pub steps: Vec<StepSpec>,
}

/// One of `spec.rollout.steps`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct StepSpec {
    /// The share of the changed services that have the revision after this step.
    pub percent: u8,
    /// How long the services must stay healthy, as Go writes a duration.
    pub pause: Option<String>,
    /// Whether a person must then approve.
    pub approval: bool,
}

/// The objects of one namespace that have one value of the label. The namespace of cluster-wide ones is empty.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub struct Service {
    pub namespace: String,
    pub name: String,
}

/// As in `shop/web`.
impl fmt::Display for Service {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace.as_str() {
            "" => formatter.write_str(&self.name),
            namespace => write!(formatter, "{namespace}/{}", self.name),
        }
    }
}

/// One step of a plan. It names objects by their positions in the new render. The controller stores it.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Step {
    /// The services that this step adds.
    pub services: Vec<Service>,
    /// The new or changed objects of those services.
    pub changed: Vec<usize>,
    /// The other objects of those services, which must be healthy too.
    pub unchanged: Vec<usize>,
    /// The new or changed objects of no service.
    pub shared: Vec<usize>,
    /// As in [`StepSpec`].
    pub pause: Option<String>,
    /// As in [`StepSpec`].
    pub approval: bool,
}

impl Step {
    /// The objects that this step applies.
    pub fn applied(&self) -> impl Iterator<Item = usize> {
        self.shared.iter().chain(&self.changed).copied()
    }
}

/// An object of the new render.
struct Member<'a> {
    data: &'a Json,
    identity: Identity<'a>,
    old: Option<&'a Json>,
    is_changed: bool,
    service: Option<Service>,
}

impl Strategy {
    /// Checks the strategy. The error starts with the name of the wrong field.
    pub fn check(&self) -> Result<(), String> {
        if self.group_by.is_empty() {
            return Err("groupBy must name a label".to_owned());
        }
        if self.steps.is_empty() {
            return Err("steps must have a step".to_owned());
        }
        let mut reached = 0;
        for (index, step) in self.steps.iter().enumerate() {
            if step.percent <= reached || step.percent > 100 {
                return Err(format!(
                    "steps[{index}].percent must be above {reached} and at most 100: it counts the earlier steps too"
                ));
            }
            reached = step.percent;
        }
        Ok(())
    }

    /// The steps from `old` to `new`, and none if no object is new or changed. Each object must have the namespace
    /// that it gets in the cluster.
    pub fn plan(&self, old: &[&Json], new: &[&Json]) -> Vec<Step> {
        let members = self.members(old, new);
        if !members.iter().any(|member| member.is_changed) {
            return Vec::new();
        }
        let mut steps = self.divide(self.changed_services(&members));
        let numbered = steps.iter().enumerate();
        let step_of: BTreeMap<Service, usize> = numbered
            .flat_map(|(index, step)| step.services.iter().map(move |service| (service.clone(), index)))
            .collect();
        // With no service to try it on, all that is shared goes in one step.
        let last = if step_of.is_empty() { 0 } else { steps.len() - 1 };
        let mut places: Vec<Option<usize>> = members
            .iter()
            .map(|member| {
                member.service.as_ref().map(|service| step_of.get(service).map_or(last, |step| *step))
            })
            .collect();
        place_shared(&members, &mut places, last);

        for (index, (member, place)) in members.iter().zip(places).enumerate() {
            let step = &mut steps[place.unwrap_or(last)];
            match &member.service {
                None if member.is_changed => step.shared.push(index),
                Some(_) if member.is_changed => step.changed.push(index),
                Some(service) if step_of.contains_key(service) => step.unchanged.push(index),
                _ => {}
            }
        }
        steps.retain(|step| step.applied().next().is_some());
        steps
    }

    fn members<'a>(&self, old: &[&'a Json], new: &[&'a Json]) -> Vec<Member<'a>> {
        let labelled = |data: &Json| {
            let identity = Identity::as_written(data);
            let name = label(data, &self.group_by);
            // Namespaces and CRDs hold the objects of other services too.
            let is_holder = is_namespace(identity) || identity.kind == "CustomResourceDefinition";
            let service = || Service { namespace: identity.namespace.to_owned(), name: name.to_owned() };
            (!name.is_empty() && !is_holder).then(service)
        };
        let earlier: BTreeMap<_, _> = old.iter().map(|data| (Identity::as_written(data), *data)).collect();
        let old_of = |data: &'a Json| earlier.get(&Identity::as_written(data)).copied();

        // The old label counts, or a revision that drops the labels would reach every service at once. What is
        // added to a renamed service goes with it.
        let mut old_names = BTreeMap::new();
        for data in new {
            if let (Some(now), Some(before)) = (labelled(data), old_of(data).and_then(labelled)) {
                let is_kept = now == before;
                let name = old_names.entry(now).or_insert_with(|| before.clone());
                if is_kept {
                    *name = before;
                }
            }
        }
        let member = |data: &&'a Json| {
            let old = old_of(data);
            let by_new_label =
                || labelled(data).map(|service| old_names.get(&service).cloned().unwrap_or(service));
            let service = old.and_then(labelled).or_else(by_new_label);
            Member {
                data,
                identity: Identity::as_written(data),
                old,
                is_changed: old != Some(*data),
                service,
            }
        };
        let mut members: Vec<_> = new.iter().map(member).collect();
        join_cluster_wide(&mut members);
        members
    }

    /// The changed services, in the order in which they get the revision.
    fn changed_services(&self, members: &[Member]) -> Vec<Service> {
        let services_with = |test: &dyn Fn(&Member) -> bool| -> BTreeSet<Service> {
            members.iter().filter(|member| test(member)).filter_map(|member| member.service.clone()).collect()
        };
        let is_selected = |member: &Member| {
            let labels = &member.old.unwrap_or(member.data)["metadata"]["labels"];
            self.first.as_ref().is_some_and(|first| selector::matches(first, labels))
        };
        let selected = services_with(&is_selected);
        let mut changed = Vec::from_iter(services_with(&|member| member.is_changed));
        changed.sort_by_key(|service| !selected.contains(service));
        changed
    }

    /// One step for each that is written, and one for the rest. Those at the end can be empty.
    fn divide(&self, services: Vec<Service>) -> Vec<Step> {
        let total = services.len();
        let mut services = services.into_iter();
        let mut steps = Vec::new();
        for StepSpec { percent, pause, approval } in &self.steps {
            let reached = total - services.len();
            let count = (total * usize::from(*percent)).div_ceil(100).saturating_sub(reached).max(1);
            let services = services.by_ref().take(count).collect();
            steps.push(Step { services, pause: pause.clone(), approval: *approval, ..Step::default() });
        }
        steps.push(Step { services: services.collect(), ..Step::default() });
        steps
    }
}

/// Gives the objects of `old` the `prune: disabled` that they have in `new`, and tells whether any lacked it. That
/// switch is in no step: a later revision may drop the object before the roll-out has reached it.
pub fn carry_protection(old: &mut [Json], new: &[&Json]) -> bool {
    let is_protected = |data: &Json| KCL.has(Switch::NO_PRUNE, data);
    let protected = new.iter().filter(|data| is_protected(data));
    let protected: BTreeMap<_, _> = protected.map(|data| (Identity::as_written(data), *data)).collect();
    let (key, _) = KCL.spelling(Switch::NO_PRUNE);
    let mut has_changed = false;
    for data in old.iter_mut().filter(|data| !is_protected(data)) {
        let Some(newer) = protected.get(&Identity::as_written(data)).copied() else { continue };
        for place in ["labels", "annotations"] {
            if let Some(value) = newer["metadata"][place].get(&key) {
                json::set(data, &["metadata", place, &key], value.clone());
            }
        }
        has_changed = true;
    }
    has_changed
}

fn is_namespace(identity: Identity) -> bool {
    identity.group.is_empty() && identity.kind == "Namespace"
}

/// Puts a cluster-wide object, such as a ClusterRole, with the service of its name, if only one namespace has that.
fn join_cluster_wide(members: &mut [Member]) {
    let mut homes: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for service in members.iter().filter_map(|member| member.service.as_ref()) {
        if !service.namespace.is_empty() {
            homes.entry(service.name.clone()).or_default().insert(service.namespace.clone());
        }
    }
    for service in members.iter_mut().filter_map(|member| member.service.as_mut()) {
        if let Some(home) =
            homes.get(&service.name).filter(|homes| homes.len() == 1).and_then(BTreeSet::first)
        {
            service.namespace.clone_from(home);
        }
    }
}

/// Fills in the steps of the shared objects. `places` has those of the services' objects, where a service that does
/// not change counts as in the `last` step.
fn place_shared(members: &[Member], places: &mut [Option<usize>], last: usize) {
    let is_settings =
        |identity: Identity| identity.group.is_empty() && ["ConfigMap", "Secret"].contains(&identity.kind);
    let with_services = earliest(members, places, |member| vec![member.identity.namespace]);
    let by_namespace = |member: &Member| match member.identity.namespace {
        "" => 0,
        namespace => with_services.get(namespace).map_or(0, |step| *step),
    };

    for (member, place) in members.iter().zip(&mut *places) {
        if place.is_none() && !is_settings(member.identity) && !is_namespace(member.identity) {
            let is_running = member.old.is_some() && WORKLOADS.contains(&member.identity.kind);
            *place = Some(if is_running || !member.is_changed { last } else { by_namespace(member) });
        }
    }

    let mentions = earliest(members, places, |member| {
        let mut texts = Vec::new();
        let fields = entries(member.data).filter(|(name, _)| *name != "metadata");
        fields.for_each(|(_, value)| collect_texts(value, &mut texts));
        texts.into_iter().map(|text| (member.identity.namespace, text)).collect()
    });
    for (member, place) in members.iter().zip(&mut *places) {
        if place.is_none() && is_settings(member.identity) {
            let mention = mentions.get(&(member.identity.namespace, member.identity.name)).copied();
            *place = Some(match mention {
                _ if !member.is_changed => last,
                // A new object does no harm by coming early, and something may read it in a way that ken cannot see.
                Some(step) if member.old.is_none() => step.min(by_namespace(member)),
                Some(step) => step,
                None => by_namespace(member),
            });
        }
    }

    let with_objects = earliest(members, places, |member| vec![member.identity.namespace]);
    for (member, place) in members.iter().zip(places) {
        place.get_or_insert_with(|| with_objects.get(member.identity.name).map_or(0, |step| *step));
    }
}

/// For each key, the first step with an object that has it.
fn earliest<'a, K: Ord>(
    members: &[Member<'a>],
    places: &[Option<usize>],
    keys: impl Fn(&Member<'a>) -> Vec<K>,
) -> BTreeMap<K, usize> {
    let mut steps = BTreeMap::new();
    for (member, place) in members.iter().zip(places) {
        let Some(place) = *place else { continue };
        for key in keys(member) {
            let step = steps.entry(key).or_insert(place);
            *step = place.min(*step);
        }
    }
    steps
}

fn collect_texts<'a>(value: &'a Json, texts: &mut Vec<&'a str>) {
    texts.extend(value.as_str());
    entries(value).map(|(_, inner)| inner).chain(list(value)).for_each(|inner| collect_texts(inner, texts));
}
