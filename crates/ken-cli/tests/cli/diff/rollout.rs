//! `ken diff --rollout`.

use serde_json::{Value as Json, json};

use crate::scratch::{Scratch, assert_has};

const RUN: &str = "\
apiVersion: krm.kcl.dev.fluxcd/v1alpha1
kind: KCLRun
metadata: {name: apps, namespace: shop}
spec:
  interval: 10m
  prune: true
  sourceRef: {kind: GitRepository, name: apps}
  config: {arguments: [count=20]}
  rollout:
    groupBy: app
    steps: [{percent: 5, pause: 10m}, {percent: 15, approval: true}]
";

fn program(value: &str, shared: &str) -> String {
    format!(
        "_map = lambda name, labels {{ {{apiVersion = 'v1', kind = 'ConfigMap', metadata = {{name = name, labels = labels}}, data.a = '{value}'}} }}\n\
         items = [_map('s${{i}}', {{app = 's${{i}}'}}) for i in range(10, 10 + option('count'))] + [_map('{shared}', {{}})]\n"
    )
}

fn scratch(run: &str) -> Scratch {
    Scratch::new(&[
        ("old/main.k", &program("1", "gone")),
        ("new/main.k", &program("2", "shared")),
        ("run.yaml", run),
    ])
}

#[test]
fn each_view_has_the_steps() {
    let scratch = scratch(&format!("\u{feff}---\r\n{}---\r\n", RUN.replace('\n', "\r\n")));
    let text = scratch.ken("diff old new --rollout run.yaml");
    assert_eq!(text.code, Some(1), "{}", text.stderr);
    let steps = "\
step 1    shop/s10
          shared: ConfigMap shared
          then a pause of 10m
step 2    2 services: shop/s11, shop/s12
          then an approval
step 3    17 services: shop/s13, shop/s14, shop/s15, shop/s16, shop/s17, shop/s18, shop/s19, shop/s20, shop/s21, shop/s22 and 7 more
last      prune 1 object
";
    assert_has(&text.stdout, steps);
    let markdown = scratch.ken("diff old new --rollout run.yaml --format markdown").stdout;
    assert_has(&markdown, "- **step 2** 2 services: `shop/s11`, `shop/s12`; then an approval\n");

    // A flag wins over the run's own arguments, and what is ignored is still rolled out.
    let json = scratch
        .ken("diff old new --rollout run.yaml --format json -D count=1 --ignore ConfigMap:data")
        .stdout;
    let shared = json!({"apiVersion": "v1", "kind": "ConfigMap", "namespace": "", "name": "shared"});
    let services = json!([{"namespace": "shop", "name": "s10"}]);
    let step = json!({"services": services, "shared": [shared], "approval": false, "pause": "10m"});
    assert_eq!(serde_json::from_str::<Json>(&json).unwrap()["rollout"], json!({"steps": [step], "prune": 1}));
    assert_eq!(scratch.ken("diff new new --rollout run.yaml").output(), "");
}

#[test]
fn a_file_without_one_usable_roll_out_is_refused() {
    for (run, fault) in [
        (RUN.replace("rollout:", "other:"), "run.yaml has 0 KCLRuns"),
        (format!("{RUN}---\n{RUN}"), "run.yaml has 2 KCLRuns"),
        (RUN.replace("percent: 15", "percent: 5"), "spec.rollout.steps[1].percent must be above 5"),
        (RUN.replace("percent: 15", "percent: many"), "run.yaml:9"),
        (RUN.replace("count=20", "count"), "not NAME=VALUE"),
    ] {
        let refused = scratch(&run).ken("diff old new --rollout run.yaml");
        assert_eq!((refused.code, refused.stdout.as_str()), (Some(2), ""));
        assert_has(&refused.stderr, fault);
    }
}

#[test]
fn the_sides_must_be_what_the_run_renders() {
    let refused = scratch(RUN).ken("diff run.yaml run.yaml --rollout run.yaml --allow-unknown-kinds");
    assert_eq!(refused.code, Some(2));
    assert_has(&refused.stderr, "name the folder of its program");

    let beside = scratch(RUN);
    beside.write("old/run.yaml", RUN);
    beside.write("new/run.yaml", RUN);
    assert_has(&beside.ken("diff old new --rollout new/run.yaml").stdout, "step 1    shop/s10\n");
}
