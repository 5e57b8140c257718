//! What admission says of objects, and where it points. `mutation` holds its verdicts against a real server's.

mod limit_range;
mod mutation;
mod pod_security;
mod policy;

use ken_validate::{Fault, Operation, Report, Validator};
use serde_json::Value;

use crate::seeds::read_yaml;

fn object(yaml: &str) -> Value {
    read_yaml(yaml).remove(0)
}

/// A validator for Kubernetes 1.34 that knows the objects in `yaml`.
fn cluster(yaml: &str) -> Validator {
    let mut validator = Validator::new("1.34".parse().unwrap());
    for known in read_yaml(yaml) {
        if !validator.add_definition(&known) {
            validator.add_cluster_object(&known);
        }
    }
    validator
}

fn create(validator: &Validator, yaml: &str) -> Report {
    validator.admit(Operation::Create(&object(yaml)))
}

fn paths(faults: &[Fault]) -> Vec<String> {
    faults.iter().map(|fault| fault.path.to_string()).collect()
}

fn pod(spec: &str) -> String {
    format!("{{apiVersion: v1, kind: Pod, metadata: {{name: web, namespace: shop}}, spec: {spec}}}")
}

fn cron_job(pod_spec: &str) -> String {
    let spec = format!("{{schedule: '@daily', jobTemplate: {{spec: {{template: {{spec: {pod_spec}}}}}}}}}");
    format!("{{apiVersion: batch/v1, kind: CronJob, metadata: {{name: web, namespace: shop}}, spec: {spec}}}")
}
