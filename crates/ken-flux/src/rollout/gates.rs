//! What the services that a roll-out has reached are held to: their health, and then the metrics.

use std::collections::HashSet;

use ken_review::rollout::Service;
use reqwest::Url;

use super::prometheus::{Miss, Prometheus, endpoint};
use crate::api::reason::{ACCESS_DENIED, RECONCILIATION_FAILED};
use crate::api::rollout::{Metric, Spec};
use crate::api::{Run, Target, parse_duration};
use crate::cluster::Cluster;
use crate::failure::Failure;
use crate::objects::expressions::Expressions;
use crate::objects::health::{Rules, Unhealthy, unhealthy};
use crate::runtime::Controller;

/// How many unhealthy objects a message names.
const MOST_NAMED: usize = 3;

/// The health rules and the metrics that each step must pass.
pub struct Gates<'a> {
    rules: Rules,
    metrics: Vec<(&'a Metric, Url)>,
    prometheus: &'a Prometheus,
}

/// The result of one check of a step. Each text gives the reason.
pub enum Verdict {
    Well,
    NotHealthy(String),
    NoData(String),
    Failed(String),
}

impl<'a> Gates<'a> {
    /// Fails if anything in the spec would stop a roll-out halfway.
    pub fn new(controller: &'a Controller, run: &Run, spec: &'a Spec) -> Result<Gates<'a>, Failure> {
        let invalid = |why: String| Failure::new(RECONCILIATION_FAILED, format!("rollout.{why}"));
        spec.strategy.check().map_err(invalid)?;
        for (index, step) in spec.strategy.steps.iter().enumerate() {
            let pause = step.pause.as_deref().map(parse_duration).transpose();
            pause.map_err(|why| invalid(format!("steps[{index}].pause: {why}")))?;
        }
        let mut metrics = Vec::new();
        for (index, metric) in spec.metrics.iter().enumerate() {
            if fill(&metric.query, "", "").contains("{{") {
                let why = "the only placeholders are {{namespace}} and {{service}}";
                return Err(invalid(format!("metrics[{index}].query: {why}")));
            }
            let Some(endpoint) = endpoint(&metric.address, &controller.flags.allowed_metric_addresses) else {
                let why = "is not among the controller's --allowed-metric-addresses";
                return Err(Failure::new(ACCESS_DENIED, format!("rollout.metrics[{index}].address {why}")));
            };
            metrics.push((metric, endpoint));
        }
        let expressions = Expressions::compile(&run.spec.health_check_exprs)?;
        let rules = Rules { expressions, needs_fresh_conditions: true };
        Ok(Gates { rules, metrics, prometheus: &controller.prometheus })
    }

    /// Checks the health of `targets`, and then the metrics of `services`. `masked` removes secrets from a status.
    pub async fn look(
        &self,
        cluster: &Cluster,
        targets: &[Target],
        services: &[Service],
        masked: &(dyn Fn(&str) -> String + Sync),
    ) -> Verdict {
        let mut failed = Vec::new();
        let mut pending = Vec::new();
        for (target, why) in unhealthy(cluster, &self.rules, targets.to_vec()).await {
            match why {
                Unhealthy::Failed(why) => failed.push(format!("{target}: {:.300}", masked(&why))),
                Unhealthy::InProgress(why) => pending.push(format!("{target}: {:.300}", masked(&why))),
            }
        }
        if !failed.is_empty() {
            return Verdict::Failed(first_few(&failed));
        }
        if !pending.is_empty() {
            return Verdict::NotHealthy(first_few(&pending));
        }
        self.measure(services).await
    }

    async fn measure(&self, services: &[Service]) -> Verdict {
        let mut missing = Vec::new();
        for (metric, endpoint) in &self.metrics {
            for (subject, query) in queries(metric, services) {
                match self.prometheus.check(endpoint, &query, metric).await {
                    Ok(()) => {}
                    Err(Miss::OutOfBounds(why)) => return Verdict::Failed(format!("{subject}: {why}")),
                    Err(Miss::NoData(why)) => missing.push(format!("{subject}: {why}")),
                    Err(Miss::NoAnswer(why)) => {
                        missing.push(format!("{subject}: {why}"));
                        break;
                    }
                }
            }
        }
        if missing.is_empty() { Verdict::Well } else { Verdict::NoData(first_few(&missing)) }
    }
}

/// The different queries that a metric makes for these services, each with what a message calls it.
fn queries(metric: &Metric, services: &[Service]) -> Vec<(String, String)> {
    let subject = format!("the metric {}", metric.name);
    if !metric.query.contains("{{") {
        return vec![(subject, metric.query.clone())];
    }
    let of_service = |service: &Service| {
        (format!("{subject} of {service}"), fill(&metric.query, &service.namespace, &service.name))
    };
    let mut seen = HashSet::new();
    services.iter().map(of_service).filter(|(_, query)| seen.insert(query.clone())).collect()
}

/// Fills in the placeholders. Neither a namespace nor a label's value can contain a character that ends a PromQL
/// string.
fn fill(query: &str, namespace: &str, service: &str) -> String {
    let query = query.replace("{{ ", "{{").replace(" }}", "}}");
    query.replace("{{namespace}}", namespace).replace("{{service}}", service)
}

fn first_few(lines: &[String]) -> String {
    match lines.split_at_checked(MOST_NAMED) {
        Some((named, others)) if !others.is_empty() => {
            format!("{}; and {} more", named.join("; "), others.len())
        }
        _ => lines.join("; "),
    }
}
