//! The five targets, the two annotations and the rule for `items`.

use ken_function::proto::{Ready, Resource, RunFunctionRequest};
use serde_json::{Value as Json, json};

use crate::{assert_fatal, composed, composite, json_of, request, resource, run, with_desired};

/// A request in which an earlier step made `web`, and found it ready.
fn after_web(target: &str, source: &str) -> RunFunctionRequest {
    let web = json!({"kind": "Web", "metadata": {"name": "w"}, "spec": {"ports": [1, 2], "on": true}});
    let web = Resource { ready: Ready::True.into(), ..resource(web) };
    with_desired(request(json!({"source": source, "target": target})), "web", web)
}

fn web(target: &str, source: &str) -> (Json, Ready) {
    let response = run(&after_web(target, source));
    (composed(&response)["web"].take(), response.desired.unwrap().resources["web"].ready())
}

#[test]
fn each_form_of_output_gives_its_resources() {
    let keys = |source: &str| {
        let all =
            composed(&run(&request(json!({"source": format!("_a = {{metadata.name = 'a'}}\n{source}")}))));
        all.as_object().unwrap().keys().cloned().collect::<Vec<_>>().join(",")
    };
    assert_eq!(keys("helper = 1\nitems = [_a, None, Undefined, {metadata.name = 'b'}]"), "a,b");
    assert_eq!(keys("_a"), "a");
    assert_eq!(keys("[_a, {metadata.name = 'b', items = [1]}]"), "a,b");
    assert_eq!(
        keys("[_a, {apiVersion = 'krm.kcl.dev/v1alpha1', kind = 'KCLRun', metadata.name = 'b'}]"),
        "a"
    );
    assert_eq!(keys("import manifests\nmanifests.yaml_stream([_a, None, {metadata.name = 'c'}])"), "a,c");
    assert_eq!(keys("items = [_a, {spec = 1}]"), ",a");
    assert_eq!(keys("items = []"), "");
}

#[test]
fn output_that_is_no_resource_is_fatal_and_not_a_smaller_state() {
    for source in
        ["itmes = [{kind = 'A'}]", "items = {kind = 'A'}", "items = [[{kind = 'A'}]]", "items = ['a']"]
    {
        assert_fatal(&request(json!({"source": format!("\n{source}")})), &["not-an-object", "prog.k:2"]);
    }
    assert_fatal(&request(json!({"source": "_items = [{kind = 'A'}]"})), &["write `items = []` for none"]);
    let without_xr = RunFunctionRequest { observed: None, ..request(json!({"source": "\n"})) };
    assert_fatal(&without_xr, &["has no `items`"]);
}

#[test]
fn default_replaces_a_resource_and_keeps_the_others() {
    let replacement = "items = [{kind = 'New', metadata.name = 'web'}]";
    for target in ["Default", ""] {
        let expected = json!({"kind": "New", "metadata": {"name": "web"}});
        assert_eq!(web(target, replacement), (expected, Ready::Unspecified));
    }
    let request = after_web("Default", "items = []");
    assert_eq!(run(&request).desired.unwrap().resources, request.desired.unwrap().resources);
}

#[test]
fn default_merges_only_the_status_of_the_xr() {
    let source = "items = [option('params').oxr | {status = {a.new = 2, list = [], flag = False}}]";
    let mut request = request(json!({"source": source}));
    let mut earlier = resource(json!({"status": {"a": {"old": 1}, "list": [1], "flag": true}}));
    earlier.set_ready(Ready::False);
    earlier.connection_details.insert("k".into(), b"v".into());
    request.desired.get_or_insert_default().composite = Some(earlier.clone());
    let response = run(&request);
    let (xr, status) = (composite(&response), json!({"a": {"old": 1, "new": 2}, "list": [], "flag": false}));
    assert_eq!(json_of(xr), json!({"apiVersion": "example.org/v1", "kind": "XShop", "status": status}));
    assert_eq!((xr.ready(), &xr.connection_details), (Ready::False, &earlier.connection_details));
    assert_eq!(composed(&response), json!({}));
}

#[test]
fn resources_merges_at_the_top_and_knows_no_special_kinds() {
    let expected = json!({"kind": "Web", "metadata": {"name": "web"}, "spec": {"x": 1}});
    assert_eq!(
        web("Resources", "items = [{metadata.name = 'web', spec.x = 1}]"),
        (expected, Ready::Unspecified)
    );
    let source =
        "items = [option('params').oxr, {apiVersion = 'meta.krm.kcl.dev/v1alpha1', kind = 'Context'}]";
    let all = composed(&run(&request(json!({"source": source, "target": "Resources"}))));
    assert_eq!([&all["shop"]["kind"], &all[""]["kind"]], ["XShop", "Context"]);
}

