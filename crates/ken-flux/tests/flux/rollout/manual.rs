//! The KCLRuns of the manual and of the example.

use super::fleet::Fleet;
use super::prometheus::Prometheus;
use crate::harness::{assert_has, yaml};

const MANUAL: &str = include_str!("../../../../../docs/rollouts.md");
const EXAMPLE: &str = include_str!("../../../../../examples/intent-platform/.flux/kclrun.yaml");

#[test]
fn the_server_takes_them_and_the_controller_and_prometheus_understand_them() {
    let world = world!("rollout-manual");
    let Some(prometheus) = Prometheus::start() else { return };
    let _controller = world.controller(&[&prometheus.flag()]);
    let fleet = Fleet::new(&world, 2, None);
    world.run("app", "");
    fleet.deploy("old");

    let block = |fence: &str| MANUAL.split(fence).nth(1).unwrap().split("```").next().unwrap();
    let expressions = yaml(block("```yaml\n"))["healthCheckExprs"].clone();
    for (run, metric) in [(block("```yaml file=kclrun.yaml\n"), "errors"), (EXAMPLE, "error-share")] {
        let mut run = yaml(&run.replace("http://prometheus.monitoring:9090", &prometheus.address));
        run["metadata"] = yaml("{name: app, labels: {test: rollout-manual}}");
        run["spec"]["sourceRef"]["name"] = "app".into();
        run["spec"]["rollout"]["groupBy"] = "app".into();
        run["spec"]["healthCheckExprs"] = expressions.clone();
        world.apply_as("test", run);
        fleet.publish("new");
        fleet.await_message(&[&format!("the metric {metric} of rollout-manual/s000: no data")]);
    }
}

#[test]
fn the_server_refuses_a_metric_without_bounds() {
    let world = world!("rollout-bounds");
    let mut run = yaml(&EXAMPLE.replace("      max: 0.01\n", ""));
    run["metadata"] = yaml("{name: app}");
    let refusal = world.server.apply(&world.locate("KCLRun/app").0, &run, "test").unwrap_err();
    assert_has(&refusal.to_string(), &["a metric needs min or max"]);
}
