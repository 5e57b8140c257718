//! KCLArtifact, with the rights that its manifests give and the real `flux` as the consumer.

use std::fs;
use std::process::Command;

use serde_json::{Value as Json, json};
use tempfile::TempDir;

use crate::decryption::{MAIN, encrypt, login};
use crate::harness::{
    Controller, World, assert_has, condition, config_maps, documents, eventually, is_installed, text, until,
    yaml,
};
use crate::install;

fn declare(world: &World, name: &str, more: &str) {
    let spec = yaml(&format!("{{interval: 1h, sourceRef: {{kind: GitRepository, name: app}}, {more}}}"));
    let metadata = json!({"name": name, "labels": {"test": world.namespace}});
    world.apply_as("test", json!({"kind": "KCLArtifact", "metadata": metadata, "spec": spec}));
}

/// Waits for the verdict on the present spec and this revision, and gives its message.
#[track_caller]
fn verdict(world: &World, name: &str, revision: &str, reason: &str) -> String {
    eventually(|| {
        let object = world.get(&format!("KCLArtifact/{name}"));
        let ready = condition(&object, "Ready");
        let is_there = ready["reason"] == reason
            && ready["observedGeneration"] == object["metadata"]["generation"]
            && object["status"]["lastAttemptedRevision"] == revision;
        if is_there { Ok(text(&ready["message"])) } else { Err(object["status"].to_string()) }
    })
}

#[track_caller]
fn published(world: &World, revision: &str) -> Json {
    verdict(world, "app", revision, "ReconciliationSucceeded");
    world.get("ExternalArtifact/app")["status"]["artifact"].clone()
}

/// Downloads an artifact, and checks it as kustomize-controller does. `None` if it is not served.
fn download(controller: &Controller, artifact: &Json) -> Option<TempDir> {
    let response = controller.get_bytes("--storage-addr", &format!("/{}", text(&artifact["path"])));
    let start = response.windows(4).position(|window| window == b"\r\n\r\n").unwrap() + 4;
    let archive = response.starts_with(b"HTTP/1.0 200").then(|| &response[start..])?;
    assert_eq!(
        (&artifact["digest"], &artifact["size"]),
        (&json!(ken::digest(archive)), &json!(archive.len()))
    );
    let folder = TempDir::new().unwrap();
    ken_packages::unpack(archive, folder.path(), ken_packages::Limits::default()).unwrap();
    Some(folder)
}

