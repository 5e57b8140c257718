//! What a step must show to pass.

use serde_json::json;

use super::fleet::{Fleet, RUN};
use super::prometheus::Prometheus;
use crate::harness::{assert_has, program, yaml};

#[test]
fn only_values_within_bounds_pass() {
    let world = world!("rollout-metrics");
    let Some(prometheus) = Prometheus::start() else { return };
    let real = prometheus.address.as_str();
    let mock = format!("http://{}", world.web.host);
    let elsewhere = world.web.serve("/elsewhere", 200, b"");
    world.web.serve("/moved/api/v1/query?query=1", 302, elsewhere.as_bytes());
    world.web.serve("/other/api/v1/query?query=1", 200, b"private words");
    let allowed = format!("--allowed-metric-addresses={real},{mock}/moved,{mock}/other");
    let _controller = world.controller(&[&allowed]);
    let fleet = Fleet::new(&world, 2, None);
    let measure = |address: &str, query: &str| {
        let metric = format!("{{name: m, address: '{address}', query: '{query}', min: 1, max: 2}}");
        fleet.configure(&format!("steps: [{{percent: 50}}], metrics: [{metric}]"), "");
    };
    measure(real, "absent_metric");
    fleet.deploy("old");
    prometheus.expose("fine{a=\"1\"} 1\nfine{a=\"2\"} 2\nodd{a=\"1\"} 1\nodd{a=\"2\"} NaN\nlow{a=\"1\"} 1\nlow{a=\"2\"} 0.5\n");

    let revision = fleet.publish("new");
    for (address, query, why) in [
        (real, "absent_metric", "waits for the metric m: no data"),
        (real, "odd", "a value is not a number"),
        (real, "fine[1m]", "must give an instant vector or a scalar"),
        (real, "fine(", "the query failed: "),
        (&format!("{mock}/moved"), "1", "the response was 302 Found"),
        (&format!("{mock}/other"), "1", "the response was 200 OK, and no answer of Prometheus"),
        (&mock, "1", "rollout.metrics[0].address is not among the controller's --allowed-metric-addresses"),
        (real, "{{name}}", "the only placeholders are"),
    ] {
        measure(address, query);
        fleet.await_message(&[why]);
        assert_eq!(
            (fleet.images().as_str(), fleet.state()["phase"].as_str()),
            ("1 new, 1 old", Some("AwaitingMetrics"))
        );
    }
    assert!(
        world.web.requests("/elsewhere").is_empty() && world.web.requests("/api/v1/query?query=1").is_empty()
    );

    measure(real, "low");
    assert_has(&world.verdict("app", &revision, "RolledBack"), &["the metric m: 0.5 is below 1"]);
    measure(real, "fine");
    fleet.deploy("newer");
    measure(real, "scalar(max(fine))");
    fleet.deploy("newest");
}

#[test]
fn a_service_must_stay_healthy_through_the_pause() {
    let world = world!("rollout-pause");
    let controller = world.controller(&[]);
    let fleet = Fleet::new(&world, 2, None);
    fleet.configure("steps: [{percent: 50, pause: 1h}]", "timeout: 10m");
    fleet.deploy("old");
    let revision = fleet.publish("new");
    fleet.await_message(&["step 1 of 2 (1 of 2 services) must stay healthy for 1h"]);

    // The saved times stand in for waiting.
    drop(controller);
    world.patch(&format!("{RUN}/status"), "status: {rollout: {pausedSeconds: 3600}}");
    world.patch("Deployment/s000/status", "status: {readyReplicas: 0, availableReplicas: 0}");
    let controller = world.controller(&[]);
    fleet.await_message(&["waits for Deployment/rollout-pause/s000: availableReplicas is 0 of 1"]);
    assert_eq!(fleet.state()["pausedSeconds"], 0);

    drop(controller);
    world.patch(&format!("{RUN}/status"), "status: {rollout: {waitedSeconds: 600}}");
    let controller = world.controller(&[]);
    assert_has(
        &world.verdict("app", &revision, "RolledBack"),
        &["after 600s, Deployment/rollout-pause/s000"],
    );

    fleet.annotate("retry", &revision);
    fleet.await_message(&["must stay healthy"]);
    drop(controller);
    world.patch(&format!("{RUN}/status"), "status: {rollout: {pausedSeconds: 3600}}");
    let _controller = world.controller(&[]);
    world.ready("app", &revision);
}

#[test]
fn a_status_of_the_old_generation_is_no_pass_and_expressions_count() {
    let world = world!("rollout-stale");
    let open = "{type: object, x-kubernetes-preserve-unknown-fields: true}";
    world.server.install_crd(&yaml(&format!(
        "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: apps.stale.test}}, \
         spec: {{group: stale.test, scope: Namespaced, names: {{kind: App, plural: apps}}, versions: [{{name: v1, \
         served: true, storage: true, subresources: {{status: {{}}}}, schema: {{openAPIV3Schema: {open}}}}}]}}}}"
    )));
    let _controller = world.controller(&[]);
    let fleet = Fleet::new(&world, 0, None);
    let check = "{apiVersion: stale.test/v1, kind: App, current: \"status.phase == 'Up'\", failed: \"status.phase == 'Down'\"}";
    fleet.configure("steps: [{percent: 50}]", &format!("healthCheckExprs: [{check}]"));
    let app = |size: u8| {
        program(&[&format!(
            "{{apiVersion: stale.test/v1, kind: App, metadata: {{name: a, labels: {{app: a}}}}, spec: {{size: {size}}}}}"
        )])
    };
    world.deploy("app", &app(1));
    let report = |phase: &str, generation: u8| {
        let ready = json!({"type": "Ready", "status": "True", "observedGeneration": generation});
        let status = json!({"status": {"phase": phase, "conditions": [ready]}});
        world.patch_as("operator", "/apis/stale.test/v1/namespaces/rollout-stale/apps/a/status", &status);
    };
    report("Up", 1);
    let revision = world.publish("app", &app(2));
    fleet.await_message(&["App/rollout-stale/a: its controller has not seen the latest change"]);
    report("Down", 2);
    assert_has(&world.verdict("app", &revision, "RolledBack"), &["`failed` is true"]);
}
