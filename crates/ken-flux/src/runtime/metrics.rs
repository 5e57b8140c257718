//! Prometheus metrics, under the names that Flux's dashboards read.

use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

use crate::api::{Condition, Key, Kind, Status};
use crate::rollout::gauges::Gauges;

type Labels = Vec<(&'static str, String)>;

const SECONDS: [f64; 10] = [0.01, 0.04, 0.15, 0.6, 2.0, 8.0, 30.0, 120.0, 480.0, 1800.0];
const STATUSES: [&str; 3] = ["True", "False", "Unknown"];

/// All the metrics of the controller.
pub struct Metrics {
    kind: Kind,
    registry: Registry,
    ready: Family<Labels, Gauge>,
    suspended: Family<Labels, Gauge>,
    durations: Family<Labels, Histogram, fn() -> Histogram>,
    reconciles: Family<[(&'static str, &'static str); 2], Counter>,
    writes: Family<[(&'static str, &'static str); 1], Counter>,
    pub rollouts: Gauges,
}

impl Metrics {
    pub fn new(kind: Kind) -> Metrics {
        let mut metrics = Metrics {
            kind,
            registry: Registry::default(),
            ready: Family::default(),
            suspended: Family::default(),
            durations: Family::new_with_constructor(|| Histogram::new(SECONDS)),
            reconciles: Family::default(),
            writes: Family::default(),
            rollouts: Gauges::default(),
        };
        let Metrics { registry, ready, suspended, durations, reconciles, writes, rollouts, .. } =
            &mut metrics;
        registry.register("gotk_reconcile_condition", "The status of a run's Ready condition", ready.clone());
        registry.register("gotk_suspend_status", "Whether a run is suspended", suspended.clone());
        registry.register("gotk_reconcile_duration_seconds", "How long reconciles take", durations.clone());
        registry.register("controller_runtime_reconcile", "Reconciles, by result", reconciles.clone());
        registry.register("ken_flux_object_writes", "Changes to managed objects", writes.clone());
        rollouts.register(registry);
        metrics
    }

    fn of_run(&self, key: &Key) -> Labels {
        vec![
            ("kind", self.kind.name().to_owned()),
            ("name", key.name.clone()),
            ("namespace", key.namespace.clone()),
        ]
    }

    fn of_readiness(&self, key: &Key, status: &str) -> Labels {
        [self.of_run(key), vec![("type", Condition::READY.to_owned()), ("status", status.to_owned())]]
            .concat()
    }

    /// Records the state of a run after a reconcile.
    pub fn record_run(&self, key: &Key, status: &Status, is_suspended: bool, took: Duration) {
        let ready = status.condition(Condition::READY).map_or("Unknown", |ready| &ready.status);
        for status in STATUSES {
            self.ready.get_or_create(&self.of_readiness(key, status)).set((status == ready).into());
        }
        self.suspended.get_or_create(&self.of_run(key)).set(is_suspended.into());
        self.rollouts.record(key, status.rollout.as_deref());
        self.durations.get_or_create(&self.of_run(key)).observe(took.as_secs_f64());
    }

    pub fn count_reconcile(&self, result: &'static str) {
        self.reconciles
            .get_or_create(&[("controller", self.kind.plural().trim_end_matches('s')), ("result", result)])
            .inc();
    }

    pub fn count_write(&self, action: &'static str) {
        self.writes.get_or_create(&[("action", action)]).inc();
    }

    /// Removes the series of a run that is gone.
    pub fn forget(&self, key: &Key) {
        STATUSES.iter().for_each(|status| _ = self.ready.remove(&self.of_readiness(key, status)));
        self.suspended.remove(&self.of_run(key));
        self.durations.remove(&self.of_run(key));
        self.rollouts.record(key, None);
    }

    /// The metrics in the OpenMetrics text format.
    pub fn encode(&self) -> String {
        let mut text = String::new();
        // Writing to a string cannot fail.
        prometheus_client::encoding::text::encode(&mut text, &self.registry).ok();
        text
    }
}
