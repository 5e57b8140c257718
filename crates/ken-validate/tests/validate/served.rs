//! A cluster that has more, or less, than ken's catalog.

use ken_validate::{KubeVersion, NewerCluster, Report, Validator};
use serde_json::{Value, json};

/// A cluster far newer than ken. Its Pods have a new probe action, a new protocol, and no `hostPID`.
fn cluster() -> Validator {
    let reference = |name: &str| json!({"allOf": [{"$ref": format!("#/components/schemas/{name}")}]});
    let record = |properties: Value| json!({"type": "object", "properties": properties});
    let list = |items: Value| json!({"type": "array", "items": items});
    let text = json!({"type": "string"});
    let kind = |spec: Value| {
        record(json!({"apiVersion": text, "kind": text, "metadata": {"type": "object"}, "spec": spec}))
    };
    let container = record(json!({
        "name": text,
        "image": text,
        "livenessProbe": record(json!({"ping": record(json!({"count": {"type": "integer", "format": "int32"}}))})),
        "ports": list(record(json!({
            "containerPort": {"type": "integer"},
            "protocol": {"type": "string", "enum": ["TCP", "QUIC"]},
        }))),
    }));
    let mut members = list(record(json!({"name": text, "role": {"type": "string", "enum": ["Lead"]}})));
    members["x-kubernetes-list-map-keys"] = json!(["name"]);
    let api = json!({
        "minor": 99,
        "kinds": {
            "v1": {"Pod": {"plural": "pods", "namespaced": true, "schema": "Pod"}},
            "apps/v1": {"Gang": {"plural": "gangs", "namespaced": false, "schema": "Gang"}},
        },
        "unavailable": ["metrics.example.com/v1"],
        "schemas": {
            "Pod": kind(record(json!({"containers": list(reference("Container"))}))),
            "Container": container,
            "Gang": kind(record(json!({"members": members}))),
        },
    });
    Validator::for_cluster(serde_json::from_value(api).unwrap())
}

fn object(api_version: &str, kind: &str, spec: Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "a"}, "spec": spec})
}

fn pod_with(key: &str, value: Value) -> Value {
    object("v1", "Pod", json!({"containers": [{"name": "a", "image": "a", key: value}]}))
}

/// Each fault's code and path, and then `?` and the path of each part that was not checked.
fn told(report: Report) -> Vec<String> {
    let faults = report.faults.iter().map(|fault| format!("{} {}", fault.code, fault.path));
    faults.chain(report.unchecked.iter().map(|part| format!("? {}", part.path).trim().to_owned())).collect()
}

#[test]
fn the_clusters_own_types_count_where_the_catalog_differs() {
    let cluster = cluster();
    let judge = |key, value| {
        told(cluster.validate(&pod_with(key, value))).join(", ").replace("spec.containers[0].", "")
    };
    assert_eq!(judge("livenessProbe", json!({"ping": {"count": 3}})), "? livenessProbe.ping");
    assert!(
        judge("livenessProbe", json!({"ping": {"count": "3"}}))
            .starts_with("wrong-field-type livenessProbe.ping.count")
    );
    assert!(
        judge("livenessProbe", json!({"ping": {"cuont": 3}}))
            .starts_with("unknown-field livenessProbe.ping.cuont")
    );
    assert!(judge("livenessProbe", json!({"pong": {}})).contains("unknown-field livenessProbe.pong"));
    assert_eq!(judge("ports", json!([{"containerPort": 80, "protocol": "QUIC"}])), "? ports[0].protocol");
    assert_eq!(
        judge("ports", json!([{"containerPort": 80, "protocol": "UDP"}])),
        "unsupported-value ports[0].protocol"
    );
    assert_eq!(judge("tty", json!(true)), "unknown-field tty");
    // ken's own rules still hold.
    assert_eq!(judge("ports", json!([{"containerPort": 70000}])), "out-of-range ports[0].containerPort");
}

