//! Cases that assert a part of a resource, and invariants that take the XR.

use super::{COMPOSE, edit, project};
use crate::scratch::{Scratch, assert_has};

/// The output of `ken test`, for a case with these further lines.
fn tested(scratch: &Scratch, lines: &str, code: i32) -> String {
    scratch.write("ken-test.yaml", format!("cases:\n  - name: a\n    command: {COMPOSE}\n    {lines}\n"));
    let run = scratch.ken("test");
    assert_eq!(run.code, Some(code), "{lines}: {run:#?}");
    run.stdout + &run.stderr
}

#[test]
fn a_part_passes_only_if_one_object_has_all_of_it() {
    let scratch = project();
    for lines in [
        "contains: [{kind: App, status: {readyReplicas: 0}}]",
        "contains: [{resource: deployment, spec: {paused: null, template: {spec: {containers: [{name: app}]}}}}]",
        "lacks: [{kind: Secret}, {resource: deployment, spec: {replicas: 1}}]",
    ] {
        tested(&scratch, lines, 0);
    }
    for (lines, told) in [
        ("contains: [{resource: deployment, spec: {replicas: 3}}]", "expected: 3\n"),
        ("contains: [{resource: deployment, spec: {replicas: 3}}]", "function/main.k:12"),
        ("contains: [{resource: deployment, spec: {replicas: null}}]", "expected: nothing"),
        (
            "contains: [{kind: Deployment, spec: {template: {spec: {containers: []}}}}]",
            "spec.template.spec.containers",
        ),
        ("contains: [{resource: deploymnet}]", "no object of the kind and name at ken-test.yaml:4"),
        ("lacks: [{kind: Deployment}]", "the resource `deployment` is what ken-test.yaml:4 rules out"),
        ("contains: [{}]", "must be a map with some fields"),
        ("contains: [{kind: App}]\n    golden: a.yaml", "has no `golden`"),
    ] {
        assert_has(&tested(&scratch, lines, 1), told);
    }
}

#[test]
fn a_part_of_a_secret_is_not_shown() {
    let scratch = project();
    let secret = "{apiVersion = 'v1', kind = 'Secret', metadata.name = 'login', stringData.word = 'first-' + 'made-up'}";
    edit(&scratch, "function/main.k", "_deployment]", &format!("_deployment, {secret}]"));
    let told = tested(&scratch, "contains: [{resource: login, stringData: {word: second-made-up}}]", 1);
    assert!(told.contains("stringData.word") && !told.contains("made-up"), "{told}");
}

#[test]
fn an_invariant_sees_each_xr_with_its_own_objects_in_tests_and_as_a_policy() {
    let scratch = project();
    let other = scratch.read("xr.yaml").replace("name: web", "name: api").replace("nginx", "httpd");
    scratch.write("xr.yaml", scratch.read("xr.yaml") + "---\n" + &other);
    let count = "invariant_one_each = lambda xr, objects {\n    assert len([it for it in objects if it.kind == 'Deployment']) == 1 and xr.spec.replicas == 2\n}\n";
    scratch.write("count_test.k", count);
    tested(&scratch, "golden: false", 0);
    scratch.ken(&format!("{COMPOSE} --policy .")).output();

    edit(&scratch, "function/main.k", "image = _xr.spec.image", "image = 'httpd:1.29'");
    assert_eq!(tested(&scratch, "golden: false", 1).matches("error[invariant-broken]").count(), 1);
    assert_has(&scratch.ken(&format!("{COMPOSE} --policy .")).error("invariant-broken"), "web");
}
