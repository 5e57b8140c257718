//! function-patch-and-transform, and the `spec.resources` of Crossplane 1.

use serde_json::{Value, json};

use super::{XR, composition, kcl_step, observed, with_steps};
use crate::scratch::{Scratch, assert_has};

/// A step whose input has these fields.
fn step(mut input: Value) -> String {
    input["apiVersion"] = "pt.fn.crossplane.io/v1beta1".into();
    input["kind"] = "Resources".into();
    format!("    - step: patch\n      functionRef: {{name: pt}}\n      input: {input}\n")
}

/// A resource `a` of a kind that has no schema.
fn thing(spec: Value, patches: Value) -> Value {
    json!({"name": "a", "base": {"apiVersion": "a.io/v1", "kind": "Thing", "spec": spec}, "patches": patches})
}

fn with_spec(spec: Value, input: Value) -> Scratch {
    let scratch = with_steps(&step(input));
    let xr =
        json!({"apiVersion": "example.com/v1", "kind": "XApp", "metadata": {"name": "shop"}, "spec": spec});
    scratch.write("xr.yaml", xr.to_string());
    scratch
}

fn string(fields: Value) -> Value {
    json!({"type": "string", "string": fields})
}

#[test]
fn each_transform_gives_its_value() {
    let convert = |to: &str| json!({"type": "convert", "convert": {"toType": to}});
    let parse =
        |to: &str, format: &str| json!({"type": "convert", "convert": {"toType": to, "format": format}});
    let text = |how: &str| string(json!({"type": "Convert", "convert": how}));
    let patterns = json!([{"type": "literal", "literal": "eu", "result": 1}, {"type": "regexp", "regexp": "^u", "result": [2]}]);
    let cases = [
        (json!("eu"), json!([{"type": "map", "map": {"eu": {"zone": 1}}}]), json!({"zone": 1})),
        (json!("us"), json!([{"type": "match", "match": {"patterns": patterns}}]), json!([2])),
        (
            json!("ap"),
            json!([{"type": "match", "match": {"patterns": patterns, "fallbackValue": 0}}]),
            json!(0),
        ),
        (
            json!("ap"),
            json!([{"type": "match", "match": {"patterns": patterns, "fallbackTo": "Input"}}]),
            json!("ap"),
        ),
        (json!(1.5), json!([{"type": "math", "math": {"type": "Multiply", "multiply": 1024}}]), json!(1536)),
        (json!(1), json!([{"type": "math", "math": {"type": "ClampMin", "clampMin": 3}}]), json!(3)),
        (json!(1), json!([{"type": "math", "math": {"type": "ClampMax", "clampMax": 3}}]), json!(1)),
        (
            json!(20),
            json!([convert("int64"), string(json!({"type": "Format", "fmt": "%dGi"}))]),
            json!("20Gi"),
        ),
        (json!(2_000_000), json!([convert("string")]), json!("2000000")),
        (json!("T"), json!([convert("bool"), convert("int")]), json!(1)),
        (json!("1500m"), json!([parse("float64", "quantity")]), json!(1.5)),
        (json!("[1]"), json!([parse("array", "json")]), json!([1])),
        (json!("ab"), json!([text("ToUpper"), text("ToBase64")]), json!("QUI=")),
        (json!("QUI="), json!([text("FromBase64"), text("ToLower")]), json!("ab")),
        (json!({"b": 1, "a": true}), json!([text("ToJson")]), json!(r#"{"a":true,"b":1}"#)),
        (json!("abc"), json!([text("ToSha1")]), json!("a9993e364706816aba3e25717850c26c9cd0d89d")),
        (
            json!("abc"),
            json!([text("ToSha256"), string(json!({"type": "Format", "fmt": "%.8s"}))]),
            json!("ba7816bf"),
        ),
        (
            json!("abc"),
            json!([text("ToSha512"), string(json!({"type": "Format", "fmt": "%.8s"}))]),
            json!("ddaf35a1"),
        ),
        (json!("abc"), json!([text("ToAdler32")]), json!("38600999")),
        (json!("x-a-x"), json!([string(json!({"type": "TrimPrefix", "trim": "x-"}))]), json!("a-x")),
        (json!("x-a-x"), json!([string(json!({"type": "TrimSuffix", "trim": "-x"}))]), json!("x-a")),
        (
            json!("id:42"),
            json!([string(json!({"type": "Regexp", "regexp": {"match": ":(\\d+)", "group": 1}}))]),
            json!("42"),
        ),
        (json!(["a", 1]), json!([string(json!({"type": "Join", "join": {"separator": ","}}))]), json!("a,1")),
        (
            json!("a.b.c"),
            json!([string(json!({"type": "Replace", "replace": {"search": ".", "replace": "-"}}))]),
            json!("a-b-c"),
        ),
    ];
    let patch = |(index, (_, transforms, _))| json!({"fromFieldPath": format!("spec.values[{index}]"), "transforms": transforms});
    let patches: Value = cases.clone().into_iter().enumerate().map(patch).collect();
    let values: Value = cases.iter().map(|case| case.0.clone()).collect();
    let scratch = with_spec(json!({"values": values}), json!({"resources": [thing(json!({}), patches)]}));
    let expected: Value = cases.iter().map(|case| case.2.clone()).collect();
    assert_eq!(scratch.composed("--allow-unknown-kinds")[1]["spec"]["values"], expected);
}

#[test]
fn patches_combine_merge_and_share_sets() {
    let merged = |policy: &str| json!({"fromFieldPath": "spec.more", "toFieldPath": format!("spec.{policy}"), "policy": {"toFieldPath": policy}});
    let present = json!({"a": "base", "list": [1]});
    let base = json!({"MergeObjects": present, "ForceMergeObjectsAppendArrays": present, "Replace": present, "rules": [{"to": ""}, {}]});
    let combine = json!({
        "type": "CombineFromComposite",
        "toFieldPath": "metadata.labels[a.io/id]",
        "combine": {"strategy": "string", "string": {"fmt": "%s-%s"}, "variables": [{"fromFieldPath": "metadata.name"}, {"fromFieldPath": "spec.more.a"}]},
    });
    let patches = json!([
        merged("MergeObjects"), merged("ForceMergeObjectsAppendArrays"), merged("Replace"),
        {"type": "PatchSet", "patchSetName": "common"},
        {"fromFieldPath": "spec.absent"},
        {"fromFieldPath": "metadata.name", "toFieldPath": "spec.rules[*].to"},
    ]);
    let more = json!({"a": "xr", "b": "xr", "list": [2]});
    let input =
        json!({"patchSets": [{"name": "common", "patches": [combine]}], "resources": [thing(base, patches)]});
    let composed = with_spec(json!({"more": more}), input).composed("--allow-unknown-kinds");
    assert_eq!(composed[1]["metadata"]["labels"]["a.io/id"], "shop-xr");
    let expected = json!({
        "MergeObjects": {"a": "base", "b": "xr", "list": [1]},
        "ForceMergeObjectsAppendArrays": {"a": "xr", "b": "xr", "list": [1, 2]},
        "Replace": more,
        "rules": [{"to": "shop"}, {}],
    });
    assert_eq!(composed[1]["spec"], expected);
}

#[test]
fn what_is_observed_gives_status_readiness_and_connection_details() {
    let first = json!({
        "name": "a",
        "patches": [
            {"type": "ToCompositeFieldPath", "fromFieldPath": "data.phase", "toFieldPath": "status.phase"},
            {"type": "ToEnvironmentFieldPath", "fromFieldPath": "data.phase", "toFieldPath": "phase"},
        ],
        "readinessChecks": [{"type": "MatchString", "fieldPath": "data.phase", "matchString": "Up"}],
        "connectionDetails": [{"name": "phase", "type": "FromFieldPath", "fromFieldPath": "data.phase"}],
    });
    let second = json!({
        "name": "b",
        "base": {"apiVersion": "v1", "kind": "ConfigMap"},
        "patches": [{"type": "FromEnvironmentFieldPath", "fromFieldPath": "phase", "toFieldPath": "data.after", "policy": {"fromFieldPath": "Required"}}],
    });
    let scratch = with_steps(
        &(kcl_step("make", "items = [config('a', {})]") + &step(json!({"resources": [first, second]}))),
    );
    scratch
        .write("xr.yaml", XR.replace("name: shop", "name: shop\n  namespace: apps") + "  crossplane: {}\n");
    assert_has(
        &scratch.compose("").warned("step-result"),
        "`b` is not composed yet, since a patch requires `phase`",
    );
    assert_eq!(scratch.composed("").len(), 2);

    scratch.write("observed.yaml", observed("a", "", "data: {phase: Up}"));
    let composed = scratch.composed("-o observed.yaml");
    assert_eq!(composed[0]["status"]["phase"], "Up");
    assert_eq!(composed[0]["status"]["conditions"][0]["message"], "Unready resources: b");
    assert_eq!(composed[2]["data"], json!({"after": "Up"}));
    assert_eq!(
        (&composed[3]["metadata"]["name"], &composed[3]["data"]),
        (&json!("shop-connection"), &json!({"phase": "VXA="}))
    );
}

#[test]
fn a_faulty_patch_is_refused() {
    let transformed =
        |from: &str, transform: Value| json!({"fromFieldPath": from, "transforms": [transform]});
    let doubling = vec![string(json!({"type": "Format", "fmt": "%[1]s%[1]s"})); 60];
    for (patch, code, told) in [
        (json!({"fromFieldPth": "spec.tier"}), "unknown-field", "did you mean `fromFieldPath`?"),
        (json!({"fromFieldPath": "spec..tier"}), "bad-composition", "is no field path"),
        (
            json!({"type": "PatchSet", "patchSetName": "none"}),
            "bad-composition",
            "there is no patch set `none`",
        ),
        (transformed("spec.tier", string(json!({"fmt": "%s"}))), "missing-field", "write `type: Format`"),
        (
            transformed("spec.tier", json!({"type": "map", "map": {"a": 1}})),
            "step-result",
            "no key for `gold`",
        ),
        (transformed("spec.size", string(json!({"type": "Format", "fmt": "%d"}))), "garbled-text", "`%.0f`"),
        (json!({"fromFieldPath": "spec.tier.name"}), "step-result", "`spec.tier` is a string"),
        (json!({"fromFieldPath": "spec.tier", "transforms": doubling}), "step-result", "over 4 MiB"),
    ] {
        let scratch = with_spec(
            json!({"tier": "gold", "size": 2}),
            json!({"resources": [thing(json!({}), json!([patch]))]}),
        );
        assert_has(&scratch.compose("--allow-unknown-kinds --no-excerpts").error(code), told);
    }
}

const RESOURCES_MODE: &str = "  environment:
    defaultData: {domain: example.com}
  resources:
    - base:
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: unused}
        data: {fixed: kept}
      patches:
        - fromFieldPath: metadata.name
          toFieldPath: metadata.namespace
        - fromFieldPath: spec.size
          toFieldPath: data.disk
          transforms: [{type: math, math: {multiply: 10}}, {type: string, string: {fmt: '%dGi'}}]
        - {type: FromEnvironmentFieldPath, fromFieldPath: domain, toFieldPath: data.domain}
";

#[test]
fn resources_mode_has_the_defaults_of_crossplane_1_and_knows_its_lines() {
    let scratch = with_steps("");
    scratch.write(
        "composition.yaml",
        composition("").replace("  mode: Pipeline\n  pipeline:\n", RESOURCES_MODE),
    );
    let resource = scratch.composed("").remove(1);
    assert_eq!(resource["data"], json!({"fixed": "kept", "disk": "20Gi", "domain": "example.com"}));
    assert!(resource["metadata"]["name"].is_null());
    assert_has(
        &scratch.compose("").warned("no-effect"),
        &scratch.line_of("composition.yaml", "name: unused"),
    );

    let explained =
        scratch.ken("explain composition.yaml --xr xr.yaml --object resource-0 --field data.disk").output();
    assert_has(&explained, &scratch.line_of("composition.yaml", "fromFieldPath: spec.size"));
    assert_has(&explained, "2, spec.size of XApp `shop`");
    scratch.edit("composition.yaml", "data.disk", "dta.disk");
    assert_has(
        &scratch.compose("").error("unknown-field"),
        &scratch.line_of("composition.yaml", "fromFieldPath: spec.size"),
    );
}
