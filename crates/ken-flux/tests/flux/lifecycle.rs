use serde_json::json;

use crate::harness::{assert_has, condition, config_maps, program, tarball, text, until};

const SHOP: &str = r#"
items = [
    {apiVersion = "v1", kind = "ConfigMap", metadata.name = "settings", data = {zone = "north", odd = "a\u0085b\u007f on"}}
    {apiVersion = "v1", kind = "Secret", metadata.name = "keys", stringData = {a = "1", b = "2"}}
    {apiVersion = "v1", kind = "Service", metadata.name = "web", spec.ports = [{port = 80}]}
]
"#;
const KINDS: [&str; 3] = ["ConfigMap", "Secret", "Service"];

#[test]
fn a_run_creates_updates_repairs_prunes_and_finalizes() {
    let world = world!("lifecycle");
    let _controller = world.controller(&[]);
    world.run("shop", "");
    assert_has(&world.verdict("shop", "", "ArtifactFailed"), &["GitRepository/lifecycle/shop was not found"]);

    assert_eq!(world.deploy("shop", SHOP), "Applied revision: main@sha1:1");
    let (run, settings) = (world.get("KCLRun/shop"), world.get("ConfigMap/settings"));
    assert_eq!(run["metadata"]["finalizers"], json!(["finalizers.krm.kcl.dev.fluxcd"]));
    assert_eq!(run["status"]["inventory"]["entries"][0], json!({"id": "lifecycle_keys__Secret", "v": "v1"}));
    assert_eq!(
        (&run["status"]["observedGeneration"], &run["status"]["lastAppliedRevision"]),
        (&json!(1), &json!("main@sha1:1"))
    );
    assert!(condition(&run, "Reconciling").is_null());
    assert_eq!(
        settings["metadata"]["labels"],
        json!({"krm.kcl.dev.fluxcd/name": "shop", "krm.kcl.dev.fluxcd/namespace": "lifecycle"})
    );
    assert_eq!(settings["metadata"]["managedFields"][0]["manager"], "kcl-controller");
    assert_eq!(settings["data"]["odd"], "a\u{85}b\u{7f} on");
    world.await_event("Normal Progressing ConfigMap/lifecycle/settings created");

    let input = ken::Input::from_memory([("main.k", SHOP)], &["main.k"]);
    let output = ken::render(&input, &ken::Options::default(), ken::Validator::default()).output.unwrap();
    assert_eq!(run["status"]["lastAttemptedRevisionDigest"], ken::digest(output));

    world.patch_as(
        "kubectl-edit",
        "ConfigMap/settings",
        &json!({"data": {"zone": "edited", "by-hand": "1"}}),
    );
    world.patch_as("operator", "ConfigMap/settings", &json!({"data": {"by-operator": "1"}}));
    world.delete("Service/web");
    world.reconcile("shop");
    let data = &world.get("ConfigMap/settings")["data"];
    assert_eq!(
        (&data["zone"], &data["by-hand"], &data["by-operator"]),
        (&json!("north"), &json!(null), &json!("1"))
    );
    assert!(world.is_live("Service/web"));

    let without_service: Vec<_> = SHOP.lines().filter(|line| !line.contains("Service")).collect();
    world.deploy("shop", &without_service.join("\n").replace("north", "south").replace(r#", b = "2""#, ""));
    assert_eq!(world.get("ConfigMap/settings")["data"]["zone"], "south");
    assert_eq!(world.get("Secret/keys")["data"], json!({"a": "MQ=="}));
    assert!(!world.is_live("Service/web"));
    assert_eq!(world.inventory("shop"), ["keys", "settings"]);

    world.delete("KCLRun/shop");
    world.await_gone("KCLRun/shop");
    assert!(world.versions(&KINDS).is_empty());
}

#[test]
fn the_interval_repairs_drift_and_otherwise_writes_nothing() {
    let world = world!("interval");
    let controller = world.controller(&[]);
    world.run("shop", "interval: 200ms, wait: true");
    world.deploy("shop", SHOP);
    world.await_event("ReconciliationSucceeded");
    let all = || world.versions(&["ConfigMap", "Secret", "Service", "KCLRun", "Event"]);
    let (before, done) = (all(), controller.reconciles("shop"));
    until(|| controller.reconciles("shop") > done + 3);
    assert_eq!(all(), before);
    assert_eq!(world.web.requests("/main@sha1:1").len(), 1);

    world.patch("ConfigMap/settings", "data: {zone: edited}");
    until(|| world.get("ConfigMap/settings")["data"]["zone"] == "north");
}

#[test]
fn each_kind_of_source_wakes_its_own_runs_alone() {
    let world = world!("sources");
    let _controller = world.controller(&[]);
    let kinds = ["GitRepository", "OCIRepository", "Bucket", "ExternalArtifact"];
    let publish = |kind: &str, value: &str| {
        let archive = tarball(&[("main.k", &config_maps(&[&kind.to_lowercase()]).replace("'1'", value))]);
        world.announce(&format!("{kind}/same"), &archive, &ken::digest(&archive), 200)
    };
    for kind in kinds {
        let revision = publish(kind, "'old'");
        world.run(&kind.to_lowercase(), &format!("sourceRef: {{kind: {kind}, name: same}}"));
        world.ready(&kind.to_lowercase(), &revision);
    }
    world.ready("gitrepository", &publish("GitRepository", "'new'"));
    world.reconcile("gitrepository");
    // Any reconcile would undo this.
    world.patch("ConfigMap/gitrepository", "data: {a: edited}");
    // Neither is a new artifact.
    world.patch("GitRepository/same/status", "status: {observedGeneration: 1}");
    world.publish("other", "");
    for kind in &kinds[1..] {
        world.ready(&kind.to_lowercase(), &publish(kind, "'new'"));
        assert_eq!(world.get(&format!("ConfigMap/{}", kind.to_lowercase()))["data"]["a"], "new");
    }
    assert_eq!(world.get("ConfigMap/gitrepository")["data"]["a"], "edited");
}

#[test]
fn arguments_come_from_config_maps_and_secrets_and_follow_them() {
    let world = world!("arguments");
    let _controller = world.controller(&[]);
    let code = "a = {apiVersion = 'v1', kind = 'ConfigMap', metadata.name = 'out', data = {k: str(option(k)) for k in ['a', 'b', 'c']}}";
    let revision = world.publish("app", code);
    let references =
        "argumentsReferences: [{kind: ConfigMap, name: in}, {kind: Secret, name: in, optional: true}]";
    world.run("app", references);
    assert_has(&world.verdict("app", &revision, "ReconciliationFailed"), &["ConfigMap in", "not found"]);

    let becomes = |a: &str, b: &str, c: &str| {
        until(|| world.get("ConfigMap/out")["data"] == json!({"a": a, "b": b, "c": c}))
    };
    world.apply(r#"{kind: ConfigMap, metadata: {name: in}, data: {a: "one\n", b: '[1, 2]', c: one}}"#);
    becomes("one\n", "[1, 2]", "one");
    world.apply("{kind: Secret, metadata: {name: in}, stringData: {b: two, c: two}}");
    becomes("one\n", "two", "two");
    world.run("app", &format!("{references}, config: {{arguments: ['c=x=y']}}"));
    becomes("one\n", "two", "x=y");
    world.patch("ConfigMap/in", "data: {a: three}");
    becomes("three", "two", "x=y");
    world.delete("Secret/in");
    becomes("three", "[1, 2]", "x=y");
}

#[test]
fn an_argument_arrives_as_it_is_stored() {
    let world = world!("stored-arguments");
    let _controller = world.controller(&[]);
    let texts = json!({"pem": "-----BEGIN A-----\nAAAA\n-----END A-----\n", "commit": "1234e5", "pin": "1234\n", "quoted": "\"a\\n\"", "word": "null", "empty": ""});
    let typed = json!({"document": "{\"a\": 1.0}\n", "switch": "true", "count": "3\n"});
    world.apply_as("test", json!({"kind": "Secret", "metadata": {"name": "in"}, "stringData": texts}));
    world.apply_as("test", json!({"kind": "ConfigMap", "metadata": {"name": "in"}, "data": typed}));
    world.run("app", "argumentsReferences: [{kind: Secret, name: in}, {kind: ConfigMap, name: in}]");
    let code = "_map = {apiVersion = 'v1', kind = 'ConfigMap'}
assert option('document').a == 1 and option('switch') == True and option('count', type='int') == 3
texts = _map | {metadata.name = 'texts', data = {k: option(k) for k in ['pem', 'commit', 'pin', 'quoted', 'word', 'empty']}}
typed = _map | {metadata.name = 'typed', data = {k: option(k, type='str') for k in ['document', 'switch', 'count']}}";
    world.deploy("app", code);
    assert_eq!(
        [&world.get("ConfigMap/texts")["data"], &world.get("ConfigMap/typed")["data"]],
        [&texts, &typed]
    );
}

#[test]
fn an_argument_that_is_not_text_cannot_be_read() {
    let world = world!("binary-arguments");
    let _controller = world.controller(&[]);
    world.apply("{kind: Secret, metadata: {name: in}, data: {keystore: /w==}}");
    world.apply("{kind: ConfigMap, metadata: {name: in}, binaryData: {motd: aGk=}}");
    world.run("app", "argumentsReferences: [{kind: Secret, name: in}, {kind: ConfigMap, name: in}]");
    let code = |name: &str| {
        format!(
            "a = {{apiVersion = 'v1', kind = 'ConfigMap', metadata.name = 'out', data.a = option('{name}') or ''}}"
        )
    };
    world.deploy("app", &code("motd"));
    assert_eq!(world.get("ConfigMap/out")["data"]["a"], "hi");
    assert_has(&world.refuse("app", &code("keystore"), "CompileFailed"), &["keystore", "not UTF-8"]);
}

#[test]
fn path_config_and_metadata_shape_the_objects() {
    let world = world!("shaping");
    let _controller = world.controller(&[]);
    world.apply("{kind: Namespace, metadata: {name: shaping-target}}");
    let code = "\u{feff}_one = {apiVersion = 'v1', kind = 'ConfigMap', metadata.name = option('name'), data = {a = 'old', b = None}}\r\n\
                two = {apiVersion = 'v1', kind = 'ConfigMap', metadata = {name = 'two', namespace = 'shaping'}}\r\n\
                three = {apiVersion = 'v1', kind = 'ConfigMap', metadata.name = 'three'}";
    let files = [
        ("main.k", "not KCL"),
        ("apps/a/main.k", code),
        ("apps/a/prod.yaml", "kcl_options: [{key: name, value: one}]"),
    ];
    let revision = world.publish_files("app", &files);
    world.run(
        "app",
        "path: ./apps/a/, targetNamespace: shaping-target, commonMetadata: {labels: {team: a}, annotations: {note: b}}, \
         config: {settings: [prod.yaml], overrides: ['_one.data.a=\"new\"'], pathSelectors: [_one, two], showHidden: true, \
         disableNone: true, sortKeys: true, vendor: true}",
    );
    world.ready("app", &revision);
    let one = world.get("/api/v1/namespaces/shaping-target/configmaps/one");
    assert_eq!(one["data"], json!({"a": "new"}));
    assert_eq!(
        (text(&one["metadata"]["labels"]["team"]), text(&one["metadata"]["annotations"]["note"])),
        ("a".into(), "b".into())
    );
    assert_eq!(
        (world.config_maps(), world.inventory("app")),
        (vec!["two".into()], vec!["one".into(), "two".into()])
    );

    world.run("app", "path: ../../apps/b");
    assert_has(&world.verdict("app", &revision, "ArtifactFailed"), &["no path \"../../apps/b\""]);
}

#[test]
fn a_suspended_run_changes_nothing_even_when_deleted() {
    let world = world!("suspend");
    let _controller = world.controller(&[]);
    world.run("app", "");
    world.deploy("app", &config_maps(&["a"]));
    world.run("app", "suspend: true");
    let revision = world.publish("app", &config_maps(&["a", "b"]));
    world.reconcile("app");
    assert_eq!(world.config_maps(), ["a"]);

    world.run("app", "");
    world.ready("app", &revision);
    world.run("app", "suspend: true");
    world.delete("KCLRun/app");
    world.await_gone("KCLRun/app");
    assert_eq!(world.config_maps(), ["a", "b"]);
}

#[test]
fn a_run_waits_for_health_and_its_dependents_wait_for_it() {
    let world = world!("health");
    // With one slot, a run that held it while waiting would stop all others.
    let _controller = world.controller(&["--concurrent=1", "--requeue-dependency=1h"]);
    let deployment = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {a: a}}, \
        template: {metadata: {labels: {a: a}}, spec: {containers: [{name: a, image: first}]}}}}";
    let first = world.publish("base", &program(&[deployment]));
    world.run("base", "wait: true");
    let waiting = world.await_run("base", |run| condition(run, "Healthy")["status"] == "Unknown");
    assert_has(
        &text(&condition(&waiting, "Healthy")["message"]),
        &["Deployment/health/web: replicas is 0 of 1"],
    );
    let revision = world.publish("app", &config_maps(&["a"]));
    world.run("app", "dependsOn: [{name: base}], healthChecks: [{kind: Deployment, name: web}]");
    assert_has(&world.verdict("app", "", "DependencyNotReady"), &["health/base is not ready"]);
    assert!(world.config_maps().is_empty());

    world.patch(
        "Deployment/web/status",
        "status: {conditions: [{type: Progressing, status: 'False', reason: ProgressDeadlineExceeded}]}",
    );
    assert_has(&world.verdict("base", &first, "HealthCheckFailed"), &["ProgressDeadlineExceeded"]);
    assert!(world.get("KCLRun/base")["status"]["lastAppliedRevision"].is_null());

    // The next check would wait for an hour. A new revision ends it.
    world.patch("Deployment/web/status", "status: {conditions: []}");
    let second = world.publish("base", &program(&[&deployment.replace("first", "second")]));
    until(|| world.get("Deployment/web")["metadata"]["generation"] == 2);
    world.patch(
        "Deployment/web/status",
        "status: {observedGeneration: 2, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1, conditions: \
         [{type: Progressing, status: 'True', reason: NewReplicaSetAvailable}, {type: Available, status: 'True'}]}",
    );
    world.ready("base", &second);
    world.ready("app", &revision);
    assert_eq!(condition(&world.get("KCLRun/app"), "Healthy")["status"], "True");
}
