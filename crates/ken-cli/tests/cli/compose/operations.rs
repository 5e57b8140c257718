//! Operations, which run a pipeline with no XR.

use serde_json::{Value, json};

use crate::scratch::{Scratch, assert_has};

const SCALE: &str = "\
_seen = option('params').requiredResources['ops.crossplane.io/watched-resource'][0].Resource
items = [{apiVersion = 'apps/v1', kind = 'Deployment', metadata = {name = _seen.metadata.name, namespace = 'apps'}, spec.replicas = 0}]";

fn operation(kind: &str, code: &str) -> Scratch {
    let input = json!({"apiVersion": "krm.kcl.dev/v1alpha1", "kind": "KCLInput", "spec": {"source": code}});
    let mut spec = json!({"mode": "Pipeline", "pipeline": [{"step": "scale", "functionRef": {"name": "kcl"}, "input": input}]});
    if kind != "Operation" {
        let watch = json!({"apiVersion": "apps/v1", "kind": "Deployment", "matchLabels": {"idle": "true"}});
        spec = json!({"watch": watch, "operationTemplate": {"spec": spec}});
    }
    let object = json!({"apiVersion": "ops.crossplane.io/v1alpha1", "kind": kind, "metadata": {"name": "idle"}, "spec": spec});
    Scratch::new(&[("operation.yaml", &object.to_string())])
}

#[test]
fn a_watch_operation_runs_for_each_object_that_it_watches() {
    let scratch = operation("WatchOperation", SCALE);
    scratch.ken("compose operation.yaml").error("bad-compose-input");
    let deployment = |(name, idle)| {
        format!(
            "---\n{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: {name}, namespace: apps, labels: {{idle: '{idle}'}}}}}}\n"
        )
    };
    scratch.write("cluster.yaml", [("a", true), ("b", false), ("c", true)].map(deployment).concat());
    let output = scratch.ken("compose operation.yaml --watched-resource cluster.yaml --format json").output();
    let items = serde_json::from_str::<Value>(&output).unwrap()["items"].take();
    assert_eq!(items.as_array().unwrap().len(), 4);
    assert_eq!(items[2]["status"]["appliedResourceRefs"][0]["name"], "c");
    let applied = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "c", "namespace": "apps"}, "spec": {"replicas": 0}});
    assert_eq!(items[3], applied);
}

#[test]
fn what_an_operation_applies_is_checked_as_a_part_of_an_object() {
    for (item, code, told) in [
        ("kind = 'ConfigMap', metadata = {name = 'a', namespace = 'b'}, dta = {}", "unknown-field", "`data`"),
        ("kind = 'ConfigMap', metadata.name = 'a'", "missing-field", "`metadata.namespace`"),
        ("kind = 'ConfigMp', metadata.name = 'a'", "unknown-kind", "`ConfigMap`"),
    ] {
        for kind in ["Operation", "CronOperation"] {
            let scratch = operation(kind, &format!("items = [{{apiVersion = 'v1', {item}}}]"));
            assert_has(&scratch.ken("compose operation.yaml").error(code), told);
        }
    }
}
