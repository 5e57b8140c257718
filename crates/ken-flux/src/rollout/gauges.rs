//! The metrics of roll-outs. A run without one has none.

use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use crate::api::Key;
use crate::api::rollout::{Phase, State};

type Labels = Vec<(&'static str, String)>;
type Count = (&'static str, &'static str, fn(&State) -> usize);

const COUNTS: [Count; 4] = [
    ("ken_flux_rollout_step", "The step that a roll-out is at", |state| state.step),
    ("ken_flux_rollout_steps", "The steps of a roll-out", |state| state.steps),
    ("ken_flux_rollout_reached_services", "The services that it has reached", |state| state.reached_services),
    ("ken_flux_rollout_services", "The services that it changes", |state| state.services),
];

/// The gauges that show the phase and progress of each roll-out.
#[derive(Default)]
pub struct Gauges {
    phase: Family<Labels, Gauge>,
    counts: [Family<Labels, Gauge>; COUNTS.len()],
}

impl Gauges {
    pub fn register(&self, registry: &mut Registry) {
        registry.register("ken_flux_rollout_phase", "1 for the phase of a roll-out", self.phase.clone());
        for ((name, help, _), family) in COUNTS.iter().zip(&self.counts) {
            registry.register(*name, *help, family.clone());
        }
    }

    /// Sets the gauges of the run `key`, or removes them if it has no roll-out.
    pub fn record(&self, key: &Key, state: Option<&State>) {
        let of_run = vec![("name", key.name.clone()), ("namespace", key.namespace.clone())];
        let set = |family: &Family<Labels, Gauge>, labels: &Labels, value: Option<usize>| match value {
            Some(value) => _ = family.get_or_create(labels).set(value.try_into().unwrap_or(i64::MAX)),
            None => _ = family.remove(labels),
        };
        for ((_, _, count), family) in COUNTS.iter().zip(&self.counts) {
            set(family, &of_run, state.map(count));
        }
        for phase in Phase::ALL {
            let labels = [&of_run[..], &[("phase", format!("{phase:?}"))]].concat();
            set(&self.phase, &labels, state.map(|state| usize::from(state.phase == phase)));
        }
    }
}
