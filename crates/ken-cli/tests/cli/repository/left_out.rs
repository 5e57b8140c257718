//! `--ignore`, `--exclude` and `--skip-kind`.

use serde_json::json;

use super::{DEPLOYMENT, checkout, config_map, edit, review};
use crate::scratch::{Scratch, assert_has};

#[test]
fn what_a_diff_ignores_is_counted_and_leaves_the_exit_code_alone() {
    let preview = config_map("preview\n  labels: {preview: '7'}", "{size: small}");
    let scratch = checkout(&[("web.yaml", DEPLOYMENT), ("legacy/preview.yaml", &preview)]);
    edit(&scratch, "web.yaml", "replicas: 1", "replicas: 2");
    edit(&scratch, "legacy/preview.yaml", "small", "large");
    assert_eq!(review(&scratch, "").objects().len(), 2);
    for rule in ["ConfigMap", "preview=7", "preview=*", "./legacy", "legacy/*.yaml"] {
        let review =
            review(&scratch, &format!("--ignore {rule} --ignore Deployment:spec.replicas --max-changed 0"));
        assert_eq!(review.code, 0, "{rule}: {}", review.json);
        assert_eq!(review.json["ignored"], json!({"objects": 1, "fields": 1, "files": 0}), "{rule}");
    }
}

#[test]
fn an_ignored_field_hides_its_own_consequences_only() {
    let scratch = checkout(&[("web.yaml", DEPLOYMENT)]);
    edit(&scratch, "web.yaml", "web:1", "web:2");
    let flags = "--ignore **.image --fail-on restart";
    assert_eq!(review(&scratch, flags).code, 0);
    edit(&scratch, "web.yaml", "web:2", "web:2\n          args: [--debug]");
    assert_eq!(review(&scratch, flags).code, 3);
}

#[test]
fn a_change_cannot_hide_by_adding_an_ignored_label() {
    let scratch = checkout(&[("a.yaml", &config_map("a", "{size: small}"))]);
    scratch.write("a.yaml", config_map("a\n  labels: {preview: '7'}", "{size: large}"));
    assert_eq!(review(&scratch, "--ignore preview=*").changes(), ["update ConfigMap a"]);
}

#[test]
fn vet_says_how_much_it_left_out() {
    let scratch = Scratch::new(&[
        ("web.yaml", DEPLOYMENT),
        ("lamp.yaml", "apiVersion: example.com/v1\nkind: Lamp\nmetadata: {name: desk}\n"),
        ("team/drafts/bad.yaml", &config_map("bad", "{size: 7}")),
    ]);
    scratch.ken("vet . --skip-kind Lamp").error("wrong-field-type");
    assert_has(&scratch.ken("vet . --exclude drafts").stderr, "error[unknown-kind]");
    let run = scratch.ken("vet . --exclude drafts --skip-kind Lamp");
    assert_eq!(run.code, Some(0), "{}", run.stderr);
    assert_has(&run.stderr, "1 object: 1 valid");
    assert_has(&run.stderr, "left out");
}
