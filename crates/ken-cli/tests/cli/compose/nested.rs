//! XRs that XRs compose, and the other objects that an XR's file may hold.

use serde_json::Value;

use super::{XR, XRD, composition, kcl_step, observed, project};
use crate::sandbox::the_same;
use crate::scratch::{Scratch, assert_has};

const CHILD: &str = "{apiVersion = 'example.com/v1', kind = 'XStore', spec.size = oxr.spec.size + 1, \
                     metadata.annotations = {'krm.kcl.dev/composition-resource-name' = 'store'}}";

fn for_stores(code: &str) -> String {
    composition(&kcl_step("make", code))
        .replace("kind: XApp", "kind: XStore")
        .replace("name: app", "name: store")
}

/// An XApp composes an XStore, which composes a ConfigMap.
fn family() -> Scratch {
    let scratch = project(&format!("items = [{CHILD}]"));
    let data = "{size = str(oxr.spec.size), tier = oxr.spec.tier, seen = str(len(params.ocds)), uid = oxr.metadata.uid}";
    let child = for_stores(&format!("items = [config('disk', {data})]"));
    scratch.write("composition.yaml", format!("{}---\n{child}", scratch.read("composition.yaml")));
    let of_stores = XRD.replace("App", "Store").replace("apps", "stores");
    scratch.write("xrd.yaml", format!("{XRD}---\n{of_stores}"));
    scratch
}

fn kinds(documents: &[Value]) -> Vec<&str> {
    documents.iter().map(|document| document["kind"].as_str().unwrap()).collect()
}

#[test]
fn a_child_is_composed_in_turn_with_its_defaults() {
    let scratch = family();
    let composed = scratch.composed("--xrd xrd.yaml");
    assert_eq!(kinds(&composed), ["XApp", "XStore", "ConfigMap"]);
    assert_eq!([&composed[2]["data"]["size"], &composed[2]["data"]["tier"]], ["3", "basic"]);
    assert_eq!(composed[2]["metadata"]["labels"]["crossplane.io/composite"], "shop");
    assert_eq!(composed[2]["metadata"]["ownerReferences"][0]["kind"], "XStore");
    let explain =
        "explain composition.yaml --xr xr.yaml --xrd xrd.yaml --object shop/store/disk --field data.size";
    assert_has(&scratch.ken(explain).output(), "spec.size of XStore");
}

#[test]
fn the_output_serves_as_observed_resources_and_as_xrs() {
    let scratch = family();
    let output = scratch.compose("--xrd xrd.yaml -x -r").output();
    scratch.write("output.yaml", &output);
    let again = scratch.compose("--xrd xrd.yaml -x -r -o output.yaml");
    assert_eq!((again.stdout, again.stderr), (output.replace("seen: \"0\"", "seen: \"1\""), String::new()));

    let child = scratch.composed("--xrd xrd.yaml").remove(1);
    scratch.write("xr.yaml", &output);
    assert_eq!(kinds(&scratch.composed("--xrd xrd.yaml")), ["XApp", "XStore", "ConfigMap"]);
    scratch.write("xr.yaml", child.to_string());
    scratch.edit("composition.yaml", ", uid = oxr.metadata.uid", "");
    assert_eq!(kinds(&scratch.composed("--xrd xrd.yaml")), ["XStore", "ConfigMap"]);
}

#[test]
fn dropping_a_child_deletes_what_it_composes() {
    let scratch = family();
    scratch.write("new.yaml", scratch.read("composition.yaml").replace(CHILD, ""));
    let diff = "diff composition.yaml new.yaml --xr xr.yaml --xrd xrd.yaml --fail-on delete";
    let run = the_same(|sandbox| scratch.ken(&format!("{diff} {sandbox}")));
    assert_eq!(run.code, Some(3), "{run:#?}");
    assert_has(&run.stdout, "ConfigMap apps/shop/store/disk");
}

#[test]
fn a_cycle_is_an_error_and_a_tree_that_ends_is_not() {
    let scratch = project(&format!("items = [{CHILD}]"));
    let back = |condition: &str| {
        for_stores(&format!("items = [{}] if {condition} else []", CHILD.replace("XStore", "XApp")))
    };
    let parent = scratch.read("composition.yaml");
    scratch.write("composition.yaml", format!("{parent}---\n{}", back("True")));
    assert_has(
        &scratch.compose("--allow-unknown-kinds").error("composition-cycle"),
        "XApp -> XStore -> XApp",
    );
    scratch.write("composition.yaml", format!("{parent}---\n{}", back("oxr.spec.size < 5")));
    assert_eq!(kinds(&scratch.composed("--allow-unknown-kinds")), ["XApp", "XStore", "XApp", "XStore"]);
}

#[test]
fn a_bare_step_name_means_the_parent() {
    let scratch = family();
    scratch.write(
        "parent.k",
        format!("_oxr = option('params').oxr\nitems = [{}]", CHILD.replace("oxr", "_oxr")),
    );
    assert_eq!(scratch.composed("--xrd xrd.yaml --source make=parent.k").len(), 3);
    scratch.write("child.k", "items = []");
    assert_eq!(scratch.composed("--xrd xrd.yaml --source store/make=child.k").len(), 2);
}

#[test]
fn a_composition_that_no_xr_reaches_may_be_broken() {
    let scratch = project("items = []");
    scratch.write(
        "composition.yaml",
        format!("{}---\n{}", scratch.read("composition.yaml"), for_stores("items = [")),
    );
    let run = the_same(|sandbox| {
        scratch.ken(&format!("diff composition.yaml composition.yaml --xr xr.yaml {sandbox}"))
    });
    assert_eq!(run.code, Some(0), "{run:#?}");
}

#[test]
fn other_objects_beside_an_xr_are_passed_over() {
    let scratch = project("items = [config('a', {})]");
    let alone = scratch.compose("").output();
    let beside = |api_version: &str, kind: &str| {
        scratch.write(
            "xr.yaml",
            format!("{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: b}}}}\n---\n{XR}"),
        );
        scratch.compose("")
    };
    for run in [beside("v1", "Secret"), beside("aws.upbound.io/v1beta1", "ProviderConfig")] {
        assert_eq!((&run.stdout, run.stderr.as_str()), (&alone, ""));
    }
    assert_has(&beside("other.io/v1", "XOther").warned("no-composition"), "XOther `b` is passed over");
    beside("example.com/v1", "XAp").error("no-composition");
}

#[test]
fn an_observed_resource_may_leave_out_the_namespace_of_a_single_xr() {
    let scratch = project("items = [config(key, {}) for key in params.ocds]");
    scratch.write("xr.yaml", XR.replace("name: shop", "name: shop\n  namespace: apps"));
    let labelled =
        observed("b", "labels: {crossplane.io/composite: shop}", "").replace("namespace: apps, ", "");
    scratch.write("observed.yaml", observed("a", "", "") + &labelled);
    assert_eq!(kinds(&scratch.composed("-o observed.yaml")), ["XApp", "ConfigMap", "ConfigMap"]);
}
