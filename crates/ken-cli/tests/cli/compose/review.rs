//! `ken diff`, `ken explain` and `ken test` on compositions.

use serde_json::Value;

use super::{XR, kcl_step, observed, project, with_steps};
use crate::diff::base::commit;
use crate::scratch::{Scratch, assert_has};

const PROGRAM: &str = "\
disk = 'small'
items = [
    config('first', {tier = oxr.spec.tier})
    config('second', {disk = disk if oxr.spec.size > 1 else 'none'})
]";

fn xrs() -> String {
    let xr = |(name, size)| format!("---\n{}", XR.replace("shop", name).replace('2', size));
    [("shop", "2"), ("blog", "3"), ("wiki", "1")].map(xr).concat()
}

fn committed() -> Scratch {
    let scratch = project(PROGRAM);
    commit(&scratch, "");
    scratch.write("cluster.yaml", xrs());
    scratch
}

const DIFF: &str = "diff --base HEAD composition.yaml --xrd xrd.yaml --xr";

#[test]
fn a_change_is_shown_once_for_all_the_xrs_that_it_reaches() {
    let scratch = committed();
    assert_eq!(scratch.ken(&format!("{DIFF} cluster.yaml")).output(), "");
    scratch.edit("composition.yaml", "'small'", "'large'");
    let expected = format!(
        "0 to create, 2 to update, 0 to delete, 7 unchanged\n\n\
         update 2 objects: ConfigMap apps/blog/second, ConfigMap apps/shop/second\n  @ data.disk\n  \
         # from {}: disk = 'large'\n  # set at {}\n  - small\n  + large\n",
        scratch.line_of("composition.yaml", "'large'"),
        scratch.line_of("composition.yaml", "'second'"),
    );
    let from_stdin = scratch.ken_with_stdin(&format!("{DIFF} -"), &xrs());
    for run in [scratch.ken(&format!("{DIFF} cluster.yaml")), from_stdin] {
        assert_eq!((run.code, &run.stdout), (Some(1), &expected), "{}", run.stderr);
    }
    let script = format!("{} {DIFF} <(cat cluster.yaml)", crate::scratch::KEN);
    let from_pipe = scratch.command("bash", "").args(["-c", &script]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&from_pipe.stdout), expected);
}

#[test]
fn a_value_is_followed_into_the_xr_and_its_definition() {
    let scratch = committed();
    let default = scratch.line_of("xrd.yaml", "default: basic");
    scratch.edit("xrd.yaml", "default: basic", "default: gold");
    for flags in ["", "--sandbox"] {
        assert_has(
            &scratch.ken(&format!("{DIFF} xr.yaml {flags}")).stdout,
            &format!("@ data.tier\n  # from {default}"),
        );
    }
    let uses = scratch.ken("explain composition.yaml --xr xr.yaml --xrd xrd.yaml --uses xr.yaml:6").output();
    assert_has(&uses, "ConfigMap apps/shop/second\n  data.disk = \"small\"  (chosen by it)\n");
    assert!(!uses.contains("first"), "{uses}");

    scratch.edit("composition.yaml", "tier = oxr.spec.tier", "tier = oxr.spec.size");
    let errors = scratch.compose("--xrd xrd.yaml --no-excerpts").error("wrong-field-type");
    assert_has(&errors, "at xr.yaml:6:3: the value comes from here");
}

#[test]
fn a_diff_without_xrs_says_that_it_did_not_run_the_composition() {
    let scratch = committed();
    let run = scratch.ken("diff --base HEAD composition.yaml");
    assert_eq!((run.code, run.stdout.as_str()), (Some(0), ""));
    assert!(run.stderr.contains("pass `--xr XRS`"), "{}", run.stderr);
    assert_eq!(scratch.ken("diff --base HEAD xr.yaml").stderr, "");
}

#[test]
fn resources_pair_up_by_their_keys() {
    let scratch = committed();
    let actions = || {
        let diff: Value =
            serde_json::from_str(&scratch.ken(&format!("{DIFF} xr.yaml --format json")).stdout).unwrap();
        let objects = diff["objects"].as_array().unwrap().iter().filter(|it| it["kind"] == "ConfigMap");
        objects.map(|it| format!("{} {}", it["action"], it["name"]).replace('"', "")).collect::<Vec<_>>()
    };
    scratch.edit("composition.yaml", "items = [", "items = [config('added', {}),");
    assert_eq!(actions(), ["create shop/added"]);
    scratch.edit("composition.yaml", "'first'", "'renamed'");
    assert_eq!(actions(), ["create shop/added", "delete shop/first", "create shop/renamed"]);
    assert_eq!(scratch.ken(&format!("{DIFF} xr.yaml --fail-on delete")).code, Some(3));
}

