//! `examples/postgres-composition`. Its own golden cases run with the other examples.

use serde_json::{Value, json};

use crate::import::{copy, repository};
use crate::scratch::{Scratch, assert_has};

fn example() -> Scratch {
    let scratch = Scratch::new(&[]);
    copy(&repository().join("examples/postgres-composition"), &scratch, ".");
    scratch.write("xr.yaml", scratch.read("claim.yaml"));
    scratch
}

#[test]
fn backups_come_once_the_database_is_ready_and_then_stay() {
    let scratch = example();
    for (stage, kinds, ready) in [
        ("creating", "Secret Instance", "False"),
        ("database-ready", "BackupPlan Secret Instance", "False"),
        ("all-ready", "BackupPlan Secret Instance", "True"),
        ("restarting", "BackupPlan Secret Instance", "False"),
    ] {
        let flags = format!("--xrd function/api.k -o observed/{stage}.yaml");
        assert_eq!(scratch.compose(&flags).stderr, "");
        let documents = scratch.composed(&flags);
        let found: Vec<_> = documents[1..].iter().filter_map(|it| it["kind"].as_str()).collect();
        let status: &Value = &documents[0]["status"]["conditions"][0]["status"];
        assert_eq!((found.join(" ").as_str(), status), (kinds, &json!(ready)), "{stage}");
    }
}

#[test]
fn slips_are_caught_by_types_crds_and_invariants() {
    for (right, wrong, code) in [
        ("storageEncrypted", "storageEncripted", "unknown-attribute"),
        ("_xr.spec.storageGB", "_xr.spec.storageGb", "unknown-attribute"),
        ("\"Orphan\"", "\"Keep\"", "type-mismatch"),
        ("-connection\"", "_connection\"", "invalid-name"),
    ] {
        let scratch = example();
        scratch.edit("function/main.k", right, wrong);
        let error = scratch.compose("--xrd function/api.k --no-excerpts").error(code);
        assert_has(&error, &scratch.line_of("function/main.k", wrong));
    }
    let scratch = example();
    scratch.edit("function/main.k", "deletionProtection = True", "deletionProtection = False");
    let run = scratch.ken("test --update");
    assert_has(&(run.stdout + &run.stderr), "it has no deletion protection");
}

#[test]
fn its_schemas_are_what_its_definitions_give() {
    example().ken("import crds -o function --check").output();
}

#[test]
fn its_bundle_is_up_to_date_and_composes_the_same() {
    let scratch = example();
    scratch.ken("bundle --check --strict").output();
    for stage in ["creating", "database-ready", "all-ready", "restarting"] {
        let command = format!(
            "compose xr.yaml bundle/composition.yaml --xrd bundle/xrd.yaml --crd crds -o observed/{stage}.yaml"
        );
        assert_eq!(scratch.ken(&command).output(), scratch.read(&format!("golden/{stage}.yaml")));
    }
}

#[test]
fn its_bundle_gives_the_same_resources_on_reference_kcl() {
    let scratch = example();
    scratch.write("xr.json", scratch.composed("--xrd function/api.k -x")[0].to_string());
    for stage in ["creating", "database-ready", "all-ready", "restarting"] {
        crate::bundle::assert_same_on_reference(&scratch, "xr.json", &format!("observed/{stage}.yaml"));
    }
}
