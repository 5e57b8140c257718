//! `KCLInput`, and what `option()` reads.

use ken_function::Struct;
use ken_function::proto::{Ready, RequestMeta, Resource, Resources};
use serde_json::json;

use crate::{assert_fatal, composed, request, resource, run, seen};

#[test]
fn params_hold_the_whole_request() {
    let params = seen("option('params')", json!({"params": {"zone": "b", "oxr": "lost"}}), |request| {
        let mut observed = resource(json!({"kind": "Db"}));
        observed.connection_details.insert("port".into(), b"5432".into());
        let resources = &mut request.observed.as_mut().unwrap().resources;
        resources.extend([("db".into(), observed), ("bare".into(), Resource::default())]);
        let desired = request.desired.insert(Default::default());
        desired.composite = Some(resource(json!({"kind": "Wrong", "status": {"a": 1}})));
        desired
            .resources
            .insert("b".into(), Resource { ready: Ready::False.into(), ..resource(json!({"x": 1})) });
        request.context = Some(Struct::from_json(&json!({"k": [true, null]})));
        request.extra_resources.insert("none".into(), Resources::default());
        request.required_resources.insert("one".into(), Resources { items: vec![resource(json!({"y": 2}))] });
    });
    let expected = json!({
        "ctx": {"k": [true, null]},
        "dcds": {"b": {"Resource": {"x": 1}, "Ready": "False"}},
        "dxr": {"apiVersion": "example.org/v1", "kind": "XShop", "status": {"a": 1}},
        "extraResources": {"none": []},
        "ocds": {
            "bare": {"Resource": {}, "ConnectionDetails": {}},
            "db": {"Resource": {"kind": "Db"}, "ConnectionDetails": {"port": "NTQzMg=="}},
        },
        "oxr": {"apiVersion": "example.org/v1", "kind": "XShop", "metadata": {"name": "shop"}, "spec": {"size": 3}},
        "requiredResources": {"one": [{"Resource": {"y": 2}}]},
        "zone": "b",
    });
    // As text, for the order of the keys.
    assert_eq!(params.to_string(), expected.to_string());
}

#[test]
fn whole_doubles_are_ints_and_keys_are_sorted() {
    let numbers = json!({"z": 3.0, "b": 3.5, "a": -0.0, "B": 1e15, "c": 1e21});
    let types =
        seen("[[k, typeof(v)] for k, v in option('params').n]", json!({"params": {"n": numbers}}), |_| ());
    assert_eq!(types, json!([["B", "int"], ["a", "int"], ["b", "float"], ["c", "float"], ["z", "int"]]));
}

#[test]
fn the_resource_list_is_the_input_as_a_kcl_run() {
    let list = seen("[option('items'), option('resource_list')]", json!({"params": {"a": 1}}), |_| ());
    let (items, list, config) = (&list[0], &list[1], &list[1]["functionConfig"]);
    assert_eq!([items, &list["items"], &list["kind"]], [&json!([]), &json!([]), &json!("ResourceList")]);
    assert_eq!([&config["kind"], &config["spec"]["target"]], ["KCLRun", "Default"]);
    assert_eq!([&config["spec"]["params"]["a"], &config["spec"]["params"]["oxr"]["spec"]["size"]], [1, 3]);
}

#[test]
fn the_environment_is_refused_however_it_is_asked_for() {
    for code in [
        "a = option('env')",
        "a = option('PATH', default = '')",
        "a = option('vne'[::-1])",
        "_f = option\na = _f(key = 'env')",
        "import runtime\na = runtime.catch(lambda { option('env') })",
    ] {
        let config = json!({"vendor": true, "arguments": ["env=prod"]});
        assert_fatal(
            &request(json!({"source": code, "config": config})),
            &["impure", "prog.k:", "spec.params"],
        );
    }
}

#[test]
fn inline_code_sees_its_arguments() {
    let arguments = json!(["n=2", "items=[1]"]);
    let see = |config| seen("[option('n'), option('items')]", json!({"config": config}), |_| ());
    assert_eq!(see(json!({"arguments": arguments})), json!([2, []]));
    assert_eq!(see(json!({"arguments": arguments, "vendor": true})), json!([2, []]));
}

#[test]
fn the_config_shapes_the_output() {
    let source = "other = 1\napp = {kind = 'A', gone = None, _hidden = 1, size = 1}";
    let config = json!({"pathSelectors": ["app"], "overrides": ["app.size=2"], "showHidden": true});
    let response = run(&request(json!({"source": source, "config": config})));
    assert_eq!(composed(&response)[""], json!({"kind": "A", "gone": null, "_hidden": 1, "size": 2}));
    let spec = json!({"source": "items = [{kind = 'A', gone = None}]", "config": {"disableNone": true}});
    assert_eq!(composed(&run(&request(spec)))[""], json!({"kind": "A"}));
}

#[test]
fn a_faulty_input_is_fatal_and_names_its_field() {
    for (spec, part) in [
        (json!({}), "invalid function input: spec.source: Required value: kcl source cannot be empty"),
        (json!({"sourec": "a"}), "did you mean `source`?"),
        (json!({"source": 1}), "`spec.source` has the wrong type"),
        (json!([]), "`spec` has the wrong type"),
        (json!({"source": "a", "params": []}), "`spec.params` has the wrong type"),
        (json!({"source": "a", "config": {"sortkeys": true}}), "spec.config.sortkeys"),
        (json!({"source": "a", "config": {"arguments": ["x"]}}), "NAME=VALUE"),
        (json!({"source": "a", "target": "PatchResources"}), "requires at least one resource"),
        (
            json!({"source": "a", "target": "PatchResources", "resources": [{"name": "a"}]}),
            "resources[0].base",
        ),
        (
            json!({"source": "a", "target": "PatchResources", "resources": [{"base": {}}]}),
            "resources[0].name",
        ),
    ] {
        assert_fatal(&request(spec), &[part]);
    }
}

#[test]
fn a_program_error_is_fatal_with_its_line() {
    let prefix = "failed to run kcl function pipelines";
    for (code, part) in [
        ("a = 1\nb = (", "prog.k:2"),
        ("a = 1\nb: str = 1", "prog.k:2"),
        ("\n\nassert False, 'no'", "prog.k:3"),
    ] {
        assert_fatal(&request(json!({"source": code})), &[prefix, part]);
    }
}

#[test]
fn the_tag_comes_back_with_a_ttl() {
    for source in ["items = []", "("] {
        let mut request = request(json!({"source": source}));
        request.meta = Some(RequestMeta { tag: "t1".into(), ..RequestMeta::default() });
        let meta = run(&request).meta.unwrap();
        assert_eq!((meta.tag.as_str(), meta.ttl.unwrap().seconds), ("t1", 60));
    }
}
