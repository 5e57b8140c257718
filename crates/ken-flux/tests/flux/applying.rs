use serde_json::json;

use crate::harness::{assert_has, program, yaml};

/// A CRD of `Widget` in a group, with a size that is at most 9 and a shape that cannot change.
pub fn widgets(group: &str, versions: &[&str]) -> String {
    let schema = "{openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer, maximum: 9}, \
        shape: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}}}}}}";
    let version = |(index, name): (usize, &&str)| {
        format!(
            "{{name: {name}, served: true, subresources: {{status: {{}}}}, storage: {}, schema: {schema}}}",
            index == 0
        )
    };
    format!(
        "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: widgets.{group}}}, \
         spec: {{group: {group}, scope: Namespaced, names: {{kind: Widget, plural: widgets}}, versions: [{}]}}}}",
        versions.iter().enumerate().map(version).collect::<Vec<_>>().join(", ")
    )
}

fn switched(name: &str, switch: &str, value: &str) -> String {
    format!(
        "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}, annotations: {{krm.kcl.dev.fluxcd/{switch}}}}}, data: {{a: {value}}}}}"
    )
}

#[test]
fn definitions_and_namespaces_come_before_what_needs_them() {
    let world = world!("stages");
    let _controller = world.controller(&[]);
    world.run("app", "");
    let objects = [
        "{apiVersion: stages.test/v1, kind: Widget, metadata: {name: a, namespace: stages-new}, spec: {size: 1}}",
        "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {priorityClassName: stages, containers: [{name: a, image: a}]}}",
        "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: stages, namespace: dropped}, value: 1}",
        "{apiVersion: v1, kind: Namespace, metadata: {name: stages-new}}",
        &widgets("stages.test", &["v1"]),
    ];
    world.deploy("app", &program(&objects));
    assert!(world.is_live("/apis/stages.test/v1/namespaces/stages-new/widgets/a") && world.is_live("Pod/a"));
    assert!(world.is_live("/apis/stages.test/v1/namespaces/stages-new/widgets/a/status"));
    let inventory = world.get("KCLRun/app")["status"]["inventory"].to_string();
    assert_has(
        &inventory,
        &["\"_stages_scheduling.k8s.io_PriorityClass\"", "\"stages-new_a_stages.test_Widget\""],
    );
}

#[test]
fn switches_exempt_single_objects() {
    let world = world!("switches");
    let _controller = world.controller(&["--override-manager=meddler"]);
    world.run("app", "wait: true");
    let switches = [
        ("ignored", "ssa: ignore"),
        ("once", "ssa: IfNotPresent"),
        ("merged", "ssa: Merge"),
        ("paused", "a: b"),
        ("plain", "a: b"),
    ];
    let all = |value| {
        program(&switches.map(|(name, switch)| switched(name, switch, value)).each_ref().map(String::as_str))
    };
    world.deploy("app", &all("old"));
    world.patch("ConfigMap/paused", "metadata: {labels: {krm.kcl.dev.fluxcd/reconcile: Disabled}}");
    world.patch_as("kubectl-edit", "ConfigMap/merged", &json!({"data": {"b": "kept"}}));
    world.patch_as("meddler-2", "ConfigMap/plain", &json!({"data": {"b": "undone"}}));
    world.deploy("app", &all("new"));
    let data = switches.map(|(name, _)| world.get(&format!("ConfigMap/{name}"))["data"].clone());
    assert_eq!(
        json!(data),
        json!([null, {"a": "old"}, {"a": "new", "b": "kept"}, {"a": "old"}, {"a": "new"}])
    );
    assert_eq!(world.inventory("app").len(), 5);

    world.delete("KCLRun/app");
    world.await_gone("KCLRun/app");
    assert_eq!(world.config_maps(), ["paused"]);
}

#[test]
fn none_does_not_take_a_field_from_another_controller() {
    let world = world!("nones");
    let _controller = world.controller(&[]);
    world.run("app", "");
    let deployment = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: null, selector: {matchLabels: {a: a}}, \
        template: {metadata: {labels: {a: a}}, spec: {containers: [{name: a, image: first}]}}}}";
    world.deploy("app", &program(&[deployment]));
    world.patch_as("autoscaler", "Deployment/web", &json!({"spec": {"replicas": 7}}));
    world.deploy("app", &program(&[&deployment.replace("first", "second")]));
    assert_eq!(world.get("Deployment/web")["spec"]["replicas"], 7);
}