#[test]
fn the_old_side_has_the_old_xrd_and_xrs_and_need_not_be_valid() {
    let scratch = project(&PROGRAM.replace("'small'", "1"));
    commit(&scratch, "");
    scratch.edit("composition.yaml", "disk = 1", "disk = '1'");
    scratch.edit("xrd.yaml", "default: basic", "default: gold");
    scratch.write("xr.yaml", xrs());
    let run = scratch.ken(&format!("{DIFF} xr.yaml"));
    assert_has(&run.stdout, "6 to create, 2 to update");
    assert_has(&run.stdout, "- basic\n  + gold");

    scratch.write("new.yaml", scratch.read("composition.yaml"));
    assert_has(&scratch.ken("diff --base HEAD new.yaml --xr xr.yaml --xrd xrd.yaml").stdout, "9 to create");
    assert_eq!(scratch.ken("diff composition.yaml new.yaml --xr xr.yaml --crd xrd.yaml").output(), "");
    scratch.edit("new.yaml", "items", "assert False\n            items");
    let run = scratch.ken("diff new.yaml composition.yaml --xr xr.yaml");
    assert_eq!((run.code, run.stdout.as_str()), (Some(2), ""));
    assert_has(&run.stderr, "this is on the old side, new.yaml");
    for wrong in
        ["--xr xr.yaml new.yaml", "--xrd xrd.yaml new.yaml new.yaml", "--xr xr.yaml -D a=1 new.yaml new.yaml"]
    {
        assert_has(&scratch.ken(&format!("diff {wrong}")).stderr, "error[usage]");
    }
}

#[test]
fn a_copy_of_a_required_secret_stays_masked() {
    let declared =
        "      requirements: {requiredResources: [{requirementName: s, apiVersion: v1, kind: Secret}]}\n";
    let code = "items = [config('a', {url = 'db:' + params.requiredResources.s[0].Resource.stringData.pw})]";
    let scratch = with_steps(&(kcl_step("make", code) + declared));
    scratch.write(
        "secret.yaml",
        "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {pw: hunter22}}",
    );
    scratch.write("new.yaml", scratch.read("composition.yaml").replace("'db:'", "'sql:'"));
    for command in ["diff composition.yaml new.yaml", "explain new.yaml --object a --field data.url"] {
        let text = scratch.ken(&format!("{command} --xr xr.yaml --required-resources secret.yaml")).stdout;
        assert!(text.contains("(secret)") && !text.contains("hunter22"), "{text}");
    }
}

#[test]
fn a_field_is_explained_back_to_the_inputs() {
    let code = "size = oxr.spec.size * 10\nitems = [config('a', {
    text = '${size} ${oxr.spec.tier} ${params.ctx.zone} ${params.ocds.a.Resource.data.id}'
    other = 'early'
})]";
    let patch =
        kcl_step("patch", "items = [config('a', {other = 'late'})]") + "          target: PatchDesired\n";
    let scratch = with_steps(&(kcl_step("make", code) + &patch));
    scratch.write("observed.yaml", observed("a", "", "data: {id: i, unused: u}"));
    let explain = |what: &str| {
        scratch.ken(&format!("explain composition.yaml --xr xr.yaml --xrd xrd.yaml --context zone=z --observed observed.yaml {what}"))
    };
    let text = explain("--object a --field data.text").output();
    assert_has(&text, &format!("It was set at:\n  {}", scratch.line_of("composition.yaml", "text =")));
    assert_has(&text, &format!("20 at {}", scratch.line_of("composition.yaml", "size =")));
    let inputs: Vec<_> = text
        .split("inputs:\n")
        .nth(1)
        .unwrap()
        .lines()
        .take_while(|line| !line.is_empty())
        .map(|it| it.split("  |").next().unwrap().trim())
        .collect();
    let default =
        format!("\"basic\", spec.tier by the XRD's default, at {}", scratch.line_of("xrd.yaml", "tier"));
    assert_eq!(
        inputs,
        [
            "2, spec.size of XApp `shop`, at xr.yaml:6",
            &default,
            "\"z\", zone of the context, at --context:1",
            "\"i\", data.id of the observed `a`, at observed.yaml:2",
        ]
    );
    for object in ["ConfigMap/a", "configmap/a-x", "ConfigMap/apps/shop/a", "shop/a"] {
        let text = explain(&format!("--object {object} --field data.other")).output();
        assert_has(
            &text,
            &format!("It overrode:\n  \"early\" at {}", scratch.line_of("composition.yaml", "'early'")),
        );
    }
    assert_has(&explain("--object a --field metadata.name").output(), "observed.yaml:2");
    assert_has(
        &explain("--object XApp/shop --field status.conditions").output(),
        "Crossplane sets this itself",
    );
    assert_has(&explain("--object b --field data").error("no-such-object"), "XApp/shop, a");
}

#[test]
fn golden_cases_and_invariants_point_into_the_composition() {
    let scratch = project(PROGRAM);
    scratch.write(
        "ken-test.yaml",
        "cases: [{name: plain, command: compose xr.yaml composition.yaml --xrd xrd.yaml}]",
    );
    scratch.write(
        "rules_test.k",
        "invariant_small = lambda object {\n    assert object.data?.disk != 'large'\n}\n",
    );
    scratch.ken("test --update").output();
    assert_eq!(scratch.read("golden/plain.yaml"), scratch.compose("--xrd xrd.yaml").output());
    scratch.edit("composition.yaml", "'small'", "'large'");
    let run = scratch.ken("test");
    assert_eq!(run.code, Some(1));
    let told = run.stdout + &run.stderr;
    assert_has(&told, &format!("set at {}", scratch.line_of("composition.yaml", "'second'")));
    assert_has(&told, "invariant_small");
}
