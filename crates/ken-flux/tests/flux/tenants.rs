use serde_json::json;

use crate::harness::{assert_has, condition, config_maps, program, text, until};

const OWN: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: own}}";

#[test]
fn a_tenant_has_only_the_rights_of_its_service_account() {
    let world = world!("tenant");
    let _controller = world.controller(&["--default-service-account=nobody"]);
    world.account("deployer", "configmaps, roles, rolebindings");
    world.run("app", "");
    let revision = world.publish("app", &program(&[OWN]));
    assert_has(
        &world.verdict("app", &revision, "ApplyFailed"),
        &["system:serviceaccount:tenant:nobody", "forbidden"],
    );
    world.run("app", "serviceAccountName: deployer");
    world.ready("app", &revision);

    for (object, place) in [
        (
            "{apiVersion: v1, kind: ConfigMap, metadata: {name: tenant, namespace: default}}",
            "/api/v1/namespaces/default/configmaps/tenant",
        ),
        ("{apiVersion: v1, kind: Secret, metadata: {name: a}}", "Secret/a"),
        ("{apiVersion: v1, kind: Namespace, metadata: {name: tenant-two}}", "Namespace/tenant-two"),
        (
            "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: more}, \
             roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}}",
            "RoleBinding/more",
        ),
    ] {
        assert_has(
            &world.refuse("app", &program(&[OWN, object]), "ApplyFailed"),
            &["system:serviceaccount:tenant:deployer"],
        );
        assert!(!world.is_live(place), "{place}");
    }

    // A binding's dry run cannot see the role that comes with it.
    let role = "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: less}, rules: [{apiGroups: [''], resources: [configmaps], verbs: [get]}]}";
    let binding = "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: less}, \
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: less}}";
    let revision = world.publish("app", &program(&[OWN, role, binding]));
    world.ready("app", &revision);
    assert_eq!(world.inventory("app"), ["less", "less", "own"]);

    world.run("app", "serviceAccountName: deployer, healthChecks: [{apiVersion: v1, kind: Service, name: kubernetes, namespace: default}]");
    assert_has(&world.verdict("app", &revision, "HealthCheckFailed"), &["forbidden"]);
}

#[test]
fn pruning_and_finalizing_act_as_the_tenant_too() {
    let world = world!("tenant-deletes");
    let _controller = world.controller(&["--max-retry-delay=1s"]);
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: a}}";
    world.account("deployer", "configmaps");
    world.run("app", "");
    world.deploy("app", &program(&[OWN, secret]));

    world.run("app", "serviceAccountName: deployer");
    assert_has(
        &world.refuse("app", &program(&[OWN]), "PruneFailed"),
        &["Secret/tenant-deletes/a", "forbidden"],
    );
    assert_eq!(world.inventory("app"), ["a", "own"]);
    world.delete("KCLRun/app");
    until(|| world.inventory("app") == ["a"]);
    assert!(world.is_live("Secret/a") && !world.is_live("ConfigMap/own"));

    world.delete("ServiceAccount/deployer");
    world.await_gone("KCLRun/app");
    world.await_event("left behind:\nSecret/tenant-deletes/a");
    assert!(world.is_live("Secret/a"));
}

#[test]
fn references_can_be_kept_to_the_namespace() {
    let (world, other) = (world!("references"), world!("references-other"));
    let revision = other.publish("shared", &config_maps(&["a"]));
    world.run("app", "sourceRef: {kind: GitRepository, name: shared, namespace: references-other}");
    let controller = world.controller(&["--no-cross-namespace-refs=true"]);
    assert_has(&world.verdict("app", "", "AccessDenied"), &["GitRepository/references-other/shared"]);
    world.publish("second", &config_maps(&["b"]));
    world.run("second", "dependsOn: [{name: a, namespace: references-other}]");
    world.verdict("second", "", "AccessDenied");
    world.run("second", "argumentsReferences: [{kind: Secret, name: ../../references-other/secrets/a}]");
    assert_has(&world.verdict("second", "main@sha1:1", "ReconciliationFailed"), &["cannot be a name"]);
    assert!(other.web.requests(&format!("/{revision}")).is_empty());

    drop(controller);
    let _controller = world.controller(&["--no-cross-namespace-refs=false"]);
    world.ready("app", &revision);
    world.ready("app", &other.publish("shared", &config_maps(&["a", "c"])));
}

#[test]
fn a_project_cannot_reach_outside_its_artifact() {
    let world = world!("confined");
    let _controller = world.controller(&[]);
    let outside = world.folder.path().join("elsewhere");
    std::fs::create_dir(&outside).unwrap();
    std::fs::write(outside.join("main.k"), config_maps(&["leaked"])).unwrap();
    let outside = outside.display();
    world.run("app", "");
    for (name, content) in [
        ("kcl.mod", format!("[package]\nname = 'a'\n[dependencies]\nother = {{path = '{outside}'}}")),
        ("kcl.mod", "[package]\nname = 'a'\n[profile]\nentries = ['../../elsewhere/main.k']".to_owned()),
        ("kcl.yaml", format!("kcl_cli_configs: {{files: ['{outside}/main.k']}}")),
    ] {
        let revision =
            world.publish_files("app", &[(name, &content), ("main.k", "import other\nitems = other.items")]);
        assert_has(&world.verdict("app", &revision, "CompileFailed"), &["outside"]);
    }
    assert!(world.config_maps().is_empty());
}

#[test]
fn a_kubeconfig_is_used_only_if_it_holds_its_own_credentials() {
    let world = world!("remote");
    let controller = world.controller(&[]);
    world.account("remote", "configmaps");
    let (token, marker) = (world.token("remote"), world.folder.path().join("marker"));
    let set_user = |user| {
        let content = world.server.kubeconfig_with(user);
        world.apply_as(
            "test",
            json!({"kind": "Secret", "metadata": {"name": "cluster"}, "stringData": {"value.yaml": content}}),
        );
    };
    let fails_with =
        |part: &str| world.await_run("app", |run| text(&condition(run, "Ready")["message"]).contains(part));
    let revision = world.publish("app", &program(&[OWN]));
    world.run("app", "kubeConfig: {secretRef: {name: cluster}}");

    let exec = json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "/usr/bin/touch", "args": [marker]});
    set_user(json!({"exec": exec}));
    fails_with("`exec`, which is refused");
    assert!(!marker.exists());
    std::fs::write(&marker, &token).unwrap();
    set_user(json!({"tokenFile": marker}));
    fails_with("`tokenFile`, which is refused");

    set_user(json!({"token": format!("{token}\n")}));
    fails_with("a line break");

    set_user(json!({"token": token}));
    world.ready("app", &revision);
    let refusal = world.refuse(
        "app",
        &program(&[OWN, "{apiVersion: v1, kind: Secret, metadata: {name: a}}"]),
        "ApplyFailed",
    );
    assert_has(&refusal, &["system:serviceaccount:remote:remote"]);
    world.delete("KCLRun/app");
    world.await_gone("ConfigMap/own");
    assert!(!controller.log().contains(&token));
}
