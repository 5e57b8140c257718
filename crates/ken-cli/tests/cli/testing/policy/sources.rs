use std::os::unix::fs::symlink;

use super::{PINNED, project};
use crate::scratch::{KEN, Run, assert_has};

#[test]
fn a_dependency_is_named_as_in_the_manifest() {
    let scratch = project();
    scratch.write("policy/kcl.mod", "[package]\nname = 'house-rules'");
    scratch.write("app/kcl.mod", "[dependencies]\nhouse-rules = {path = '../policy'}");
    scratch.ken("render app -D tag=latest --policy house-rules").error("invariant-broken");
    scratch.ken("render app -D tag=latest -o app/floating.yaml").output();
    scratch.ken_in("app", "vet floating.yaml --policy house-rules").error("invariant-broken");
    let told = scratch.ken("render app -D tag=v1 --policy house-rule").error("no-input");
    assert_has(&told, "did you mean `house-rules`?");

    scratch.write("app/kcl.mod", "[dependencies]\nhouse-rules = '1.0.0'");
    assert_has(
        &scratch.ken("render app -D tag=v1 --policy house-rules").error("no-input"),
        "is not installed",
    );
}

#[test]
fn a_policy_in_a_checkout_reads_nothing_outside_it() {
    let scratch = project();
    scratch.write("policy/.git/HEAD", "");
    scratch.write("private.yaml", "token: hunter2hunter2");
    symlink(scratch.path("private.yaml"), scratch.path("policy/waivers.yaml")).unwrap();
    scratch.ken("render app -D tag=v1 --policy policy").error("outside-project");
}

#[test]
fn a_mounted_config_map_counts_with_its_folders() {
    let scratch = project();
    scratch.write("mounted/..data/images/pinned.k", PINNED);
    scratch.write(
        "mounted/..data/names.k",
        "invariant_named = lambda object {\n    object.metadata.name != ''\n}",
    );
    for name in ["images", "names.k"] {
        symlink(format!("..data/{name}"), scratch.path(&format!("mounted/{name}"))).unwrap();
    }
    scratch.ken("render app -D tag=v1 --policy mounted").output();
    scratch.ken("render app -D tag=latest --policy mounted").error("invariant-broken");
}

#[test]
fn the_argo_cd_plugin_takes_a_policy_from_outside_the_repository() {
    let scratch = project();
    let mut command = scratch.command(KEN, "app");
    command.args(["argocd", "--sandbox", "--policy"]).arg(scratch.path("policy"));
    command.env("ARGOCD_APP_PARAMETERS", r#"[{"name": "tag", "string": "latest"}]"#);
    Run::from(command.output().unwrap()).error("invariant-broken");
}

#[test]
fn a_receipt_records_the_policies_that_held() {
    let scratch = project();
    scratch.ken("render app -D tag=v1 --receipt app/plain.json").output();
    assert!(!scratch.read("app/plain.json").contains("polic"));

    scratch.ken("render app -D tag=v1 --policy policy --receipt app/receipt.json").output();
    scratch.ken("render app -D tag=v1 --policy policy --receipt app/again.json --sandbox").output();
    let receipt = scratch.read("app/receipt.json");
    assert_eq!(scratch.read("app/again.json"), receipt);
    assert_has(&receipt, r#""--policy ../policy": "sha256:"#);

    let verify = || scratch.ken("verify app/receipt.json -D tag=v1");
    scratch.write("policy/images.k", PINNED.replace('\n', "\r\n"));
    verify().output();
    scratch.write("policy/waivers.yaml", "waivers: [{rule: invariant_pinned, reason: Added later.}]");
    assert_has(&verify().error("input-moved"), "--policy ../policy has changed");
}
