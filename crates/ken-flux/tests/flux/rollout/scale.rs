//! A bad revision and then a good one, with a real Prometheus: on 200 services, and with the controller killed.

use std::sync::Arc;
use std::time::Duration;

use super::fleet::{Fleet, RUN};
use super::prometheus::Prometheus;
use crate::harness::{assert_has, condition, until};

fn rollout(prometheus: &Prometheus) -> String {
    format!(
        "steps: [{{percent: 5, pause: 1s}}, {{percent: 50, approval: true}}], \
         metrics: [{{name: errors, address: '{}', query: 'errors{{service=\"{{{{service}}}}\"}}', max: 0.01}}]",
        prometheus.address
    )
}

#[test]
fn a_bad_revision_reaches_ten_of_200_services_and_a_good_one_all() {
    let world = world!("fleet");
    let Some(prometheus) = Prometheus::start().map(Arc::new) else { return };
    let controller = world.controller(&[&prometheus.flag()]);
    let fleet = Fleet::new(&world, 200, Some(prometheus.clone()));
    fleet.configure(&rollout(&prometheus), "");
    fleet.deploy("old");

    let bad = fleet.publish("errors");
    let why = "stopped at step 1 of 3 (10 of 200 services): the metric errors of fleet/s000: 1 is above 0.01";
    assert_has(&world.verdict("app", &bad, "RolledBack"), &[why, "rolled back to main@sha1:1"]);
    assert_eq!(fleet.images(), "200 old");
    world.await_event(&format!("Warning RolloutFailed The roll-out of {bad} {why}"));

    let good = fleet.publish("new");
    fleet.await_approval(&good, 2);
    assert_eq!(fleet.images(), "100 new, 100 old");
    world.await_event("Normal RolloutAwaitsApproval");
    let gauges = [
        r#"ken_flux_rollout_phase{name="app",namespace="fleet",phase="AwaitingApproval"} 1"#,
        r#"ken_flux_rollout_step{name="app",namespace="fleet"} 2"#,
        r#"ken_flux_rollout_reached_services{name="app",namespace="fleet"} 100"#,
    ];
    assert_has(&controller.get("--metrics-addr", "/metrics"), &gauges);
    fleet.annotate("approve", &good);
    world.ready("app", &good);
    assert_eq!(fleet.images(), "200 new");
    assert_eq!(
        Vec::from_iter(fleet.audit()),
        [("errors".into(), 10), ("new".into(), 200), ("old".into(), 200)]
    );
}

#[test]
fn no_kill_lets_a_revision_past_its_step() {
    let world = world!("rollout-kills");
    let Some(prometheus) = Prometheus::start().map(Arc::new) else { return };
    let long = std::env::var("KEN_ROLLOUT_KILLS").ok().map(|count| count.parse().unwrap());
    let (seeds, size) = long.map_or((1, 20), |seeds| (seeds, 200));
    let fleet = Fleet::new(&world, size, Some(prometheus.clone()));
    fleet.configure(&rollout(&prometheus).replace("percent: 5,", "percent: 10,"), "");
    let start = || world.controller(&[&prometheus.flag()]);
    let mut controller = start();
    fleet.deploy("old");

    for seed in 0..seeds {
        let mut random = fastrand::Rng::with_seed(seed);
        let bad = format!("{}-{seed}", ["errors", "crash"][seed as usize % 2]);
        let good = format!("new-{seed}");
        let before = fleet.images();
        let mut kills = 0;
        for (image, outcome) in [(&bad, "RolledBack"), (&good, "ReconciliationSucceeded")] {
            let revision = fleet.publish(image);
            let has_ended = || {
                let run = world.get(RUN);
                if run["status"]["rollout"]["phase"] == "AwaitingApproval" {
                    fleet.annotate("approve", &revision);
                }
                run["status"]["lastAttemptedRevision"] == *revision
                    && condition(&run, "Ready")["reason"] == outcome
            };
            while !has_ended() {
                // Counting writes gives each controller the time to get somewhere, on any machine.
                let most = if random.bool() { 2 } else { size / 2 };
                let fatal = fleet.writes() + random.usize(1..=most);
                until(|| fleet.await_writes(fatal) || has_ended());
                std::thread::sleep(Duration::from_millis(random.u64(..10)));
                drop(controller);
                controller = start();
                kills += 1;
            }
            assert_eq!(fleet.images(), if *image == bad { before.clone() } else { format!("{size} {good}") });
        }
        let had = fleet.audit();
        assert_eq!((had[&bad], had[&good]), (size / 10, size), "with the seed {seed}");
        assert!(kills >= 4, "only {kills} kills");
        until(|| world.versions(&["Secret"]).len() == 1);
    }
}
