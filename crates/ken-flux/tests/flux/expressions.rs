//! `healthCheckExprs`.

use crate::harness::{assert_has, condition, config_maps, text};

#[test]
fn expressions_take_the_place_of_kstatus() {
    let world = world!("expressions");
    let _controller = world.controller(&[]);
    let of_group = "{apiVersion: v1, current: 'false'}";
    let of_kind = "{apiVersion: v1, kind: ConfigMap, inProgress: \"data.state == 'busy'\", \
                   failed: \"data.state in ['busy', 'broken']\", current: \"data.state != 'idle'\"}";
    world.run("app", &format!("wait: true, healthCheckExprs: [{of_group}, {of_kind}]"));
    let revision = world.publish("app", &config_maps(&["a"]));
    let await_health = |why: &str| {
        world.await_run("app", |run| text(&condition(run, "Healthy")["message"]).contains(why));
    };
    await_health("`inProgress` gives no bool");
    for (state, why) in [("busy", "`inProgress` is true"), ("idle", "`current` is false")] {
        world.patch("ConfigMap/a", &format!("data: {{state: {state}}}"));
        world.patch(
            "KCLRun/app",
            &format!("metadata: {{annotations: {{reconcile.fluxcd.io/requestedAt: {state}}}}}"),
        );
        await_health(why);
    }
    world.patch("ConfigMap/a", "data: {state: broken}");
    assert_has(&world.verdict("app", &revision, "HealthCheckFailed"), &["`failed` is true"]);
    world.patch("ConfigMap/a", "data: {state: up}");
    world.ready("app", &revision);

    let revision = world.publish("other", &config_maps(&["b"]));
    for (checks, fault) in [
        ("{apiVersion: v1, current: 'data.'}".to_owned(), "healthCheckExprs[0].current: "),
        (format!("{of_kind}, {of_kind}"), "healthCheckExprs[1] has the group and kind of an earlier one"),
    ] {
        world.run("other", &format!("healthCheckExprs: [{checks}]"));
        assert_has(&world.verdict("other", &revision, "InvalidCELExpression"), &[fault]);
        assert_eq!(condition(&world.get("KCLRun/other"), "Stalled")["status"], "True");
    }
    assert_eq!(world.config_maps(), ["a"]);
}