fn flux(world: &World, arguments: &[&str]) -> String {
    let mut flux = Command::new("flux");
    flux.args(arguments).args(["--namespace", world.namespace]).env("KUBECONFIG", world.server.kubeconfig());
    let output = flux.env("HOME", world.folder.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn start(world: &World) -> Controller {
    world.server.install_crd(&yaml(include_str!("../../deploy/artifact-crd.yaml")));
    let storage = format!("--storage-path={}", world.folder.path().join("data").display());
    world.controller(&["--kind=KCLArtifact", "--storage-addr=127.0.0.1:0", &storage])
}

#[test]
fn flux_builds_and_traces_what_an_account_without_rights_to_workloads_has_published() {
    let world = world!("published");
    world.server.install_flux_appliers();
    let objects = install::render(&[("image", "a"), ("namespace", "published"), ("kind", "KCLArtifact")]);
    world.server.install_crd(&objects[0]);
    objects[1..].iter().for_each(|object| drop(world.apply_as("test", object.clone())));
    for (verb, group, resource) in [
        ("create", "apps", "deployments"),
        ("patch", "", "configmaps"),
        ("get", "", "secrets"),
        ("impersonate", "", "serviceaccounts"),
    ] {
        let asked = json!({"verb": verb, "group": group, "resource": resource, "namespace": "published"});
        let review = json!({"spec": {"user": "system:serviceaccount:published:ken-flux-artifacts", "resourceAttributes": asked}});
        let answer = world.server.send(
            "POST",
            "/apis/authorization.k8s.io/v1/subjectaccessreviews",
            "application/json",
            &review,
        );
        assert_eq!(answer.unwrap()["status"]["allowed"], false, "{verb} {resource}");
    }
    let storage = format!("--storage-path={}", world.folder.path().join("data").display());
    let mut controller =
        install::start_as_pod(&world, "ken-flux-artifacts", &["--storage-addr=127.0.0.1:0", &storage]);

    world.apply("{kind: ConfigMap, metadata: {name: in}, data: {zone: north}}");
    let code = "items = [
        {apiVersion = 'v1', kind = 'ConfigMap', metadata.name = 'web', data = {zone = option('zone'), a = 'on', b = '1e3', c = 'x\\u2028\\n'}}
        {apiVersion = 'v1', kind = 'Namespace', metadata.name = 'unapplied'}\n]";
    let revision = world.publish("app", code);
    declare(
        &world,
        "app",
        "argumentsReferences: [{kind: ConfigMap, name: in}], commonMetadata: {labels: {team: shop}}",
    );
    let artifact = published(&world, &revision);
    assert_eq!(
        artifact["url"],
        format!("http://ken-flux-artifacts.published.svc/{}", text(&artifact["path"]))
    );
    assert_eq!(artifact["revision"], format!("latest@{}", text(&artifact["digest"])));
    assert!(!world.is_live("ConfigMap/web"));

    let manual = include_str!("../../../../docs/artifacts.md").split("```yaml\n").nth(1).unwrap();
    for mut object in documents(manual.split("```").next().unwrap()) {
        object["metadata"]["namespace"] = "published".into();
        world.apply_as("test", object);
    }
    world.patch("Kustomization/shop", "spec: {sourceRef: {name: app}}");
    let files = download(&controller, &artifact).unwrap();
    let built = documents(&flux(
        &world,
        &["build", "kustomization", "shop", "--path", files.path().to_str().unwrap()],
    ));
    let web = built.iter().find(|object| object["kind"] == "ConfigMap").unwrap();
    assert_eq!(web["data"], json!({"zone": "north", "a": "on", "b": "1e3", "c": "x\u{2028}\n"}));
    assert_eq!([&web["metadata"]["namespace"], &web["metadata"]["labels"]["team"]], ["published", "shop"]);
    assert_eq!(built.len(), 2);
    world.apply_as("kustomize-controller", web.clone());
    assert_has(
        &flux(&world, &["trace", "configmap", "web"]),
        &["ExternalArtifact", "KCLArtifact/published/app", &text(&artifact["revision"])],
    );

    // An argument changes the revision, though the source has not changed.
    world.patch("ConfigMap/in", "data: {zone: south}");
    until(|| world.get("ExternalArtifact/app")["status"]["artifact"]["revision"] != artifact["revision"]);
    world.delete("KCLArtifact/app");
    world.await_gone("KCLArtifact/app");
    assert!(!world.is_live("ExternalArtifact/app") && download(&controller, &artifact).is_none());
    assert!(controller.terminate().success());
    assert!(!controller.log().contains("forbidden"), "{}", controller.log());
}

#[test]
fn the_last_good_artifact_outlasts_failures_and_restarts() {
    let world = world!("last-good");
    let controller = start(&world);
    declare(&world, "app", "");
    let artifacts =
        ["a", "b", "c"].map(|name| published(&world, &world.publish("app", &config_maps(&[name]))));
    assert_eq!(
        artifacts.each_ref().map(|artifact| download(&controller, artifact).is_some()),
        [false, true, true]
    );
    assert_has(&controller.get("--storage-addr", "/externalartifact/last-good/app/"), &["404"]);

    // A commit that changes no object gives consumers nothing to do.
    let revision = world.publish("app", &(config_maps(&["c"]) + "\n# A comment."));
    let good = published(&world, &revision);
    assert_eq!(good["revision"], artifacts[2]["revision"]);
    assert_eq!(good["metadata"]["org.opencontainers.image.revision"], revision);
    let before = world.get("ExternalArtifact/app");
    for (code, fault) in [
        ("items = []", "no-objects"),
        (
            "a = {apiVersion = 'v1', kind = 'ConfigMap', metadata.name = 'a', data.a = '\\u0085'}",
            "kustomize would lose",
        ),
        ("a = {apiVersion = 'v1', kind = 'ConfigMap', metadata.name = 'A'}", "metadata.name"),
    ] {
        assert_has(&verdict(&world, "app", &world.publish("app", code), "CompileFailed"), &[fault]);
    }
    drop(controller);
    let controller = start(&world);
    until(|| controller.reconciles("app") > 0);
    assert!(download(&controller, &good).is_some());
    assert_eq!(world.get("ExternalArtifact/app"), before);

    // A file that has changed is never served, and is made again once the program renders.
    drop(controller);
    fs::write(world.folder.path().join("data").join(text(&good["path"])), "damaged").unwrap();
    let controller = start(&world);
    until(|| condition(&world.get("ExternalArtifact/app"), "Ready")["reason"] == "StorageOperationFailed");
    assert!(download(&controller, &good).is_none());
    assert_eq!(published(&world, &world.publish("app", &config_maps(&["c"])))["digest"], good["digest"]);
    assert!(download(&controller, &good).is_some());
    world.delete("ExternalArtifact/app");
    until(|| condition(&world.get("ExternalArtifact/app"), "Ready")["status"] == "True");
}

#[test]
fn no_plain_secret_is_published_and_no_other_artifact_is_taken() {
    let world = world!("unpublished");
    if !is_installed(&["sops"]) {
        return;
    }
    let controller = start(&world);
    declare(&world, "app", "");
    let publish = |sealed: &str| world.publish_files("app", &[("main.k", MAIN), ("sealed.yaml", sealed)]);
    let plain = login("stringData", "Tr0ub4dor");
    let message = verdict(&world, "app", &publish(&plain), "PlainSecret");
    assert_has(
        &message,
        &["Secret/unpublished/login: stringData.password", "ConfigMap/unpublished/seen: data.text"],
    );
    assert!(!world.is_live("ExternalArtifact/app") && !controller.log().contains("Tr0ub4dor"));
    let with_secret = json!({"spec": {"argumentsReferences": [{"kind": "Secret", "name": "a"}]}});
    assert!(
        world
            .server
            .send("PATCH", &world.locate("KCLArtifact/app").0, "application/merge-patch+json", &with_secret)
            .is_err()
    );

    let key = crate::decryption::new_key();
    let revision = publish(&encrypt(&world, &key, "^stringData$", &plain));
    let files = download(&controller, &published(&world, &revision)).unwrap();
    let secret = documents(&fs::read_to_string(files.path().join("manifests.yaml")).unwrap()).remove(0);
    let file = files.path().join("secret.json");
    fs::write(&file, secret.to_string()).unwrap();
    let mut sops = Command::new("sops");
    sops.args(["decrypt", "--ignore-mac"]).arg(file);
    let opened = sops
        .env("SOPS_AGE_KEY", age::secrecy::ExposeSecret::expose_secret(&key.to_string()))
        .output()
        .unwrap();
    assert_has(&String::from_utf8(opened.stdout).unwrap(), &["Tr0ub4dor"]);

    world.apply("{kind: ExternalArtifact, metadata: {name: foreign}, spec: {}}");
    let foreign = world.get("ExternalArtifact/foreign");
    declare(&world, "foreign", "");
    verdict(&world, "foreign", &revision, "OwnershipConflict");
    world.delete("KCLArtifact/foreign");
    world.await_gone("KCLArtifact/foreign");
    assert_eq!(world.get("ExternalArtifact/foreign"), foreign);
}