/// The old value, the new one, and an object with `@` in its place.
const IMMUTABLE: [(&str, &str, &str); 8] = [
    ("a", "b", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, immutable: true, data: {a: @}}"),
    (
        "a",
        "b",
        "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {hostname: @, containers: [{name: a, image: a}]}}",
    ),
    (
        "10.96.0.77",
        "None",
        "{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {clusterIP: '@', ports: [{port: 80}]}}",
    ),
    (
        "a",
        "b",
        "{apiVersion: batch/v1, kind: Job, metadata: {name: a}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: @}]}}}}",
    ),
    (
        "view",
        "edit",
        "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: a}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: @}}",
    ),
    (
        "a",
        "b",
        "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: a}, spec: {serviceName: @, selector: {matchLabels: {a: a}}, template: {metadata: {labels: {a: a}}, spec: {containers: [{name: a, image: a}]}}}}",
    ),
    (
        "a",
        "b",
        "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: force}, provisioner: a.test/@, parameters: {a: @}}",
    ),
    ("a", "b", "{apiVersion: force.test/v1, kind: Widget, metadata: {name: a}, spec: {shape: @}}"),
];

#[test]
fn force_recreates_what_has_an_immutable_field() {
    let world = world!("force");
    let controller = world.controller(&[]);
    world.server.install_crd(&yaml(&widgets("force.test", &["v1"])));
    let old = IMMUTABLE.map(|(old, _, object)| object.replace('@', old));
    let new = IMMUTABLE.map(|(_, new, object)| object.replace('@', new));
    world.run("app", "");
    world.deploy("app", &program(&old.each_ref().map(String::as_str)));
    let before = world.versions(&["ConfigMap", "Job"]);
    let revision = world.publish("app", &program(&new.each_ref().map(String::as_str)));
    world.verdict("app", &revision, "ApplyFailed");
    assert_eq!(world.versions(&["ConfigMap", "Job"]), before);

    world.run("app", "force: true");
    world.ready("app", &revision);
    assert_has(
        &controller.get("--metrics-addr", "/metrics"),
        &["ken_flux_object_writes_total{action=\"recreated\"} 8"],
    );
}

#[test]
fn force_deletes_nothing_for_any_other_refusal() {
    let world = world!("unforced");
    let _controller = world.controller(&[]);
    let fixed = |switch: &str, value: &str| {
        switched("fixed", switch, value).replace(" data:", " immutable: true, data:")
    };
    let service = |policy: &str| {
        format!(
            "{{apiVersion: v1, kind: Service, metadata: {{name: web}}, spec: {{ipFamilyPolicy: {policy}, ports: [{{port: 80}}]}}}}"
        )
    };
    world.run("app", "force: true");
    world.deploy("app", &program(&[&fixed("a: b", "old"), &service("SingleStack")]));
    let before = world.versions(&["ConfigMap", "Service"]);

    // Only the server knows that it has no IPv6. The ConfigMap, which could be recreated, must wait too.
    let refusal =
        world.refuse("app", &program(&[&fixed("a: b", "new"), &service("RequireDualStack")]), "ApplyFailed");
    assert_has(&refusal, &["Service/unforced/web", "is invalid"]);
    let refusal = world.refuse(
        "app",
        &program(&[&fixed("prune: disabled", "new"), &service("SingleStack")]),
        "ApplyFailed",
    );
    assert_has(&refusal, &["ConfigMap/unforced/fixed", "immutable"]);

    // This account could delete the object, and then not create it.
    world.account("partial", "services");
    let rules = "[{apiGroups: [''], resources: [configmaps, services], verbs: [get, patch, delete]}]";
    world.patch("Role/partial", &format!("rules: {rules}"));
    world.run("app", "force: true, serviceAccountName: partial");
    let revision = world.publish("app", &program(&[&fixed("a: b", "new"), &service("SingleStack")]));
    world.await_run("app", |run| {
        run["status"]["lastAttemptedRevision"] == *revision && run.to_string().contains("cannot create")
    });
    assert_eq!(world.versions(&["ConfigMap", "Service"]), before);

    world.run("app", "");
    world.deploy("app", &program(&[&fixed("force: enabled", "new"), &service("SingleStack")]));
    assert_eq!(world.get("ConfigMap/fixed")["data"]["a"], "new");
}

#[test]
fn force_does_not_recreate_a_crd() {
    let world = world!("forced-crd");
    let _controller = world.controller(&[]);
    let crd = widgets("forced-crd.test", &["v1"]);
    world.run("app", "force: true");
    world.deploy("app", &program(&[&crd]));
    let live =
        || world.get("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.forced-crd.test");
    let before = live()["metadata"]["uid"].clone();
    let refusal = world.refuse("app", &program(&[&crd.replace("Namespaced", "Cluster")]), "ApplyFailed");
    assert_has(&refusal, &["immutable"]);
    assert_eq!(live()["metadata"]["uid"], before);
}
