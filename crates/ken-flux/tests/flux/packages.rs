//! A program's dependencies.

use serde_json::json;

use crate::harness::{World, assert_has, tarball};

const MAIN: &str = "import names\na = {apiVersion = 'v1', kind = 'ConfigMap', metadata.name = names.chosen}";
const MANIFEST: &str = "[package]\nname = 'names'\nversion = '1.0.0'\n";

/// Has the loopback server answer as a registry that holds the package, and gives the package's sum.
pub fn push(world: &World, code: &str) -> String {
    let layer = tarball(&[("kcl.mod", MANIFEST), ("main.k", code)]);
    let described =
        json!({"mediaType": "application/vnd.oci.image.layer.v1.tar+gzip", "digest": ken::digest(&layer)});
    let manifest = json!({"schemaVersion": 2, "layers": [described]});
    world.web.serve("/v2/", 200, b"{}");
    for tag in ["1.0.0", "dev"] {
        world.web.serve(&format!("/v2/a/names/manifests/{tag}"), 200, manifest.to_string().as_bytes());
    }
    world.web.serve(&format!("/v2/a/names/blobs/{}", ken::digest(&layer)), 200, &layer);
    let folder = tempfile::tempdir().unwrap();
    ken_packages::unpack(&layer[..], folder.path(), ken_packages::Limits::default()).unwrap();
    ken_packages::sum(folder.path()).unwrap()
}

/// Publishes a program that needs the package, with this sum in its lock.
pub fn publish(world: &World, sum: &str, more: &[(&str, &str)]) -> String {
    let host = &world.web.host;
    let manifest = format!(
        "[package]\nname = 'app'\n[dependencies]\nnames = {{oci = 'oci://{host}/a/names', tag = '1.0.0'}}\n"
    );
    let lock = format!(
        "[dependencies.names]\nname = 'names'\nfull_name = 'names_1.0.0'\nversion = '1.0.0'\nsum = '{sum}'\n\
         reg = '{host}'\nrepo = 'a/names'\noci_tag = '1.0.0'\n"
    );
    world.publish_files(
        "app",
        &[&[("main.k", MAIN), ("kcl.mod", &manifest), ("kcl.mod.lock", &lock)], more].concat(),
    )
}

#[test]
fn a_dependency_is_downloaded_once_and_held_to_the_lock() {
    let world = world!("packages");
    let _controller =
        world.controller(&["--insecure-allow-http", &format!("--allowed-package-hosts={}", world.web.host)]);
    let sum = push(&world, "chosen = 'genuine'");
    push(&world, "chosen = 'tampered'");
    world.run("app", "");
    assert_has(
        &world.verdict("app", &publish(&world, &sum, &[]), "CompileFailed"),
        &["checksum-mismatch", "kcl.mod.lock"],
    );
    assert!(world.config_maps().is_empty());

    push(&world, "chosen = 'genuine'");
    world.ready("app", &publish(&world, &sum, &[]));
    let downloads = || world.web.requests("/v2/a/names/manifests/1.0.0").len();
    let before = downloads();
    world.ready("app", &publish(&world, &sum, &[]));
    assert_eq!((world.config_maps(), downloads()), (vec!["genuine".into()], before));
}

#[test]
fn offline_it_takes_only_what_is_vendored() {
    let world = world!("vendored");
    let credentials = world.folder.path().join("config.json");
    std::fs::write(&credentials, "\u{feff}{\"auths\": {}}\r\n").unwrap();
    let credentials = format!("--registry-config={}", credentials.display());
    let _controller = world.controller(&["--offline", "--insecure-allow-http", &credentials]);
    let code = "chosen = 'vendored'";
    let sum = push(&world, code);
    world.run("app", "");
    assert_has(&world.verdict("app", &publish(&world, &sum, &[]), "CompileFailed"), &["names", "offline"]);
    let vendor = [("vendor/names_1.0.0/kcl.mod", MANIFEST), ("vendor/names_1.0.0/main.k", code)];
    world.ready("app", &publish(&world, &sum, &vendor));
    assert_eq!(world.config_maps(), ["vendored"]);
    assert!(world.web.requests("/v2/a/names/manifests/1.0.0").is_empty());

    let edited = [vendor[0], (vendor[1].0, "chosen = 'edited'")];
    let verdict = world.verdict("app", &publish(&world, &sum, &edited), "CompileFailed");
    assert_has(&verdict, &["checksum-mismatch", "vendor/names_1.0.0"]);
    assert_eq!(world.config_maps(), ["vendored"]);
}

#[test]
fn locked_it_refuses_what_the_lock_lacks() {
    let world = world!("unlocked");
    let _controller = world.controller(&["--locked", "--insecure-allow-http"]);
    let sum = push(&world, "chosen = 'pinned'");
    world.run("app", "");
    let manifest =
        format!("[dependencies]\nnames = {{oci = 'oci://{}/a/names', tag = '1.0.0'}}", world.web.host);
    let revision = world.publish_files("app", &[("main.k", MAIN), ("kcl.mod", &manifest)]);
    assert_has(&world.verdict("app", &revision, "CompileFailed"), &["stale-lock", "it lacks `names`"]);
    world.ready("app", &publish(&world, &sum, &[]));
}

#[test]
fn a_tag_is_served_from_the_store_while_its_registry_is_down() {
    let world = world!("outage");
    let _controller = world.controller(&["--insecure-allow-http"]);
    push(&world, "chosen = 'stored'");
    world.run("app", "");
    let manifest =
        format!("[dependencies]\nnames = {{oci = 'oci://{}/a/names', tag = 'dev'}}", world.web.host);
    let publish =
        |note| world.publish_files("app", &[("main.k", MAIN), ("kcl.mod", &manifest), ("note", note)]);
    world.ready("app", &publish("up"));
    world.web.serve("/v2/a/names/manifests/dev", 503, b"");
    world.ready("app", &publish("down"));
    world.await_event("Warning CompileWarned warning[cannot-download]");
    world.web.serve("/v2/a/names/manifests/dev", 404, b"");
    assert_has(&world.verdict("app", &publish("gone"), "CompileFailed"), &["cannot-download", "404"]);
}