#[test]
fn exactly_the_clusters_kinds_exist() {
    let cluster = cluster();
    let gang =
        |members: Value| told(cluster.validate(&object("apps/v1", "Gang", json!({"members": members}))));
    assert_eq!(gang(json!([{"name": "a", "role": "Lead"}])), ["? kind"]);
    assert_eq!(
        gang(json!([{"name": "a", "role": "Boss"}])),
        ["unsupported-value spec.members[0].role", "? kind"]
    );
    assert_eq!(
        gang(json!([{"name": "a"}, {"name": "a"}])),
        ["duplicate-entry spec.members[1].name", "? kind"]
    );
    assert_eq!(cluster.is_namespaced("apps/v1", "Gang"), Some(false));

    let judge = |api_version, kind| told(cluster.validate(&object(api_version, kind, json!({}))));
    assert_eq!(judge("v1", "ServiceAccount"), ["unknown-kind kind"]);
    assert_eq!(judge("apps/v2", "Gang"), ["unknown-kind apiVersion"]);
    assert_eq!(judge("metrics.example.com/v1", "Meter"), ["?"]);
}

#[test]
fn nothing_is_refused_that_a_newer_cluster_may_have_gained() {
    let newer = |kinds| Validator::default().with_newer_cluster(NewerCluster::of(99, kinds));
    let judge =
        |object: Value| told(newer(None).validate(&object)).join(", ").replace("spec.containers[0].", "");
    assert_eq!(judge(pod_with("livenessProbe", json!({"ping": {}}))), "? livenessProbe.ping");
    assert_eq!(judge(pod_with("images", json!([]))), "? images");
    assert_eq!(judge(pod_with("imagePullPolicy", json!("Daily"))), "? imagePullPolicy");
    assert_eq!(judge(object("apps/v1", "Gang", json!({}))), "?");

    assert_eq!(judge(pod_with("imagepullpolicy", json!("Always"))), "unknown-field imagepullpolicy");
    assert_eq!(judge(pod_with("imagePullPolicy", json!("always"))), "unsupported-value imagePullPolicy");
    assert_eq!(judge(pod_with("tty", json!("yes"))), "wrong-field-type tty");
    assert_eq!(judge(object("extensions/v1beta1", "Ingress", json!({}))), "removed-api apiVersion");
    assert_eq!(judge(object("example.com/v1", "Gang", json!({}))), "unknown-kind kind");

    let listed = newer(Some(vec!["apps/v1/Gang".to_owned()]));
    assert!(listed.validate(&object("apps/v1", "Gang", json!({}))).is_valid());
    assert!(!listed.validate(&object("apps/v1", "Gnag", json!({}))).is_valid());
    assert_eq!(NewerCluster::of(KubeVersion::default().minor(), None), None);
}

#[test]
fn a_rule_against_a_known_value_holds_on_any_cluster() {
    let pod = json!({"spec": {"restartPolicy": "Always", "containers": [{"name": "a", "image": "a"}]}});
    let job = object("batch/v1", "Job", json!({"template": pod}));
    let policies = json!({"type": "string", "enum": ["Always", "Never"]});
    let within = |inner: Value, key: &str| json!({"properties": {key: inner}, "additionalProperties": true});
    let api = json!({
        "minor": 99,
        "kinds": {"batch/v1": {"Job": {"plural": "jobs", "namespaced": true, "schema": "Job"}}},
        "unavailable": [],
        "schemas": {"Job": (["restartPolicy", "spec", "template", "spec"].into_iter().fold(policies, within))},
    });
    let with_snapshot = Validator::for_cluster(serde_json::from_value(api).unwrap());
    for validator in [with_snapshot, Validator::default().with_newer_cluster(NewerCluster::of(99, None))] {
        assert_eq!(told(validator.validate(&job)), ["unsupported-value spec.template.spec.restartPolicy"]);
    }
}
