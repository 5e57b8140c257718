//! How a snapshot is written, and what happens when it cannot be.

use serde_json::json;

use super::files_in;
use super::mock::{CRDS, Mock, NAMESPACES, crd};
use crate::scratch::{KEN, Run, Scratch, assert_has};

const LAMP: &str = "{apiVersion: example.com/v1, kind: Lamp, metadata: {name: a, namespace: shop}}";

#[test]
fn a_later_snapshot_removes_only_what_an_earlier_one_wrote() {
    let Some(mock) = Mock::start() else { return };
    let names = || files_in(&mock.scratch.path("snapshot")).into_keys().collect::<Vec<_>>().join(" ");
    mock.set(CRDS, json!({"items": [crd("Lamp"), crd("Fan"), crd("Oven")]}));
    assert_has(&mock.snapshot().stderr, "snapshot was written: Kubernetes 1.99, 3 CRDs, 2 Namespaces");
    assert_has(&mock.snapshot().stderr, "snapshot is up to date");

    mock.scratch.write("snapshot/crds/mine.json", "{}");
    mock.set(CRDS, json!({"items": [crd("Oven")]}));
    mock.snapshot().output();
    assert_eq!(
        names(),
        "crds/mine.json crds/ovens.example.com.json ken-snapshot.json namespaces.json openapi.json"
    );

    mock.scratch.write("snapshot/crds/fans.example.com.json", "mine");
    let before = files_in(&mock.scratch.path("snapshot"));
    mock.set(CRDS, json!({"items": [crd("Lamp"), crd("Fan"), crd("Bulb")]}));
    mock.snapshot().error("file-in-the-way");
    assert_eq!(files_in(&mock.scratch.path("snapshot")), before);
}

#[test]
fn what_cannot_be_listed_is_an_error_that_changes_nothing() {
    let Some(mock) = Mock::start() else { return };
    mock.snapshot().output();
    let before = files_in(&mock.scratch.path("snapshot"));
    mock.set(CRDS, json!({"items": [crd("Fan")]}));
    mock.fail(NAMESPACES, 403, "Forbidden");
    let refusal = mock.snapshot().error("cannot-read-cluster");
    assert_has(&refusal, "cannot read /api/v1/namespaces from the cluster");
    assert_has(&refusal, "an account that may list this");
    mock.set(NAMESPACES, json!({"kind": "Surprise"}));
    assert_has(&mock.snapshot().error("cannot-read-cluster"), "not a list");
    mock.fail("/openapi/v3/apis/apps/v1", 500, "InternalError");
    assert_has(&mock.snapshot().error("cannot-read-cluster"), "/openapi/v3/apis/apps/v1");
    assert_eq!(files_in(&mock.scratch.path("snapshot")), before);
}

#[test]
fn an_api_that_is_down_is_listed_as_not_checked() {
    let Some(mock) = Mock::start() else { return };
    mock.serve_groups(&["meters.example.com/v1"]);
    mock.fail("/apis/meters.example.com/v1", 503, "ServiceUnavailable");
    assert_has(
        &mock.snapshot().stderr,
        "warning[not-recorded]: the cluster cannot describe meters.example.com/v1",
    );
    let meter = "{apiVersion: meters.example.com/v1, kind: Meter, metadata: {name: a}}";
    assert_has(&mock.scratch.ken_with_stdin("vet --cluster snapshot -", meter).stderr, "1 not fully checked");
}

#[test]
fn a_missing_kubectl_is_named() {
    let scratch = Scratch::new(&[]);
    let mut command = scratch.command(KEN, "");
    command.env("PATH", scratch.path("")).args(["snapshot", "-o", "snapshot", "--kubeconfig", "none"]);
    assert_has(
        &Run::from(command.output().unwrap()).error("cannot-read-cluster"),
        "kubectl: it is not on PATH",
    );
    assert!(!scratch.path("snapshot").exists());
}

#[test]
fn a_damaged_snapshot_is_refused_and_one_with_other_line_ends_is_not() {
    let Some(mock) = Mock::start() else { return };
    let scratch = &mock.scratch;
    let vet = || scratch.ken_with_stdin("vet --cluster snapshot -", LAMP);
    assert_has(&vet().error("bad-snapshot"), "ken snapshot -o snapshot");
    mock.snapshot().output();
    for (name, text) in files_in(&scratch.path("snapshot")) {
        scratch.write(&format!("snapshot/{name}"), format!("\u{feff}{}", text.replace('\n', "\r\n")));
    }
    vet().output();
    assert_has(&mock.snapshot().stderr, "is up to date");

    let index = scratch.read("snapshot/ken-snapshot.json");
    for (old, new, code) in [
        ("\"version\": 1", "\"version\": 2", "bad-snapshot"),
        ("namespaces.json", "../namespaces.json", "bad-snapshot"),
        ("\"objects\"", "objects", "bad-snapshot"),
        ("lamps.", "lost.", "cannot-read"),
    ] {
        scratch.write("snapshot/ken-snapshot.json", index.replace(old, new));
        vet().error(code);
    }
}
