//! What was applied is no change, and what a manifest drops is one, whoever applied it.

use super::{Cluster, changes, config_map, deployment};
use crate::scratch::assert_has;

const KINDS: &str = include_str!("kinds.yaml");
const BOTH_FORMS: [&str; 2] = ["", " --show-managed-fields"];

#[test]
fn a_client_side_apply_is_the_old_side() {
    Cluster::run(|cluster| {
        what_was_applied_is_no_change(cluster, "");
        what_is_dropped_shows(cluster, "");
        a_default_gives_way(cluster);
    });
}

#[test]
fn a_server_side_apply_is_the_old_side() {
    Cluster::run(|cluster| {
        // The change itself makes the Namespace, the CRD and the ServiceAccount that others need.
        let before = cluster.versions();
        let all_new = cluster.live_of(KINDS, "");
        assert_has(&all_new.stdout, "33 to create, 0 to update, 0 to delete");
        assert_has(&all_new.stderr, "ken has judged");
        assert_eq!(cluster.versions(), before);

        what_was_applied_is_no_change(cluster, "--server-side");
        what_is_dropped_shows(cluster, "--server-side");
        what_is_dropped_shows(cluster, "--server-side --field-manager=pipeline");
        a_program_has_its_lines_shown(cluster);
    });
}

fn what_was_applied_is_no_change(cluster: &Cluster, how: &str) {
    cluster.apply(how, KINDS.rsplit_once("---").unwrap().0);
    cluster.kubectl("wait --for=condition=established crd/lamps.example.com");
    cluster.apply(how, KINDS);
    assert_eq!(cluster.live("applied.yaml").output(), "");
    for form in BOTH_FORMS {
        cluster.scratch.write("got.yaml", cluster.kubectl(&format!("get -f applied.yaml -o yaml{form}")));
        assert_eq!(cluster.scratch.ken("diff got.yaml applied.yaml").output(), "", "{form}");
    }

    // Secrets are in the annotation of a client-side apply too, and a key of `stringData` is one of `data`.
    let changed = KINDS.replace("hunter2-hunter2", "plum-tree-plum");
    let runs = [
        cluster.live_of(&changed, "--format json"),
        cluster.scratch.ken("diff got.yaml new.yaml --format json"),
    ];
    for (run, place) in runs.into_iter().zip(["data", "stringData"]) {
        assert!(
            ["hunter2", "plum-tree", "aHVudGVy", "cGx1bS"].iter().all(|secret| !run.stdout.contains(secret))
        );
        assert_eq!(changes(run), [format!("login: {place}.password")]);
    }
}

