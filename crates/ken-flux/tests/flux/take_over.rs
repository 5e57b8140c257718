//! Carrying on from flux-kcl-controller.

use serde_json::json;

use crate::harness::{assert_has, program, text, until, yaml};

/// Each object as the program has it, and as flux-kcl-controller applies it after a pass through Go's types.
const OBJECTS: [(&str, &str); 6] = [
    (
        "{apiVersion: batch/v1, kind: Job, metadata: {name: once, namespace: take-over},
          spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}",
        "{kind: Job, metadata: {name: once},
          spec: {template: {metadata: {creationTimestamp: null}, spec: {restartPolicy: Never, containers: [{name: a, image: a, resources: {}}]}}}}",
    ),
    (
        "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: take-over}, spec: {replicas: null, selector: {matchLabels: {a: a}},
          template: {metadata: {labels: {a: a}}, spec: {hostNetwork: false, containers: [{name: a, image: a, args: [], ports: [{containerPort: 80}],
          env: [{name: A, value: ''}], resources: {limits: {cpu: '0.5'}}}, {name: b, image: b}]}}}}",
        "{kind: Deployment, metadata: {name: web}, spec: {strategy: {}, selector: {matchLabels: {a: a}},
          template: {metadata: {creationTimestamp: null, labels: {a: a}}, spec: {containers: [{name: a, image: a,
          ports: [{containerPort: 80, protocol: TCP}], env: [{name: A}], resources: {limits: {cpu: 500m}}}, {name: b, image: b, resources: {}}]}}}}",
    ),
    (
        "{apiVersion: v1, kind: Service, metadata: {name: web, namespace: take-over}, spec: {type: NodePort, clusterIP: '', ports: [{port: 80}]}}",
        "{kind: Service, metadata: {name: web}, spec: {type: NodePort, ports: [{port: 80, protocol: TCP, targetPort: 0}]}}",
    ),
    (
        "{apiVersion: v1, kind: Secret, metadata: {name: keys, namespace: take-over, annotations: {}}, stringData: {a: b}}",
        "{kind: Secret, metadata: {name: keys}, data: {a: Yg==}}",
    ),
    (
        "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: 'take-over:reader'}}",
        "{kind: ClusterRole, metadata: {name: 'take-over:reader'}, rules: null}",
    ),
    (
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: take-over}, data: {a: b}}",
        "{kind: ConfigMap, metadata: {name: settings}, data: {a: b}}",
    ),
];

const STATUS: &str = "
status:
  observedGeneration: 1
  lastAppliedRevision: main@sha1:1
  lastAttemptedRevision: main@sha1:1
  conditions:
  - {type: Ready, status: 'True', reason: ReconciliationSucceeded, message: 'Applied revision: main@sha1:1',
     observedGeneration: 1, lastTransitionTime: '2025-01-01T00:00:00Z'}
  inventory:
    entries:
    - {id: _take-over__reader_rbac.authorization.k8s.io_ClusterRole, v: v1}
    - {id: take-over_settings__ConfigMap, v: v1}
    - {id: take-over_keys__Secret, v: v1}
    - {id: take-over_web__Service, v: v1}
    - {id: take-over_web_apps_Deployment, v: v1}
    - {id: take-over_once_batch_Job, v: v1}";

#[test]
fn a_take_over_changes_nothing_and_prunes_by_the_old_inventory() {
    let world = world!("take-over");
    let mut names = Vec::new();
    for (_, applied) in OBJECTS {
        let mut object = yaml(applied);
        object["metadata"]["creationTimestamp"] = json!(null);
        object["metadata"]["labels"] =
            json!({"krm.kcl.dev.fluxcd/name": "shop", "krm.kcl.dev.fluxcd/namespace": "take-over"});
        names.push(format!("{}/{}", text(&object["kind"]), text(&object["metadata"]["name"])));
        world.apply_as("kcl-controller", object);
    }
    world.patch_as("autoscaler", "Deployment/web", &json!({"spec": {"replicas": 7}}));
    world.publish("shop", &program(&OBJECTS.map(|(written, _)| written)));
    // flux-kcl-controller ignored this namespace.
    world.run("shop", "interval: 200ms, targetNamespace: elsewhere");
    world.patch_as(
        "gotk-flux-kcl-controller",
        "KCLRun/shop",
        &yaml("metadata: {finalizers: [finalizers.krm.kcl.dev.fluxcd]}"),
    );
    world.patch_as("gotk-flux-kcl-controller", "KCLRun/shop/status", &yaml(STATUS));
    let objects = || names.iter().map(|name| world.get(name)).collect::<Vec<_>>();
    let before = (objects(), world.get("KCLRun/shop"));

    let controller = world.controller(&[]);
    until(|| controller.reconciles("shop") > 3);
    assert_eq!((objects(), world.get("KCLRun/shop")), before);
    assert_has(&controller.get("--metrics-addr", "/metrics"), &["result=\"success\""]);
    assert!(world.versions(&["Event"]).is_empty());
    assert!(world.reconcile("shop")["status"]["lastAttemptedRevisionDigest"].is_string());

    world.deploy("shop", &program(&OBJECTS.map(|(written, _)| written)[..4]));
    assert_eq!(
        names.iter().map(|name| world.is_live(name)).collect::<Vec<_>>(),
        [true, true, true, true, false, false]
    );
}

/// A field that the installed CRD does not know would be dropped from each write, and then written again.
#[test]
fn the_status_has_only_the_fields_of_the_old_crd() {
    let crd = yaml(include_str!("../../deploy/crd.yaml"));
    let status =
        &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["status"]["properties"];
    let mut fields: Vec<_> = status.as_object().unwrap().keys().map(String::as_str).collect();
    // Only a run with `spec.rollout` has it, and the old CRD drops that too.
    fields.retain(|field| *field != "rollout");
    fields.sort_unstable();
    let old = "conditions inventory lastAppliedRevision lastAttemptedRevision lastAttemptedRevisionDigest lastHandledReconcileAt observedGeneration";
    assert_eq!(fields.join(" "), old);
}