#[test]
fn a_patch_sets_leaves() {
    let source = r#"items = [{
        kind = "Ignored"
        metadata = {name = "web", labels = {"a.b/c" = "d"}}
        spec = {ports = [9], none = [], empty = {}, "x.y" = 1, "z[1][k.l]" = None}
}, {metadata.name = "web", spec.on = False}]"#;
    let spec = json!({"ports": [9, 2], "on": false, "x": {"y": 1}, "z": [null, {"k.l": null}]});
    let expected = json!({"kind": "Web", "metadata": {"name": "w", "labels": {"a.b/c": "d"}}, "spec": spec});
    assert_eq!(web("PatchDesired", source), (expected, Ready::True));
}

#[test]
fn a_patch_that_does_not_fit_is_fatal() {
    for (fields, part) in [
        ("metadata.name = 'wbe'", "did you mean `web`?"),
        ("metadata.name = 'web', spec.on.x = 1", "`spec.on` is a boolean"),
        ("metadata.name = 'web', spec = {'a..b' = 1}", "not a field path"),
        ("metadata.name = 'web', spec = {'a[4000000000]' = 1}", "not a field path"),
    ] {
        assert_fatal(&after_web("PatchDesired", &format!("\nitems = [{{{fields}}}]")), &[part, "prog.k:2"]);
    }
}

#[test]
fn patch_resources_starts_from_the_bases() {
    let resources =
        json!([{"name": "a", "base": {"kind": "A", "spec": {"x": 1}}}, {"name": "b", "base": {"kind": "B"}}]);
    let source =
        "items = [{metadata.annotations = {'krm.kcl.dev/composition-resource-name' = 'a'}, spec.y = 2}]";
    let response =
        run(&request(json!({"source": source, "target": "PatchResources", "resources": resources})));
    assert_eq!(
        composed(&response),
        json!({"a": {"kind": "A", "spec": {"x": 1, "y": 2}}, "b": {"kind": "B"}})
    );
}

#[test]
fn xr_sets_every_leaf_and_keeps_the_annotations() {
    let source =
        "items = [{metadata = {name = 'n', annotations = {'krm.kcl.dev/ready' = 'x'}}, spec.a = [1]}]";
    let xr = json_of(composite(&run(&request(json!({"source": source, "target": "XR"})))));
    assert_eq!(xr["metadata"], json!({"name": "n", "annotations": {"krm.kcl.dev/ready": "x"}}));
    assert_eq!([&xr["spec"], &xr["kind"]], [&json!({"a": [1]}), &json!("XShop")]);
}

#[test]
fn the_annotations_give_the_key_and_readiness_and_are_removed() {
    let source = |ready: &str| {
        let annotations =
            format!("{{'krm.kcl.dev/composition-resource-name' = 'web', 'krm.kcl.dev/ready' = {ready}}}");
        format!("\nitems = [{{kind = 'Web', metadata.annotations = {annotations}}}]")
    };
    for target in ["Default", "Resources", "PatchDesired"] {
        let (data, ready) = web(target, &source("'False'"));
        assert_eq!((&data["metadata"]["annotations"], ready), (&json!({}), Ready::False), "{target}");
        assert_fatal(
            &after_web(target, &source("'true'")),
            &["must be True, False, or Unspecified", "prog.k:2"],
        );
        assert_fatal(&after_web(target, &source("True")), &["is not a string", "prog.k:2"]);
    }
}

#[test]
fn two_resources_with_one_key_are_fatal_with_both_lines() {
    let source = "items = [\n{kind = 'A', metadata.name = 'x'}\n{kind = 'B', metadata.name = 'x'}\n]";
    for target in ["Default", "Resources"] {
        let parts = ["with name \"x\" returned: A/x and B/x", "prog.k:2", "prog.k:3"];
        assert_fatal(&request(json!({"source": source, "target": target})), &parts);
    }
}

#[test]
fn text_stays_text_and_empty_metadata_goes() {
    let source = "items = [{kind = 'A', metadata.annotations = {}, v = ['on', '1_000', '0o7', 'null', '']}]";
    let expected = json!({"kind": "A", "v": ["on", "1_000", "0o7", "null", ""]});
    assert_eq!(composed(&run(&request(json!({"source": source}))))[""], expected);
}

#[test]
fn an_integer_that_the_wire_would_round_is_fatal() {
    let giving =
        |number: &str| request(json!({"source": format!("items = [{{kind = 'A', n = [{number}]}}]")}));
    assert_eq!(composed(&run(&giving("9007199254740992")))[""]["n"], json!([9_007_199_254_740_992_i64]));
    assert_fatal(&giving("9007199254740993"), &["error[value-changed]", "path: n[0]"]);
}

#[test]
fn an_unknown_target_is_fatal() {
    let patch = "items = [{metadata.name = 'web', spec.on = False}]";
    assert_fatal(&after_web("PatchDesird", patch), &["`PatchDesird`", "did you mean `PatchDesired`?"]);
    assert_fatal(&after_web("Everything", patch), &["not supported", "spec.target"]);
}
