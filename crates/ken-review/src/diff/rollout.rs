//! The steps in which a KCLRun would roll a change out.

use std::collections::BTreeSet;

use ken_object::json::{self, entries, text};
use ken_object::{Identity, Object, Scopes, Secrets};
use serde::Deserialize;
use serde_json::Value as Json;

use super::{EitherSide, Id};
use crate::Objects;
use crate::rollout::{Service, Step, Strategy, carry_protection};

/// A KCLRun that has a `rollout`.
pub struct StagedRun {
    run: Json,
    strategy: Strategy,
}

/// What a [`StagedRun`] would do with a change.
#[derive(Debug)]
pub struct Rollout {
    /// The steps in order. The list is empty if no object is new or changed.
    pub steps: Vec<RolloutStep>,
    /// How many objects have left the render, if the run prunes.
    pub pruned: usize,
}

/// One step of a [`Rollout`].
#[derive(Debug)]
pub struct RolloutStep {
    /// The services that the step adds.
    pub services: Vec<Service>,
    /// The objects that the step applies and that belong to no service.
    pub shared: Vec<Id>,
    /// How long the services must then stay healthy.
    pub pause: Option<String>,
    /// Whether a person must then approve.
    pub approval: bool,
}

impl StagedRun {
    /// Reads the KCLRun `run`. The error says what is wrong with `spec.rollout`.
    pub fn new(run: &Json) -> Result<StagedRun, String> {
        let strategy = Strategy::deserialize(&run["spec"]["rollout"]);
        let strategy = strategy.map_err(|error| format!("spec.rollout is malformed: {error}"))?;
        strategy.check().map_err(|why| format!("spec.rollout.{why}"))?;
        Ok(StagedRun { run: run.clone(), strategy })
    }

    /// Whether `object` is the KCLRun itself.
    pub fn is(&self, object: &Object) -> bool {
        object.identity() == Identity::as_written(&self.run)
    }

    /// The roll-out from the first side to the second, each of which must be all that the run renders.
    pub fn preview(&self, sides: &[Objects; 2]) -> Rollout {
        let scopes = EitherSide([&sides[1].schemas, &sides[0].schemas]);
        let [mut old, new] = sides
            .each_ref()
            .map(|side| Vec::from_iter(side.items.iter().map(|object| self.as_applied(object, &scopes))));
        carry_protection(&mut old, &Vec::from_iter(&new));
        let steps = self.strategy.plan(&Vec::from_iter(&old), &Vec::from_iter(&new));

        let secrets = Secrets::of(sides.iter().flat_map(|side| side.items.iter().chain(&side.secret_inputs)));
        let shown = |step: Step| {
            let masked = |service: Service| Service { name: secrets.scrub(&service.name), ..service };
            let mut shared = Vec::from_iter(step.shared.iter().map(|index| Id::of(&sides[1].items[*index])));
            shared.sort();
            let services = step.services.into_iter().map(masked).collect();
            RolloutStep { services, shared, pause: step.pause, approval: step.approval }
        };
        let kept: BTreeSet<_> = new.iter().map(Identity::as_written).collect();
        let left = old.iter().filter(|data| !kept.contains(&Identity::as_written(data))).count();
        let pruned = if self.run["spec"]["prune"] == true { left } else { 0 };
        Rollout { steps: steps.into_iter().map(shown).collect(), pruned }
    }

    /// The object as the controller would compare it.
    fn as_applied(&self, object: &Object, scopes: &dyn Scopes) -> Json {
        let spec = &self.run["spec"];
        let mut data = object.data.clone();
        ken_validate::normalise(&mut data);
        if scopes.is_namespaced(object.api_version(), object.kind()) == Some(false) {
            json::remove(&mut data, &["metadata", "namespace"]);
        } else if json::namespace(&data).is_empty() {
            let namespace = spec["targetNamespace"].as_str().unwrap_or(json::namespace(&self.run));
            json::set(&mut data, &["metadata", "namespace"], namespace);
        }
        for field in ["labels", "annotations"] {
            for (key, value) in entries(&spec["commonMetadata"][field]) {
                json::set(&mut data, &["metadata", field, key], text(value));
            }
        }
        data
    }
}