fn what_is_dropped_shows(cluster: &Cluster, how: &str) {
    let probe = "readinessProbe: {httpGet: {port: 80}}";
    let first = deployment(
        "api",
        "minReadySeconds: 5",
        &format!("env: [{{name: A, value: a}}, {{name: B, value: b}}], {probe}"),
    );
    cluster.apply(how, &(first + &config_map("name: api-settings, labels: {tier: back}", "a: x, b: z")));
    // What others set stays.
    cluster.kubectl("scale deployment/api --replicas=7");
    cluster.kubectl(
        "annotate deployment/api deployment.kubernetes.io/revision=1 --field-manager=kube-controller-manager",
    );
    cluster.kubectl("set resources deployment/api --limits=cpu=1 --field-manager=tuner");

    let second =
        deployment("api", "", "env: [{name: B, value: b}]") + &config_map("name: api-settings", "a: x");
    let container = "api: -spec.template.spec.containers[name=web]";
    let dropped = [
        "api-settings: -data.b".to_owned(),
        "api-settings: -metadata.labels".to_owned(),
        "api: -spec.minReadySeconds".to_owned(),
        format!("{container}.env[name=A]"),
        format!("{container}.readinessProbe"),
    ];
    let before = cluster.versions();
    assert_eq!(cluster.changes_to(&second, ""), dropped, "{how}");
    assert_eq!(cluster.versions(), before);
    for form in BOTH_FORMS {
        cluster.scratch.write("got.yaml", cluster.kubectl(&format!("get -f new.yaml -o yaml{form}")));
        let mut found = changes(cluster.scratch.ken("diff got.yaml new.yaml --format json"));
        // With no record of who set what, the fields of the others cannot be told from dropped ones.
        if !how.is_empty() && form.is_empty() {
            let of_others = ["api: -spec.replicas".to_owned(), format!("{container}.resources")];
            assert_eq!(found.extract_if(.., |change| of_others.contains(change)).count(), 2);
        }
        assert_eq!(found, dropped, "{how}{form}");
    }
    // The diff told the truth.
    cluster.apply(how, &second);
    assert_eq!(cluster.live("new.yaml").output(), "");
    let stored = cluster.kubectl("get deployment/api -o jsonpath={.spec}");
    assert!(
        stored.contains(r#""replicas":7"#) && stored.contains("limits") && !stored.contains("Probe"),
        "{stored}"
    );
    cluster.kubectl("delete -f new.yaml");
}

/// A server-side apply would keep `rollingUpdate` and the probe's old handler, and be refused for them.
fn a_default_gives_way(cluster: &Cluster) {
    cluster.apply("", &deployment("worker", "", "readinessProbe: {httpGet: {port: 80}}"));
    let new = deployment("worker", "strategy: {type: Recreate}", "readinessProbe: {tcpSocket: {port: 80}}");
    let probe = "spec.template.spec.containers[name=web].readinessProbe";
    let expected = [
        format!("worker: +{probe}.tcpSocket"),
        "worker: -spec.strategy.rollingUpdate".to_owned(),
        format!("worker: -{probe}.httpGet"),
        "worker: spec.strategy.type".to_owned(),
    ];
    assert_eq!(cluster.changes_to(&new, ""), expected);
    let added = cluster.live_of(
        &new.replace("readinessProbe:", "livenessProbe: {exec: {command: [ok]}}, readinessProbe:"),
        "",
    );
    assert!(added.stdout.contains("livenessProbe") && !added.stdout.contains("periodSeconds"), "{added:?}");
    cluster.apply("", &new);
}

fn a_program_has_its_lines_shown(cluster: &Cluster) {
    let program = r#"shop = {
    apiVersion = "apps/v1"
    kind = "Deployment"
    metadata.name = "shop"
    spec.selector.matchLabels = {app = "shop"}
    spec.template.metadata.labels = {app = "shop"}
    spec.template.spec.containers = [{
        name = "shop"
        image = "shop:${option('tag')}"
    }]
}
lamp = {apiVersion = "example.com/v1", kind = "Lamp", metadata.name = "hall", spec.watts = 60}
"#;
    cluster.scratch.write("app/main.k", program);
    cluster.apply(
        "--server-side -n shop",
        &cluster.scratch.ken("render app -D tag=v1 --allow-unknown-kinds").output(),
    );
    // A sidecar of another's comes first in the live list.
    let sidecar =
        r#"[{"op":"add","path":"/spec/template/spec/containers/0","value":{"name":"mesh","image":"mesh"}}]"#;
    cluster.kubectl(&format!("patch -n shop deployment/shop --field-manager=mesh --type=json -p {sidecar}"));
    let same = cluster.live("app -D tag=v1 --namespace shop --offline");
    assert_eq!((same.code, &*same.stdout, &*same.stderr), (Some(0), "", ""));

    let context = cluster.kubectl("config current-context");
    let run = cluster.live(&format!("app -D tag=v2 --namespace shop --fail-on image --context {context}"));
    assert_eq!(run.code, Some(3), "{run:?}");
    assert_has(&run.stdout, "shop:v1 becomes shop:v2");
    assert_has(&run.stdout, "restart");
    assert_has(&run.stdout, "# set at app/main.k:9");
    assert_eq!(cluster.live("app -D tag=v1 --context elsewhere").code, Some(2));
}
